"""Turn a table's columns into labels. A column holds one concept, the values of an attribute, or names of classes."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...errors import InputError, listing, warn
from ...io.progress import log
from ...io.tables import Table, is_unknown
from ...logic.entailment import included_in
from ...logic.justify.ontology import Ontology
from ...logic.names import loosely
from ...logic.terms import Formula
from ...logic.turtle import NAMESPACE, restates_class
from .cells import coded, folded, is_blank, is_number, none_advice, truth, value_name, values_in

_CELLS_TRIED = 20
_DRAFT_ADVICE = "`cadnn-xai ontology` drafts one with the table's own names."


class LabelColumn(NamedTuple):
    """`values` has a row for each distinct cell and a column for each name. `codes` has each row's cell."""

    names: list[str]
    values: np.ndarray
    codes: np.ndarray
    lists_names: bool = False


class Labels(NamedTuple):
    """`values` is (rows, names). `given` has the names that each column gives, by its heading."""

    names: list[str]
    values: np.ndarray
    given: dict[str, list[str]]
    of_names: list[str]


def shown_name(ontology: Ontology, name: str) -> str:
    """The name that outputs show. The values of an attribute and a drafted ontology's classes go by their labels."""
    iri = ontology.expression(name).iri
    if not iri or loosely(name) in map(loosely, ontology.aliases):
        return ontology.canonical(name)
    label = ontology.label(iri) or ""
    by_label = iri.startswith(NAMESPACE) or (": " in name and ": " in label)
    if by_label and ontology.knows(label) and ontology.expression(label).iri == iri:
        return label
    return name if ": " in name else ontology.canonical(name)


def attribute_name(ontology: Ontology, name: str) -> str:
    """As `shown_name`, for a class that no table has named."""
    label = ontology.label(ontology.expression(name).iri or "") or ""
    return shown_name(ontology, label if ": " in label and ontology.knows(label) else name)


def restates_the_class(ontology: Ontology, table: Table, heading: str, wanted: Sequence[str]) -> bool:
    """Whether a draft made subclasses of a column such as a diagnosis, and none is wanted.

    As a concept, such a value would justify its class by naming it.
    """

    def restating(names: Sequence[str]) -> set[str]:
        iris = (ontology.expression(name).iri or "" for name in names if ontology.knows(name))
        return set(filter(restates_class, iris))

    cells = [cell for cell, _ in Counter(table.column(heading)).most_common(_CELLS_TRIED) if not is_blank(cell)]
    values = [value for cell in cells for value in (cell, *values_in(cell))]
    given = restating([heading, *values, *(value_name(heading, value) for value in values)])
    of_column = [name for name in wanted if loosely(name).startswith(loosely(f"{heading}:"))]
    return bool(given) and not restating(of_column) and not given & restating(wanted)


def _is_misnamed_concept(cells: Sequence[str], codes: np.ndarray) -> bool:
    """Mostly yes or no, unlike a column of measurements, identifiers or remarks."""
    counts = {cell: count for cell, count in zip(cells, np.bincount(codes), strict=True) if not is_unknown(cell)}
    others = [cell for cell in counts if truth(cell) is None]
    if len(others) > 1 and all(map(is_number, others)):
        return False
    return sum(map(counts.__getitem__, others)) < sum(counts.values()) / 2


