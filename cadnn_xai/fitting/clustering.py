"""Lloyd's k-means, for a rough partition. scikit-learn's takes longer to import than this takes to run."""

import numpy as np

from ..io.storage import batches


def nearest_centres(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    halves = 0.5 * np.einsum("ij,ij->i", centres, centres)
    return np.concatenate([(halves - part @ centres.T).argmin(axis=1) for part in batches(points, 4_096)])


def rows_by_value(values: np.ndarray, count: int) -> list[np.ndarray]:
    """For each value from 0 to `count`, the rows that have it."""
    return np.split(np.argsort(values, kind="stable"), np.cumsum(np.bincount(values, minlength=count))[:-1])


def k_means(points: np.ndarray, count: int, seed: int, steps: int = 10) -> np.ndarray:
    """Up to `count` centres."""
    centres = points[np.random.default_rng(seed).permutation(len(points))[:count]]
    for _ in range(steps):
        members = rows_by_value(nearest_centres(points, centres), len(centres))
        centres = np.array([points[rows].mean(axis=0) for rows in members if len(rows)])
    return centres
