"""Rescale logits so that probabilities mean what they say, on data that the network was not trained on."""

import numpy as np
from scipy import optimize, special

from .likelihood import Likelihood

# A few held-out images, all read rightly, would otherwise make every score a certainty.
_MOST_LOG_SLOPE = 0.7
_SHIFT_SPREAD = 0.5


def platt(logits: np.ndarray, labels: np.ndarray, prior: float) -> tuple[float, float]:
    """A slope and a shift for logits that were trained on balanced batches (Platt, 1999).

    A weak pull toward the plain correction for the `prior` keeps a handful of labels from deciding everything.
    """
    known = ~np.isnan(labels)
    logits, labels = logits[known].astype(float), labels[known]
    start = np.array([0.0, special.logit(prior)])
    positives, negatives = labels.sum(), (1 - labels).sum()
    targets = np.where(labels == 1, (positives + 1) / (positives + 2), 1 / (negatives + 2))

    def loss(point: np.ndarray) -> float:
        moved = np.exp(point[0]) * logits + point[1]
        return float(np.sum(np.logaddexp(0, moved) - targets * moved) + np.sum((point - start) ** 2) / 2)

    log_slope, shift = optimize.minimize(loss, start, method="L-BFGS-B", bounds=[(-4, 2), (-10, 10)]).x
    return float(np.exp(log_slope)), float(shift)


def scaling(logits: np.ndarray, likelihood: Likelihood, shifts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For (M, N) logits, each concept's slope and shift. A group's concepts share their slope.

    As in `platt`, both are pulled toward where they start: a slope of 1, and `shifts`.
    """
    owner = np.empty(len(logits), int)
    for index, choice in enumerate(likelihood.choices):
        owner[list(choice.columns)] = index
    count, logits = len(likelihood.choices), logits.astype(float)

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = np.exp(point[:count])[owner, None] * logits
        losses, slopes = likelihood(scaled + (shifts + _SHIFT_SPREAD * point[count:])[:, None])
        gradient = [np.bincount(owner, (slopes * scaled).sum(axis=1)), _SHIFT_SPREAD * slopes.sum(axis=1)]
        return losses.sum() + point @ point / 2, np.concatenate(gradient) + point

    bounds = [(-4.0, _MOST_LOG_SLOPE)] * count + [(-20.0, 20.0)] * len(logits)
    point = optimize.minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6).x
    return np.exp(point[:count])[owner], shifts + _SHIFT_SPREAD * point[count:]
