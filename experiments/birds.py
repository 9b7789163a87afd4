"""Some birds of CUB-200-2011 as label tables. By default they are three that ImageNet also names."""

import csv
import zipfile
from collections.abc import Mapping, Sequence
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


def first_species(data: Path, count: int) -> tuple[list[str], dict[str, str]]:
    """Their names, and the attributes in which they differ."""
    rows = _rows(data / "species.csv")[:count]
    varied = [column for column in list(rows[0])[1:] if len({row[column] for row in rows}) > 1]
    return [row["species"] for row in rows], {
        column.removeprefix("has_").replace("::", "_"): column for column in varied
    }


def bird_tables(
    data: Path, work: Path, classes: Sequence[str] = CLASSES, concepts: Mapping[str, str] = CONCEPTS
) -> tuple[Path, Path]:
    """The official training and test images, with an ontology drafted beside them. A concept is its species' label."""
    attributes = {row["species"]: row for row in _rows(data / "species.csv")}
    birds = [(row, name) for row in _rows(data / "birds.csv") for name in classes if name in row["species"]]
    with zipfile.ZipFile(data / "images.zip") as images:
        images.extractall(work, [row["image"] for row, _ in birds])
    for split in ("train", "test"):
        rows = [
            [row["image"], name, *(attributes[row["species"]][column] for column in concepts.values())]
            for row, name in birds
            if row["split"] == split
        ]
        with (work / f"{split}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([["image", "bird", *concepts], *rows[:: sized(1, 2)]])
    cx.draft_ontology(work / "train.csv", class_column="bird", output=work / "ontology.owl", force=True)
    return work / "train.csv", work / "test.csv"
