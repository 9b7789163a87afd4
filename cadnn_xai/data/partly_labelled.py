"""Data in which only some images have concept labels of their own."""

import numpy as np

from ..logic.entailment import entailed_labels
from .dataset import ConceptDataset
from .sampling import stratified


def has_labels(data: ConceptDataset) -> np.ndarray:
    return np.asarray(~np.isnan(data.concept_labels).all(axis=1))


def without_lopsided_labels(data: ConceptDataset, seed: int) -> ConceptDataset:
    """Blank the labels that only follow from the class of an image that nobody labelled, where they all go one way.

    The rule "red granules, so an eosinophil" denies red granules to every other cell, and grants them to none.
    Beside thousands of those denials, five true labels would teach a probe that red granules are all but unknown.
    An audit would be misled too, since such labels can refute a reason and never confirm one.
    """
    labels, blank = data.concept_labels, np.isnan(data.concept_labels)
    if not (blank.any(axis=1) & ~blank.all(axis=1)).any():
        return data
    by_class = entailed_labels(data.ontology, data.classes, data.class_labels, data.concepts)[0]
    unsettled = np.isnan(by_class)
    lopsided = (by_class == 1).any(axis=0) != (by_class == 0).any(axis=0)
    is_open, told = unsettled.any(axis=1), (unsettled & ~blank).any(axis=1) | data.is_chosen
    if not lopsided.any() or not is_open.any() or (rate := told[is_open].mean()) > 0.5:
        return data
    # Where the class settles every concept, only a mark shows which images a person labelled. Or others stand in.
    if (count := round(rate * (~is_open).sum())) and not data.is_chosen.any():
        told[~is_open] = stratified(data.class_labels[~is_open], count, seed)
    return data.replaced(concept_labels=np.where(~told[:, None] & lopsided, np.float32("nan"), labels))
