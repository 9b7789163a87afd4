"""Paste part of one image onto another, and see what the classifier makes of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...backends.batching import in_batches
from ...explainer.explainer import Explainer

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


def windows(shape: Sequence[int]) -> list[Window]:
    """Squares that overlap by half, and reach every edge."""
    side = min(max(3, round(np.sqrt(shape[0] * shape[1]) / _PATCHES_PER_SIDE)), *shape[:2])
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


class Judge:
    """An explainer's classes, without the work on its concepts."""

    def __init__(self, explainer: Explainer) -> None:
        self._schema, self._scores = explainer.schema, explainer.network.decider.scores

    def predicted(self, images: np.ndarray) -> np.ndarray:
        return self._schema.predicted(in_batches(self._scores, images))

    def says(self, target: Target, images: np.ndarray) -> np.ndarray:
        return np.asarray(self.predicted(images)[:, target.column] == target.holds)

    def odds(self, target: Target, images: np.ndarray) -> np.ndarray:
        odds = self._schema.class_log_odds(in_batches(self._scores, images))[:, target.column]
        return odds if target.holds else -odds
