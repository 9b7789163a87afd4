"""Answer one row of observations: find its status, then its justifications, conflicts or changes."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from cachetools import LRUCache

from ..deadline import Deadline, OutOfTime
from ..engine.encoding import Selectors
from ..engine.theory import Theory
from ..locality import out_of_reach
from ..terms import Formula
from .english import English, sentence
from .explanation import Argument, Change, Contrast, Explanation, Justification, percent
from .repair import cheapest_repair, smallest_changes
from .shortest import Shortest, in_units

MOST_JUSTIFICATIONS = 10_000
_MOST_REMEMBERED = 400_000
_CERTAINTY = 1e-12
# No score is as sure as it says. So one more concept in a reason must make it about 2% likelier to be true.
_COST_OF_A_SCORE = 0.02
_SECONDS_FOR_ONE_PROOF = 2


class Observation(NamedTuple):
    """`holds` is None for a concept that is unknown. `probability` is that of the concept being present.

    An observation is `scored` if a network made it, and `inferred` if only the ontology gave it this value.
    `refuted` is the mark of a concept that a test has put in doubt.
    """

    name: str
    concept: Formula
    holds: bool | None
    probability: float
    scored: bool = False
    refuted: str = ""
    inferred: bool = False

    def belief(self, holds: bool) -> float:
        return self.probability if holds else 1 - self.probability

    @property
    def cost_of_citing(self) -> float:
        return _COST_OF_A_SCORE * self.scored - math.log(max(self.belief(bool(self.holds)), _CERTAINTY))

    @property
    def cost_of_flip(self) -> float:
        """The log odds against the other value. Certain observations cost the most, and all the same."""
        odds = max(self.belief(bool(self.holds)), _CERTAINTY) / max(self.belief(not self.holds), _CERTAINTY)
        return max(math.log(odds), 1e-6)


@dataclass(frozen=True)
class Wording:
    """The conclusions in English, the axioms as they are shown, and a clause for each step before the last."""

    conclusions: str
    excerpts: tuple[str, ...]
    steps: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reason:
    """The justifications that rest on one set of observations, as axiom texts, shortest first."""

    literals: Selectors
    axioms: list[tuple[str, ...]]
    wording: Wording


@dataclass(frozen=True)
class Ruling:
    """What holds for a set of observations, whatever their probabilities. `conclusion` is the literal that follows."""

    status: str
    complete: bool = True
    conclusion: int | None = None
    reasons: Sequence[Reason] = ()
    conflicts: Sequence[Selectors] = ()
    changes: Sequence[Selectors] = ()
    changes_complete: bool = True
    cause: str | None = None

    @property
    def size(self) -> int:
        """Roughly in proportion to the memory that it takes."""
        return 50 + len(self.conflicts) + len(self.changes) + 5 * sum(len(reason.axioms) for reason in self.reasons)


def _collect(search: Iterator[Selectors]) -> tuple[list[Selectors], bool]:
    sets: list[Selectors] = []
    try:
        for items in islice(search, MOST_JUSTIFICATIONS + 1):
            sets.append(items)
    except OutOfTime:
        return sets, False
    return sets[:MOST_JUSTIFICATIONS], len(sets) <= MOST_JUSTIFICATIONS


def citing_costs(known: dict[int, Observation]) -> tuple[dict[int, float], list[Selectors], bool]:
    """What it costs to cite each observation, the sets to cite from first, and whether size comes before cost.

    The seen are cited first, and then the unrefuted. A network's reasons go by cost alone, so the most reliable leads.
    """
    costs = {literal: seen.cost_of_citing for literal, seen in known.items()}
    sound = frozenset(literal for literal, seen in known.items() if not seen.refuted)
    preferred = [frozenset(literal for literal in sound if not known[literal].inferred), sound]
    return costs, preferred, not any(seen.scored for seen in known.values())


def _remark(seen: Observation) -> str:
    belief = seen.belief(bool(seen.holds))
    if seen.refuted:
        return f" ({seen.refuted})"
    if seen.inferred:
        return f" ({percent(belief, seen.scored)}: inferred, not seen)"
    return f" ({percent(belief, seen.scored)})" if seen.scored or 0 < belief < 1 else ""


class Answerer:
    """Explains rows over one theory. What holds whatever the probabilities is remembered for later rows."""

    def __init__(self, theory: Theory, english: English) -> None:
        self._theory = theory
        self._clause = cache(lambda literal: english.clause(*theory.statement(literal)))
        self._english = english
        options = theory.assumption.options if theory.assumption else ()
        self._assuming = f" It is assumed to be in exactly one of {len(options)} classes."
        self._out_of_reach = cache(lambda target: out_of_reach(theory.axioms, list(theory.concepts), target, True))
        self._shortest = Shortest(theory)
        self._rulings: LRUCache[object, Ruling] = LRUCache(_MOST_REMEMBERED, lambda ruling: ruling.size)
        self._conclusions: LRUCache[object, Wording] = LRUCache(_MOST_REMEMBERED // 10)

    def _known(self, row: Sequence[Observation]) -> dict[int, Observation]:
        literals = self._theory.literals_of
        return {literals[seen.concept][bool(seen.holds)]: seen for seen in row if seen.holds is not None}

    def explain(
        self, name: str, target: Formula, row: Sequence[Observation], most: int | None, deadline: Deadline
    ) -> Explanation:
        """With the `most` best justifications, or with all of them if it is None."""
        theory, known = self._theory, self._known(row)
        unknown = {theory.observation(seen.concept, True): seen for seen in row if seen.holds is None}
        ruling = self._ruling_on(frozenset(known), theory.goal(target), tuple(unknown), most is None, deadline)

        def change(literals: Sequence[int]) -> Change:
            values = {}
            probability = 1.0
            for literal in literals:
                seen = known.get(theory.opposite(literal)) or unknown.get(literal) or unknown[theory.opposite(literal)]
                values[seen.name] = holds = theory.statement(literal)[1]
                probability *= seen.belief(holds)
            return Change(dict(sorted(values.items())), probability)

        repair = repaired = None
        reasons, cut_short, more = ruling.reasons, not ruling.complete, False
        if ruling.conclusion is not None and most is not None:
            reasons, cut_short, more = self._fewest(known, ruling.conclusion, most, deadline)
        if ruling.conflicts and not cut_short:
            try:
                clashing = frozenset().union(*ruling.conflicts)
                costs = {literal: seen.cost_of_flip for literal, seen in known.items() if literal in clashing}
                repair = change([theory.opposite(flip) for flip in cheapest_repair(ruling.conflicts, costs, deadline)])
                mended = [s._replace(holds=not s.holds) if s.name in repair.observations else s for s in row]
                repaired = self.explain(name, target, mended, most, deadline)
                cut_short, more = repaired.cut_short, not repaired.complete
            except OutOfTime:
                cut_short = True
        justifications, arguments = self._ranked(reasons, known, most is not None)
        changes = [change(sorted(literals)) for literals in ruling.changes]
        return Explanation(
            target=name,
            status=ruling.status,
            complete=not (cut_short or more),
            observations={seen.name: bool(seen.holds) for seen in known.values()},
            probabilities={seen.name: seen.probability for seen in known.values()},
            justifications=justifications,
            arguments=arguments,
            conflicts=tuple(
                sorted(tuple(sorted(known[literal].name for literal in conflict)) for conflict in ruling.conflicts)
            ),
            repair=repair,
            repaired=repaired,
            changes=tuple(sorted(changes, key=lambda option: (-option.probability, list(option.observations.items())))),
            changes_complete=ruling.changes_complete,
            assumed=theory.assumption.text if theory.assumption else None,
            cut_short=cut_short,
            cause=ruling.cause,
        )

    def contrast(self, name: str, rival: Formula, row: Sequence[Observation], deadline: Deadline) -> Contrast:
        """The best reason, among these consistent observations, to rule the rival out."""
        known = self._known(row)
        try:
            reasons = self._against(known, self._theory.goal(rival, False), deadline)
        except OutOfTime:
            return Contrast(name, "The search reached its limit first.", None)
        if not reasons:
            return Contrast(name, "Nothing that was read rules it out.", None)
        (argument,) = self._ranked(reasons, known, True)[1]
        return Contrast(name, argument.text, argument.justification)

    def _against(self, known: dict[int, Observation], denial: int, deadline: Deadline) -> Sequence[Reason]:
        return self._reasons(list(self._shortest.best(*citing_costs(known), denial, 1, deadline)), denial, deadline)

    def _any_justification(self, observations: Selectors, conclusion: int) -> Selectors:
        """The status is known, so a little longer is allowed for one proof of it."""
        denial = self._theory.opposite(conclusion)
        return self._theory.core(observations | {denial}, Deadline(_SECONDS_FOR_ONE_PROOF)) - {denial}

    def _fewest(
        self, known: dict[int, Observation], conclusion: int, most: int, deadline: Deadline
    ) -> tuple[Sequence[Reason], bool, bool]:
        """The best justifications, whether the search was cut short, and whether there are more."""
        observations = frozenset(known)
        if (listed := self._rulings.get(key := (observations, conclusion, most))) is not None:
            return listed.reasons, False, False
        shortest, whole = _collect(self._shortest.best(*citing_costs(known), conclusion, most, deadline))
        more = None
        with suppress(OutOfTime):
            more = self._shortest.has_more(shortest, observations, conclusion, deadline) if whole else None
        reasons = self._reasons(shortest or [self._any_justification(observations, conclusion)], conclusion, deadline)
        if more is False:  # these are all, so other probabilities can only change their order
            self._remember(key, Ruling("justified", reasons=reasons), deadline)
        return reasons, more is None, bool(more)

    def _ranked(
        self, reasons: Sequence[Reason], known: dict[int, Observation], fewest_first: bool
    ) -> tuple[tuple[Justification, ...], tuple[Argument, ...]]:
        """In the order of `Shortest.best`. A network's first reason is then the same however many are asked for."""
        ranked: list[tuple[tuple[object, ...], Justification, Argument | None]] = []
        for reason in reasons:
            names, premises, belief, tier, cost, places, scored = [], [], 1.0, 0, 0, 0, False
            for place, (literal, seen) in enumerate(known.items()):
                if literal in reason.literals:
                    names.append(seen.name)
                    premises.append(self._clause(literal) + _remark(seen))
                    belief *= seen.belief(bool(seen.holds))
                    tier, scored = max(tier, 2 if seen.refuted else seen.inferred), seen.scored
                    cost, places = cost + in_units(seen.cost_of_citing), places + (1 << place)
            merit = (cost, places) if scored else (len(names) * fewest_first, -belief)
            cited, opening = tuple(sorted(names)), sentence(*premises) if premises else "The ontology alone settles it."
            wording, text = reason.wording, opening + reason.wording.conclusions
            for position, axioms in enumerate(reason.axioms):
                justification = Justification(cited, axioms, belief)
                argument = None if position else Argument(text, justification, wording.excerpts, wording.steps)
                rank = tier, merit, len(cited) + len(axioms), cited, axioms
                ranked.append((rank, justification, argument))
        ranked.sort(key=itemgetter(0))
        return tuple(map(itemgetter(1), ranked)), tuple([argument for *_, argument in ranked if argument])

    def _ruling_on(
        self, observations: Selectors, goal: int, unknown: tuple[int, ...], listing: bool, deadline: Deadline
    ) -> Ruling:
        key = (observations, goal, unknown, listing)
        if (ruling := self._rulings.get(key)) is not None:
            return ruling
        try:
            ruling = self._search(observations, goal, unknown, listing, deadline)
        except OutOfTime as stop:
            return Ruling("undecided", complete=False, cause=str(stop) or None)
        self._remember(key, ruling, deadline)
        return ruling

    def _remember(self, key: object, ruling: Ruling, deadline: Deadline) -> None:
        with suppress(OutOfTime):  # cut short somewhere, so a later call with more time must search again
            deadline.check()
            self._rulings[key] = ruling

    def _search(
        self, observations: Selectors, goal: int, unknown: tuple[int, ...], listing: bool, deadline: Deadline
    ) -> Ruling:
        theory = self._theory
        # Consistency comes first, since a clash entails anything.
        if not theory.test(observations, deadline).satisfiable:
            conflicts, complete = _collect(theory.conflicts(observations, deadline))
            return Ruling("inconsistent", complete, conflicts=conflicts)
        for status, conclusion in (("justified", goal), ("contradicted", theory.opposite(goal))):
            if theory.entails(observations, conclusion, deadline):
                if not listing:
                    return Ruling(status, conclusion=conclusion)
                justifications, complete = _collect(theory.justifications(observations, conclusion, deadline))
                justifications = justifications or [self._any_justification(observations, conclusion)]
                return Ruling(status, complete, conclusion, self._reasons(justifications, conclusion, deadline))
        if not theory.assumption and self._out_of_reach(theory.statement(goal)[0]):  # else it can be the one left
            return Ruling("unsupported")
        try:
            changes, settled = smallest_changes(theory, observations, unknown, goal, deadline)
        except OutOfTime:
            changes, settled = [], False
        return Ruling("unsupported", changes=changes, changes_complete=settled)

    def _reasons(self, justifications: list[Selectors], conclusion: int, deadline: Deadline) -> list[Reason]:
        groups: dict[Selectors, list[tuple[tuple[str, ...], Selectors]]] = defaultdict(list)
        for justification in justifications:
            groups[justification - self._theory.axiom_selectors].append(
                (self._theory.axiom_texts(justification), justification)
            )
        reasons = []
        for literals, group in groups.items():
            group.sort(key=lambda entry: (bool(entry[1] & self._theory.assumed), len(entry[0]), entry[0]))
            wording = self._word(group[0][1], conclusion, deadline)
            reasons.append(Reason(literals, [texts for texts, _ in group], wording))
        return reasons

    def _word(self, justification: Selectors, conclusion: int, deadline: Deadline) -> Wording:
        if (wording := self._conclusions.get(key := (justification, conclusion))) is None:
            theory, last = self._theory, f" So {self._clause(conclusion)}."
            if theory.assumed & justification:
                return Wording(self._assuming + last, theory.axiom_texts(justification))
            try:
                steps = tuple(self._english.clause(*step) for step in theory.steps(*key, deadline))
                text = "".join(f" So {step}." for step in steps) + last
                wording = self._conclusions[key] = Wording(text, theory.excerpts(*key, deadline), steps)
            except OutOfTime:
                return Wording(last, theory.axiom_texts(justification))
        return wording
