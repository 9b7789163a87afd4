"""Rescale logits so that probabilities mean what they say, on data that the network was not trained on."""

import numpy as np
from scipy import optimize, special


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
