"""The birds of CUB-200-2011 that ImageNet also names, as label tables for a published classifier."""

import csv
import zipfile
from pathlib import Path

from common import sized

import cadnn_xai as cx

CLASSES = ("albatross", "indigo_bunting", "goldfinch")
CONCEPTS = {
    "hooked bill": "has_bill_shape::hooked_seabird",
    "cone bill": "has_bill_shape::cone",
    "blue crown": "has_crown_color::blue",
    "yellow wing": "has_wing_color::yellow",
    "white belly": "has_belly_color::white",
}


def _rows(table: Path) -> list[dict[str, str]]:
    with table.open(newline="") as file:
        return list(csv.DictReader(file))


def bird_tables(data: Path, work: Path) -> tuple[Path, Path]:
    """The official training and test images, with an ontology drafted beside them. A concept is its species' label."""
    attributes = {row["species"]: row for row in _rows(data / "species.csv")}
    birds = [(row, name) for row in _rows(data / "birds.csv") for name in CLASSES if name in row["species"]]
    with zipfile.ZipFile(data / "images.zip") as images:
        images.extractall(work, [row["image"] for row, _ in birds])
    for split in ("train", "test"):
        rows = [
            [row["image"], name, *(attributes[row["species"]][column] for column in CONCEPTS.values())]
            for row, name in birds
            if row["split"] == split
        ]
        with (work / f"{split}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([["image", "bird", *CONCEPTS], *rows[:: sized(1, 2)]])
    cx.draft_ontology(work / "train.csv", class_column="bird", output=work / "ontology.owl", force=True)
    return work / "train.csv", work / "test.csv"
