"""Lay one thumbnail over another, by stretching and shifting it, and say how much of their detail then differs."""

import numpy as np

from .thumbnails import SIDE, detail, unit_rows

_PIXELS = np.arange(SIDE, dtype=np.float32)
_FROM_CENTRE = _PIXELS - np.float32((SIDE - 1) / 2)
_HALVING = 0.9  # the blur that a tiny image gets from being halved and enlarged again
# A pose is a stretch and a shift down the picture, and then the same across it.
_FURTHEST = np.array([0.3, 4, 0.3, 4], np.float32)


def _sampling(stretch: np.ndarray, shift: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    places = _PIXELS + _FROM_CENTRE * stretch[:, None] + shift[:, None]
    weights = np.maximum(0, 1 - np.abs(np.clip(places, 0, SIDE - 1)[:, :, None] - _PIXELS))
    return weights, (np.abs(places - (SIDE - 1) / 2) < SIDE / 2 - 1) & (np.abs(_FROM_CENTRE) < SIDE / 2 - 1)


def posed(grey: np.ndarray, poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The thumbnails in these poses, and which of their pixels came from inside the picture."""
    (down, rows), (across, columns) = _sampling(*poses.T[:2]), _sampling(*poses.T[2:])
    return down @ grey.astype(np.float32) @ across.transpose(0, 2, 1), rows[:, :, None] & columns[:, None]


def mismatch(fixed: np.ndarray, moved: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """For each pair, 1 less the correlation of their detail, in the best pose near the given one (Lucas and Kanade)."""
    for size, steps in ((2, 3), (1, 2)):
        target, source = detail(fixed, size, 3 * size), detail(moved, size, 3 * size)
        down, across = np.gradient(target, axis=(1, 2))
        slopes = np.stack([down * _FROM_CENTRE[:, None], down, across * _FROM_CENTRE, across], axis=1)
        slopes = slopes.reshape(len(fixed), 4, -1)
        inverse = np.linalg.inv(slopes @ slopes.transpose(0, 2, 1) + np.eye(4, dtype=np.float32))
        for _ in range(steps):
            laid, inside = posed(source, poses)
            step = inverse @ (slopes @ ((target - laid) * inside).reshape(len(fixed), -1, 1))
            poses = np.clip(poses + step[..., 0], -_FURTHEST, _FURTHEST)
    laid, inside = posed(moved, poses)
    (one, soft_one), (other, soft_other) = (
        [unit_rows(detail(grey, *np.hypot([1, 2], blur)) * inside) for blur in (0, _HALVING)] for grey in (fixed, laid)
    )
    ways = (one, other), (soft_one, other), (one, soft_other)
    return np.asarray(1 - np.max([np.einsum("ij,ij->i", *pair) for pair in ways], axis=0))
