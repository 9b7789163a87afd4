"""Occlusion maps (Zeiler and Fergus, 2014), for every output from one batched sweep."""

from collections.abc import Callable

import numpy as np

GREY = 128


def _coverage(length: int, patch: int, stride: int) -> tuple[list[int], np.ndarray]:
    """Where patches start along one axis, and (length, patches) weights that average those over each pixel."""
    starts = sorted({*range(0, max(length - patch, 0) + 1, stride), max(length - patch, 0)})
    offsets = np.arange(length)[:, None] - starts
    covered = (offsets >= 0) & (offsets < patch)
    return starts, (covered / covered.sum(axis=1, keepdims=True)).astype(np.float32)


def occlusion_map(
    predict: Callable[[np.ndarray], np.ndarray], image: np.ndarray, patch: int, stride: int
) -> np.ndarray:
    """(outputs, H, W): how far each output falls, on average, under the grey patches that cover a pixel."""
    (tops, down), (lefts, across) = (_coverage(length, patch, stride) for length in image.shape[:2])
    sweep = np.repeat(image[None], len(tops) * len(lefts) + 1, axis=0)
    for copy, (top, left) in zip(sweep[1:], ((top, left) for top in tops for left in lefts), strict=True):
        copy[top : top + patch, left : left + patch] = GREY
    scores = predict(sweep)
    drops = (scores[0] - scores[1:]).T.reshape(-1, len(tops), len(lefts))
    return down @ drops @ across.T
