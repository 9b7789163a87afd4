"""Small square versions of images, which are all that the search for copies looks at."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image

SIDE = 32
_COLOUR_SIDE = 6
_ENDS = np.float32(0.25) * np.array([np.arange(SIDE) < 4, np.arange(SIDE) >= SIDE - 4])
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # what JPEG keeps best, and what a grey copy has
_DARKEST = 8  # added before a logarithm, so that noise in the black does not count
_FAINTEST = 0.01  # of an image's mean energy: fainter detail than this is not raised to full contrast


class Thumbnails(NamedTuple):
    """`grey` is (N, SIDE, SIDE), `colours` (N, C, 6, 6) and `corners` (N, C, 2, 2).

    The last two are in logarithms, so that dark images differ as much as bright ones do.
    """

    grey: np.ndarray
    colours: np.ndarray
    corners: np.ndarray


@cache
def _resizing(before: int, after: int) -> np.ndarray:
    identity = Image.fromarray(np.eye(before, dtype=np.float32))
    return np.asarray(identity.resize((before, after), Image.Resampling.BILINEAR))


def resized(planes: np.ndarray, side: int) -> np.ndarray:
    return np.asarray(_resizing(planes.shape[-2], side) @ planes @ _resizing(planes.shape[-1], side).T)


def thumbnails(batches: Iterable[np.ndarray]) -> Thumbnails:
    greys, colours, corners = [], [], []
    for batch in batches:
        count, height, width, channels = batch.shape
        rows = _resizing(height, SIDE) @ batch.reshape(count, height, -1).astype(np.float32)
        planes = np.ascontiguousarray(rows.reshape(count, SIDE, width, channels).transpose(0, 3, 1, 2))
        planes = planes @ _resizing(width, SIDE).T
        greys.append(np.average(planes, axis=1, weights=_LUMA if channels == 3 else None).astype(np.float16))
        colours.append(resized(logs := np.log(planes + _DARKEST), _COLOUR_SIDE))
        corners.append(_ENDS @ logs @ _ENDS.T)
    return Thumbnails(*map(np.concatenate, (greys, colours, corners)))


@cache
def _blurring(radius: float) -> np.ndarray:
    weights = np.exp(-0.5 * (np.subtract.outer(np.arange(SIDE), np.arange(SIDE)) / radius) ** 2)
    weights[weights < 1e-4] = 0  # subnormal numbers are slow
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


def _blurred(grey: np.ndarray, radius: float) -> np.ndarray:
    return np.asarray(_blurring(radius) @ grey @ _blurring(radius).T)


def detail(grey: np.ndarray, finest: float, coarsest: float) -> np.ndarray:
    """What lies between two sizes, at even contrast. Look-alikes share a bold outline, and copies faint texture too."""
    grey = grey.astype(np.float32)
    band = _blurred(grey, finest) - _blurred(grey, coarsest)
    energy = _blurred(band * band, 3)
    return np.asarray(band / np.sqrt(energy + _FAINTEST * energy.mean(axis=(1, 2), keepdims=True) + 1e-3))


def unit_rows(planes: np.ndarray) -> np.ndarray:
    rows = planes.reshape(len(planes), -1)
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6))
