"""The two linear fits: logistic regression, and least squares."""

from collections.abc import Callable, Iterable

import numpy as np
import scipy

from ..io.progress import ticker
from ..io.storage import Array, batches, take

# Under the prior on the weights, a logit has this standard deviation, however many features there are.
_LOGIT_SPREAD = 10.0
_MOST_STEPS = 100
_ROWS_PER_READ = 2_048
_TOLERANCE = 1e-3  # by then the loss is within a few percent of its least, and held-out accuracy has stopped moving
_SAMPLED_ROWS, _EVENED_DIRECTIONS = 1_000, 64
_TYPICAL_CURVATURE = 0.05  # of one image's loss along a logit


def _parts(features: Array) -> Iterable[np.ndarray]:
    return [features] if isinstance(features, np.ndarray) else batches(features, _ROWS_PER_READ)


def _preconditioner(features: Array, penalty: float) -> Callable[[np.ndarray], np.ndarray]:
    """A symmetric map of kernels that damps the directions in which the features vary most.

    Neighbouring neurons fire together, so the loss is far steeper along a few directions, and L-BFGS would crawl along
    the rest. Those are found by random projection (Halko et al., 2011). The best kernel stays the same.
    """
    sample = np.asarray(take(features, np.arange(0, len(features), -(-len(features) // _SAMPLED_ROWS))))
    mixtures = np.random.default_rng(0).standard_normal((len(sample), _EVENED_DIRECTIONS), np.float32)
    basis = np.linalg.qr(sample @ (sample.T @ mixtures))[0]
    _, lengths, directions = np.linalg.svd(basis.T @ sample, full_matrices=False)
    curvatures = lengths**2 / len(sample) + penalty / (_TYPICAL_CURVATURE * len(features))  # that of a bias is 1
    # Short of a square root, since the steepest directions flatten most as the fit grows sure.
    damping = 1 - (curvatures[-1] / curvatures) ** 0.4
    return lambda kernel: (kernel - (kernel @ directions.T * damping) @ directions) / np.sqrt(curvatures[-1])


def fit_linear(
    features: Array,
    likelihood: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
    count: int,
    reads: np.ndarray | None = None,
    title: str = "Fitting linear mappings",
) -> tuple[np.ndarray, np.ndarray, int]:
    """A (count, F) kernel and biases for standardised (N, F) features, and the number of steps taken.

    Every concept gets a single neuron, all at once by full-batch L-BFGS, so that they share each matrix product.
    `likelihood` gives the losses and slopes of (count, N) logits. The kernel stays 0 wherever `reads` is false.
    """
    width = features.shape[1]
    penalty, tick = width / _LOGIT_SPREAD**2, ticker(title, _MOST_STEPS)
    evened, allowed = _preconditioner(features, penalty), True if reads is None else reads

    def weights(point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        point = point.astype(np.float32)
        return allowed * evened(point[count:].reshape(count, width)), point[:count]

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        kernel, bias = weights(point)
        logits = np.hstack([kernel @ part.T for part in _parts(features)]) + bias[:, None]
        losses, slopes = likelihood(logits)
        gradient, first = penalty * kernel, 0
        for part in _parts(features):
            gradient += slopes[:, first : (first := first + len(part))] @ part
        total = losses.sum() + penalty / 2 * np.square(kernel).sum(dtype=float)
        return total, np.concatenate([slopes.sum(axis=1), evened(allowed * gradient).ravel()], dtype=float)

    options = {"maxiter": _MOST_STEPS, "ftol": _TOLERANCE, "maxcor": 6}
    start = np.zeros(count * (width + 1))
    best = scipy.optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=options, callback=lambda _: tick())
    return *weights(best.x), best.nit


def least_squares(inputs: np.ndarray, ridge: float = 0.0) -> np.ndarray:
    """The (F, N) matrix that takes any targets to their coefficients on (N, F) inputs, beside an intercept.

    Without a `ridge`, what the data cannot share out between inputs is shared evenly.
    """
    centred = inputs - inputs.mean(axis=0, dtype=float)
    if not ridge:
        return np.linalg.pinv(centred, 1e-6)
    return np.linalg.solve(centred.T @ centred + ridge * len(centred) * np.eye(centred.shape[1]), centred.T)