class ColumnReader:
    """A validation table may lack a rare name: one that is `expected`, or that its column in `training` has."""

    def __init__(
        self,
        table: Table,
        ontology: Ontology,
        means_none: Sequence[str],
        expected: Sequence[str],
        training: Table | None = None,
    ) -> None:
        self._table, self._ontology, self._expected, self._training = table, ontology, expected, training
        self._nones = set(map(folded, means_none))

    def names_in(self, cell: str) -> list[str] | None:
        """None for unknown."""
        if folded(cell) in self._nones:
            return []
        if is_blank(cell):
            return None
        if self._ontology.knows(cell):
            return [cell]
        if is_unknown(cell):
            return None
        parts = (
            part for name in values_in(cell) for part in ([name] if self._ontology.knows(name) else name.split(","))
        )
        return [part.strip() for part in parts if part.strip() and folded(part) not in self._nones]

    def _shown(self, heading: str, cell: str, name: str, advice: str) -> str:
        try:
            return shown_name(self._ontology, name)
        except InputError as error:
            raise InputError(f"{self._table.place_of(heading, cell)}: {error}{advice}") from error

    def _values(self, heading: str, cells: list[str], codes: np.ndarray) -> LabelColumn:
        advice = " Correct the cell, or add that value to the ontology."
        given = [
            None if values is None else [self._shown(heading, cell, value_name(heading, v), advice) for v in values]
            for cell, values in zip(cells, (self.values_in(heading, cell) for cell in cells), strict=True)
        ]
        absent = [name for name in self._expected if loosely(name).startswith(loosely(f"{heading}:"))]
        names = sorted(self._by_meaning([*(name for named in given for name in named or ()), *absent]).values())
        position = {self._ontology.expression(name): index for index, name in enumerate(names)}
        values = np.zeros((len(cells), len(names)), np.float32)
        for row, named in zip(values, given, strict=True):
            row[[position[self._ontology.expression(name)] for name in named or ()]] = 1
            row += np.nan if named is None else 0
        return LabelColumn(names, values, codes)

    def values_in(self, heading: str, cell: str) -> list[str] | None:
        """None for unknown. A value that the ontology has is never taken apart."""
        if not is_blank(cell) and self._ontology.knows(value_name(heading, cell)):
            return [cell]
        return [] if folded(cell) in self._nones else None if is_blank(cell) else values_in(cell)

    def _value_meanings(self, heading: str, cells: Sequence[str]) -> list[Formula]:
        names = [value_name(heading, value) for cell in cells for value in self.values_in(heading, cell) or ()]
        return list(map(self._ontology.expression, filter(self._ontology.knows, names)))

    def _by_meaning(self, names: Sequence[str]) -> dict[Formula, str]:
        return {self._ontology.expression(name): name for name in reversed(names)}

    def _names(self, heading: str, cells: list[str], codes: np.ndarray, absent: Sequence[str]) -> LabelColumn:
        """A name in the column is false of a row that gives another, unless one of the two includes the other."""
        given = [
            in_cell and [self._shown(heading, cell, name, none_advice(name)) for name in in_cell]
            for cell, in_cell in zip(cells, map(self.names_in, cells), strict=True)
        ]
        names = sorted(self._by_meaning([*(name for in_cell in given for name in in_cell or ()), *absent]).values())
        position = {self._ontology.expression(name): index for index, name in enumerate(names)}
        within = included_in(self._ontology, names)
        values = np.full((len(cells), len(names)), np.nan, np.float32)
        for row, in_cell in zip(values, given, strict=True):
            if in_cell is not None:
                chosen = [position[self._ontology.expression(name)] for name in in_cell]
                row[~within[:, chosen].any(axis=1)] = 0
                row[within[chosen].any(axis=0)] = 1
        return LabelColumn(names, values, codes, lists_names=True)

    def _names_in_training(self, heading: str) -> list[str]:
        cells = self._training.column(heading) if self._training and heading in self._training.headings else ()
        names = (name for cell in dict.fromkeys(cells) for name in self.names_in(cell) or ())
        return [shown_name(self._ontology, name) for name in names if self._ontology.knows(name)]

    def read(self, heading: str, classes: Sequence[str] | None = None) -> LabelColumn | None:
        """None for a column of remarks. `classes` marks the class column, and has those that it need not mention."""
        knows = self._ontology.knows
        cells, codes = coded(self._table.column(heading))
        commonest = [cells[code] for code in np.argsort(-np.bincount(codes), kind="stable")[:_CELLS_TRIED]]
        tried = [cell for cell in commonest if not is_blank(cell)]
        if self._value_meanings(heading, tried):
            return self._values(heading, cells, codes)
        words = [cell for cell in tried if truth(cell) is None]
        if any(folded(cell) in self._nones or cell == "[]" for cell in tried) or any(
            knows(name) for cell in words for name in self.names_in(cell) or ()
        ):
            return self._names(heading, cells, codes, [*(classes or ()), *self._names_in_training(heading)])
        if not knows(heading) and classes is not None and tried:
            self._shown(heading, tried[0], tried[0], "")  # which says that it names no class
        if not knows(heading) and not _is_misnamed_concept(cells, codes):
            return None
        try:
            name = shown_name(self._ontology, heading)
        except InputError as error:
            raise InputError(f"column {heading!r}: {error} Rename it, or use --alias or --ignore.") from error
        truths = [truth(cell) for cell in cells]
        if None in truths:
            cell = cells[truths.index(None)]
            raise InputError(
                f"{self._table.place_of(heading, cell)}: {cell!r} is not a label. Use 1 or 0, true or false, "
                "yes or no, or a blank."
            )
        return LabelColumn([name], np.array(truths, np.float32)[:, None], codes)


