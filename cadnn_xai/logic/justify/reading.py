"""The joint reading: the most probable assignment of the concepts that the ontology allows, and a target's support.

The reading is never told the target.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import compress

import numpy as np
from pysat.examples.rc2 import RC2Stratified
from pysat.formula import WCNF

from ..deadline import Deadline, OutOfTime
from ..engine.theory import Theory
from ..terms import Formula
from .table_reading import table_reader
from .worlds import Worlds

_WEIGHT_UNIT = 1e-9
_MOST_VALUES = 4_000_000


def _alike(log_odds: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each pattern of known concepts, with its rows."""
    known = ~np.isnan(log_odds)
    if known.all():
        yield known[0], np.arange(len(known))
    else:
        rows: dict[bytes, list[int]] = {}
        for row, pattern in enumerate(known):
            rows.setdefault(pattern.tobytes(), []).append(row)
        yield from ((known[alike[0]], np.array(alike)) for alike in rows.values())


def _in_parts(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return np.array_split(rows, min(len(rows), len(rows) * size // _MOST_VALUES + 1))


def _favourites(
    log_odds: np.ndarray, groups: Sequence[Sequence[int]]
) -> tuple[np.ndarray, list[tuple[list[int], float]]]:
    """The best outcome of each group and of each other concept, and clauses that say what any other outcome costs."""
    chosen, wishes = np.zeros(len(log_odds), bool), list[tuple[list[int], float]]()
    grouped = {column for group in groups for column in group}
    for group in (*groups, *([column] for column in range(len(log_odds)) if column not in grouped)):
        known = [column for column in group if not np.isnan(log_odds[column])]
        best = log_odds[known].max(initial=0)
        if known and log_odds[favourite := known[log_odds[known].argmax()]] >= 0:
            chosen[favourite] = True
            wishes.append(([column + 1 for column in known], best))
        wishes += [([-column - 1], best - log_odds[column]) for column in known if not chosen[column]]
    return chosen, wishes


class _MaxSat(RC2Stratified):
    def __init__(self, problem: WCNF, deadline: Deadline) -> None:
        super().__init__(problem)
        self._deadline = deadline

    def process_core(self) -> None:
        self._deadline.check()
        super().process_core()


class JointReader:
    """Takes (N, M) log odds, with NaN for a concept that is unknown. It stays unknown."""

    def __init__(self, theory: Theory, concepts: Sequence[Formula], groups: Sequence[Sequence[int]]) -> None:
        self._theory, self._concepts, self._groups = theory, concepts, groups
        self._table = table_reader(theory, concepts, groups)

    @cached_property
    def _worlds(self) -> Worlds:
        return Worlds(self._theory, self._concepts, self._groups)

    @cached_property
    def _clauses(self) -> list[list[int]]:
        return self._worlds.clauses()

    def read(self, log_odds: np.ndarray, deadline: Deadline) -> np.ndarray | None:
        """(N, M) booleans, or None if the ontology is too large to compile, and each row needs `search`."""
        if self._table:
            return self._table.read(log_odds)
        chosen = log_odds >= 0
        for known, rows in _alike(log_odds):
            if (circuit := self._worlds.circuit(known, None, deadline)) is None:
                return None
            for part in [] if circuit.empty else _in_parts(rows, circuit.size):
                chosen[part] = circuit.heaviest(np.nan_to_num(log_odds[part]))
        return chosen

    def support(self, log_odds: np.ndarray, targets: Sequence[Formula], seconds: float) -> np.ndarray:
        """Among the assignments that are allowed, the share of the weight that entails each row's target.

        It is NaN where that is too large to compile, and from the first target that takes more than `seconds`.
        """
        shares = np.full(len(log_odds), np.nan)
        if self._table:
            for known, rows in _alike(log_odds):
                shares[rows] = self._table.support(log_odds[rows], known, [targets[row] for row in rows])
        with suppress(OutOfTime):  # the targets share most of the work, so each of the rest would run out too
            for target in dict.fromkeys(compress(targets, left := np.isnan(shares))):
                asking = left & [other is target for other in targets]
                shares[asking] = self._compiled_support(log_odds[asking], target, Deadline(seconds))
        return shares

    def _compiled_support(self, log_odds: np.ndarray, target: Formula, deadline: Deadline) -> np.ndarray:
        shares = np.full(len(log_odds), np.nan)
        for known, rows in _alike(log_odds):
            allowed, doubtful = (self._worlds.circuit(known, denied, deadline) for denied in (None, target))
            if allowed and doubtful and not allowed.empty:
                for part in _in_parts(rows, max(allowed.size, doubtful.size)):
                    odds = np.nan_to_num(log_odds[part])
                    shares[part] = -np.expm1(np.minimum(0, doubtful.log_share(odds) - allowed.log_share(odds)))
        return shares + 0.0  # not -0.0

    def search(self, log_odds: np.ndarray, deadline: Deadline) -> np.ndarray:
        """One row's reading by MaxSAT, over the axioms' clauses and the combinations that the reasoner has refused."""
        theory, known = self._theory, np.flatnonzero(~np.isnan(log_odds)).tolist()
        chosen, wishes = _favourites(log_odds, self._groups)
        while True:
            literals = {theory.observation(self._concepts[column], chosen[column]): column for column in known}
            if (outcome := theory.test(frozenset(literals), deadline)).satisfiable:
                return chosen
            columns = [literals[literal] for literal in outcome.selectors]
            self._clauses.append([-column - 1 if chosen[column] else column + 1 for column in columns])
            problem = WCNF()
            problem.extend(self._clauses)
            for clause, cost in wishes:
                problem.append(clause, weight=1 + round(cost / _WEIGHT_UNIT))
            if [] in self._clauses or (model := _MaxSat(problem, deadline).compute()) is None:
                return log_odds >= 0  # nothing is allowed, and the answer will say so
            chosen = np.isin(np.arange(len(log_odds)) + 1, model)


def least_support(log_odds: np.ndarray, chosen: np.ndarray, reason: Sequence[int]) -> float:
    """A lower bound: the reading entails the target, and only an assignment that breaks the reason can fail to."""
    logs = -np.logaddexp(0, -np.where(chosen, log_odds, -log_odds)[~np.isnan(log_odds)])
    kept = -np.logaddexp(0, -np.where(chosen, log_odds, -log_odds)[list(reason)]).sum()
    reading, broken = np.exp(logs.sum()), -np.expm1(kept)
    return float(reading / (reading + broken)) if broken else 1.0
