"""Draft rules from a data set's own labels, as each fold of a cross-validation must."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..data.dataset import ConceptDataset
from ..data.groups import are_exclusive_classes
from ..logic.turtle import NAMESPACE
from .columns import AttributeColumn, column_of_labels
from .composing import Columns, Draft, with_rules


def _is_drafted(data: ConceptDataset) -> bool:
    return all((data.ontology.expression(name).iri or "").startswith(NAMESPACE) for name in data.classes)


def has_names_alone(data: ConceptDataset) -> bool:
    """Whether its ontology is a draft with no rules."""
    return _is_drafted(data) and all("Disjoint" in axiom for axiom in data.ontology.axiom_texts())


def has_learnt_rules(data: ConceptDataset) -> bool:
    """Whether its ontology is a draft from labelled images. One from a table of classes defines them."""
    endings = tuple(f" SubClassOf {data.ontology.render(formula)}" for formula in data.ontology.distinct(data.classes))
    return _is_drafted(data) and any(axiom.endswith(endings) for axiom in data.ontology.axiom_texts())


def _attributes(data: ConceptDataset) -> list[AttributeColumn]:
    """As the table had them, which is how the ontology says which values exclude each other."""
    values: dict[tuple[str, bytes], list[str]] = {}
    for name, labels in zip(data.concepts, data.concept_labels.T, strict=True):
        values.setdefault((name.partition(": ")[0], np.isnan(labels).tobytes()), []).append(name)

    def are_exclusive(names: Sequence[str]) -> bool:
        return len(names) > 1 and data.ontology.consequences(dict.fromkeys(names[:2], True), []) is None

    return [
        column_of_labels(heading, names, data.labels(names), are_exclusive(names))
        for (heading, _), names in values.items()
    ]


def draft_from(data: ConceptDataset, title: str) -> Draft:
    """For data whose ontology `has_names_alone`. The draft has the same names."""
    exclusive = are_exclusive_classes(data.ontology, data.classes, data.class_labels)
    clusters = data.clusters
    groups = clusters if clusters.max() + 1 < len(data) else None
    classes = column_of_labels("class", data.classes, data.class_labels, exclusive)
    return with_rules(Columns(Path(title), classes, _attributes(data), groups))
