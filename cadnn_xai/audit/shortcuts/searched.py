"""The images that are searched, and how sure a search must be before it raises an alarm."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from ...data.dataset import ConceptDataset
from ...estimates import Estimate, share
from ..results import Patch, Suspect
from ..spread.background import Background
from ..spread.objects import Objects
from .patches import Judge, Window

_TO_FIND_BACKGROUND = 200
# No search makes more tests than this. Bonferroni's bound then holds all their false alarms together to 5%.
MOST_TESTS = 100
_WIDENING = special.ndtri(1 - 0.05 / MOST_TESTS) / special.ndtri(0.975)
_WORTH_AN_ALARM = 0.15


class Effect(NamedTuple):
    """The share of predictions that a change moves, and the share that a like change with no suspect in it moves."""

    moved: Estimate | None
    control: Estimate | None

    @property
    def excess(self) -> float:
        return self.moved["value"] - self.control["value"] if self.moved and self.control else 0.0

    @property
    def least_excess(self) -> float:
        if not (self.moved and self.control):
            return 0.0
        errors = self.moved["value"] - self.moved["low"], self.control["high"] - self.control["value"]
        return self.excess - float(_WIDENING * np.hypot(*errors))

    @property
    def is_clear(self) -> bool:
        return self.excess >= _WORTH_AN_ALARM and self.least_excess > 0


def effects(suspect: Suspect) -> tuple[Effect, Effect]:
    """Of adding it, and of removing it."""
    return Effect(suspect["flips"], suspect["control"]), Effect(suspect["lost"], suspect["lost_control"])


@dataclass(frozen=True)
class Searched:
    """`rows` of the data take part, in a random order. `labels` and `predicted` have a row for each of them."""

    judge: Judge
    data: ConceptDataset
    rows: np.ndarray
    labels: np.ndarray
    predicted: np.ndarray

    @cached_property
    def clusters(self) -> np.ndarray:
        return self.data.clusters

    @cached_property
    def background(self) -> Background:
        masks = self.objects.masked(self.rows, _TO_FIND_BACKGROUND)
        return Background.of(self.images(self.rows[:_TO_FIND_BACKGROUND]), list(masks.values()))

    @cached_property
    def objects(self) -> Objects:
        return Objects(self.data)

    def images(self, rows: np.ndarray) -> np.ndarray:
        return np.asarray(self.data.images[rows])

    def predicted_for(self, rows: np.ndarray) -> np.ndarray:
        order = np.argsort(self.rows)
        return self.predicted[order[np.searchsorted(self.rows, rows, sorter=order)]]

    def share(self, hits: np.ndarray, rows: np.ndarray) -> Estimate | None:
        return share(hits, self.clusters[rows])

    def patch(self, row: int, window: Window) -> Patch:
        files = self.data.files
        return Patch(image=row if files is None else str(files[row]), row=row, box=list(window))
