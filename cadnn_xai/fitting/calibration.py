"""Rescale logits so that probabilities mean what they say, on data that the network was not trained on."""

import numpy as np
import scipy

from .likelihood import Likelihood

# A few held-out images, all read rightly, would otherwise make every score a certainty.
_MOST_LOG_SLOPE = 0.7


def calibration(
    logits: np.ndarray, likelihood: Likelihood, shifts: np.ndarray, shift_spread: float = 0.5
) -> tuple[np.ndarray, np.ndarray]:
    """For (M, N) logits, each concept's slope and shift (after Platt, 1999). A group's concepts share their slope.

    Both are pulled toward where they start, a slope of 1 and `shifts`, so that a handful of labels cannot decide
    everything. With a `shift_spread` of 0 the shifts stay, which is temperature scaling (Guo et al., 2017).
    """
    owner = np.empty(len(logits), int)
    for index, choice in enumerate(likelihood.choices):
        owner[list(choice.columns)] = index
    count, logits = len(likelihood.choices), logits.astype(float)

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        scaled = np.exp(point[:count])[owner, None] * logits
        losses, slopes = likelihood(scaled + (shifts + shift_spread * point[count:])[:, None])
        gradient = [np.bincount(owner, (slopes * scaled).sum(axis=1)), shift_spread * slopes.sum(axis=1)]
        return losses.sum() + point @ point / 2, np.concatenate(gradient) + point

    bounds = [(-4.0, _MOST_LOG_SLOPE)] * count + [(-20.0, 20.0)] * len(logits)
    point = scipy.optimize.minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6).x
    return np.exp(point[:count])[owner], shifts + shift_spread * point[count:]
