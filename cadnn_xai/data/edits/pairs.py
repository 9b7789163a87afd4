"""Pictures before and after an edit, to test concepts with and to learn them from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ...errors import InputError
from ...io.files import PathLike
from ...io.storage import Array, stacked
from ..dataset import ConceptDataset
from .edit import Edits, as_edits
from .effects import Relabelling
from .pair_table import PairTable, read_pairs

MOST_TESTED = 2_000
_HELD_SHARE = 0.2


@dataclass(frozen=True)
class Pairs:
    """`changes` is (N, M): 1 where the edit takes a concept away, -1 where it adds it, 0 where it stays, or NaN.

    Pairs that the data redrew to change one concept have its column as `redrawn`.
    """

    before: ConceptDataset
    after: ConceptDataset
    changes: np.ndarray
    redrawn: int | None = None

    @classmethod
    def of(cls, before: ConceptDataset, after: ConceptDataset, redrawn: int | None = None) -> Self:
        return cls(before, after, before.concept_labels - after.concept_labels, redrawn)

    def subset(self, rows: np.ndarray) -> "Pairs":
        return Pairs(self.before.subset(rows), self.after.subset(rows), self.changes[rows], self.redrawn)


@dataclass(frozen=True)
class EditTests:
    """The pairs that test a network once it is fitted. Those among the training images are made only if asked for."""

    held: list[Pairs]
    training: Callable[[], list[Pairs]]


def _like(
    data: ConceptDataset,
    images: Array,
    concepts: np.ndarray,
    classes: np.ndarray | None,
    group: np.ndarray | None = None,
) -> ConceptDataset:
    return ConceptDataset(
        images,
        ontology=data.ontology,
        classes=data.classes,
        concepts=data.concepts,
        concept_labels=concepts,
        class_labels=np.full((len(images), len(data.classes)), np.nan) if classes is None else classes,
        group=group,
    ).replaced(resize=data.resize, white_level=data.white_level, masks=data.masks, is_cropped=data.is_cropped)


def _joined(parts: Sequence[ConceptDataset]) -> ConceptDataset:
    first = parts[0]
    if len(parts) == 1:
        return first
    images = stacked([part.images for part in parts])
    concepts, classes = (
        np.vstack([piece.concept_labels for piece in parts]),
        np.vstack([piece.class_labels for piece in parts]),
    )
    if first.group is None:
        return _like(first, images, concepts, classes)
    # Pictures from a table of pairs have no group, so each pair is one.
    groups = [[f"pair {n}" for n in range(len(part))] if part.group is None else part.group for part in parts]
    return _like(first, images, concepts, classes, np.concatenate(groups))


class Editing:
    """A user's edits and table of pairs, checked against the concepts of `data` before any long work."""

    def __init__(self, data: ConceptDataset, edit: Edits, pairs: PathLike | PairTable | None) -> None:
        self._edits, self._made = as_edits(edit), None
        table = pairs if isinstance(pairs, PairTable | None) else read_pairs(Path(pairs), data)
        if not (self._edits or table):
            return
        stated = [*(parsed.effects for parsed in self._edits), *(table.effects if table else ())]
        self._relabelling = Relabelling(data, stated)
        for parsed in self._edits:
            if not len(rows := parsed.reachable(data)):
                raise InputError(
                    "The edit 'hide' covers the places of the concepts that it makes false or unknown, and no image "
                    'has such a box, mask or part. Name one, as in "hide: Wheel=false", and give the labels as COCO '
                    "JSON, or with --masks or --parts."
                )
            parsed.applied(data.subset(rows[:2]))
        if table:
            before, after, same = map(np.array, zip(*map(self._relabelling.changes, table.effects), strict=True))
            sides = _like(data, table.before, before, None), _like(data, table.after, after, None)
            self._made, self._files = Pairs(*sides, np.where(same, 0, before - after)), np.array(table.files, str)

    def _copies(self, data: ConceptDataset, most: int, seed: int) -> list[Pairs]:
        copies = []
        for number, edit in enumerate(self._edits):
            if len(rows := edit.reachable(data)):
                before = data.subset(rows).at_most(max(1, most), (seed + number) % 2**31)
                labels = self._relabelling.after(edit.effects, before.concept_labels)
                kept = np.isclose(labels, before.concept_labels, equal_nan=True).all(axis=1, keepdims=True)
                classes = np.where(kept, before.class_labels, np.nan)
                changes = before.concept_labels - labels
                changes[:, self._relabelling.changes(edit.effects)[2]] = 0  # labelled or not
                copies.append(Pairs(before, _like(data, edit.applied(before), labels, classes, before.group), changes))
        return copies

    def linked(self, data: ConceptDataset) -> ConceptDataset:
        """With a group for each image if it has none, so that an interval counts an image and its copies as one."""
        if data.group is not None or not (self._edits or self._made):
            return data
        return data.replaced(group=data.clusters)

    def leave_out(self, was_fitted_on: Callable[[Array], np.ndarray]) -> int:
        """Drop the pairs of the table whose second picture was learnt from, and count them."""
        if self._made is None or not (learnt := was_fitted_on(self._made.after.images)).any():
            return 0
        self._files, self._made = (
            self._files[~learnt],
            None if learnt.all() else self._made.subset(np.flatnonzero(~learnt)),
        )
        return int(learnt.sum())

    def to_test(self, data: ConceptDataset, seed: int) -> list[Pairs]:
        return [*self._copies(self.linked(data), MOST_TESTED, seed), *filter(None, [self._made])]

    def _made_in_parts(self, train: ConceptDataset, held: ConceptDataset, seed: int) -> list[list[Pairs]]:
        """A pair goes where its first picture is already. The others are shared out at random."""
        if self._made is None:
            return [[], []]
        files, position = np.unique(self._files, return_inverse=True)
        aside = np.random.default_rng(seed).permutation(len(files)) < round(_HELD_SHARE * len(files))
        for part, side in ((train, False), (held, True)):
            aside[np.isin(files, [] if part.files is None else part.files.astype(str))] = side
        rows = (np.flatnonzero(aside[position] == side) for side in (False, True))
        return [[self._made.subset(side_rows)] if len(side_rows) else [] for side_rows in rows]

    def to_learn(
        self, train: ConceptDataset, held: ConceptDataset, seed: int
    ) -> tuple[ConceptDataset, ConceptDataset, EditTests]:
        """Both parts with their edited copies, which at most double them, and the pairs to test on."""
        train_made, held_made = self._made_in_parts(train, held, seed)
        train_with_copies, _ = self._with_copies(train, train_made, seed)
        held_with_copies, held_pairs = self._with_copies(held, held_made, seed)
        tests = EditTests(held_pairs, lambda: [*self._copies(train, MOST_TESTED, seed), *train_made])
        return train_with_copies, held_with_copies, tests

    def _with_copies(self, part: ConceptDataset, made: list[Pairs], seed: int) -> tuple[ConceptDataset, list[Pairs]]:
        pairs = [*self._copies(part, len(part) // max(1, len(self._edits)), seed), *made]
        return _joined([part, *(batch.after for batch in pairs), *(batch.before for batch in made)]), pairs
