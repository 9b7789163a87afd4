"""Axioms that say no more than a table does: a row of conditions for each class, as a draft has them.

Such axioms need no search. An image can be in a class exactly when nothing that is observed goes against its row.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..terms import Formula, Term, negate

_Conditions = set[tuple[str, bool]]


class _NoTable(Exception):
    pass


def _conditions(term: Term) -> _Conditions:
    conditions = set()
    for part in term[1] if term[0] == "and" else [term]:
        if (atom := part[1] if part[0] == "not" else part)[0] != "class":
            raise _NoTable
        conditions.add((atom[1], atom is part))
    return conditions


def _sorted_out(axioms: Sequence[Formula]) -> tuple[dict[str, _Conditions], set[str], list[list[str]]]:
    """Each class's conditions, the classes for which those also suffice, and the lists of disjoint classes."""
    necessary, sufficient, lists = defaultdict[str, _Conditions](set), [], []
    for statement in (statement for axiom in axioms for statement in axiom.terms or ()):
        match statement:
            case ("always", ("or", (("not", ("class", iri)), needed))):
                necessary[iri] |= _conditions(needed)
            case ("always", ("or", (denied, ("class", iri)))):
                sufficient.append((iri, _conditions(negate(denied))))
            case ("disjoint", parts) if all(part[0] == "class" for part in parts):
                lists.append([iri for _, iri in parts])
            case _:
                raise _NoTable
    if any(conditions != necessary.get(iri) for iri, conditions in sufficient):
        raise _NoTable
    return necessary, {iri for iri, _ in sufficient}, lists


def closed(cells: np.ndarray, groups: Iterable[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
    """The cells with the rest of a group false wherever one of it is true, and the rows that have no two true."""
    cells, possible = cells.copy(), np.ones(len(cells), bool)
    for group in map(list, groups):
        count = ((part := cells[:, group]) > 0).sum(axis=1)
        cells[:, group] = np.where((part == 0) & (count > 0)[:, None], -1, part)
        possible &= count <= 1
    return cells, possible


def differing(cells: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each pair of rows, whether one needs an attribute that the other must lack."""
    ours, theirs = cells.astype(np.float32), others.astype(np.float32)
    return np.asarray(np.abs(ours) @ np.abs(theirs).T != ours @ theirs.T)


@dataclass(frozen=True, eq=False)
class ClassTable:
    """Rows and columns go by IRI. A cell is 1 if the class needs the attribute, -1 if it must lack it, or else 0.

    `stated` has what the class's own axioms say, and `cells` adds what follows by `groups`, the disjoint columns. A
    class is `defined` if its conditions suffice. Its row then differs from every other. A last column, of zeros,
    stands for any attribute that no axiom mentions. `axioms` has those that say what each class needs.
    """

    rows: dict[str, int]
    columns: dict[str, int]
    stated: np.ndarray
    cells: np.ndarray
    defined: np.ndarray
    groups: list[list[int]]
    axioms: list[list[Formula]]

    @cached_property
    def group_of(self) -> np.ndarray:
        """For each column, the first of its group, or itself."""
        firsts = np.arange(self.cells.shape[1])
        for group in self.groups:
            firsts[group] = group[0]
        return firsts

    def siblings(self, column: int) -> np.ndarray:
        """The other columns of its group."""
        group = np.flatnonzero(self.group_of == self.group_of[column])
        return np.asarray(group[group != column])

    def rows_of(self, classes: Iterable[Formula]) -> np.ndarray | None:
        """None unless each is a class of the table."""
        rows = [self.rows.get(formula.iri or "") for formula in classes]
        return None if None in rows else np.array(rows, int)

    def columns_of(self, concepts: Iterable[Formula]) -> np.ndarray | None:
        """None unless each is a named class that has no row."""
        iris = [concept.iri for concept in concepts]
        if any(iri is None or iri in self.rows for iri in iris):
            return None
        return np.array([self.columns.get(iri or "", len(self.columns)) for iri in iris], int)

    def can_entail(self, concepts: Sequence[Formula], target: Formula, holds: bool) -> bool | None:
        """Whether some observations of the concepts give the target this value. None if the table cannot say."""
        if (row := self.rows.get(target.iri or "")) is None or (columns := self.columns_of(concepts)) is None:
            return None
        if not holds:
            return bool(self.cells[row, columns].any())
        lacking = np.setdiff1d(np.flatnonzero(self.stated[row]), columns).tolist()
        if not self.defined[row] or any(self.stated[row, at] > 0 or not len(self.siblings(at)) for at in lacking):
            return False
        return None if lacking else True

    def entailed(self, classes: np.ndarray, attributes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """From labels for the rows and the columns, written as cells are: all the labels that follow, side by side.

        With them come the images whose labels can hold, and those for which the table alone settles all this.
        """
        needed = (classes > 0).astype(np.float32) @ self.cells
        attributes, consistent = closed(np.where(attributes, attributes, np.sign(needed)).astype(np.int8), self.groups)
        ruled_out = differing(attributes, self.cells)
        met = (attributes.astype(np.float32) @ self.stated.T == np.count_nonzero(self.stated, axis=1)) & self.defined
        consistent &= ~((classes > 0) & ruled_out | (classes < 0) & met).any(axis=1)
        classes = np.where(classes, classes, met.astype(np.int8) - ruled_out)
        # To deny a definition that is open says something of its conditions, and two classes may be disjoint.
        denied = ((classes < 0) & self.defined & ~ruled_out).any(axis=1)
        shared = (classes > 0).any(axis=1) & ((classes >= 0).sum(axis=1) > 1)
        return np.hstack([classes, attributes]), consistent, ~consistent | ~(denied | shared)


def _tabulated(axioms: Sequence[Formula]) -> ClassTable:
    necessary, defined, lists = _sorted_out(axioms)
    rows = {iri: row for row, iri in enumerate(necessary)}
    # Defined classes differ from all others anyway, and that the rest are disjoint says nothing of the attributes.
    lists = [iris for iris in lists if not rows.keys() >= set(iris) or len(set(iris)) < len(iris)]
    grouped = [iri for iris in lists for iri in iris]
    attributes = {iri for conditions in necessary.values() for iri, _ in conditions}.union(grouped)
    if not rows or not attributes.isdisjoint(rows) or len(set(grouped)) < len(grouped):
        raise _NoTable
    columns = {iri: column for column, iri in enumerate(sorted(attributes))}
    stated = np.zeros((len(rows), len(columns) + 1), np.int8)
    for row, conditions in zip(stated, necessary.values(), strict=True):
        row[[columns[iri] for iri, _ in conditions]] = [1 if holds else -1 for _, holds in conditions]
        if np.count_nonzero(row) < len(conditions):
            raise _NoTable
    groups = [[columns[iri] for iri in iris] for iris in lists]
    (cells, possible), is_defined = closed(stated, groups), np.array([iri in defined for iri in rows])
    if not possible.all() or (differing(cells[is_defined], cells).sum(axis=1) < len(rows) - 1).any():
        raise _NoTable
    own: list[list[Formula]] = [[] for _ in rows]
    for axiom in axioms:
        for statement in axiom.terms or ():
            match statement:
                case ("always", ("or", (("not", ("class", iri)), _))):
                    own[rows[iri]].append(axiom)
    return ClassTable(rows, columns, stated, cells, is_defined, groups, own)


def class_table(axioms: Sequence[Formula]) -> ClassTable | None:
    """None if these axioms, which must be propositional, say anything else."""
    with suppress(_NoTable):
        return _tabulated(axioms)
    return None
