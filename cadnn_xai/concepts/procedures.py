"""Two ways from features to a calibrated network for each concept: the quick default, and the paper's."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from ..fitting.calibration import calibration
from ..fitting.likelihood import Likelihood, as_choices, balanced_weights, probabilities
from ..fitting.linear import fit_linear
from ..fitting.mappings import MappingNetwork, stacked_logits
from ..io.progress import log
from ..observations import THRESHOLD
from ..scores import Group
from .input_reduce import input_reduce
from .mapping import Examples, train_mappings
from .span import train_in_span

PROCEDURES = ("fast", "paper")
HiddenSizes = Sequence[Sequence[int]]
# A deeper network is tried below this balanced accuracy, and is kept if it cuts the loss to this share.
_GOOD_ENOUGH, _CLEAR_GAIN = 0.85, 0.9
_FEWEST_TO_JUDGE = 10


def present(networks: Sequence[MappingNetwork], groups: Sequence[Group], features: np.ndarray) -> np.ndarray:
    """(N, M) booleans, from standardised features."""
    return np.asarray(probabilities(stacked_logits(networks, features), groups).T >= THRESHOLD)


def _prior_log_odds(labels: np.ndarray) -> np.ndarray:
    """The shift that undoes balanced batches, which hide how rare each concept is."""
    return np.asarray(special.logit(np.nanmean(labels, axis=0)))


def _calibrated(
    networks: Sequence[MappingNetwork], held: Examples, likelihood: Likelihood, shifts: np.ndarray
) -> tuple[list[MappingNetwork], np.ndarray]:
    """The networks, and each choice's loss with them."""
    logits = stacked_logits(networks, held.features)
    slopes, shifts = calibration(logits, likelihood, shifts)
    losses = likelihood(slopes[:, None] * logits + shifts[:, None])[0]
    return list(map(MappingNetwork.rescaled, networks, slopes.tolist(), shifts.tolist())), losses


def _poorly_read(networks: Sequence[MappingNetwork], groups: Sequence[Group], held: Examples) -> np.ndarray:
    right = present(networks, groups, held.features) == held.labels
    judged = np.minimum((held.labels == 0).sum(axis=0), (held.labels == 1).sum(axis=0)) >= _FEWEST_TO_JUDGE
    return np.asarray(judged & ((balanced_weights(held.labels) * right).sum(axis=0) < _GOOD_ENOUGH))


def fast(
    train: Examples, held: Examples, groups: Sequence[Group], shapes: HiddenSizes, seed: int
) -> list[MappingNetwork]:
    """A linear layer for all concepts, then the deeper `shapes` for the choices that it reads poorly."""
    count = train.labels.shape[1]
    choices = as_choices(count, groups)
    likelihood = Likelihood(held.labels, choices)
    kernel, bias, steps = fit_linear(train.features, Likelihood(train.labels, choices), count)
    linear = [MappingNetwork([row[:, None], bias[[index]]], 0.0, 0.0, steps) for index, row in enumerate(kernel)]
    chosen, losses = _calibrated(linear, held, likelihood, np.zeros(count))
    poor = _poorly_read(chosen, groups, held)
    if all(shapes):  # no linear shape was asked for
        poor[:], losses[:] = True, np.inf
    wanting = [index for index, choice in enumerate(choices) if poor[list(choice.columns)].mean() >= 0.5]
    columns = [column for index in wanting for column in choices[index].columns]
    for shape in filter(None, shapes if wanting else ()):
        log.info("Training %d mapping networks with hidden layers %s", len(columns), tuple(shape))
        parts = [Examples(part.features, part.labels[:, columns]) for part in (train, held)]
        deep = dict(zip(columns, train_in_span(parts[0], parts[1], shape, seed=seed), strict=True))
        shifts = np.zeros(count)
        shifts[columns] = _prior_log_odds(train.labels[:, columns])
        mixed = [deep.get(column, network) for column, network in enumerate(chosen)]
        tried, new_losses = _calibrated(mixed, held, likelihood, shifts)
        for index in (index for index in wanting if new_losses[index] < _CLEAR_GAIN * losses[index]):
            losses[index] = new_losses[index]
            for column in choices[index].columns:
                chosen[column] = tried[column]
    return chosen


def paper(
    train: Examples,
    held: Examples,
    shapes: HiddenSizes,
    reduction: tuple[Examples, Sequence[int], int] | None,
    seed: int,
) -> list[tuple[np.ndarray, MappingNetwork]]:
    """For each concept, the columns that it reads and its calibrated network, in the shape that validates best.

    `reduction` has the images that Input Reduce chooses on, the sizes of the layers, and the most features to keep.
    """
    candidates, every_column = [], np.arange(train.features.shape[1])
    for shape in shapes:
        log.info("Training %d mapping networks with hidden layers %s", train.labels.shape[1], tuple(shape))
        if reduction:
            candidates.append(input_reduce(train, reduction[0], reduction[1], shape, most=reduction[2], seed=seed))
        else:
            candidates.append([(every_column, network) for network in train_mappings(train, held, shape, seed=seed)])
    best = [min(options, key=lambda option: option[1].loss) for options in zip(*candidates, strict=True)]
    columns, networks = zip(*best, strict=True)
    likelihood = Likelihood(held.labels, as_choices(len(networks), []))
    return list(zip(columns, _calibrated(networks, held, likelihood, _prior_log_odds(train.labels))[0], strict=True))
