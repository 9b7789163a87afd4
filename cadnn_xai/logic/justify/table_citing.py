"""The parts of a table's long axioms that one reason needs, so that it need not cite 200 whole definitions."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..engine.class_table import ClassTable
from ..engine.excerpts import PART_MARK
from ..owl.store import OwlStore
from ..owl.structure import make

_MOST_NAMED = 3
# A column of the table, with 1 if it is observed to hold and -1 if it is observed not to.
Cell = tuple[int, int]


class Citation(NamedTuple):
    """An axiom that follows from the ontology, in full and with a long list of classes cut short."""

    whole: str
    brief: str


class TableCiter:
    def __init__(self, table: ClassTable, store: OwlStore) -> None:
        self._table, self._names, self._iris = table, store.names, list(table.columns)
        self._classes, self._attributes = (list(map(store.names.quoted, iris)) for iris in (table.rows, table.columns))

    def _condition(self, column: int, sign: int) -> str:
        return self._attributes[column] if sign > 0 else f"not ({self._attributes[column]})"

    def _needing(self, rows: np.ndarray, condition: str) -> Citation:
        names = [self._classes[row] for row in rows.tolist()]
        few = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} more"] if names[_MOST_NAMED:] else names
        rest = f" SubClassOf {condition} (part of {'their' if names[1:] else 'its'} conditions)"
        return Citation(" or ".join(names) + rest, " or ".join(few) + rest)

    def _disjoint(self, column: int, others: Sequence[int]) -> Citation:
        text = self._names.render(make("DisjointClasses", [("Class", self._iris[at]) for at in (column, *others)]))
        text += f" {PART_MARK}" * (len(others) < len(self._table.siblings(column)))
        return Citation(text, text)

    def ruling_out(self, rows: np.ndarray, observed: Sequence[Cell]) -> list[Citation]:
        """Each class is named once: by the observation that rules out the most, unless another needs no group."""
        stated, citations = self._table.stated, []
        observed = sorted(observed, key=lambda cell: -np.count_nonzero(stated[rows, cell[0]] == -cell[1]))
        for column, sign in observed:
            if (against := stated[rows, column] == -sign).any():
                citations.append(self._needing(rows[against], self._condition(column, -sign)))
                rows = rows[~against]
        for column in (column for column, sign in observed if sign > 0):
            needed = stated[np.ix_(rows, siblings := self._table.siblings(column))] > 0
            if (against := needed.any(axis=1)).any():
                others = siblings[needed.any(axis=0)].tolist()
                citations += [self._needing(rows[against], " or ".join(self._attributes[other] for other in others))]
                citations += [self._disjoint(column, others)]
                rows = rows[~against]
        return citations

    def defining(self, row: int, observed: Iterable[Cell]) -> list[Citation]:
        """The half of a class's definition that leads to it, which these observations meet."""
        stated, signs = self._table.stated[row], dict(observed)
        conditions = [self._condition(column, stated[column]) for column in np.flatnonzero(stated).tolist()]
        few = [*conditions[: _MOST_NAMED - 1], f"{len(conditions) - _MOST_NAMED + 1} more"]
        rest = f" SubClassOf {self._classes[row]} {PART_MARK}"
        whole = " and ".join(conditions) + rest
        citations = [Citation(whole, " and ".join(few) + rest if conditions[_MOST_NAMED:] else whole)]
        for column in (column for column, sign in signs.items() if sign > 0):
            if others := [at for at in self._table.siblings(column).tolist() if stated[at] < 0 and at not in signs]:
                citations.append(self._disjoint(column, others))
        return citations
