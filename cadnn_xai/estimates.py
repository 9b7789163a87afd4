"""Scores with 95% intervals over the images. Each is None where the data cannot give it.

Nearly every score is a mean of bounded values. A few images, all alike, say little about the ones not seen, so each end
of an interval allows for one more image at that extreme (Gaffke, 2005). For a proportion this is Clopper and Pearson's.
"""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
from scipy import special

_TAIL = 0.025
_BINS = 10


class Estimate(TypedDict):
    value: float
    low: float
    high: float


def _rounded(value: float, low: float, high: float) -> Estimate:
    return Estimate(value=round(float(value), 6), low=round(float(low), 6), high=round(float(high), 6))


def _fall(value: float, variance: float, count: float) -> float:
    """How far below `value` the truth may lie, for a mean of `count` values from 0 to 1 that has this variance."""
    if value < 1e-9:
        return 0.0
    centre = value * count / (count + 1)
    spread = (count * (variance * count + (value - centre) ** 2) + centre**2) / (count + 1) / (count + 2)
    size = max(centre * (1 - centre) / spread - 1, 1e-3)  # of the beta distribution with those moments
    return float(value - special.betaincinv(centre * size, (1 - centre) * size, _TAIL))


def _from_parts(value: float, parts: Sequence[tuple[float, float, float]], weight: float = 1.0) -> Estimate:
    """`value` has the independent errors of `parts`, each a mean with its variance and count, times `weight`."""
    fall = np.linalg.norm([_fall(*part) for part in parts])
    rise = np.linalg.norm([_fall(1 - own, variance, count) for own, variance, count in parts])
    return _rounded(value, max(0, value - weight * fall), min(1, value + weight * rise))


def _part(values: np.ndarray, clusters: np.ndarray | None = None) -> tuple[float, float, float]:
    value = float(np.mean(values))
    if clusters is None:
        return value, float(np.var(values)) / len(values), len(values)
    own = np.unique(clusters, return_inverse=True)[1]
    variance = np.sum(np.bincount(own, values - value) ** 2) / len(values) ** 2
    return value, float(variance), len(values) ** 2 / float(np.sum(np.bincount(own) ** 2))


def share(hits: np.ndarray, clusters: np.ndarray | None = None) -> Estimate | None:
    """A proportion, or any mean of values from 0 to 1. Values in the same one of `clusters` may go together."""
    return _from_parts(np.mean(hits), [_part(np.asarray(hits, float), clusters)]) if len(hits) else None


def mean(values: np.ndarray, least: float, most: float, clusters: np.ndarray | None = None) -> Estimate | None:
    if (found := share((np.asarray(values, float) - least) / (most - least), clusters)) is None:
        return None
    return _rounded(*(least + (most - least) * np.array([found["value"], found["low"], found["high"]])))


def _t_margin(values: np.ndarray) -> float:
    return float(special.stdtrit(len(values) - 1, 1 - _TAIL) * np.std(values, ddof=1) / np.sqrt(len(values)))


def unbounded_mean(values: np.ndarray) -> Estimate | None:
    """With Student's interval."""
    if len(values) < 2:
        return None
    return _rounded(np.mean(values), np.mean(values) - _t_margin(values), np.mean(values) + _t_margin(values))


def ratio(gains: np.ndarray, baseline: np.ndarray) -> Estimate | None:
    """The ratio of two means, of paired values from -1 to 1. None unless the second is above 0."""
    if not len(gains) or (size := baseline.mean()) <= 0:
        return None
    value = gains.mean() / size
    reach = max(1.0, abs(value), float(np.abs(gains - value * baseline).max()))
    error = mean(gains - value * baseline, -reach, reach)
    return error and _rounded(value, value + error["low"] / size, value + error["high"] / size)


def average(estimates: Sequence[Estimate | None]) -> Estimate | None:
    """The mean of several scores. Averaging their bounds is safe however the scores are correlated."""
    known = [found for found in estimates if found is not None]
    return _rounded(*np.mean([[e["value"], e["low"], e["high"]] for e in known], axis=0)) if known else None


def over_seeds(runs: Sequence[Estimate]) -> Estimate | None:
    """The mean of runs that share their test images. More seeds do not shrink the error of those images."""
    if (own := average(runs)) is None or len(runs) < 2:
        return own
    value, margin = own["value"], _t_margin(np.array([run["value"] for run in runs]))
    low, high = value - np.hypot(margin, value - own["low"]), value + np.hypot(margin, own["high"] - value)
    return _rounded(value, max(low, min(0, own["low"])), min(high, max(1, own["high"])))


def balanced_accuracy(predicted: np.ndarray, labels: np.ndarray) -> Estimate | None:
    """The mean of the accuracies on positives and on negatives."""
    sides = [predicted[labels == side] == side for side in (0, 1)]
    if not all(len(side) for side in sides):
        return None
    return _from_parts((sides[0].mean() + sides[1].mean()) / 2, list(map(_part, sides)), 0.5)


def f1(predicted: np.ndarray, labels: np.ndarray) -> Estimate | None:
    """F1 is 2j / (1 + j), where j is the share that are both among the images that are found or labelled."""
    both = share((predicted & (labels == 1))[(labels == 1) | (predicted & (labels == 0))])
    return both and _rounded(*(2 * own / (1 + own) for own in (both["value"], both["low"], both["high"])))


def auc(scores: np.ndarray, labels: np.ndarray, groups: np.ndarray | None = None) -> Estimate | None:
    """The chance that a positive outscores a negative of the same group. The errors are those of DeLong's two sides."""
    groups = np.zeros(len(labels)) if groups is None else groups
    wins: list[tuple[np.ndarray, np.ndarray]] = []
    for group in np.unique(groups):
        no, yes = (np.sort(scores[(groups == group) & (labels == side)]) for side in (0, 1))
        if len(no) and len(yes):
            beats = (np.searchsorted(no, yes, "left") + np.searchsorted(no, yes, "right")) / (2 * len(no))
            loses = (np.searchsorted(yes, no, "left") + np.searchsorted(yes, no, "right")) / (2 * len(yes))
            wins.append((beats, 1 - loses))
    if not wins:
        return None
    pairs = np.array([len(one) * len(other) for one, other in wins])
    weights, parts = pairs / pairs.sum(), []
    value = float(weights @ [one.mean() for one, _ in wins])
    for side in zip(*wins, strict=True):
        squares = weights**2 / [len(own) for own in side]
        # A group with one image on this side has no spread of its own to show.
        spreads = [own.var() if len(own) > 1 else (own[0] - value) ** 2 for own in side]
        parts.append((value, float(squares @ spreads), 1 / squares.sum()))
    return _from_parts(value, parts)


def calibration_error(probabilities: np.ndarray, labels: np.ndarray) -> float | None:
    """The expected gap between probability and frequency, over ten equal-width bins."""
    if not len(labels):
        return None
    bins = np.minimum((probabilities * _BINS).astype(int), _BINS - 1)
    return round(float(np.abs(np.bincount(bins, probabilities - labels)).sum() / len(labels)), 6)
