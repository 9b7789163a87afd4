"""Bring each published layout of labels to one shape: a table with a row for each image."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ...io.tables import Table, is_image_heading, read_table
from .cells import folded
from .class_folders import folder_table
from .coco import Boxes, read_coco
from .long_tables import widened

_HEADINGS_OF_NAMES = {"class", "label", "category", "type", "concept"}


def read_layout(
    path: Path, knows: Callable[[str], bool], class_column: str | None, ignore: Sequence[str]
) -> tuple[Table, Boxes]:
    """`knows` says whether some text names a concept or a class."""
    if path.is_dir():
        return folder_table(path).without(ignore), {}
    if path.suffix.lower() == ".json":
        table, boxes = read_coco(path)
        return table.without(ignore), boxes
    usual = {*_HEADINGS_OF_NAMES, folded(class_column or "")}
    table = read_table(path, lambda cell: is_image_heading(cell) or folded(cell) in usual or knows(cell))
    # A long table's concepts become columns, and may be ignored too.
    own = set(map(str.casefold, table.headings))
    first = [name for name in ignore if name.strip().casefold() in own]
    return widened(table.without(first), knows).without([name for name in ignore if name not in first]), {}
