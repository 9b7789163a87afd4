"""Scores with 95% intervals over the images. Each is None where the data cannot give it."""

from typing import TypedDict

import numpy as np
from scipy import stats

_Z = 1.959964
_BINS = 10


class Estimate(TypedDict):
    value: float
    low: float
    high: float


def estimate(value: float, error: float, least: float = -np.inf, most: float = np.inf) -> Estimate:
    return _rounded(value, max(least, value - _Z * error), min(most, value + _Z * error))


def _rounded(value: float, low: float, high: float) -> Estimate:
    return Estimate(value=round(float(value), 6), low=round(float(low), 6), high=round(float(high), 6))


def share(hits: np.ndarray) -> Estimate | None:
    """A proportion, with Wilson's interval."""
    if not len(hits):
        return None
    interval = stats.binomtest(int(np.sum(hits)), len(hits)).proportion_ci(method="wilson")
    return _rounded(np.mean(hits), interval.low, interval.high)


def mean(values: np.ndarray) -> Estimate | None:
    return estimate(np.mean(values), np.std(values, ddof=1) / np.sqrt(len(values))) if len(values) > 1 else None


def average(estimates: list[Estimate | None]) -> Estimate | None:
    """The mean of several scores. Averaging their bounds is safe however the scores are correlated."""
    known = [found for found in estimates if found is not None]
    return _rounded(*np.mean([[e["value"], e["low"], e["high"]] for e in known], axis=0)) if known else None


def balanced_accuracy(predicted: np.ndarray, labels: np.ndarray) -> Estimate | None:
    """The mean of the accuracies on positives and on negatives, with an Agresti-Caffo interval."""
    sides = [predicted[labels == side] == side for side in (0, 1)]
    if not all(len(side) for side in sides):
        return None
    smoothed = [((side.sum() + 1) / (len(side) + 2), len(side) + 2) for side in sides]
    error = np.sqrt(sum(p * (1 - p) / count for p, count in smoothed)) / 2
    return estimate((sides[0].mean() + sides[1].mean()) / 2, error, 0, 1)


def auc(scores: np.ndarray, labels: np.ndarray, groups: np.ndarray | None = None) -> Estimate | None:
    """The chance that a positive outscores a negative of the same group, with DeLong's interval."""
    groups = np.zeros(len(labels)) if groups is None else groups
    areas, variances, pairs = [], [], []
    for group in np.unique(groups):
        no, yes = (np.sort(scores[(groups == group) & (labels == side)]) for side in (0, 1))
        if len(no) and len(yes):
            beats = (np.searchsorted(no, yes, "left") + np.searchsorted(no, yes, "right")) / (2 * len(no))
            loses = (np.searchsorted(yes, no, "left") + np.searchsorted(yes, no, "right")) / (2 * len(yes))
            areas.append(beats.mean())
            variances.append(sum(v.var(ddof=1) / len(v) if len(v) > 1 else 1 / 12 for v in (beats, loses)))
            pairs.append(len(no) * len(yes))
    if not pairs:
        return None
    weights = np.array(pairs) / sum(pairs)
    return estimate(weights @ areas, np.sqrt(weights**2 @ variances), 0, 1)


def calibration_error(probabilities: np.ndarray, labels: np.ndarray) -> float | None:
    """The expected gap between probability and frequency, over ten equal-width bins."""
    if not len(labels):
        return None
    bins = np.minimum((probabilities * _BINS).astype(int), _BINS - 1)
    return round(float(np.abs(np.bincount(bins, probabilities - labels)).sum() / len(labels)), 6)
