"""The one shape that every layout of labels is brought to."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ...io.tables import Table
from .marks import Drawing


class Layout(NamedTuple):
    """A table with a row for each image.

    Attributes:
        folder: where the paths of its images start.
        drawings: the marks on each image, by the cell that names it.
        masks: for each such cell, the heading and the name of each mask file.
        class_list: a file that names numbered classes.
        class_order: the classes of a table that had a row for each.
    """

    table: Table
    folder: Path
    drawings: Mapping[str, Drawing] = {}
    masks: Mapping[str, Sequence[tuple[str, str]]] = {}
    class_list: Path | None = None
    class_order: Sequence[str] = ()
