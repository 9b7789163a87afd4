"""Paste part of one image onto another, and see what the classifier makes of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...backends.batching import in_batches
from ...explainer.explainer import Explainer
from ...io.storage import Array

# Left, top, right and bottom.
Window = tuple[int, int, int, int]
_PATCHES_PER_SIDE = 6


class Target(NamedTuple):
    """That the class in `column` is predicted or, for an independent class, that it is not."""

    name: str
    column: int
    holds: bool


def targets(explainer: Explainer) -> list[Target]:
    sides = (True,) if explainer.schema.exclusive else (True, False)
    return [
        Target(name if holds else f"not {name}", k, holds)
        for k, name in enumerate(explainer.classes)
        for holds in sides
    ]


def patch_side(shape: Sequence[int]) -> int:
    return int(min(max(3, round(np.sqrt(shape[0] * shape[1]) / _PATCHES_PER_SIDE)), *shape[:2]))


def around(row: int, column: int, side: int, shape: Sequence[int]) -> Window:
    """The square that is nearest to having this centre, within the picture."""
    side = min(side, *shape[:2])
    top, left = np.clip([row - side // 2, column - side // 2], 0, np.subtract(shape[:2], side)).tolist()
    return left, top, left + side, top + side


def windows(shape: Sequence[int]) -> list[Window]:
    """Squares that overlap by half, and reach every edge."""
    side = patch_side(shape)
    tops, lefts = (
        np.linspace(0, length - side, int(np.ceil(2 * (length - side) / side)) + 1).round().astype(int).tolist()
        for length in shape[:2]
    )
    return [(left, top, left + side, top + side) for top in tops for left in lefts]


def overlap(one: Window, other: Window) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]


def pasted(sources: np.ndarray, hosts: np.ndarray, places: Sequence[Window]) -> np.ndarray:
    """For each place, a copy of its host with its source's pixels there. One image may stand for all."""
    shape = (len(places), *hosts.shape[-3:])
    copies = np.array(np.broadcast_to(hosts, shape))
    for copy, source, (left, top, right, bottom) in zip(copies, np.broadcast_to(sources, shape), places, strict=True):
        copy[top:bottom, left:right] = source[top:bottom, left:right]
    return copies


def _mask(places: Sequence[Window], shape: Sequence[int]) -> np.ndarray:
    mask = np.zeros((*shape[:2], 1), bool)
    for left, top, right, bottom in places:
        mask[top:bottom, left:right] = True
    return mask


def all_pasted(source: np.ndarray, host: np.ndarray, places: Sequence[Window]) -> np.ndarray:
    return np.where(_mask(places, host.shape), source, host)


def painted_over(image: np.ndarray, places: Sequence[Window]) -> np.ndarray:
    """Each place is filled smoothly from around it, which brings in no sign of another class."""
    kept, reach = ~_mask(places, image.shape), patch_side(image.shape) / 4
    total, weight = (
        ndimage.gaussian_filter(part.astype(np.float32), (reach, reach, 0)) for part in (image * kept, kept)
    )
    faint = 1e-4  # deep inside a large hole, the picture's mean takes over
    return np.where(kept, image, (total + faint * image.mean(axis=(0, 1))) / (weight + faint)).astype(image.dtype)


class Judge:
    """An explainer's classes, without the work on its concepts."""

    def __init__(self, explainer: Explainer) -> None:
        self._schema, self._scores = explainer.schema, explainer.network.decider.scores

    def predicted(self, images: Array) -> np.ndarray:
        return self._schema.predicted(in_batches(self._scores, images))

    def says(self, target: Target, images: np.ndarray) -> np.ndarray:
        return np.asarray(self.predicted(images)[:, target.column] == target.holds)

    def odds(self, target: Target, images: np.ndarray) -> np.ndarray:
        odds = self._schema.class_log_odds(in_batches(self._scores, images))[:, target.column]
        return odds if target.holds else -odds
