"""Map concepts from a few dozen labelled images among many others. No label can then be spared for validation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..backends.classifier import Classifier
from ..data.dataset import ConceptDataset
from ..data.folds import fold_numbers
from ..data.partly_labelled import has_labels
from ..data.sampling import kinds_of
from ..fitting.calibration import calibration
from ..fitting.likelihood import Likelihood, as_choices
from ..fitting.linear import fit_linear
from ..fitting.mappings import MappingNetwork, Mappings
from ..scores import Group
from .features import FeatureSpace

_MOST_LABELLED, _FEWEST_OTHERS = 100, 100
_MOST_HELD, _HELD_SHARE = 300, 0.2
_FOLDS = 5
_CLEAR_GAIN = 0.8  # of the loss


def are_few(data: ConceptDataset) -> bool:
    labelled = has_labels(data)
    return bool(labelled.sum() <= _MOST_LABELLED and (~labelled).sum() >= _FEWEST_OTHERS)


def unlabelled_held(data: ConceptDataset, seed: int) -> tuple[ConceptDataset, ConceptDataset]:
    """All the labelled images and most others, then some others. Those serve the tests that need no concept labels."""
    held = data.held_rows(min(_HELD_SHARE, _MOST_HELD / len(data)), seed) & ~has_labels(data)
    return data.subset(np.flatnonzero(~held)), data.subset(np.flatnonzero(held))


class FewLabelFit(NamedTuple):
    """`unseen` is (N, M): each image's probabilities, from mappings that were fitted without it."""

    space: FeatureSpace
    mappings: Mappings
    unseen: np.ndarray
    loss: float


def _fitted(space: FeatureSpace, data: ConceptDataset, groups: Sequence[Group], folds: np.ndarray) -> FewLabelFit:
    (features,), mean, scale = space.read([data.images], None)
    features, labels, count = np.asarray(features), data.concept_labels, len(data.concepts)
    choices, logits = as_choices(count, groups), np.zeros((count, len(data)), np.float32)
    for unseen in (folds == fold for fold in np.unique(folds) if folds.any()):
        kernel, bias, _ = fit_linear(features[~unseen], Likelihood(labels[~unseen], choices), count)
        logits[:, unseen] = kernel @ features[unseen].T + bias[:, None]
    likelihood = Likelihood(labels, choices)
    kernel, bias, steps = fit_linear(features, likelihood, count)
    slopes, shifts = calibration(logits, likelihood, np.zeros(count), shift_spread=0)  # few labels place no shift
    networks = [
        MappingNetwork([row[:, None], bias[[column]]], 0.0, 0.0, steps).rescaled(slope, shift)
        for column, (row, slope, shift) in enumerate(zip(kernel, slopes.tolist(), shifts.tolist(), strict=True))
    ]
    loss = float(likelihood(slopes[:, None] * logits + shifts[:, None])[0].sum())
    return FewLabelFit(space, Mappings(networks, groups, mean, scale), likelihood.probabilities(logits).T, loss)


def cross_validated(
    classifier: Classifier,
    labelled: ConceptDataset,
    groups: Sequence[Group],
    layers: Sequence[str] | None,
    pooling: str,
    seed: int,
) -> FewLabelFit:
    """Linear mappings from all the labels. So few cannot teach each place apart, unless the place is what matters."""
    space = FeatureSpace(classifier, layers, pooling)
    folds = fold_numbers(kinds_of(labelled.concept_labels), labelled.clusters, _FOLDS, seed)
    as_asked, pooled = _fitted(space, labelled, groups, folds), FeatureSpace(classifier, layers, "global")
    if pooling != "auto" or pooled.readings == space.readings:
        return as_asked
    simpler = _fitted(pooled, labelled, groups, folds)
    return as_asked if as_asked.loss < _CLEAR_GAIN * simpler.loss else simpler
