"""Bring features to a common scale."""

from collections.abc import Sequence

import numpy as np

from ..io.storage import Array, batches

ROWS_PER_PASS = 1_024


def centre_and_scale(features: Array, layer_sizes: Sequence[int] = ()) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's mean and scale. Its layer's variance sets a floor, or a seldom-firing neuron would shout."""
    sizes = layer_sizes or features.shape[1:]
    mean = sum(part.sum(axis=0, dtype=np.float64) for part in batches(features, ROWS_PER_PASS)) / len(features)
    variance = sum(((part - mean) ** 2).sum(axis=0) for part in batches(features, ROWS_PER_PASS)) / len(features)
    floors = np.repeat([0.01 * part.mean() + 1e-12 for part in np.split(variance, np.cumsum(sizes)[:-1])], sizes)
    return np.asarray(mean, np.float32), np.sqrt(variance + floors).astype(np.float32)
