"""Faults in a data set that would waste a training run, or make its explanations empty."""

from collections.abc import Sequence

import numpy as np

from ..errors import InputError, listing, raise_all, warn
from ..io.storage import Array, batches
from ..logic.entailment import plainly_settled, told_apart
from ..logic.justify.ontology import Ontology
from ..scores import is_one_of
from .dataset import ConceptDataset

FEW_EXAMPLES = 10


def _scarce(names: Sequence[str], labels: np.ndarray, fewest: int) -> list[str]:
    counts = zip(names, (labels == 1).sum(axis=0), (labels == 0).sum(axis=0), strict=True)
    return [f"{name} ({yes} true, {no} false)" for name, yes, no in counts if min(yes, no) < fewest]


def doubts(
    ontology: Ontology, classes: Sequence[str], concepts: Sequence[str], class_labels: np.ndarray, labels: np.ndarray
) -> list[str]:
    """What does not stop training, but limits what it can give."""
    few = _scarce(concepts, labels, FEW_EXAMPLES)
    cautions = [f"These concepts have too few examples to be learnt well: {listing(few)}. Label more."] if few else []
    if not concepts:
        return cautions
    settled = told_apart(ontology, concepts, classes) if is_one_of(class_labels) else set()
    if len(settled) < len(classes):
        settled |= plainly_settled(ontology, concepts, labels, classes)  # the rows show that these are within reach
    rest = [name for name in classes if name not in settled]
    return cautions + (ontology.unreachable(rest, concepts) if rest else [])


def warn_of_doubts(data: ConceptDataset) -> None:
    for doubt in doubts(data.ontology, data.classes, data.concepts, data.class_labels, data.concept_labels):
        warn(doubt)


def require_full_range(images: Array) -> None:
    """Pixels that were already divided by 255 would pass for nearly black pictures."""
    brightest = 0.0
    for batch in batches(images, 64):
        if (brightest := max(brightest, float(batch.max()))) > 1:
            return
    if brightest:
        raise InputError(
            "No pixel is above 1, so the images seem to have been divided by 255. Give them from 0 to 255: multiply "
            "them by 255. Any scaling that a model needs is done for you."
        )


def check_datasets(data: ConceptDataset, validation: ConceptDataset | None) -> None:
    for part in (data, *([] if validation is None else [validation])):
        if not isinstance(part, ConceptDataset):
            raise InputError(f"The data must be a ConceptDataset, but it is a {type(part).__name__}.")
        if (part.classes, part.concepts, part.images.shape[1:]) != (data.classes, data.concepts, data.images.shape[1:]):
            raise InputError(f"The validation data must match the training data, but they are {part} and {data}.")
        require_full_range(part.images)


def require_both_sides(names: Sequence[str], labels: np.ndarray) -> None:
    lacking = _scarce(names, labels, 1)
    raise_all(
        "The training data", [f"{text} needs images of both kinds. Label more, or leave it out." for text in lacking]
    )


def learnable_concepts(data: ConceptDataset) -> list[str]:
    """Those that are true of some images and false of others. The rest are named in a warning."""
    labels = data.concept_labels
    varying = (labels == 1).any(axis=0) & (labels == 0).any(axis=0)
    if not varying.any():
        require_both_sides(data.concepts, labels)
    if constant := _scarce(data.concepts, labels, 1):
        warn(f"These concepts are left out, since learning one needs images of both kinds: {listing(constant)}.")
    return [name for name, varies in zip(data.concepts, varying, strict=True) if varies]
