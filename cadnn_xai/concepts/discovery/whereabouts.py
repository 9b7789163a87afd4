"""Where in a picture a pattern is. This is plain data, so that a later repair can find the pattern again."""

from typing import Any, TypedDict

import numpy as np
from scipy import ndimage

from ...backends.classifier import Classifier
from ...fitting.linear import least_squares
from .site import pooled

_MOST_CELLS_A_SIDE = 14
_RIDGE_FOR_PLACES, _RIDGE_FOR_IMAGES = 1e-3, 1.0  # of the inputs' variance
_MOST_ROWS = 5_000
IMAGES_FOR_SHIFT = 32


class Whereabouts(TypedDict):
    """A pattern's strength at each place of `layer` is the channels times `weights`, plus `bias`.

    With no such layer, the places are cells of the picture, and each has weights and a bias of its own. `shift` is
    how many pixels down and across a place lies from the middle of its cell.
    """

    layer: str | None
    weights: list[Any]
    bias: Any
    shift: list[float]


def grids(classifier: Classifier, layer: str | None, images: np.ndarray) -> np.ndarray:
    """(N, rows, columns, channels)."""
    return cells(images) if layer is None else classifier.run(images, [layer])[1][layer]


def cells(images: np.ndarray) -> np.ndarray:
    down, across = (-(-side // _MOST_CELLS_A_SIDE) for side in images.shape[1:3])
    smooth = ndimage.uniform_filter(np.asarray(images, np.float32), (0, down, across, 0))
    return np.asarray(smooth[:, down // 2 :: down, across // 2 :: across])


def shift_of(classifier: Classifier, layer: str | None, images: np.ndarray, rng: np.random.Generator) -> list[float]:
    """Strides and padding move what a place sees by up to half a cell. Marking the pictures shows which way."""
    marked, size, before = np.array(images), np.array(images.shape[1:3]), grids(classifier, layer, images)
    cell = size / before.shape[1:3]
    side = np.maximum(cell.round(), 1).astype(int)
    corners = rng.integers((size - side) // 4, 3 * (size - side) // 4 + 1, (len(images), 2))
    corners[1::2] = size - side - corners[::2][: len(images) // 2]  # a place that sees everything then cancels out
    for image, (top, left) in zip(marked, corners, strict=True):
        image[top : top + side[0], left : left + side[1]] = rng.integers(256, size=(*side, images.shape[3]))
    changes = np.square(grids(classifier, layer, marked) - before).sum(axis=-1) + 1e-12
    seen = (np.array([ndimage.center_of_mass(change) for change in changes]) + 0.5) * cell
    return list(np.clip((corners + side / 2 - seen).mean(axis=0), -cell / 2, cell / 2).round(1).tolist())


def _as_data(layer: str | None, shift: list[float], weights: np.ndarray, bias: np.ndarray) -> Whereabouts:
    short = np.vectorize(lambda value: float(f"{value:.4g}"))
    return {"layer": layer, "weights": short(weights).tolist(), "bias": short(bias).tolist(), "shift": shift}


def _regressed(inputs: np.ndarray, targets: np.ndarray, ridge: float) -> np.ndarray:
    return np.asarray((least_squares(inputs, ridge * float(inputs.var(axis=0).mean()) + 1e-9) @ targets).T)


def from_places(layer: str, shift: list[float], places: np.ndarray, amounts: np.ndarray) -> list[Whereabouts]:
    """For patterns that were found in this layer."""
    places, amounts = places[:_MOST_ROWS], amounts[:_MOST_ROWS]
    kernel = _regressed(places, amounts, _RIDGE_FOR_PLACES)
    return [
        _as_data(layer, shift, *both) for both in zip(kernel, amounts.mean(0) - kernel @ places.mean(0), strict=True)
    ]


def from_images(layer: str | None, shift: list[float], grid: np.ndarray, scores: np.ndarray) -> list[Whereabouts]:
    """For patterns of a layer that has no places: each place's share in a linear estimate of the image's score."""
    if layer is not None:
        kernel = _regressed(pooled(grid), scores, _RIDGE_FOR_IMAGES)
        biases = scores.mean(axis=0) - kernel @ pooled(grid).mean(axis=0)
    else:
        kernel = _regressed(grid.reshape(len(grid), -1), scores, _RIDGE_FOR_IMAGES).reshape(-1, *grid.shape[1:])
        biases = -(kernel * grid.mean(axis=0)).sum(axis=-1)
    return [_as_data(layer, shift, *both) for both in zip(kernel, biases, strict=True)]


def strengths(where: Whereabouts, grid: np.ndarray) -> np.ndarray:
    """(N, rows, columns), and never below 0."""
    return np.asarray(np.maximum((grid * np.array(where["weights"], np.float32)).sum(axis=-1) + where["bias"], 0))


def enlarged(where: Whereabouts, strength: np.ndarray, image_shape: tuple[int, ...]) -> np.ndarray:
    """One map, at the size of its picture."""
    scale = np.divide(strength.shape, image_shape[:2])
    offset = (0.5 - np.array(where["shift"])) * scale - 0.5
    return np.asarray(
        ndimage.affine_transform(strength, np.diag(scale), offset, image_shape[:2], order=1, mode="nearest")
    )
