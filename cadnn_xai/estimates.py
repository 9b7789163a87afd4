"""Scores with 95% intervals over the images. Each is None where the data cannot give it.

Nearly every score is a mean of bounded values. A few images, all alike, say little about the ones not seen, so each end
of an interval allows for one more image at that extreme (Gaffke, 2005). For a proportion this is Clopper and Pearson's.

`clusters` has a number for each value. Values with one number, such as the frames of one video, may err together.
"""

from collections.abc import Mapping, Sequence
from typing import Final, TypedDict

import numpy as np
import scipy  # each of its parts loads on first use, which explaining never makes

_TAIL = 0.025
_BINS = 10
_ENDS: Final = ("left", "right")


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
    return float(value - scipy.special.betaincinv(centre * size, (1 - centre) * size, _TAIL))


def _from_parts(
    value: float, parts: Sequence[tuple[float, float, float]], weight: float = 1.0, correlation: float = 0.0
) -> Estimate:
    """`value` has the errors of `parts`, each a mean with its variance and count, times `weight`."""

    def total(errors: Sequence[float]) -> float:
        return weight * float(np.sqrt((1 - correlation) * np.sum(np.square(errors)) + correlation * sum(errors) ** 2))

    fall = total([_fall(*part) for part in parts])
    rise = total([_fall(1 - value, variance, count) for value, variance, count in parts])
    return _rounded(value, max(0, value - fall), min(1, value + rise))


def _overlap(one: np.ndarray, other: np.ndarray) -> float:
    """How far the errors of two sides would go together if each cluster erred alike on both."""
    sizes = [np.bincount(codes, minlength=max(one.max(), other.max()) + 1) for codes in (one, other)]
    return float(sizes[0] @ sizes[1] / np.linalg.norm(sizes[0]) / np.linalg.norm(sizes[1]))


def _codes(clusters: np.ndarray | None, count: int) -> np.ndarray:
    return np.arange(count) if clusters is None else np.unique(clusters, return_inverse=True)[1]


def _spread(errors: np.ndarray, weights: np.ndarray, codes: np.ndarray) -> tuple[float, float]:
    """The variance of a weighted mean, and the number of independent values that it is worth at the least."""
    return float(np.sum(np.bincount(codes, weights * errors) ** 2)), 1 / float(np.sum(np.bincount(codes, weights) ** 2))


def _part(values: np.ndarray, clusters: np.ndarray | None) -> tuple[float, float, float]:
    value = float(np.mean(values))
    return value, *_spread(values - value, np.full(len(values), 1 / len(values)), _codes(clusters, len(values)))


def share(hits: np.ndarray, clusters: np.ndarray | None = None) -> Estimate | None:
    """A proportion, or any mean of values from 0 to 1."""
    return _from_parts(np.mean(hits), [_part(np.asarray(hits, float), clusters)]) if len(hits) else None


def mean(values: np.ndarray, least: float, most: float, clusters: np.ndarray | None = None) -> Estimate | None:
    if (estimate := share((np.asarray(values, float) - least) / (most - least), clusters)) is None:
        return None
    return _rounded(*(least + (most - least) * np.array([estimate["value"], estimate["low"], estimate["high"]])))


def _t_margin(values: np.ndarray, clusters: np.ndarray | None = None) -> float:
    count = _codes(clusters, len(values)).max() + 1
    return float(
        scipy.special.stdtrit(count - 1, 1 - _TAIL) * np.sqrt(_part(values, clusters)[1] * count / (count - 1))
    )


def unbounded_mean(values: np.ndarray, clusters: np.ndarray | None = None) -> Estimate | None:
    """With Student's interval."""
    if not _codes(clusters, len(values)).any():
        return None
    value, margin = np.mean(values), _t_margin(values, clusters)
    return _rounded(value, value - margin, value + margin)


def ratio(gains: np.ndarray, baseline: np.ndarray, clusters: np.ndarray | None = None) -> Estimate | None:
    """The ratio of two means, of paired values from -1 to 1. None unless the second is above 0."""
    if not len(gains) or (size := baseline.mean()) <= 0:
        return None
    value = gains.mean() / size
    reach = max(1.0, abs(value), float(np.abs(gains - value * baseline).max()))
    error = mean(gains - value * baseline, -reach, reach, clusters)
    return error and _rounded(value, value + error["low"] / size, value + error["high"] / size)


def average(estimates: Sequence[Estimate | None]) -> Estimate | None:
    """The mean of several scores. Averaging their bounds is safe however the scores are correlated."""
    known = [estimate for estimate in estimates if estimate is not None]
    return _rounded(*np.mean([[e["value"], e["low"], e["high"]] for e in known], axis=0)) if known else None


