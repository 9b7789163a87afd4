"""Road signs (GTSRB) as data sets, with the concepts that signs.csv gives each class."""

import csv
from pathlib import Path

import numpy as np
from common import sized

import cadnn_xai as cx


def load_signs(folder: Path) -> tuple[cx.ConceptDataset, cx.ConceptDataset]:
    """The training and test images. Frames of one physical sign stay on one side of any split."""
    ontology = cx.Ontology(folder / "signs.ttl")
    with (folder / "signs.csv").open(encoding="utf-8") as file:
        rows = [
            [ontology.canonical(row[key]) for key in ("sign", "shape", "colour", "symbol")]
            for row in csv.DictReader(file)
        ]
    classes, *columns = zip(*rows, strict=True)
    concepts = list(dict.fromkeys(name for column in columns for name in column))
    table = np.array([[name in row for name in concepts] for row in rows])
    arrays = np.load(folder / "gtsrb.npz")
    train, test = (
        cx.ConceptDataset(
            arrays[f"{part}_images"],
            ontology=ontology,
            classes=classes,
            class_labels=arrays[f"{part}_labels"],
            concepts=concepts,
            concept_labels=table[arrays[f"{part}_labels"]],
        )
        for part in ("train", "test")
    )
    train.group = arrays["train_tracks"]
    return sized(train, train.subset(slice(None, None, 10))), sized(test, test.subset(slice(None, None, 20)))
