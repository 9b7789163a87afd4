"""Faults in a data set that would waste a training run, or make its explanations empty."""

from collections.abc import Sequence

import numpy as np

from ..errors import InputError, listing, raise_all, warn
from ..justification.ontology import Ontology
from ..justification.relevance import can_entail
from ..justification.tableau import Deadline
from .dataset import ConceptDataset

FEW_EXAMPLES = 10
_SECONDS_FOR_REACH = 5


def _smaller_sides(names: tuple[str, ...], labels: np.ndarray) -> list[tuple[int, str]]:
    counts = zip(names, (labels == 1).sum(axis=0), (labels == 0).sum(axis=0), strict=True)
    return [(min(yes, no), f"{name} ({yes} true, {no} false)") for name, yes, no in counts]


def too_few_examples(data: ConceptDataset, fewest: int) -> list[str]:
    return [text for count, text in _smaller_sides(data.concepts, data.concept_labels) if count < fewest]


def unreachable_classes(ontology: Ontology, classes: Sequence[str], concepts: Sequence[str]) -> list[str]:
    """A sentence for the classes that no observations of the concepts can justify, and one for those none can refute."""
    sentences = []
    with ontology.knowledge.lock:
        formulas = ontology.distinct(concepts)
        ontology.knowledge.theory(formulas, ontology.distinct(classes))
        for holds, verb in ((True, "justify"), (False, "refute")):
            deadline = Deadline(_SECONDS_FOR_REACH)
            never = [
                c
                for c in classes
                if can_entail(ontology.knowledge, formulas, ontology.expression(c), holds, deadline) is False
            ]
            if never:
                sentences.append(f"These concepts can never {verb} {listing(never)}. Add concepts or axioms that do.")
    return sentences


def doubts(data: ConceptDataset) -> list[str]:
    """What does not stop training, but limits what it can give."""
    few = too_few_examples(data, FEW_EXAMPLES)
    found = (
        [f"These concepts have too few examples to be learnt well: {listing(few)}. Label more images."] if few else []
    )
    return found + (unreachable_classes(data.ontology, data.classes, data.concepts) if data.concepts else [])


def check_for_training(
    data: ConceptDataset,
    validation: ConceptDataset | None,
    *,
    needs_concepts: bool = False,
    needs_classes: bool = False,
    quiet: bool = False,
) -> None:
    for part in (data, *([] if validation is None else [validation])):
        if not isinstance(part, ConceptDataset):
            raise InputError(f"The data must be a ConceptDataset, but it is a {type(part).__name__}.")
        if (part.classes, part.concepts, part.images.shape[1:]) != (data.classes, data.concepts, data.images.shape[1:]):
            raise InputError(f"The validation data must match the training data, but they are {part} and {data}.")
    problems = []
    if needs_concepts and not data.concepts:
        problems.append("it has no concepts. Label some.")
    if needs_concepts and (lacking := too_few_examples(data, 1)):
        problems.append(
            f"a concept needs images with it and without it: {listing(lacking)}. Label more, or leave it out."
        )
    if needs_concepts and validation is not None and (blank := np.isnan(validation.concept_labels).all(axis=0)).any():
        problems.append(f"the validation data has no labels for {listing(np.array(data.concepts)[blank])}. Label some.")
    if needs_classes and (
        lacking := [text for count, text in _smaller_sides(data.classes, data.class_labels) if not count]
    ):
        problems.append(f"a class needs images in it and outside it: {listing(lacking)}. Label more, or leave it out.")
    raise_all("The training data", problems)
    if not quiet:
        for doubt in doubts(data):
            warn(doubt)