def over_seeds(runs: Sequence[Estimate]) -> Estimate | None:
    """The mean of runs that share their test images. More seeds do not shrink the error of those images."""
    if (overall := average(runs)) is None or len(runs) < 2:
        return overall
    value, margin = overall["value"], _t_margin(np.array([run["value"] for run in runs]))
    low, high = value - np.hypot(margin, value - overall["low"]), value + np.hypot(margin, overall["high"] - value)
    return _rounded(value, max(low, min(0, overall["low"])), min(high, max(1, overall["high"])))


def balanced_accuracy(predicted: np.ndarray, labels: np.ndarray, clusters: np.ndarray | None = None) -> Estimate | None:
    """The mean of the accuracies on positives and on negatives."""
    sides, codes = [labels == side for side in (0, 1)], _codes(clusters, len(labels))
    if not all(rows.any() for rows in sides):
        return None
    parts = [_part(predicted[rows] == side, codes[rows]) for side, rows in enumerate(sides)]
    return _from_parts((parts[0][0] + parts[1][0]) / 2, parts, 0.5, _overlap(*(codes[rows] for rows in sides)))


def f1(predicted: np.ndarray, labels: np.ndarray, clusters: np.ndarray | None = None) -> Estimate | None:
    """F1 is 2j / (1 + j), where j is the share that are both among the images that are found or labelled."""
    rows = (labels == 1) | (predicted & (labels == 0))
    both = share((predicted & (labels == 1))[rows], _codes(clusters, len(labels))[rows])
    return both and _rounded(*(2 * bound / (1 + bound) for bound in (both["value"], both["low"], both["high"])))


def _beaten(scores: np.ndarray, rivals: np.ndarray, sign: int) -> np.ndarray:
    """For each score, the share of the rivals that it is above or, with a negative sign, below. A tie is a half."""
    ranked = np.sort(sign * rivals.astype(float))
    return np.asarray(
        sum(np.searchsorted(ranked, sign * scores.astype(float), end) for end in _ENDS) / (2 * len(ranked))
    )


def auc(
    scores: np.ndarray, labels: np.ndarray, groups: np.ndarray | None = None, clusters: np.ndarray | None = None
) -> Estimate | None:
    """The chance that a positive outscores a negative of the same group. The errors are those of DeLong's two sides."""
    groups, codes = np.zeros(len(labels)) if groups is None else groups, _codes(clusters, len(labels))
    wins, weights, centres = np.zeros(len(labels)), np.zeros(len(labels)), np.full(len(labels), np.nan)
    for group in np.intersect1d(groups[labels == 0], groups[labels == 1]):
        no, yes = (np.flatnonzero((groups == group) & (labels == side)) for side in (0, 1))
        for members, others, sign in ((yes, no, 1), (no, yes, -1)):
            wins[members], weights[members] = _beaten(scores[members], scores[others], sign), len(others)
            if np.ptp(codes[members]):  # a group with one cluster on this side has no spread of its own to show
                centres[members] = wins[members].mean()
    if not weights.any():
        return None
    sides, weights = [(labels == side) & (weights > 0) for side in (0, 1)], 2 * weights / weights.sum()
    value = float(weights @ wins) / 2
    errors = wins - np.nan_to_num(centres, nan=value)
    parts = [(value, *_spread(errors[rows], weights[rows], codes[rows])) for rows in sides]
    return _from_parts(value, parts, 1, _overlap(*(codes[rows] for rows in sides)))


def auc_shares(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A value for each image, whose mean is the AUC and whose spread gives DeLong's error. Both labels must occur.

    So two AUCs on the same images can be compared image by image.
    """
    wins = np.empty(len(labels))
    for side, sign in ((1, 1), (0, -1)):
        wins[labels == side] = _beaten(scores[labels == side], scores[labels != side], sign)
    area, rate = wins[labels == 1].mean(), labels.mean()
    return np.asarray(area + (wins - area) / np.where(labels == 1, rate, 1 - rate))


def calibration_error(probabilities: np.ndarray, labels: np.ndarray) -> float | None:
    """The expected gap between probability and frequency, over ten equal-width bins."""
    if not len(labels):
        return None
    bins = np.minimum((probabilities * _BINS).astype(int), _BINS - 1)
    return round(float(np.abs(np.bincount(bins, probabilities - labels)).sum() / len(labels)), 6)


def distinct_ends(scores: Mapping[str, Estimate]) -> tuple[list[str], list[str]] | None:
    """The names of the highest and of the lowest, or None if their intervals overlap.

    One whose interval overlaps one end alone shares that place, so that a tie names no winner.
    """
    best, worst = (pick(scores.values(), key=lambda score: score["value"]) for pick in (max, min))
    if worst["high"] >= best["low"]:
        return None
    return (
        [name for name, score in scores.items() if score["high"] >= best["low"] and score["low"] > worst["high"]],
        [name for name, score in scores.items() if score["low"] <= worst["high"] and score["high"] < best["low"]],
    )
