"""Bring each published layout of labels to one shape: a table with a row for each image."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from ...io.tables import Table, is_image_heading, read_table
from .images import find_images

HEADINGS_OF_NAMES = {"class", "label", "category", "type", "concept"}


class Layout(NamedTuple):
    table: Table


def _folder_table(folder: Path) -> Table:
    """A row for each image, with a column for each depth of folder."""
    parts = [path.relative_to(folder).parts for path in find_images([folder])]
    depth = max(map(len, parts)) - 1
    if not depth:
        raise InputError(f"{folder}: has no labels.csv, and no folder for each class. Give a label table.")
    rows = [(line, ["/".join(own), *own[:-1], *[""] * (depth + 1 - len(own))]) for line, own in enumerate(parts, 1)]
    return Table(folder, ["image", *(f"folder {number + 1}" for number in range(depth))], rows)


def read_layout(path: Path, is_heading: Callable[[str], bool], ignore: Sequence[str]) -> Layout:
    if path.is_dir():
        return Layout(_folder_table(path).without(ignore))
    table = read_table(path, lambda c: is_image_heading(c) or c.casefold() in HEADINGS_OF_NAMES or is_heading(c))
    return Layout(table.without(ignore))
