"""Frames of one object, as from a video. They differ too much for any one pair to be told from two look-alikes.

So the set as a whole is tested first. Among separate photographs, the image with the likest surroundings is hardly more
likely than any other of its class to have the likest object. Among frames it is. Only then are pairs linked.
"""

from typing import NamedTuple

import numpy as np

from ...io.storage import batches
from .neighbours import Neighbours
from .thumbnails import SIDE, Thumbnails, detail, resized, unit_rows

_MOST_TESTED = 600
_LIKEST = 3
_BLANK = 0.01  # surroundings that several images share this closely tell nothing
_WITHIN_CLASSES, _ACROSS_CLASSES, _LEAST_ERRORS = 0.15, 0.35, 4
_LINKS, _LOOK_ALIKE_RANK = 2, 15
# Of the squared distance to look-alikes. A wrong link only widens an interval, and a missing one narrows it.
_LIKELY, _SURE = 0.8, 0.4
_HUE_WEIGHT = 5


class Frames(NamedTuple):
    """(P, 2) rows. `sure` has an image's nearest link, where that is seldom wrong."""

    likely: np.ndarray
    sure: np.ndarray


def _looks(colours: np.ndarray) -> np.ndarray:
    """Brightness, and hue, which varies less and tells more."""
    brightness = colours.mean(axis=1, keepdims=True)
    looks = np.concatenate([brightness, _HUE_WEIGHT * (colours - brightness)], axis=1).reshape(len(colours), -1)
    return np.asarray(looks - looks.mean(axis=0))


def _objects(grey: np.ndarray) -> np.ndarray:
    middle = slice(SIDE // 5, -(SIDE // 5))
    return np.concatenate([unit_rows(resized(detail(part, 1, 3)[:, middle, middle], 10)) for part in batches(grey, 64)])


def _views_agree(small: Thumbnails, kinds: np.ndarray, tested: np.ndarray, least_excess: float) -> bool:
    hits, chance = 0, 0.0
    for kind in np.unique(kinds[tested]):
        if len(rows := np.flatnonzero(kinds == kind)) > 2 * _LIKEST:
            asked = np.flatnonzero(np.isin(rows, tested))
            by_corners, gaps = Neighbours(_looks(small.corners[rows])).of_points(2 * _LIKEST - 1, asked)
            by_middle, _ = Neighbours(_objects(small.grey[rows])).of_points(_LIKEST, asked)
            telling = gaps[:, -1] > _BLANK
            hits += (by_middle == by_corners[:, :1])[telling].sum()
            chance += telling.sum() * _LIKEST / (len(rows) - 1)
    return bool(hits - chance > max(least_excess * len(tested), _LEAST_ERRORS * np.sqrt(chance + 1)))


def _has_frames(small: Thumbnails, kinds: np.ndarray, copied: np.ndarray) -> bool:
    """A small class may be all one object, and then shows nothing within itself. Across classes, more is asked."""
    tested = np.random.default_rng(0).permutation(np.setdiff1d(np.arange(len(kinds)), copied))[:_MOST_TESTED]
    return _views_agree(small, kinds, tested, _WITHIN_CLASSES) or _views_agree(
        small, 0 * kinds, tested, _ACROSS_CLASSES
    )


def frames_among(small: Thumbnails, kinds: np.ndarray, copied: np.ndarray) -> Frames:
    """Each pair is of one of the `kinds`. Rows that are `copied` are no evidence that the set has frames."""
    if len(kinds) <= 2 * _LOOK_ALIKE_RANK or not _has_frames(small, kinds, copied):
        return Frames(*np.empty((2, 0, 2), np.intp))
    others, gaps = Neighbours(_looks(small.colours)).of_points(_LOOK_ALIKE_RANK)
    usual = np.sqrt(gaps[:, -1:] * gaps[others, -1]) * (kinds[:, None] == kinds[others])
    likely, sure = (gaps < _LIKELY * usual)[:, :_LINKS].nonzero(), (gaps < _SURE * usual)[:, :1].nonzero()
    return Frames(*(np.stack([links[0], others[links]], axis=1) for links in (likely, sure)))
