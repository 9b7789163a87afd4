"""Two ways from features to a calibrated network for each concept: the quick default, and the paper's."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from ..fitting.calibration import platt, scaling
from ..fitting.likelihood import Likelihood, as_choices
from ..fitting.linear import fit_linear
from ..io.progress import log
from ..observations import THRESHOLD
from ..scores import Group
from .input_reduce import input_reduce
from .mapping import Examples, MappingNetwork, balanced_weights, train_mappings
from .span import train_in_span

PROCEDURES = ("fast", "paper")
Shapes = Sequence[Sequence[int]]
# A deeper network is tried below this balanced accuracy, and is kept if it cuts the loss to this share.
_GOOD_ENOUGH, _CLEAR_GAIN = 0.85, 0.9
_FEWEST_TO_JUDGE = 10


def _rescaled(mapping: MappingNetwork, slope: float, shift: float) -> MappingNetwork:
    *earlier, kernel, bias = mapping.weights
    return replace(mapping, weights=[*earlier, slope * kernel, slope * bias + shift])


def _logits(mappings: Sequence[MappingNetwork], features: np.ndarray) -> np.ndarray:
    """(M, N), with one product for all the first layers."""
    first = features @ np.hstack([own.weights[0] for own in mappings])
    parts = np.split(first, np.cumsum([len(own.weights[1]) for own in mappings])[:-1], axis=1)
    return np.stack([own.logits_after_first(part + own.weights[1]) for own, part in zip(mappings, parts, strict=True)])


def probabilities(mappings: Sequence[MappingNetwork], groups: Sequence[Group], features: np.ndarray) -> np.ndarray:
    unlabelled = Likelihood(np.empty((0, len(mappings))), as_choices(len(mappings), groups))
    return unlabelled.probabilities(_logits(mappings, features)).T


def _calibrated(
    mappings: Sequence[MappingNetwork], held: Examples, likelihood: Likelihood, shifts: np.ndarray
) -> tuple[list[MappingNetwork], np.ndarray]:
    """The networks, and each choice's loss with them."""
    logits = _logits(mappings, held.features)
    slopes, shifts = scaling(logits, likelihood, shifts)
    losses = likelihood(slopes[:, None] * logits + shifts[:, None])[0]
    return list(map(_rescaled, mappings, slopes.tolist(), shifts.tolist())), losses


def _poorly_read(mappings: Sequence[MappingNetwork], groups: Sequence[Group], held: Examples) -> np.ndarray:
    right = (probabilities(mappings, groups, held.features) >= THRESHOLD) == held.labels
    judged = np.minimum((held.labels == 0).sum(axis=0), (held.labels == 1).sum(axis=0)) >= _FEWEST_TO_JUDGE
    return np.asarray(judged & ((balanced_weights(held.labels) * right).sum(axis=0) < _GOOD_ENOUGH))


def fast(train: Examples, held: Examples, groups: Sequence[Group], shapes: Shapes, seed: int) -> list[MappingNetwork]:
    """A linear layer for all concepts, then the deeper `shapes` for the choices that it reads poorly."""
    count = train.labels.shape[1]
    choices = as_choices(count, groups)
    likelihood = Likelihood(held.labels, choices)
    kernel, bias, steps = fit_linear(train.features, Likelihood(train.labels, choices), count)
    linear = [MappingNetwork([own[:, None], bias[[index]]], 0.0, 0.0, steps) for index, own in enumerate(kernel)]
    chosen, losses = _calibrated(linear, held, likelihood, np.zeros(count))
    poor = _poorly_read(chosen, groups, held)
    if all(shapes):  # no linear shape was asked for
        poor[:], losses[:] = True, np.inf
    wanting = [index for index, choice in enumerate(choices) if poor[list(choice.columns)].mean() >= 0.5]
    columns = [column for index in wanting for column in choices[index].columns]
    for shape in filter(None, shapes if wanting else ()):
        log.info("Training %d mapping networks with hidden layers %s", len(columns), tuple(shape))
        own_train, own_held = (Examples(part.features, part.labels[:, columns]) for part in (train, held))
        deep = dict(zip(columns, train_in_span(own_train, own_held, shape, seed=seed), strict=True))
        shifts = np.zeros(count)  # balanced batches hid how rare each concept is
        shifts[columns] = special.logit(np.nanmean(train.labels[:, columns], axis=0))
        tried, new = _calibrated([deep.get(c, own) for c, own in enumerate(chosen)], held, likelihood, shifts)
        for index in (index for index in wanting if new[index] < _CLEAR_GAIN * losses[index]):
            losses[index] = new[index]
            for column in choices[index].columns:
                chosen[column] = tried[column]
    return chosen


def paper(
    train: Examples, held: Examples, shapes: Shapes, reduction: tuple[Examples, Sequence[int], int] | None, seed: int
) -> list[tuple[np.ndarray, MappingNetwork]]:
    """For each concept, the columns that it reads and its calibrated network, in the shape that validates best.

    `reduction` has the images that Input Reduce chooses on, the sizes of the layers, and the most features to keep.
    """
    candidates, width = [], train.features.shape[1]
    for shape in shapes:
        log.info("Training %d mapping networks with hidden layers %s", train.labels.shape[1], tuple(shape))
        if reduction:
            candidates.append(input_reduce(train, reduction[0], reduction[1], shape, most=reduction[2], seed=seed))
        else:
            candidates.append([(np.arange(width), own) for own in train_mappings(train, held, shape, seed=seed)])
    chosen = [min(options, key=lambda option: option[1].loss) for options in zip(*candidates, strict=True)]
    priors = np.nanmean(train.labels, axis=0)
    return [
        (columns, _rescaled(mapping, *platt(mapping.logits(held.features), labels, float(prior))))
        for (columns, mapping), labels, prior in zip(chosen, held.labels.T, priors, strict=True)
    ]
