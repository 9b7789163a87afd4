"""Find places in a grid of activations: a softmax over the cells for each, with one more outcome for "out of sight"."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy

from ..places import Place, PlaceMaps
from .linear import fit_linear
from .standardising import centre_and_scale

_LEAST_LOGIT = -60
_ALWAYS = -1e30
_EVIDENCE = 0.2  # a few images must not outweigh the prior, since neighbouring cells are far from independent
_FOLDS = 4
_MOST_MISSED = 0.03


class AtPlaces(NamedTuple):
    """(N, P, rows, columns) maps, (N, P * channels) features, and (N, P) scores that are above 0 for what is seen."""

    maps: Any
    features: Any
    sight: Any


@dataclass(frozen=True)
class PlaceFinder:
    """`owners` has each concept's place, or -1 for the whole picture. `layer` covers the central `frame` of it."""

    layer: str
    frame: Sequence[float]
    places: Sequence[Place]
    owners: Sequence[int]
    kernel: np.ndarray
    bias: np.ndarray

    def __call__(self, grid: Any, xp: Any = np) -> AtPlaces:
        """`xp` is NumPy, or the same functions for a graph."""
        (rows, columns, channels), count = grid.shape[1:], len(self.places)
        cells = xp.reshape(xp.asarray(grid, xp.float32), (-1, rows * columns, channels))
        logits = xp.transpose(cells @ self.kernel, (0, 2, 1))
        top = xp.max(logits, 2, keepdims=True)
        odds = xp.exp(xp.maximum(logits - top, _LEAST_LOGIT))
        total = xp.sum(odds, 2, keepdims=True)
        weights = odds / total
        maps, pooled = xp.reshape(weights, (-1, count, rows, columns)), weights @ cells
        return AtPlaces(maps, xp.reshape(pooled, (-1, count * channels)), (top + xp.log(total))[:, :, 0] + self.bias)

    def seen(self, sight: Any, xp: Any = np) -> Any:
        """(N, concepts) truth values."""
        with_whole = xp.concatenate([sight, xp.zeros_like(sight[:, :1]) + 1], 1)
        return xp.take(with_whole, np.mod(self.owners, len(self.places) + 1), 1) > 0

    def by_concept(self, maps: Any, count: int, xp: Any) -> Any:
        """(N, `count` concepts, rows, columns). One with no place has zeros."""
        owners = np.mod([*self.owners, *[-1] * (count - len(self.owners))], len(self.places) + 1)
        return xp.take(xp.concatenate([maps, xp.zeros_like(maps[:, :1])], 1), owners, 1)

    def named(self, maps: np.ndarray, concepts: Sequence[str]) -> PlaceMaps:
        owners = {name: owner for name, owner in zip(concepts, self.owners, strict=False) if owner >= 0}
        return PlaceMaps(maps, owners, self.frame)


class Sightings(NamedTuple):
    """`cells` is (N, cells, channels). `shares` is (P, N, cells), and sums to 1 wherever a place is in sight.

    `missing` is (P, N), for where it is known to be out of sight. Copies of one image share a number in `sources`.
    """

    cells: np.ndarray
    shares: np.ndarray
    missing: np.ndarray
    sources: np.ndarray

    def at(self, rows: np.ndarray) -> "Sightings":
        return Sightings(self.cells[rows], self.shares[:, rows], self.missing[:, rows], self.sources[rows])


def _fitted(sightings: Sightings) -> tuple[np.ndarray, np.ndarray]:
    cells, shares, missing, _ = sightings
    counts, none = shares.sum(axis=2) + missing, np.where(missing.any(axis=1), 0, _ALWAYS)[:, None]

    def likelihood(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logits = flat.reshape(shares.shape)
        totals = np.logaddexp(scipy.special.logsumexp(logits, axis=2), none).astype(np.float32)
        slopes = counts[..., None] * np.exp(np.maximum(logits - totals[..., None], _LEAST_LOGIT)) - shares
        losses = (counts * totals).sum(axis=1) - (shares * logits).sum(axis=(1, 2))
        return _EVIDENCE * losses, _EVIDENCE * slopes.reshape(flat.shape)

    kernel, bias, _ = fit_linear(cells.reshape(-1, cells.shape[2]), likelihood, len(shares), title="Finding places")
    return kernel.T, bias


def _limits(sightings: Sightings) -> np.ndarray:
    """For each place, the score below which it counts as out of sight.

    It is where both are as likely, had they been as common. It is lower if that would miss more than a few places in
    images that were not fitted on.
    """
    in_sight, missing, folds = (
        sightings.shares.sum(axis=2) > 0,
        sightings.missing.sum(axis=1),
        sightings.sources % _FOLDS,
    )
    limits = np.where(missing > 0, np.log(in_sight.sum(axis=1) / np.maximum(missing, 1)), _ALWAYS)
    if not sightings.missing.any() or len(np.unique(folds)) < 2:
        return np.full(len(limits), _ALWAYS)
    scores = np.empty(sightings.missing.shape)
    for fold in np.unique(folds):
        kernel, bias = _fitted(sightings.at(folds != fold))
        scores[:, folds == fold] = scipy.special.logsumexp(sightings.cells[folds == fold] @ kernel + bias, axis=1).T
    lowest = [np.quantile(row[rows], _MOST_MISSED) for row, rows in zip(scores, in_sight, strict=True)]
    return np.asarray(np.minimum(limits, lowest))


def fit_finder(sightings: Sightings) -> tuple[np.ndarray, np.ndarray]:
    """A `PlaceFinder`'s kernel and bias. Each place must be in sight somewhere."""
    mean, scale = centre_and_scale(sightings.cells.reshape(-1, sightings.cells.shape[2]))
    standardised = sightings._replace(cells=(sightings.cells - mean) / scale)
    kernel, bias = _fitted(standardised)
    kernel = kernel / scale[:, None]
    return kernel.astype(np.float32), (bias - mean @ kernel - _limits(standardised)).astype(np.float32)
