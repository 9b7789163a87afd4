"""The pixels that a concept's place covers in each image, from the data's points, boxes and masks."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from ..logic.names import loosely
from ..places import Place
from .dataset import Box, ConceptDataset
from .readers.marks import Mark

REACH = 0.2  # of the diagonal of the box around an image's points
_LONE_REACH = 0.1  # of the image's diagonal, where its points span nothing
_SIDE = re.compile(r"(?i:(?<![a-z])(?:left|right|[lr](?![a-z])))|Left|Right|^[LR](?=[A-Z][a-z])")
_OTHER_SIDE = {"left": "right", "right": "left", "l": "r", "r": "l"}
_key = cache(loosely)


def places_of(data: ConceptDataset, concepts: Sequence[str]) -> dict[str, Place]:
    """For those that have one: the parts that were stated, or else its own marks, or else the object's mask."""
    meaning, places = data.ontology.expression, {}
    stated = {meaning(name): parts for name, parts in data.concept_parts.items()}
    marked = {meaning(name) for name in data.marked_names() if data.ontology.knows(name)}
    for name in concepts:
        if meaning(name) in stated:
            places[name] = Place(stated[meaning(name)])
        elif meaning(name) in marked:
            places[name] = Place(concepts=(name,))
        elif data.masks:
            places[name] = Place((data.masks,))
    return {name: place for name, place in places.items() if any(place)}


def mirrored(place: Place) -> Place:
    """What has this place's name in a mirror: a left wing there is a right wing here."""

    def other_side(name: str) -> str:
        return _SIDE.sub(lambda side: _OTHER_SIDE[side[0].lower()], name)

    return place._replace(parts=tuple(map(other_side, place.parts)))


def in_boxes(boxes: Iterable[Box], shape: Sequence[int]) -> np.ndarray:
    covered = np.zeros(shape[:2], bool)
    for left, top, right, bottom in (np.maximum(box, 0) for box in boxes):
        covered[int(top) : int(np.ceil(bottom)), int(left) : int(np.ceil(right))] = True
    return covered


class Regions:
    """Each is (H, W) truth values. It is empty where the place is out of sight, and None where that is not known.

    In an image that has points, a part that is pointed at only in other images is out of sight.
    """

    def __init__(self, data: ConceptDataset) -> None:
        self._data, self._shape = data, data.images.shape[1:3]
        marks = (mark for row in range(len(data)) for mark in self._marks(row))
        self._pointed = {_key(name) for mark in marks if mark.kind == "points" for name in mark.names}

    def _marks(self, row: int) -> list[Mark]:
        image = None if self._data.marked is None else self._data.marked[row]
        return image.drawing.marks if image else []

    def _placed(self, row: int, marks: Iterable[Mark]) -> np.ndarray:
        assert self._data.marked is not None
        placed = (self._data.marked[row].placed(mark, self._shape, self._data.resize) for mark in marks)
        return np.vstack([np.empty((0, 2)), *placed])

    def _around(self, row: int, points: np.ndarray, reach: float) -> np.ndarray:
        """Distances are those of the file, whose proportions resizing may have changed."""
        covered, size = np.zeros(self._shape, bool), np.array(self._shape[::-1])
        if not len(points := points[((points >= 0) & (points <= size)).all(axis=1)]):
            return covered
        assert self._data.marked is not None
        stretch = self._data.marked[row].stretch(self._shape, self._data.resize)
        span = np.ptp(self._placed(row, (mark for mark in self._marks(row) if mark.kind == "points")), axis=0)
        radius = REACH * np.hypot(*span / stretch) or _LONE_REACH * np.hypot(*size / stretch)
        across, down = np.maximum(reach * radius * stretch, 1)
        rows, columns = np.ogrid[: self._shape[0], : self._shape[1]]
        for x, y in points:
            covered |= ((columns + 0.5 - x) / across) ** 2 + ((rows + 0.5 - y) / down) ** 2 <= 1
        return covered

    def _covered(self, row: int, marks: Sequence[Mark], reach: float) -> np.ndarray:
        """An outline is taken in place of the box that comes with it."""
        assert self._data.marked is not None
        if areas := [mark for mark in marks if mark.kind in ("mask", "polygon")]:
            image = self._data.marked[row]
            covered = np.any([image.painted(mark, self._shape, self._data.resize) for mark in areas], axis=0)
        else:
            corners = [self._placed(row, [mark]) for mark in marks if mark.kind == "box"]
            covered = in_boxes(((*xy.min(axis=0), *xy.max(axis=0)) for xy in corners), self._shape)
        points = self._placed(row, (mark for mark in marks if mark.kind == "points"))
        return np.asarray(covered | self._around(row, points, reach))

    def _of_parts(self, row: int, parts: Sequence[str], reach: float) -> np.ndarray | None:
        keys, marks = set(map(_key, parts)), self._marks(row)
        if named := [mark for mark in marks if not keys.isdisjoint(map(_key, mark.names))]:
            return self._covered(row, named, reach)
        is_missing = not keys.isdisjoint(self._pointed) and any(mark.kind == "points" for mark in marks)
        return np.zeros(self._shape, bool) if is_missing else None

    def _of_concept(self, row: int, concept: str, reach: float) -> np.ndarray | None:
        if (covered := self._data.mask(row, concept)) is None:
            covered = in_boxes(self._data.boxes(row, concept), self._shape)
        covered = covered | self._around(row, np.reshape(self._data.points(row, concept), (-1, 2)), reach)
        return covered if covered.any() else None

    def of(self, row: int, place: Place, reach: float = 1.0) -> np.ndarray | None:
        """`reach` scales the discs around points."""
        found = [self._of_parts(row, place.parts, reach)] if place.parts else []
        found += [self._of_concept(row, concept, reach) for concept in place.concepts]
        known = [region for region in found if region is not None]
        return np.any(known, axis=0) if known else None

    def everything(self, row: int) -> np.ndarray:
        """All that is marked, which stands for the object."""
        marks = self._marks(row)
        return self._covered(row, marks, 1.0) if marks else in_boxes(self._data.boxes(row), self._shape)

    def of_object(self, row: int) -> np.ndarray | None:
        """The object's mask, if it has one that covers anything."""
        mask = self.of(row, Place((self._data.masks,))) if self._data.masks else None
        return mask if mask is not None and mask.any() else None