def _merged(table: Table, ontology: Ontology, columns: dict[str, LabelColumn], problems: list[str]) -> Labels:
    first: dict[Formula, tuple[int, str, str]] = {}
    for heading, column in columns.items():
        for name in column.names:
            first.setdefault(ontology.expression(name), (len(first), name, heading))
    values = np.empty((len(table.rows), len(first)), np.float32, order="F")
    for heading, column in columns.items():
        for name, by_cell in zip(column.names, column.values.T, strict=True):
            index, _, earlier = first[ontology.expression(name)]
            by_row = np.ascontiguousarray(by_cell)[column.codes]
            if earlier != heading:
                if (clashes := np.flatnonzero(values[:, index] == 1 - by_row)).size:
                    remedy = f"If they mean different things, label two classes {value_name(earlier, name)!r} and "
                    problems.append(
                        f"{table.place(clashes[:1])}: the columns {earlier!r} and {heading!r} disagree about "
                        f"{name}. Correct one."
                        + f" {remedy}{value_name(heading, name)!r}, or let `cadnn-xai ontology` draft them."
                        * column.lists_names
                    )
                by_row = np.where(np.isnan(by_row), values[:, index], by_row)
            values[:, index] = by_row
    given = {h: [first[ontology.expression(name)][1] for name in column.names] for h, column in columns.items()}
    of_names = [heading for heading, column in columns.items() if column.lists_names]
    return Labels([name for _, name, _ in first.values()], values, given, of_names)


def read_labels(
    table: Table,
    ontology: Ontology,
    class_column: str | None,
    classes: Sequence[str],
    concepts: Sequence[str],
    means_none: Sequence[str],
    problems: list[str],
    training: Table | None,
) -> Labels:
    """`classes` and `concepts` are those asked for, if any. What is wrong is added to `problems`."""
    classes = list(filter(ontology.knows, classes))  # the caller reports the others
    reader = ColumnReader(table, ontology, means_none, [*classes, *filter(ontology.knows, concepts)], training)
    columns, remarks = {}, []
    for heading in table.headings:
        try:
            if heading != class_column and restates_the_class(ontology, table, heading, [*classes, *concepts]):
                log.info("%r restates the class, so it gives no concepts. --concepts can name its values", heading)
            elif column := reader.read(heading, classes if heading == class_column else None):
                columns[heading] = column
            else:
                remarks.append(heading)
        except InputError as error:
            problems.append(str(error))
    if problems and (remarks or (class_column and class_column not in columns)):
        problems[-1] += f" If the ontology was not written for this table, {_DRAFT_ADVICE}"
    if remarks:
        warn(
            f"{table.path}: these columns name nothing in the ontology, and are skipped: {listing(remarks)}. To use "
            "one, label a class 'heading: value' for each value, as `cadnn-xai ontology` does."
        )
    return _merged(table, ontology, columns, problems)
