"""Which labels the ontology builds on which: levels for a CADNN, and the classes among a table's columns."""

from collections.abc import Sequence
from graphlib import TopologicalSorter

import numpy as np

from ..errors import InputError, listing
from ..io.progress import log
from ..logic.entailment import distinct_rows, entailed_labels
from ..logic.justify.ontology import Ontology
from ..logic.knowledge_base import MOST_CONCEPTS
from .dataset import ConceptDataset


def _strictly_under(ontology: Ontology, names: Sequence[str]) -> dict[str, set[str]]:
    """As `Ontology.rests_on`, without the pairs that rest on each other. That leaves no cycles."""
    rests = ontology.rests_on(names, names)
    return {name: {other for other in rests[name] if rests[other] | {other} < rests[name] | {name}} for name in names}


def concept_levels(ontology: Ontology, concepts: Sequence[str]) -> list[list[str]]:
    """The concepts in levels, each one above the highest of those that it is built on."""
    under = _strictly_under(ontology, concepts)
    level: dict[str, int] = {}
    for concept in TopologicalSorter(under).static_order():
        level[concept] = 1 + max((level[other] for other in under[concept]), default=-1)
    return [[concept for concept in concepts if level[concept] == number] for number in sorted(set(level.values()))]


def _settled_above(ontology: Ontology, names: Sequence[str], labels: np.ndarray, lower: Sequence[str]) -> list[str]:
    """Other classes that are built on `lower`, and that the labels make true of some images and false of some."""
    taken = set(map(ontology.expression, names))
    others = [name for name in ontology.classes if ontology.expression(name) not in taken]
    above = [name for name, rests in ontology.rests_on(others, lower).items() if rests]
    values = entailed_labels(ontology, names, labels, above)[0]
    return [name for name, column in zip(above, values.T, strict=True) if (column == 1).any() and (column == 0).any()]


def middle_concepts(data: ConceptDataset, concepts: Sequence[str]) -> list[str]:
    """The ontology's classes between these concepts and the data's classes, where the labels settle them."""
    names, labels = (*data.classes, *data.concepts), np.hstack([data.class_labels, data.concept_labels])
    above = _settled_above(data.ontology, names, labels, concepts)
    under_a_class = set().union(*data.ontology.rests_on(data.classes, above).values())
    return [name for name in above if name in under_a_class]


def _highest(under: dict[str, set[str]]) -> list[str]:
    lower = set().union(*under.values())
    return [name for name in under if name not in lower]


def settled_concepts(ontology: Ontology, names: Sequence[str], labels: np.ndarray) -> list[str]:
    """The ontology's other classes that these labels make true of some images and false of some."""
    taken = set(map(ontology.expression, names))
    others = [name for name in ontology.classes if ontology.expression(name) not in taken]
    if len(others) > MOST_CONCEPTS:
        raise InputError(f"the table has only classes, and the ontology has {len(others):,} more. Use --concepts A,B.")
    values = entailed_labels(ontology, names, distinct_rows(labels)[0], others)[0]
    return [name for name, column in zip(others, values.T, strict=True) if (column == 1).any() and (column == 0).any()]


def _highest_built(ontology: Ontology, names: Sequence[str], labels: np.ndarray) -> list[str]:
    """The highest columns that are built on others or, failing those, the highest classes that the columns settle."""
    under, rests = _strictly_under(ontology, names), ontology.rests_on(names, names)
    highest = _highest(under)
    classes = [name for name in highest if under[name]]
    if not classes:
        return _highest(_strictly_under(ontology, _settled_above(ontology, names, labels, names)))
    # Of two equivalent columns, the class is the one on the side of the table where the other classes are.
    pick = min if names.index(classes[0]) < min(map(names.index, under[classes[0]])) else max
    twins = {pick([name, *rests[name]], key=names.index) for name in highest if rests[name] and not under[name]}
    return [name for name in names if name in twins or name in classes]


def _counts(ontology: Ontology, names: Sequence[str], labels: np.ndarray, chosen: Sequence[str]) -> np.ndarray:
    """How many of the chosen classes hold, in each row that settles them all."""
    counts = entailed_labels(ontology, names, labels, chosen)[0].sum(axis=1)
    return counts[~np.isnan(counts)]


def _chosen_classes(ontology: Ontology, names: list[str], labels: np.ndarray, lists: Sequence[list[str]]) -> list[str]:
    def is_one_of(chosen: Sequence[str]) -> bool:
        counts = _counts(ontology, names, labels, chosen)
        return len(chosen) > 1 and counts.size > 0 and bool((counts == 1).all())

    alone = names in lists
    if alone and all(ontology.rests_on(names, settled_concepts(ontology, names, labels)).values()):
        return names  # the ontology defines them by attributes, which the table need not repeat
    classes = _highest_built(ontology, names, labels)
    # A class that the ontology has no rule for is still a class, and an attribute with sub-kinds is still not one.
    if len(among := [listed for listed in lists if set(listed) & set(classes) and is_one_of(listed)]) == 1:
        return among[0]
    rest = [name for name in names if name not in classes]
    if classes and not is_one_of(classes):
        inside = (entailed_labels(ontology, names, labels, classes)[0] == 1).any(axis=1)
        apart = [name for name, column in zip(names, labels.T, strict=True) if not (column[inside] == 1).any()]
        if apart and set(classes) <= set(names) and is_one_of([*classes, *apart]):
            return [name for name in names if name in classes or name in apart]
    # "Every zebra is striped" reads like "every sandal is a shoe", but an image has many attributes and one class.
    counts = _counts(ontology, names, labels, classes)
    if (not classes or (counts.size and counts.mean() >= 2)) and is_one_of(rest):
        if alone:
            return names
        if classes:
            raise InputError(
                f"the classes could be {listing(rest)}, or else {listing(classes)}. Name them with --classes A,B or "
                "--class-column NAME."
            )
    return classes


def likely_classes(ontology: Ontology, names: list[str], labels: np.ndarray, lists: Sequence[list[str]]) -> list[str]:
    """The classes of a table whose user named none. `lists` has the names in each column that holds names."""
    if not (classes := _chosen_classes(ontology, names, distinct_rows(labels)[0], lists)):
        raise InputError(
            "the ontology builds no class on these columns. Name the classes with --classes A,B or --class-column NAME."
        )
    log.info("Taking %s as the classes; --classes or --class-column names others", listing(classes))
    return classes
