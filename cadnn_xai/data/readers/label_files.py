"""Find the files of labels in a folder, by the names that tools give them."""

import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from ...errors import InputError, listing, warn
from ...io.files import read_bytes
from ...io.tables import MOST_BYTES
from .exports.documents import xml_root
from .images import images_below
from .splits import split_named

_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".jsonl", ".ndjson", ".parquet", ".yaml", ".yml")
_USUAL_NAMES = (
    *("labels.csv", "data.yaml", "dataset.yaml", "annotations.xml"),
    *("_annotations.coco.json", "_annotations.csv", "_classes.csv"),  # Roboflow's
    *("metadata.csv", "metadata.jsonl", "metadata.parquet"),  # Hugging Face's
)
_ONTOLOGY_KEYS = re.compile(rb'"(@context|@id|@graph|graphs)"\s*:')


def files_in(folder: Path, suffix: str) -> list[Path]:
    return sorted(path for path in folder.glob("[!.~]*") if path.suffix.lower() == suffix and path.is_file())


def is_label_file(path: Path) -> bool:
    """JSON and XML may also be an ontology."""
    if path.suffix.lower() == ".json":
        return not _ONTOLOGY_KEYS.search(read_bytes(path, MOST_BYTES))
    if path.suffix.lower() == ".xml":
        return xml_root(path) in ("annotation", "annotations")
    return path.suffix.lower() in _TABLE_SUFFIXES


def labels_in(folder: Path, knows: Callable[[str], bool]) -> Path | None:
    file = next((folder / name for name in _USUAL_NAMES if (folder / name).is_file()), None)
    if file and file.stem == "metadata" and sum(knows(entry.name) for entry in folder.glob("[!.]*/")) > 1:
        warn(f"{folder}: its folders give the labels, and {file.name} is not read. To use that, give it as the data.")
        return None
    return file


def sole_table(folder: Path) -> Path | None:
    """The one file of labels, whatever its name, in a folder that has no folder for each class."""
    if sum(any(images_below(entry)) for entry in folder.glob("[!.]*/")) > 1:
        return None
    files = sorted(path for path in folder.glob("[!.~]*") if is_label_file(path))
    if len(files) > 1:
        raise InputError(f"{folder}: has several files of labels: {listing(file.name for file in files)}. Give one.")
    return files[0] if files else None


def coco_files(folder: Path) -> dict[str, Path]:
    """Each split's file in `annotations`, such as instances_val2017.json."""
    files = files_in(folder / "annotations", ".json")
    files = [file for file in files if file.name.startswith("instances")] or files
    splits = [split_named(file.stem.rpartition("_")[2]) for file in files]
    if len(files) > 1 and (None in splits or len(set(splits)) < len(files)):
        raise InputError(f"{folder}: has several files of labels: {listing(files)}. Give one.")
    return {split or "train": file for split, file in zip(splits, files, strict=True)}


def has_yolo_labels(folder: Path) -> bool:
    """In a folder called `labels`, or beside the images."""
    labels = (file for pattern in ("labels/**/*.txt", "*/labels/*.txt") for file in folder.glob(pattern))
    return any(labels) or any(Path(file).with_suffix(".txt").is_file() for file in islice(images_below(folder), 20))


def has_labelme_keys(path: Path) -> bool:
    data = read_bytes(path, MOST_BYTES)
    return b'"shapes"' in data and b'"imagePath"' in data


def has_only_images(folder: Path) -> bool:
    return not any(entry.is_dir() or is_label_file(entry) for entry in folder.glob("[!.]*"))
