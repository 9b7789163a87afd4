"""Answer over a large table of classes with no reasoner: a reason is a set cover.

A conclusion has some needs, such as a rival to rule out, and each observation meets some of them. The minimal sets of
observations that entail the conclusion are the minimal sets that meet every need.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ..deadline import Deadline, OutOfTime, allowance
from ..engine.class_table import ClassTable
from ..engine.encoding import Selectors
from ..engine.hitting import HittingSets, has_another, members, some_hitting_set
from ..engine.theory import Theory
from .answering import Answerer, Observation, Reason, Ruling, Wording, citing_costs
from .english import English
from .shortest import prices
from .table_citing import TableCiter

_MOST_WORK_FOR_A_REASON = 100_000
_MOST_CHANGES, _MOST_REMEMBERED = 100, 2_000


def _as_sets(needs: np.ndarray) -> list[int]:
    packed = np.packbits(needs, axis=1, bitorder="little")
    whole, width = packed.tobytes(), packed.shape[1]
    return [int.from_bytes(whole[row * width : (row + 1) * width], "little") for row in range(len(needs))]


class TableAnswerer(Answerer):
    """`options` has the rows of which one is assumed to hold, if any. `columns` has one for each concept.

    Clashing observations, other targets than a class, and lists of every justification are left to the reasoner.
    """

    def __init__(
        self, theory: Theory, english: English, table: ClassTable, options: np.ndarray | None, columns: np.ndarray
    ) -> None:
        super().__init__(theory, english)
        self._table, self._options, self._citer = table, options, TableCiter(table, theory.store)
        self._reason = lru_cache(_MOST_REMEMBERED)(self._worded)
        self._cells = {
            literal: (column, sign)
            for literals, column in zip(theory.literals_of.values(), columns.tolist(), strict=True)
            for literal, sign in zip(literals, (-1, 1), strict=True)
        }
        classes = theory.assumption.options if theory.assumption else theory.targets
        self._goals = {
            theory.goal(target, holds): (table.rows[target.iri], holds)
            for target in classes
            if target.iri in table.rows
            for holds in (False, True)
        }

    def _observed(self, literals: Sequence[int] | Selectors) -> tuple[np.ndarray, np.ndarray]:
        columns, signs = np.array([self._cells[literal] for literal in literals], int).reshape(-1, 2).T
        return columns, signs.astype(np.int8)

    def _rivals(self, goal: int) -> np.ndarray | None:
        """The classes that must be ruled out. None if it is the goal's definition that must be met."""
        row, holds = self._goals[goal]
        return np.array([row]) if not holds else None if self._options is None else self._options[self._options != row]

    def _needs(self, goal: int, columns: np.ndarray, signs: np.ndarray) -> np.ndarray:
        """For each need of the goal, whether each observation meets it."""
        table, row = self._table, self._goals[goal][0]
        if (rivals := self._rivals(goal)) is not None:
            return np.asarray(table.cells[rivals].take(columns, axis=1) == -signs)
        if not table.defined[row]:
            return np.zeros((1, len(columns)), bool)
        needed = np.flatnonzero(table.stated[row])[:, None]
        is_sibling = (table.group_of[needed] == table.group_of[columns]) & (table.stated[row, needed] < 0) & (signs > 0)
        return np.where(needed == columns, table.stated[row, needed] == signs, is_sibling)

    def _can_hold(self, columns: np.ndarray, signs: np.ndarray) -> bool:
        table = self._table
        groups = table.group_of[columns[(signs > 0) & (columns < len(table.columns))]].tolist()
        if len(set(groups)) < len(groups):
            return False
        return self._options is None or bool((table.cells[self._options].take(columns, 1) != -signs).all(axis=1).any())

    def _search(
        self, observations: Selectors, goal: int, unknown: tuple[int, ...], listing: bool, deadline: Deadline
    ) -> Ruling:
        if not listing and goal in self._goals and self._can_hold(*(observed := self._observed(observations))):
            for status, conclusion in (("contradicted", self._theory.opposite(goal)), ("justified", goal)):
                if (met := self._needs(conclusion, *observed).any(axis=1)).all():
                    return Ruling(status, conclusion=conclusion)
            columns = self._observed([*observations, *unknown])[0]
            if self._table.cells[self._goals[goal][0], columns[columns < len(self._table.columns)]].all():
                return self._unsupported(goal, np.flatnonzero(~met), unknown, deadline)
        return super()._search(observations, goal, unknown, listing, deadline)

    def _unsupported(self, goal: int, unmet: np.ndarray, unknown: Sequence[int], deadline: Deadline) -> Ruling:
        """For a class with no blank. A flip would rule it out, so only an unknown concept can usefully change."""
        cells, opposite = self._table.cells[self._goals[goal][0]], self._theory.opposite
        options = [literal if cells[self._cells[literal][0]] > 0 else opposite(literal) for literal in unknown]
        needs = _as_sets(self._needs(goal, *self._observed(options))[unmet])
        each, spend = [1] * len(options), allowance(_MOST_WORK_FOR_A_REASON, deadline)
        try:
            found = HittingSets(each, 1, spend).meeting(needs)
            if found:
                found = HittingSets(each, _MOST_CHANGES + 1, spend, limit=found[0].bit_count() + 1).meeting(needs)
        except OutOfTime:
            return Ruling("unsupported", changes_complete=False)
        changes = [frozenset(options[item] for item in members(items)) for items in found[:_MOST_CHANGES]]
        return Ruling("unsupported", changes=changes, changes_complete=len(found) <= _MOST_CHANGES)

    def _covers(
        self, known: dict[int, Observation], goal: int, wanted: int, deadline: Deadline
    ) -> tuple[list[Selectors], bool, bool]:
        """The minimal sets in the order of `Shortest.best`, whether a limit came first, and whether there are more."""
        costs, preferred, fewest_first = citing_costs(known)
        price_of = prices(costs, fewest_first)
        literals = list(price_of)
        needs, ascending = _as_sets(self._needs(goal, *self._observed(literals))), list(price_of.values())
        scopes = [[literal in scope for literal in literals] for scope in dict.fromkeys([*preferred, frozenset(known)])]
        within = [[need & inside for need in needs] for inside in _as_sets(np.array(scopes, bool))]
        given, cut_short, more = list[int](), False, False
        for count in (1, wanted):  # the first has work of its own, so it is the same however many are wanted
            spend = allowance(count * _MOST_WORK_FOR_A_REASON, deadline)
            for options in filter(all, within):
                if not cut_short and len(given) < count:
                    search = HittingSets(ascending, count - len(given), spend, given)
                    try:
                        given += search.meeting(options)
                    except OutOfTime:
                        given, cut_short = [*given, *search.best] or [some_hitting_set(options, ascending)], True
        try:
            more = len(given) == wanted and has_another(needs, given, spend)
        except OutOfTime:
            cut_short = True
        return [frozenset(literals[item] for item in members(items)) for items in given], cut_short, more

    def _worded(self, literals: Selectors, goal: int) -> Reason:
        observed, last = [self._cells[literal] for literal in sorted(literals)], f" So {self._clause(goal)}."
        (row, holds), rivals, assumption = self._goals[goal], self._rivals(goal), self._theory.assumption
        cited = self._citer.defining(row, observed) if rivals is None else self._citer.ruling_out(rivals, observed)
        whole, brief = map(tuple, zip(*cited, strict=True))
        if holds and assumption:
            whole, brief, last = (assumption.text, *whole), (assumption.text, *brief), self._assuming + last
        return Reason(literals, [whole], Wording(last, brief))

    def _fewest(
        self, known: dict[int, Observation], conclusion: int, most: int, deadline: Deadline
    ) -> tuple[Sequence[Reason], bool, bool]:
        if conclusion not in self._goals:
            return super()._fewest(known, conclusion, most, deadline)
        covers, cut_short, more = self._covers(known, conclusion, most, deadline)
        return [self._reason(cover, conclusion) for cover in covers], cut_short, more

    def _against(self, known: dict[int, Observation], denial: int, deadline: Deadline) -> Sequence[Reason]:
        if denial not in self._goals:
            return super()._against(known, denial, deadline)
        return [self._reason(cover, denial) for cover in self._covers(known, denial, 1, deadline)[0]]


def answerer_for(theory: Theory, english: English, table: ClassTable) -> Answerer:
    options = table.rows_of(theory.assumption.options) if theory.assumption else None
    if (columns := table.columns_of(theory.concepts)) is None or (theory.assumption and options is None):
        return Answerer(theory, english)
    return TableAnswerer(theory, english, table, options, columns)
