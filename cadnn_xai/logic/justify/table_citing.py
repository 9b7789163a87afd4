"""The parts of a table's long axioms that one reason needs, so that it need not cite 200 whole definitions."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..engine.class_table import ClassTable
from ..engine.excerpts import FEWEST_OPERANDS, PART_MARK
from ..owl.store import OwlStore
from ..owl.structure import make

_MOST_NAMED = 3
# A column of the table, with 1 if it is observed to hold and -1 if it is observed not to.
Cell = tuple[int, int]


class Citation(NamedTuple):
    """An axiom that follows from the ontology, in full and with a long list cut short."""

    whole: str
    brief: str


def _listed(parts: Sequence[str], word: str, rest: str) -> Citation:
    few = [*parts[: _MOST_NAMED - 1], f"{len(parts) - _MOST_NAMED + 1} more"] if parts[_MOST_NAMED:] else parts
    return Citation(f" {word} ".join(parts) + rest, f" {word} ".join(few) + rest)


class TableCiter:
    def __init__(self, table: ClassTable, store: OwlStore) -> None:
        self._table, self._store, self._iris = table, store, list(table.columns)
        self._classes, self._attributes = (list(map(store.names.quoted, iris)) for iris in (table.rows, table.columns))

    def _condition(self, column: int, sign: int) -> str:
        return self._attributes[column] if sign > 0 else f"not ({self._attributes[column]})"

    def _short(self, row: int, columns: Iterable[int], kind: str = "") -> Citation | None:
        """An axiom of the class that has these conditions, if one is short enough to cite as it stands."""
        iris = {self._iris[column] for column in columns}
        for axiom in self._table.axioms[row]:
            if len(axiom.symbols) <= FEWEST_OPERANDS and iris <= axiom.symbols and kind in ("", axiom.source[0]):
                return Citation(text := self._store.render(axiom), text)
        return None

    def _needing(self, rows: np.ndarray, columns: Sequence[int], sign: int) -> Citation:
        names = [self._classes[row] for row in rows.tolist()]
        condition = " or ".join(self._condition(column, sign) for column in columns)
        return _listed(names, "or", f" SubClassOf {condition} (part of {'their' if names[1:] else 'its'} conditions)")

    def _disjoint(self, column: int, others: Sequence[int]) -> Citation:
        classes = [("Class", self._iris[at]) for at in (column, *others)]
        text = self._store.names.render(make("DisjointClasses", classes))
        text += f" {PART_MARK}" * (len(others) < len(self._table.siblings(column)))
        return Citation(text, text)

    def ruling_out(self, rows: np.ndarray, observed: Sequence[Cell]) -> list[Citation]:
        """Each class is named once: by the observation that rules out the most, unless another needs no group."""
        stated, citations, is_alone = self._table.stated, [], len(rows) == 1

        def needing(rows: np.ndarray, columns: Sequence[int], sign: int) -> Citation:
            return (is_alone and self._short(rows[0], columns)) or self._needing(rows, columns, sign)

        observed = sorted(observed, key=lambda cell: -np.count_nonzero(stated[rows, cell[0]] == -cell[1]))
        for column, sign in observed:
            if (against := stated[rows, column] == -sign).any():
                citations.append(needing(rows[against], [column], -sign))
                rows = rows[~against]
        for column in (column for column, sign in observed if sign > 0):
            needed = stated[np.ix_(rows, siblings := self._table.siblings(column))] > 0
            if (against := needed.any(axis=1)).any():
                others = siblings[needed.any(axis=0)].tolist()
                citations += [needing(rows[against], others, 1), self._disjoint(column, others)]
                rows = rows[~against]
        return citations

    def defining(self, row: int, observed: Iterable[Cell]) -> list[Citation]:
        """The half of a class's definition that leads to it, which these observations meet."""
        stated, signs = self._table.stated[row], dict(observed)
        conditions = [self._condition(column, stated[column]) for column in np.flatnonzero(stated).tolist()]
        part = _listed(conditions, "and", f" SubClassOf {self._classes[row]} {PART_MARK}")
        citations = [self._short(row, np.flatnonzero(stated).tolist(), "EquivalentClasses") or part]
        for column in (column for column, sign in signs.items() if sign > 0):
            if others := [at for at in self._table.siblings(column).tolist() if stated[at] < 0 and at not in signs]:
                citations.append(self._disjoint(column, others))
        return citations
