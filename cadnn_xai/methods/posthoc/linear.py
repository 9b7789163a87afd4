"""Fit a single neuron for every concept at once, by full-batch L-BFGS, so that all share each matrix product."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy import optimize

from ...io.progress import ticker
from ...io.storage import Array, batches

# Under the prior on the weights, a logit has this standard deviation, however many features there are.
_LOGIT_SPREAD = 10.0
_MOST_STEPS = 100
_ROWS_PER_READ = 2_048


def _parts(features: Array) -> Iterable[np.ndarray]:
    return [features] if isinstance(features, np.ndarray) else batches(features, _ROWS_PER_READ)


def fit_linear(
    features: Array,
    likelihood: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
    count: int,
    reads: np.ndarray | None = None,
    title: str = "Fitting linear mappings",
) -> tuple[np.ndarray, np.ndarray, int]:
    """A (count, F) kernel and biases for standardised (N, F) features, and the number of steps taken.

    `likelihood` gives the losses and slopes of (count, N) logits. The kernel stays 0 wherever `reads` is false.
    """
    width = features.shape[1]
    penalty, tick = width / _LOGIT_SPREAD**2, ticker(title, _MOST_STEPS)

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        kernel, bias = point[count:].reshape(count, width).astype(np.float32), point[:count].astype(np.float32)
        logits = np.hstack([(part @ kernel.T).T for part in _parts(features)]) + bias[:, None]
        losses, slopes = likelihood(np.ascontiguousarray(logits))
        gradient, first = penalty * kernel, 0
        for part in _parts(features):
            gradient += slopes[:, first : (first := first + len(part))] @ part
        if reads is not None:
            gradient *= reads
        total = losses.sum() + penalty / 2 * point[count:] @ point[count:]
        return total, np.concatenate([slopes.sum(axis=1), gradient.ravel()], dtype=float)

    options = {"maxiter": _MOST_STEPS, "ftol": 1e-4, "maxcor": 6}
    start = np.zeros(count * (width + 1))
    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=options, callback=lambda _: tick())
    return found.x[count:].reshape(count, width).astype(np.float32), found.x[:count].astype(np.float32), found.nit
