"""A table's columns with a report's corrections laid over them, so that rules are drafted from the labels of a fit."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..data.readers.cells import image_headings
from ..data.readers.corrections import Corrections
from ..data.readers.image_paths import ImageFinder, image_column
from ..data.readers.label_columns import Labels
from ..errors import raise_all
from ..io.files import PathLike
from ..io.tables import Table
from ..logic.justify.ontology import ontology_of_turtle
from ..logic.propagation import as_mask
from .columns import AttributeColumn, column_of_labels
from .composing import Columns, names_alone


def _as_labels(columns: Sequence[AttributeColumn], count: int) -> Labels:
    given = {column.heading: list(column.rows) for column in columns}
    values = [
        np.where(as_mask(column.known, count), as_mask(rows, count), np.nan)
        for column in columns
        for rows in column.rows.values()
    ]
    return Labels([name for names in given.values() for name in names], np.column_stack(values), given, [])


def corrected(
    columns: Columns, table: Table, folder: Path, files: Sequence[PathLike], ignore: Sequence[str]
) -> list[AttributeColumn]:
    """The classes, and then each attribute. The paths of the table's images start at `folder`."""
    names = ontology_of_turtle(names_alone(columns)["turtle"], str(table.path))
    corrections, finder = Corrections(files, names, ignore), ImageFinder(folder)
    cells = table.column(image_column(table, image_headings(table, lambda _: False, None)[0], finder))
    paths = finder.find_all(cells)
    raise_all(table.path, finder.describe_missing(table, cells, paths))
    before = [columns.classes, *columns.reasons]
    labels = corrections.applied(_as_labels(before, len(cells)), paths)
    corrections.require_used([f"the training rows of {table.path}"])
    values = dict(zip(labels.names, labels.values.T, strict=True))
    after = []
    for column in before:
        own = np.column_stack([values[name] for name in column.rows])
        exclusive = column.exclusive and not (own.sum(axis=1) > 1).any()
        after.append(column_of_labels(column.heading, list(column.rows), own, exclusive))
    return after
