"""Take cases from scores to explanations: read the concepts, answer for the target, and answer for its rival."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import groupby, islice
from numbers import Integral
from typing import NamedTuple

import numpy as np

from ..errors import InputError, require_choice, require_positive
from ..io.progress import track
from ..ontology.deadline import Deadline, OutOfTime
from ..ontology.knowledge_base import KnowledgeBase
from ..ontology.terms import Formula
from ..scores import READINGS, THRESHOLD, Value, as_probability, log_odds, observed, own_best, require_thresholds
from .answering import MOST_JUSTIFICATIONS, Answerer, Observation
from .english import English
from .explanation import Explanation
from .reading import JointReader, least_support

TIME_LIMIT = 30.0
_MOST_KEPT = 8
_ROWS_READ_TOGETHER = 512


class Case(NamedTuple):
    target: str
    observations: Mapping[str, Value]
    rival: str | None = None


@dataclass(frozen=True)
class Rules:
    """How to answer, as `Ontology.justify_all` documents.

    `groups` has the columns that are one distribution, and `scored` says that the values are a network's.
    `refuted` says what is wrong with each concept that failed a test. `contrasts` says whether a justifier says why not
    the runner-up class.
    """

    threshold: float | Mapping[str, float] = THRESHOLD
    time_limit: float = TIME_LIMIT
    reading: str = "threshold"
    reasons: int | str = "all"
    one_of: Sequence[str] | None = None
    groups: tuple[tuple[int, ...], ...] = ()
    scored: bool = False
    refuted: Mapping[str, str] = field(default_factory=dict)
    contrasts: bool = True

    def __post_init__(self) -> None:
        require_positive(time_limit=self.time_limit)
        require_choice("reading", self.reading, READINGS)
        require_thresholds(self.threshold.values() if isinstance(self.threshold, Mapping) else [self.threshold])
        counted = isinstance(self.reasons, Integral) and not isinstance(self.reasons, bool)
        if not (1 <= int(self.reasons) <= MOST_JUSTIFICATIONS if counted else self.reasons == "all"):
            raise InputError(f"reasons is 'all' or a number from 1 to {MOST_JUSTIFICATIONS:,}, not {self.reasons!r}.")


def _checked(cases: Iterable[Case]) -> Iterator[Case]:
    for case in cases:
        if not isinstance(case.observations, Mapping):
            raise InputError(f"Observations map each concept's name to its value, but they are {case.observations!r}.")
        yield case


class Inquiry:
    """What is compiled or learnt for a theory is kept for later cases."""

    def __init__(self, ontology: KnowledgeBase) -> None:
        self._ontology = ontology
        self._answerer = lru_cache(_MOST_KEPT)(partial(Answerer, english=English(ontology)))
        self._reader: Callable[..., JointReader] = lru_cache(_MOST_KEPT)(JointReader)

    def _thresholds(self, concepts: Sequence[Formula], rules: Rules) -> list[float]:
        if not isinstance(rules.threshold, Mapping):
            return [rules.threshold] * len(concepts)
        named = dict(zip(self._ontology.distinct(rules.threshold), rules.threshold.values(), strict=True))
        return [named.get(concept, THRESHOLD) for concept in concepts]

    def answers(self, cases: Iterable[Case], rules: Rules) -> Iterator[Explanation]:
        for names, run in groupby(_checked(cases), lambda case: tuple(case.observations)):
            concepts = self._ontology.distinct(names)
            cuts, faults = self._thresholds(concepts, rules), [rules.refuted.get(name, "") for name in names]
            while part := list(islice(run, _ROWS_READ_TOGETHER if rules.reading == "joint" else 1)):
                rows = []
                for case in part:
                    values = [as_probability(name, value) for name, value in case.observations.items()]
                    rows.append(
                        [
                            Observation(name, concept, observed(p, cut), 0.5 if p is None else p, rules.scored, fault)
                            for name, concept, p, cut, fault in zip(names, concepts, values, cuts, faults, strict=True)
                        ]
                    )
                if rules.reading == "joint":
                    yield from self._jointly(part, rows, concepts, rules)
                else:
                    yield self._answer(part[0], rows[0], concepts, rules)

    def _goals(self, cases: Iterable[Case]) -> list[Formula]:
        names = dict.fromkeys(name for case in cases for name in (case.target, case.rival) if name is not None)
        return list(map(self._ontology.expression, names))

    def _answer(self, case: Case, row: Sequence[Observation], concepts: Sequence[Formula], rules: Rules) -> Explanation:
        deadline, goals = Deadline(rules.time_limit), self._goals([case])
        assumption = None if rules.one_of is None else self._ontology.one_of(rules.one_of)
        most = None if rules.reasons == "all" else int(rules.reasons)
        try:
            with self._ontology.theory(concepts, goals, assumption, deadline) as theory:
                answerer = self._answerer(theory)
                found = answerer.explain(case.target, goals[0], row, most, deadline)
                if case.rival is None or goals[-1] is goals[0] or found.status in ("inconsistent", "undecided"):
                    return found
                return replace(found, why_not=answerer.contrast(case.rival, goals[-1], row, deadline))
        except OutOfTime:
            return _undecided(case, row)

    def read(
        self, probabilities: np.ndarray, concepts: Sequence[Formula], rules: Rules, cases: Sequence[Case] = ()
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The joint reading (N, M), the rows for which it was found in time, and each case's support or NaN."""
        assumption = None if rules.one_of is None else self._ontology.one_of(rules.one_of)
        odds = log_odds(probabilities, rules.groups)
        # A concept's threshold is where the reading is indifferent to it.
        leanings = odds - log_odds(np.array([self._thresholds(concepts, rules)]), ())
        chosen, found, support = leanings >= 0, np.zeros(len(odds), bool), np.full(len(odds), np.nan)
        deadline = Deadline(rules.time_limit)
        with suppress(OutOfTime), self._ontology.theory(concepts, self._goals(cases), assumption, deadline) as theory:
            reader = self._reader(theory, tuple(concepts), rules.groups)
            with suppress(OutOfTime):
                if (compiled := reader.read(leanings, deadline)) is not None:
                    chosen, found[:] = compiled, True
            for row in track(np.flatnonzero(~found), "Reading concepts"):
                with suppress(OutOfTime):
                    chosen[row], found[row] = reader.search(leanings[row], Deadline(rules.time_limit)), True
            targets = np.array([case.target for case in cases])
            for target in dict.fromkeys(targets.tolist()):
                own, goal = targets == target, self._ontology.expression(target)
                with suppress(OutOfTime):
                    support[own] = reader.support(odds[own], goal, Deadline(rules.time_limit))
        return chosen, found, support

    def _jointly(
        self, cases: Sequence[Case], rows: Sequence[Sequence[Observation]], concepts: Sequence[Formula], rules: Rules
    ) -> Iterator[Explanation]:
        probabilities = np.array([[np.nan if own.holds is None else own.probability for own in row] for row in rows])
        readings, found, supports = self.read(probabilities, concepts, rules, cases)
        best = own_best(probabilities, rules.groups).tolist()
        for index, (case, row) in enumerate(zip(cases, rows, strict=True)):
            if not found[index]:
                yield _undecided(case, row)
                continue
            read = [
                own if own.holds in (None, holds) else own._replace(holds=holds, inferred=not (holds and likeliest))
                for own, holds, likeliest in zip(row, readings[index].tolist(), best[index], strict=True)
            ]
            answer = self._answer(case, read, concepts, rules)
            support, exact = float(supports[index]), not np.isnan(supports[index])
            if not exact:
                cited = {name for own in answer.justifications[:1] for name in own.observations}
                reason = [column for column, own in enumerate(row) if own.name in cited]
                odds = log_odds(probabilities[index : index + 1], rules.groups)[0]
                support = least_support(odds, readings[index], reason) if answer.status == "justified" else 0.0
            overruled = tuple(new.name for old, new in zip(row, read, strict=True) if old is not new)
            yield replace(answer, overruled=overruled, support=support, support_exact=exact)


def _undecided(case: Case, row: Sequence[Observation]) -> Explanation:
    known = [own for own in row if own.holds is not None]
    values, scores = {own.name: bool(own.holds) for own in known}, {own.name: own.probability for own in known}
    return Explanation(case.target, "undecided", False, values, scores, cut_short=True)
