"""Data sets of generated trains, after XTRAINS (de Sousa Ribeiro, Krippahl and Leite, 2020)."""

import random
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from ....errors import InputError, require_choice, require_positive, require_seed
from ....io.progress import track
from ....io.storage import allocate
from ....logic.justify.ontology import OntologySource
from ...dataset import ConceptDataset
from ..fashion import BUNDLED
from . import scene
from .drawing import Box, bounding_box, draw

MOST_TRAINS = 2_000_000


class Trains(ConceptDataset):
    """Keeps the scene behind each picture, so that it can say where things are and redraw them."""

    def __init__(self, trains: Sequence[scene.Train], canvas: tuple[int, int], ontology: OntologySource) -> None:
        images = allocate((len(trains), *canvas, 3), np.uint8)
        for index, train in enumerate(track(trains, "Drawing trains")):
            images[index] = draw(train, canvas)
        labels = np.array([list(scene.labels_of(train.wagons).values()) for train in trains])
        super().__init__(
            images,
            ontology=ontology,
            classes=scene.CLASSES,
            class_labels=labels[:, : len(scene.CLASSES)],
            concepts=scene.CONCEPTS,
            concept_labels=labels[:, len(scene.CLASSES) :],
        )
        self.trains, self._canvas, self.copy_group = list(trains), canvas, np.arange(len(trains))

    def subset(self, rows: Any) -> Self:
        part = super().subset(rows)
        part.trains = [self.trains[row] for row in np.arange(len(self))[rows]]
        return part

    def _own_name(self, concept: str) -> str:
        """The generator's name for a concept that may go by its label, its IRI or an alias."""
        meaning = self.ontology.expression(concept) if self.ontology.knows(concept) else None
        return next((name for name in scene.CONCEPTS if self.ontology.expression(name) is meaning), concept)

    def marked_names(self) -> set[str]:
        return set(scene.CONCEPTS)

    def boxes(self, index: int, concept: str | None = None) -> list[Box]:
        """(left, top, right, bottom) in pixels for each wagon of a picture, or for those that make a concept true."""
        train = self.trains[index]
        if concept is not None:
            require_choice("concept", concept := self._own_name(concept), scene.CONCEPTS)
        wagons = train.wagons if concept is None else dict.fromkeys(scene.EVIDENCE[concept](train.wagons))
        return [bounding_box(train, wagon, self._canvas) for wagon in wagons]

    def pairs(self, concept: str, count: int, *, seed: int = 0) -> tuple[ConceptDataset, ConceptDataset] | None:
        """Up to `count` pictures with the concept, and each without it, by the one change that alters least else."""
        if (concept := self._own_name(concept)) not in scene.CONCEPTS:
            return None
        rng = random.Random(seed)
        pairs = []
        for train in self.trains:
            before = scene.labels_of(train.wagons)
            options = []
            for changed in scene.single_changes(train, rng):
                after = scene.labels_of(changed.wagons)
                if after[concept] != before[concept]:
                    options.append((sum(after[name] != before[name] for name in before), rng.random(), changed))
            if options:
                other = min(options, key=lambda option: option[:2])[2]
                pairs.append((train, other) if before[concept] else (other, train))
            if len(pairs) == count:
                break
        if not pairs:
            return None
        present, absent = (Trains(side, self._canvas, self.ontology) for side in zip(*pairs, strict=True))
        return present, absent


def make_trains(
    count: int, *, seed: int = 0, balance: str | None = None, canvas: tuple[int, int] = (scene.HEIGHT, scene.WIDTH)
) -> Trains:
    """A `ConceptDataset` of random trains with exact labels. Its `boxes(index, concept)` says where the wagons are.

    Args:
        balance: a class or concept that is to be true of exactly every second image.
        canvas: (height, width) in pixels. The trains are scaled to the width.

    >>> import cadnn_xai as cx
    >>> trains = cx.make_trains(4, balance="WarTrain")
    >>> trains.labels(["WarTrain"]).ravel().tolist()
    [0.0, 1.0, 0.0, 1.0]
    >>> trains.boxes(0, "WarTrain")
    []
    """
    require_positive(count=count)
    require_seed(seed)
    if count > MOST_TRAINS:
        raise InputError(f"count is {count:,}; the limit is {MOST_TRAINS:,}. Make several sets with different seeds.")
    if balance is not None:
        require_choice("label to balance", balance, (*scene.CLASSES, *scene.CONCEPTS))
    if not (96 <= canvas[1] <= 1024 and canvas[1] // 4 <= canvas[0] <= 1024):
        raise InputError(f"canvas is {canvas}. Give a width of 96 to 1,024, and a height of at least a quarter of it.")
    rng = random.Random(seed)
    trains: list[scene.Train] = []
    while len(trains) < count:
        wagons = scene.sample_wagons(rng)
        if balance is None or scene.labels_of(wagons)[balance] == len(trains) % 2:
            trains.append(scene.place(wagons, rng))
    return Trains(trains, canvas, BUNDLED / "trains.owl")
