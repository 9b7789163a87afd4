"""Which labels the ontology builds on which: levels for a CADNN, and the classes among a table's columns."""

from collections.abc import Sequence
from graphlib import TopologicalSorter

import numpy as np

from ..errors import InputError, listing
from ..io.progress import log
from ..justify.ontology import Ontology
from .dataset import ConceptDataset
from .entailment import entailed_labels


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


def likely_classes(ontology: Ontology, names: Sequence[str], labels: np.ndarray) -> list[str]:
    """The highest columns that are built on others or, failing those, the highest classes that the columns settle."""
    under, rests = _strictly_under(ontology, names), ontology.rests_on(names, names)
    highest = _highest(under)
    classes = [name for name in highest if under[name]]
    if classes:
        # Of two equivalent columns, the class is the one on the side of the table where the other classes are.
        pick = min if names.index(classes[0]) < min(map(names.index, under[classes[0]])) else max
        twins = {pick([name, *rests[name]], key=names.index) for name in highest if rests[name] and not under[name]}
        classes = [name for name in names if name in twins or name in classes]
    else:
        classes = _highest(_strictly_under(ontology, _settled_above(ontology, names, labels, names)))
    if not classes:
        raise InputError("the ontology builds no class on these columns. Name the classes with --classes A,B.")
    log.info("Taking %s as the classes; --classes names others", listing(classes))
    return classes
