"""Answer one row of observations: find its status, then its justifications, conflicts or changes."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from .arguments import Statement
from .encoding import Items
from .english import English, joined
from .explanation import Argument, Change, Explanation, Justification, percent
from .logic import Formula
from .repair import cheapest_repair, smallest_changes
from .tableau import Deadline, OutOfTime
from .theory import Theory

MOST_JUSTIFICATIONS = 10_000
_MOST_REMEMBERED = 400_000
_CERTAINTY = 1e-12


class Observation(NamedTuple):
    """`holds` is None for a concept that is unknown. `probability` is that of the concept being present."""

    name: str
    concept: Formula
    holds: bool | None
    probability: float

    def belief(self, holds: bool) -> float:
        return self.probability if holds else 1 - self.probability

    @property
    def cost_of_flip(self) -> float:
        """The log odds against the other value. Certain observations cost the most, and all the same."""
        odds = max(self.belief(bool(self.holds)), _CERTAINTY) / max(self.belief(not self.holds), _CERTAINTY)
        return max(math.log(odds), 1e-6)


@dataclass(frozen=True)
class _Support:
    """The justifications that rest on one set of observations, as axiom texts, shortest first."""

    literals: Items
    axioms: list[tuple[str, ...]]
    conclusions: str


@dataclass(frozen=True)
class _Finding:
    """What holds for a set of observations, whatever their probabilities."""

    status: str
    complete: bool = True
    supports: Sequence[_Support] = ()
    conflicts: Sequence[Items] = ()
    changes: Sequence[Items] = ()
    changes_complete: bool = True


def _collect(found: Iterator[Items]) -> tuple[list[Items], bool]:
    sets: list[Items] = []
    try:
        for items in islice(found, MOST_JUSTIFICATIONS + 1):
            sets.append(items)
    except OutOfTime:
        return sets, False
    return sets[:MOST_JUSTIFICATIONS], len(sets) <= MOST_JUSTIFICATIONS


class Answerer:
    def __init__(
        self,
        theory: Theory,
        english: English,
        render: Callable[[Formula], str],
        steps: Callable[[Sequence[Statement], Sequence[Formula], Statement, Deadline], list[Statement]],
        out_of_reach: Callable[[Formula], bool],
    ) -> None:
        self.theory = theory
        self._english, self._render, self._steps, self._out_of_reach = english, render, steps, out_of_reach
        self._findings: dict[tuple[Items, int, tuple[int, ...]], _Finding] = {}
        self._conclusions: dict[tuple[Items, int], str] = {}
        self._predicates: dict[int, str] = {}
        self._remembered = 0

    def explain(self, name: str, target: Formula, row: Sequence[Observation], deadline: Deadline) -> Explanation:
        theory, oracle = self.theory, self.theory.oracle
        known = {theory.observation(seen.concept, seen.holds): seen for seen in row if seen.holds is not None}
        unknown = {theory.observation(seen.concept, True): seen for seen in row if seen.holds is None}
        finding = self._find(frozenset(known), theory.goal(target), tuple(unknown), deadline)

        def change(literals: Sequence[int]) -> Change:
            values = {}
            probability = 1.0
            for literal in literals:
                seen = known.get(oracle.opposite(literal)) or unknown.get(literal) or unknown[oracle.opposite(literal)]
                values[seen.name] = holds = oracle.meaning(literal)[1]
                probability *= seen.belief(holds)
            return Change(dict(sorted(values.items())), probability)

        repair = repaired = None
        complete = finding.complete
        if finding.conflicts and complete:
            try:
                costs = {literal: seen.cost_of_flip for literal, seen in known.items()}
                repair = change([oracle.opposite(flip) for flip in cheapest_repair(finding.conflicts, costs, deadline)])
                mended = [s._replace(holds=not s.holds) if s.name in repair.observations else s for s in row]
                repaired = self.explain(name, target, mended, deadline)
            except OutOfTime:
                complete = False
        justifications, arguments = self._ranked(finding.supports, known)
        changes = [change(sorted(literals)) for literals in finding.changes]
        return Explanation(
            target=name,
            status=finding.status,
            complete=complete,
            observations={seen.name: bool(seen.holds) for seen in known.values()},
            probabilities={seen.name: seen.probability for seen in known.values()},
            justifications=justifications,
            arguments=arguments,
            conflicts=tuple(sorted(tuple(sorted(known[item].name for item in items)) for items in finding.conflicts)),
            repair=repair,
            repaired=repaired,
            changes=tuple(sorted(changes, key=lambda option: (-option.probability, list(option.observations.items())))),
            changes_complete=finding.changes_complete,
        )

    def _ranked(
        self, supports: Sequence[_Support], known: dict[int, Observation]
    ) -> tuple[tuple[Justification, ...], tuple[Argument, ...]]:
        justifications, arguments = [], []
        for support in supports:
            used = [(literal, seen) for literal, seen in known.items() if literal in support.literals]
            beliefs = [seen.belief(bool(seen.holds)) for _, seen in used]
            names = tuple(sorted(seen.name for _, seen in used))
            group = [Justification(names, axioms, math.prod(beliefs)) for axioms in support.axioms]
            premises = [
                self._predicate(literal) + (f" ({percent(belief)})" if 0 < belief < 1 else "")
                for (literal, _), belief in zip(used, beliefs, strict=True)
            ]
            opening = f"It {joined(premises)}." if premises else "The ontology alone settles it."
            justifications += group
            arguments.append(Argument(opening + support.conclusions, group[0]))

        def rank(found: Justification) -> tuple[object, ...]:
            return -found.belief, len(found.observations) + len(found.axioms), found.observations, found.axioms

        arguments.sort(key=lambda argument: rank(argument.justification))
        return tuple(sorted(justifications, key=rank)), tuple(arguments)

    def _statement(self, literal: int) -> Statement:
        index, holds = self.theory.oracle.meaning(literal)
        return self.theory.expressions[index], holds

    def _predicate(self, literal: int) -> str:
        if literal not in self._predicates:
            self._predicates[literal] = self._english.predicate(*self._statement(literal))
        return self._predicates[literal]

    def _find(self, observations: Items, goal: int, unknown: tuple[int, ...], deadline: Deadline) -> _Finding:
        key = (observations, goal, unknown)
        if key in self._findings:
            return self._findings[key]
        try:
            finding = self._search(observations, goal, unknown, deadline)
        except OutOfTime:
            return _Finding("undecided", complete=False)
        try:
            deadline.check()
        except OutOfTime:  # cut short somewhere, so a later call with more time must search again
            return finding
        if self._remembered > _MOST_REMEMBERED:
            self._findings.clear()
            self._conclusions.clear()
            self._remembered = 0
        self._remembered += 10 + len(observations) + sum(5 * len(support.axioms) for support in finding.supports)
        self._findings[key] = finding
        return finding

    def _search(self, observations: Items, goal: int, unknown: tuple[int, ...], deadline: Deadline) -> _Finding:
        theory = self.theory
        # Consistency comes first, since a clash entails anything.
        if not theory.test(observations, deadline).satisfiable:
            conflicts, complete = _collect(theory.conflicts(observations, deadline))
            return _Finding("inconsistent", complete, conflicts=conflicts)
        for status, conclusion in (("justified", goal), ("contradicted", theory.oracle.opposite(goal))):
            if theory.entails(observations, conclusion, deadline):
                # The proof that was just found is a justification, so there is one even if time runs out now.
                denial = theory.oracle.opposite(conclusion)
                first = theory.oracle.test(theory.oracle.axioms | observations | {denial}, Deadline(math.inf))
                found, complete = _collect(theory.justifications(observations, conclusion, deadline))
                supports = self._supports(found or [first.items - {denial}], conclusion, deadline)
                return _Finding(status, complete, supports)
        if self._out_of_reach(self._statement(goal)[0]):
            return _Finding("unsupported")
        try:
            changes, settled = smallest_changes(theory, observations, unknown, goal, deadline)
        except OutOfTime:
            changes, settled = [], False
        return _Finding("unsupported", changes=changes, changes_complete=settled)

    def _supports(self, justifications: list[Items], conclusion: int, deadline: Deadline) -> list[_Support]:
        axiom_items = self.theory.oracle.axioms
        groups: dict[Items, list[tuple[int, tuple[str, ...], Items]]] = {}
        for items in justifications:
            texts = tuple(sorted(self._render(self.theory.axioms[item - 1]) for item in items & axiom_items))
            groups.setdefault(items - axiom_items, []).append((len(texts), texts, items))
        supports = []
        for literals, group in groups.items():
            group.sort(key=lambda entry: entry[:2])
            conclusions = self._word(group[0][2], conclusion, deadline)
            supports.append(_Support(literals, [texts for _, texts, _ in group], conclusions))
        return supports

    def _word(self, items: Items, conclusion: int, deadline: Deadline) -> str:
        if (items, conclusion) not in self._conclusions:
            axiom_items = self.theory.oracle.axioms
            last = f" So it {self._predicate(conclusion)}."
            premises = [self._statement(literal) for literal in sorted(items - axiom_items)]
            axioms = [self.theory.axioms[item - 1] for item in sorted(items & axiom_items)]
            try:
                steps = self._steps(premises, axioms, self._statement(conclusion), deadline)
            except OutOfTime:
                return last
            self._conclusions[items, conclusion] = (
                "".join(f" So it {self._english.predicate(*s)}." for s in steps) + last
            )
        return self._conclusions[items, conclusion]
