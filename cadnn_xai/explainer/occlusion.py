"""Occlusion maps (Zeiler and Fergus, 2014), for every output from one batched sweep."""

from collections.abc import Callable, Sequence

import numpy as np

from ..errors import InputError
from ..scores import LEAST_REMAINDER, Scores

_LEAST_SCORE = 1e-38
_FULL_CHANGE = 0.25


def _coverage(length: int, patch: int, stride: int) -> tuple[list[int], np.ndarray]:
    """Where patches start along one axis, and (length, patches) weights that average those over each pixel."""
    starts = sorted({*range(0, max(length - patch, 0) + 1, stride), max(length - patch, 0)})
    offsets = np.arange(length)[:, None] - starts
    covered = (offsets >= 0) & (offsets < patch)
    return starts, (covered / covered.sum(axis=1, keepdims=True)).astype(np.float32)


def occlusion_map(
    predict: Callable[[np.ndarray], np.ndarray],
    image: np.ndarray,
    patch: int,
    stride: int,
    fill: np.ndarray | float,
) -> np.ndarray:
    """(outputs, H, W): how far each output falls, on average, under the patches of `fill` that cover a pixel."""
    (tops, down), (lefts, across) = (_coverage(length, patch, stride) for length in image.shape[:2])
    sweep, cover = np.repeat(image[None], len(tops) * len(lefts) + 1, axis=0), np.broadcast_to(fill, image.shape)
    for copy, (top, left) in zip(sweep[1:], ((top, left) for top in tops for left in lefts), strict=True):
        copy[top : top + patch, left : left + patch] = cover[top : top + patch, left : left + patch]
    scores = predict(sweep)
    drops = (scores[0] - scores[1:]).T.reshape(-1, len(tops), len(lefts))
    return down @ drops @ across.T


def background(image: np.ndarray) -> np.ndarray:
    """The median colour of the image's edge, which is what the picture would show there without its object."""
    return np.median(np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]]), axis=0)


def all_log_odds(scores: Scores) -> np.ndarray:
    """(N, K + M): the classes and then the concepts, on a scale that still moves where a probability has saturated.

    What was not seen has even odds.
    """
    present = np.nan_to_num(scores["concepts"].astype(float))
    absent = np.maximum(1 - present, LEAST_REMAINDER)
    for columns in map(list, scores.schema.group_columns):
        # Rivals keep their precision when they are tiny, and what is left of 1 does not.
        none = 1 - present[:, columns].sum(axis=1, keepdims=True)
        rivals = present[:, columns] @ (1 - np.eye(len(columns)))
        absent[:, columns] = rivals + np.where(none > 100 * LEAST_REMAINDER, none, 0)
    concepts = np.log(np.maximum(present, _LEAST_SCORE)) - np.log(np.maximum(absent, _LEAST_SCORE))
    return np.hstack([scores.schema.class_log_odds(scores["classes"]), concepts * ~np.isnan(scores["concepts"])])


def changed_by(fill: np.ndarray | float, image: np.ndarray) -> np.ndarray:
    """(H, W), from 0 to 1: how much hiding a pixel changes it. One that looks like the fill was never hidden."""
    change = np.abs(image.astype(np.float32) - fill).max(axis=2)
    return np.asarray(np.minimum(1, change / max(_FULL_CHANGE * change.max(), 1)))


def sharpened(maps: np.ndarray) -> np.ndarray:
    """Squared, with the same signs and peaks. Log odds stir a little under any patch, which would tint everything."""
    return np.asarray(maps * np.abs(maps) / np.maximum(np.abs(maps).max(axis=(1, 2), keepdims=True), _LEAST_SCORE))


def patch_and_stride(shape: Sequence[int], patch: int | None, stride: int | None) -> tuple[int, int]:
    """With their defaults. A larger patch would smear a part onto its neighbours."""
    patch = max(1, round(np.sqrt(shape[0] * shape[1]) / 6)) if patch is None else patch
    stride = max(1, patch // 2) if stride is None else stride
    if not 1 <= stride <= patch:
        raise InputError(f"stride must be from 1 to patch, but they are {stride} and {patch}.")
    return patch, stride


def object_maps(
    predict: Callable[[np.ndarray], Scores], image: np.ndarray, patch: int | None = None, stride: int | None = None
) -> np.ndarray:
    """(K + M, H, W): the fall in log odds when a region becomes background, on the pixels that this changes."""
    fill, sizes = background(image), patch_and_stride(image.shape, patch, stride)
    falls = occlusion_map(lambda sweep: all_log_odds(predict(sweep)), image, *sizes, fill)
    return np.asarray(sharpened(falls) * changed_by(fill, image))
