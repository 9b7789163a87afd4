"""Small networks for blood cells at 64 pixels, each perhaps without one type of cell, and their explainers."""

import csv
from pathlib import Path
from typing import NamedTuple

import keras
import numpy as np
from blood_cells import CLASS_COLUMN, blood_parts, table
from planted import SIDE, Part, Run
from planted_networks import as_keras

import cadnn_xai as cx


class Cells:
    """The official splits. `work` keeps the ontologies and the weights."""

    class Known(NamedTuple):
        train: cx.ConceptDataset
        validation: cx.ConceptDataset
        test: cx.ConceptDataset

    def __init__(self, data: Path, work: Path, steps: int) -> None:
        work.mkdir(parents=True, exist_ok=True)
        self._data, self._work, self._steps = data, work, steps
        self.parts = self.Known(*blood_parts(data, work, SIDE))

    def without(self, kind: str | None) -> Known:
        """As if nobody had met that type: it is in no split, and the ontology is drafted without it."""
        if kind is None:
            return self.parts
        if not (path := self._work / f"without-{kind}.ttl").is_file():
            with table(self._data, "train").open() as given, path.with_suffix(".csv").open("w") as kept:
                csv.writer(kept).writerows(row for row in csv.reader(given) if kind not in row)
            cx.draft_ontology(path.with_suffix(".csv"), class_column=CLASS_COLUMN, output=path)
        ontology, train = cx.Ontology(path), self.parts.train
        concepts = [name for name in train.concepts if ontology.knows(name)]
        classes = [name for name in train.classes if name != kind]
        parts = (part.subset(~is_of(part, kind)).select(classes=classes, concepts=concepts) for part in self.parts)
        return self.Known(*(part.replaced(ontology=ontology) for part in parts))

    def model(self, kind: str | None, seed: int) -> keras.Model:
        """It sees the training split alone, for a fixed number of steps."""
        run, path = Run("blood-cells", None, seed), self._work / f"without-{kind}-{seed}.npz"
        if not path.is_file():
            from planted_training import train

            data = self.without(kind).train
            part = Part(np.asarray(data.images), data.class_labels.argmax(axis=1), np.array(data.classes), np.empty(0))
            train(run, part, self._steps, path)
        with np.load(path) as saved:
            return as_keras(run, [saved[f"arr_{n}"] for n in range(len(saved) - 1)], (SIDE, SIDE, 3))


def is_of(data: cx.ConceptDataset, kind: str) -> np.ndarray:
    return data.class_labels[:, data.classes.index(kind)] == 1
