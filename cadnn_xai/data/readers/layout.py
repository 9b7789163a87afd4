"""The one shape that every layout of labels is brought to."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...io.tables import Table
from .cells import folded
from .marks import Drawing


class Layout(NamedTuple):
    """A table with a row for each image.

    Attributes:
        folder: where the paths of its images start.
        drawings: the marks on each image, by its row's line number.
        masks: for each such line, the heading and the name of each mask file.
        class_list: a file that names numbered classes.
        class_order: the classes of a table that had a row for each.
        categories: the columns that say whether an image has an object of some kind.
        from_folders: whether the columns are the names of folders.
        chosen: the lines of the images that a report picked for labelling.
    """

    table: Table
    folder: Path
    drawings: Mapping[int, Drawing] = {}
    masks: Mapping[int, Sequence[tuple[str, str]]] = {}
    class_list: Path | None = None
    class_order: Sequence[str] = ()
    categories: Sequence[str] = ()
    from_folders: bool = False
    chosen: frozenset[int] = frozenset()

    def with_categories(self, categories: Sequence[str]) -> "Layout":
        """An export leaves out a category that it has no object of. That is false of each image that it labels."""
        present = set(map(folded, self.table.headings))
        absent = [name for name in categories if folded(name) not in present]
        if not self.categories or not absent:
            return self
        rows = [(line, [*cells, *["0" if any(cells[1:]) else ""] * len(absent)]) for line, cells in self.table.rows]
        return self._replace(table=replace(self.table, headings=[*self.table.headings, *absent], rows=rows))

    def without(self, headings: Sequence[str]) -> "Layout":
        """A category's marks go with its column."""
        skipped = {heading.strip().casefold() for heading in headings}
        drawings = {
            line: Drawing(drawing.size, [mark for mark in drawing.marks if mark.names[0].casefold() not in skipped])
            for line, drawing in self.drawings.items()
        }
        categories = [name for name in self.categories if name.casefold() not in skipped]
        return self._replace(table=self.table.without(headings), drawings=drawings, categories=categories)
