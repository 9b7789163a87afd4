"""CUB-200-2011 as it is published: text files that refer to each other by ids."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TypeVar

from ....errors import InputError
from ....io.tables import MOST_BYTES, Table
from .. import shapes
from ..layout import Layout
from ..marks import Drawing
from ..splits import SPLIT_HEADING
from .documents import read_lines

_Value = TypeVar("_Value")
_LABELS = "image_class_labels.txt"
_FILES = {_LABELS, "image_attribute_labels.txt", "train_test_split.txt", "bounding_boxes.txt", "part_locs.txt"}
_NOT_VISIBLE = "1"  # among the certainties


def cub_folder(path: Path) -> Path | None:
    """The folder that this is, or that this file of ids belongs to."""
    folders = [path] if path.is_dir() else path.absolute().parents[:2] if path.name in {*_FILES, "images.txt"} else []
    folder = next((f for f in folders if (f / _LABELS).is_file() and (f / "images.txt").is_file()), None)
    if folder is None and path.name in _FILES:
        raise InputError(
            f"{path}: is one of CUB's files of ids, which need the rest. Give the whole CUB_200_2011 folder."
        )
    return folder


def _fields(path: Path, count: int) -> Iterator[tuple[str, list[str]]]:
    """Nothing for a file that is not there. Some published lines have a field too many, at their end."""
    for place, line in read_lines(path) if path.is_file() else ():
        if len(fields := line.split()) < count:
            raise InputError(f"{place}: has {len(fields)} fields, where CUB has {count}. Mend it.")
        yield place, fields


def _names(path: Path) -> dict[str, str]:
    names: dict[str, str] = {}
    for place, (key, *words) in _fields(path, 2):
        if names.setdefault(key, " ".join(words)) != " ".join(words):
            raise InputError(f"{place}: the id {key} was given before. Keep one.")
    return names


def _looked_up(known: Mapping[str, _Value], key: str, place: str) -> _Value:
    if key not in known:
        raise InputError(f"{place}: the id {key!r} is not listed in the file that it refers to. Add it there.")
    return known[key]


def read_cub(folder: Path) -> Layout:
    files, parts = _names(folder / "images.txt"), _names(folder / "parts" / "parts.txt")
    classes = {key: re.sub(r"^\d+\.", "", name) for key, name in _names(folder / "classes.txt").items()}
    lists = [place / "attributes.txt" for place in (folder / "attributes", folder, folder.absolute().parent)]
    attributes = _names(next(filter(Path.is_file, lists), lists[0]))
    if not files or len(files) * len(attributes) > MOST_BYTES // 2:
        raise InputError(f"{folder}: has {len(files):,} images. Give from 1 to {MOST_BYTES // 2:,} cells of labels.")
    column_of = {key: column for column, key in enumerate(attributes, 3)}
    rows = {key: [file, "", "train", *[""] * len(attributes)] for key, file in files.items()}
    drawings = {key: Drawing() for key in files}
    for place, (image, key, *_) in _fields(folder / _LABELS, 2):
        _looked_up(rows, image, place)[1] = _looked_up(classes, key, place)
    for place, (image, key, *_) in _fields(folder / "train_test_split.txt", 2):
        _looked_up(rows, image, place)[2] = _looked_up({"1": "train", "0": "test"}, key, place)
    for place, (image, key, present, certainty, *_) in _fields(folder / "attributes/image_attribute_labels.txt", 4):
        _looked_up(rows, image, place)[_looked_up(column_of, key, place)] = present * (certainty != _NOT_VISIBLE)
    for place, (image, *values) in _fields(folder / "bounding_boxes.txt", 5):
        box = shapes.box_of_size(*shapes.numbers(values, f"{place}: has a box at", 4))
        _looked_up(drawings, image, place).marks.append(box._replace(names=(rows[image][1],)))
    for place, (image, key, x, y, visible, *_) in _fields(folder / "parts" / "part_locs.txt", 5):
        if visible != "0":
            point = shapes.points(shapes.numbers([x, y], f"{place}: has a part at", 2), _looked_up(parts, key, place))
            _looked_up(drawings, image, place).marks.append(point)
    headings = ["image", "class", SPLIT_HEADING, *attributes.values()]
    table = Table(folder, headings, list(enumerate(rows.values(), 1)), row_names=list(files.values()))
    return Layout(table, folder / "images", dict(enumerate(drawings.values(), 1)))
