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
        drawings: the marks on each image, by its row's line number.
        masks: for each such line, the heading and the name of each mask file.
        class_list: a file that names numbered classes.
        class_order: the classes of a table that had a row for each.
        from_folders: whether the columns are the names of folders.
    """

    table: Table
    folder: Path
    drawings: Mapping[int, Drawing] = {}
    masks: Mapping[int, Sequence[tuple[str, str]]] = {}
    class_list: Path | None = None
    class_order: Sequence[str] = ()
    from_folders: bool = False

    def without(self, headings: Sequence[str]) -> "Layout":
        """A category's marks go with its column."""
        skipped = {heading.strip().casefold() for heading in headings}
        drawings = {
            line: Drawing(drawing.size, [mark for mark in drawing.marks if mark.names[0].casefold() not in skipped])
            for line, drawing in self.drawings.items()
        }
        return self._replace(table=self.table.without(headings), drawings=drawings)
