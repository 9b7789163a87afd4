"""The joint reading and its support where the image is in one class of a table, as matrix products."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from ..engine.class_table import closed, differing
from ..engine.diagram import FALSE, Diagrams
from ..engine.theory import Theory
from ..terms import Formula

_TIE = 1e-9


class TableReader:
    """`cells` has a row for each class that can be read, and a column for each concept, as in a `ClassTable`.

    Where a row is blank, at most one concept of each of the `choices` holds. Log odds are NaN for an unknown concept.
    """

    def __init__(self, classes: Sequence[Formula], cells: np.ndarray, choices: Sequence[Sequence[int]]) -> None:
        self._rows, self._cells = {formula: row for row, formula in enumerate(classes)}, cells
        self._true = (cells > 0).astype(float)
        # Each distinct part of a choice that some class leaves open, and the classes that do.
        self._open = [
            (np.array(choice)[blank], np.flatnonzero((blanks == blank).all(axis=1)))
            for choice in choices
            if (blanks := cells[:, list(choice)] == 0).any()
            for blank in np.unique(blanks, axis=0)
            if blank.any()
        ]

    def _log_weights(self, log_odds: np.ndarray, join: np.ufunc) -> np.ndarray:
        """(N, classes). `join` is given the outcomes of a choice that the class leaves open."""
        weights = np.where(unknown := np.isnan(log_odds), 0, log_odds) @ self._true.T
        for columns, rows in self._open:
            outcomes = np.where(unknown[:, columns], -np.inf, log_odds[:, columns])
            weights[:, rows] += join.reduce(outcomes, axis=1, initial=0, keepdims=True)
        return np.asarray(weights)

    def read(self, log_odds: np.ndarray) -> np.ndarray:
        """(N, M) booleans. Of classes that fit equally well, the first is read."""
        weights = self._log_weights(log_odds, np.maximum)
        best = (weights >= weights.max(axis=1, keepdims=True) - _TIE).argmax(axis=1)
        chosen = self._cells[best] > 0
        for columns, rows in self._open:
            images = np.flatnonzero(np.isin(best, rows))
            odds = np.nan_to_num(log_odds[np.ix_(images, columns)], nan=-np.inf)
            chosen[images, columns[odds.argmax(axis=1)]] = odds.max(axis=1) >= 0
        return np.asarray(chosen & ~np.isnan(log_odds))

    def support(self, log_odds: np.ndarray, known: np.ndarray, targets: Sequence[Formula]) -> np.ndarray:
        """For rows with the same `known` concepts. NaN if a target has no row, or two classes overlap in part."""
        cells, alike = self._cells * known, dict[bytes, list[int]]()
        for row, its_cells in enumerate(cells):
            alike.setdefault(its_cells.tobytes(), []).append(row)
        distinct = [first for first, *_ in alike.values()]
        if self._open and (differing(cells[distinct], cells[distinct]).sum(axis=1) < len(distinct) - 1).any():
            return np.full(len(log_odds), np.nan)
        weights = self._log_weights(log_odds, np.logaddexp)
        weights = np.exp(weights - weights.max(axis=1, keepdims=True))
        rows = np.array([self._rows.get(target, -1) for target in targets])
        entailed = np.isin(rows, [first for first, *twins in alike.values() if not twins])
        shares = weights[np.arange(len(rows)), rows] * entailed / weights[:, distinct].sum(axis=1)
        return np.where(rows < 0, np.nan, shares)

    def diagram(self, classes: Sequence[Formula]) -> tuple[Sequence[tuple[int, int, int]], list[int], Sequence[int]]:
        """As `Worlds.diagram`, with a root for the assignments that each class allows."""
        variables = [("class", column) for column in range(self._cells.shape[1])]
        diagrams = Diagrams(variables)
        roots = list(map(diagrams.cube, self._cells.tolist()))
        for columns, rows in (part for part in self._open if len(part[0]) > 1):
            at_most_one = diagrams.of(("disjoint", tuple(variables[column] for column in columns)))
            for row in rows:
                roots[row] = diagrams.all([roots[row], at_most_one])
        roots = [roots[self._rows[formula]] if formula in self._rows else FALSE for formula in classes]
        return diagrams.nodes, roots, range(len(variables))


def _choices(groups: Sequence[Sequence[int]], blank: np.ndarray) -> list[list[int]] | None:
    """The `blank` columns, by group or alone. None if one is in two groups, of which neither holds the other."""
    parts = {frozenset(column for column in group if blank[column]) for group in groups}
    parts |= {frozenset([column]) for column in np.flatnonzero(blank).tolist()}
    choices = sorted(sorted(part) for part in parts if part and not any(part < other for other in parts))
    return choices if sum(map(len, choices)) == blank.sum() else None


def table_reader(theory: Theory, concepts: Sequence[Formula], groups: Sequence[Sequence[int]]) -> TableReader | None:
    """None unless the theory is a table, and assumes one of its classes. `groups` are positions in `concepts`."""
    if theory.assumption is None or (table := theory.table) is None:
        return None
    rows, columns = table.rows_of(theory.assumption.options), table.columns_of(concepts)
    if rows is None or columns is None:
        return None
    cells, possible = closed(table.cells[np.ix_(rows, columns)], groups)
    declared = [np.flatnonzero(np.isin(columns, group)).tolist() for group in table.groups]
    choices = _choices([*declared, *groups], (cells[possible] == 0).any(axis=0))
    if choices is None or not possible.any():
        return None
    return TableReader(list(compress(theory.assumption.options, possible)), cells[possible], choices)
