"""Deal the images into folds, and give each fold its training and validation images and its ontology."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ...audit.evaluate import FEWEST_IMAGES
from ...data.copies.search import find_copies, joined_by
from ...data.dataset import ConceptDataset
from ...data.folds import fold_numbers
from ...data.sampling import kinds_of, separable
from ...drafting.composing import Draft
from ...drafting.of_data import draft_from, has_names_alone
from ...errors import InputError, listing
from ...logic.justify.ontology import ontology_of_turtle
from ..trials import within_budget

# More than other fits take, since a small study's thresholds and calibration rest on these few images.
_VALIDATION_SHARE = 0.2


@dataclass(frozen=True)
class Fold:
    """`draft` is None if the ontology was given."""

    seed: int
    number: int
    train: ConceptDataset
    validation: ConceptDataset
    test: ConceptDataset
    draft: Draft | None

    @property
    def name(self) -> str:
        return f"seed-{self.seed}_fold-{self.number}"


def _neighbours(clusters: np.ndarray) -> np.ndarray:
    """(N, 2): each row beside the first of its cluster."""
    _, firsts, codes = np.unique(clusters, return_index=True, return_inverse=True)
    return np.column_stack([np.arange(len(clusters)), firsts[codes]])


def as_one(parts: Sequence[ConceptDataset]) -> ConceptDataset:
    """All the images, knowing their near copies. Groups that share one are joined."""
    data = reduce(ConceptDataset.followed_by, parts)
    copies = separable(find_copies([data.images], data.class_labels).subject, data.class_labels)
    if data.group is None:
        return data.replaced(copy_group=copies)
    return data.replaced(group=data.group[joined_by(len(data), _neighbours(data.group), _neighbours(copies))])


def _require_classes(train: ConceptDataset, data: ConceptDataset) -> None:
    counts = (data.class_labels == 1).sum(axis=0).tolist()
    lacks = ~(train.class_labels == 1).any(axis=0)
    if lacking := [
        f"{name} ({n:,})" for name, n, is_lacking in zip(data.classes, counts, lacks, strict=True) if is_lacking
    ]:
        raise InputError(
            f"These classes have too few images, or too few groups, for every fold to train on some: "
            f"{listing(lacking)}. Add images, or name the other classes with --classes."
        )


def fold_rows(data: ConceptDataset, count: int, seed: int) -> list[np.ndarray]:
    clusters, kinds = data.clusters, kinds_of(data.class_labels)
    numbers = fold_numbers(kinds, clusters, min(count, len(data)), seed)
    if (fewest := np.bincount(numbers, minlength=count).min()) < FEWEST_IMAGES:
        groups = f" in {clusters.max() + 1:,} groups" * bool(clusters.max() + 1 < len(data))
        raise InputError(
            f"Of {len(data):,} images{groups}, one of {count:,} folds would have {fewest}, and each needs "
            f"{FEWEST_IMAGES}. Ask for fewer folds, or add images."
        )
    folds = [np.flatnonzero(numbers == fold) for fold in range(count)]
    for rows in folds:  # before any long work
        others = np.setdiff1d(np.arange(len(data)), rows)
        labels = data.replaced(images=np.empty((len(data), 0))).subset(others)
        _require_classes(labels.subset(~labels.held_rows(_VALIDATION_SHARE, seed)), data)
    return folds


def fold_of(data: ConceptDataset, rows: np.ndarray, seed: int, number: int, label_budget: int | None) -> Fold:
    """Rules are drafted from the labels that the methods get, and no others."""
    others = data.subset(np.setdiff1d(np.arange(len(data)), rows))
    held = others.held_rows(_VALIDATION_SHARE, seed)
    train, validation = within_budget(others.subset(~held), others.subset(held), label_budget, seed)
    if not has_names_alone(data):
        return Fold(seed, number, train, validation, data.subset(rows), None)
    labels = np.empty_like(others.concept_labels)
    labels[~held], labels[held] = train.concept_labels, validation.concept_labels
    draft = draft_from(others.replaced(concept_labels=labels), f"fold-{number}")
    ontology = ontology_of_turtle(draft["turtle"], f"the draft of fold {number}")
    train, validation, test = (part.replaced(ontology=ontology) for part in (train, validation, data.subset(rows)))
    return Fold(seed, number, train, validation, test, draft)
