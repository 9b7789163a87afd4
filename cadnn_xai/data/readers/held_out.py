"""Cells of a validation or test table whose values a fit has never seen."""

from collections import Counter
from collections.abc import Sequence

from ...errors import listing, warn
from ...io.tables import Table
from ...logic.justify.ontology import Ontology
from ...logic.terms import Formula
from .cells import is_blank, value_name
from .label_columns import ColumnReader, restates_the_class

# A value in more rows than this is no stray: the tables spell it differently, or differ in earnest.
_RARE_SHARE, _RARE_COUNT = 0.1, 2
_CELLS_TRIED = 20


def _new_cells(
    reader: ColumnReader, ontology: Ontology, heading: str, rare: list[str], usual: Counter[str], classes: Sequence[str]
) -> list[str]:
    """In a column of names, one that the ontology has says what it says, whether or not training had it."""

    def meanings(cell: str, as_values: bool) -> set[Formula | None]:
        values = reader.values_in(heading, cell) if as_values else reader.names_in(cell)
        names = (value_name(heading, value) if as_values else value for value in values or ())
        return {ontology.expression(name) if ontology.knows(name) else None for name in names}

    commonest = [cell for cell, _ in usual.most_common(_CELLS_TRIED)]
    as_values = any(any(meanings(cell, True)) for cell in commonest)
    if not as_values and not any(any(meanings(cell, False)) for cell in commonest):
        return []
    familiar = {meaning for cell in usual for meaning in meanings(cell, as_values) if meaning}
    if familiar.intersection(map(ontology.expression, filter(ontology.knows, classes))):
        return []
    return [c for c in rare if (not meanings(c, True) <= familiar if as_values else None in meanings(c, False))]


def without_new_values(
    table: Table,
    training: Table | None,
    ontology: Ontology,
    classes: Sequence[str],
    concepts: Sequence[str],
    means_none: Sequence[str],
) -> Table:
    """With a blank for each rare value that the ontology, or the training table, does not have. Classes stay."""
    reader, most = ColumnReader(table, ontology, means_none, ()), max(_RARE_COUNT, _RARE_SHARE * len(table.rows))
    blanks: dict[str, dict[str, str]] = {}
    for heading in table.headings:
        counts = Counter(table.column(heading))
        usual = Counter(training.column(heading)) if training and heading in training.headings else counts
        rare = [cell for cell, count in counts.items() if count <= most and not is_blank(cell)]
        new = rare and _new_cells(reader, ontology, heading, rare, usual, classes)
        if new and not restates_the_class(ontology, table, heading, concepts):
            blanks[heading] = dict.fromkeys(new, "")
    if named := [f"{cell!r} ({table.place_of(h, cell)})" for h, cells in blanks.items() for cell in cells]:
        warn(f"{table.path}: the training labels never have these values, so they count as unknown: {listing(named)}.")
    return table.replacing(blanks)
