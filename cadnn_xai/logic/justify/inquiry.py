"""Take cases from scores to explanations: read the concepts, answer for the target, and answer for its rival."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from itertools import groupby, islice, starmap
from numbers import Integral
from typing import TYPE_CHECKING, NamedTuple

from ...errors import InputError, require_choice, require_positive
from ...observations import READINGS, THRESHOLD, Value, as_probability, observed, require_thresholds
from ..deadline import Deadline, OutOfTime
from ..engine.theory import Theory
from ..knowledge_base import KnowledgeBase
from ..outline import Outline
from ..terms import Formula
from .answering import MOST_JUSTIFICATIONS, Answerer, Observation
from .english import English
from .explanation import Explanation

if TYPE_CHECKING:
    from .joint_inquiry import JointInquiry

TIME_LIMIT = 30.0
MOST_KEPT = 8
_ROWS_READ_TOGETHER = 512


class Case(NamedTuple):
    target: str
    observations: Mapping[str, Value]
    rival: str | None = None


@dataclass(frozen=True)
class AnswerRules:
    """How to answer, as `Ontology.justify_all` documents.

    `groups` has the columns that are one distribution. With None, the ontology's disjoint concepts are taken.
    `scored` says that the values are a network's. `refuted` says what is wrong with each concept that failed a test.
    `contrasts` says whether a justifier says why not the runner-up class.
    """

    threshold: float | Mapping[str, float] = THRESHOLD
    time_limit: float = TIME_LIMIT
    reading: str = "threshold"
    reasons: int | str = "all"
    one_of: Sequence[str] | None = None
    groups: tuple[tuple[int, ...], ...] | None = None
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


def _row(
    names: Sequence[str],
    concepts: Sequence[Formula],
    cuts: Sequence[float],
    faults: Sequence[str],
    scored: bool,
    values: Sequence[float | None],
) -> list[Observation]:
    return [
        Observation(name, concept, observed(p, cut), 0.5 if p is None else p, scored, fault)
        for name, concept, p, cut, fault in zip(names, concepts, values, cuts, faults, strict=True)
    ]


def _answerer_for(theory: Theory, english: English) -> Answerer:
    if theory.table is None:
        return Answerer(theory, english)
    from .table_answering import answerer_for  # it needs NumPy, as the table did

    return answerer_for(theory, english, theory.table)


class Inquiry:
    """What is compiled or learnt for a theory is kept for later cases."""

    def __init__(self, ontology: KnowledgeBase, outline: Outline, english: English) -> None:
        self._ontology, self._outline = ontology, outline
        self._answerer = lru_cache(MOST_KEPT)(partial(_answerer_for, english=english))

    @cached_property
    def joint(self) -> "JointInquiry":
        from .joint_inquiry import JointInquiry  # it needs NumPy, whose import would be a tenth of a short run

        return JointInquiry(self._ontology, self._outline, self)

    def thresholds(self, concepts: Sequence[Formula], rules: AnswerRules) -> list[float]:
        if not isinstance(rules.threshold, Mapping):
            return [rules.threshold] * len(concepts)
        named = dict(zip(self._ontology.distinct(rules.threshold), rules.threshold.values(), strict=True))
        return [named.get(concept, THRESHOLD) for concept in concepts]

    def answers(self, cases: Iterable[Case], rules: AnswerRules) -> Iterator[Explanation]:
        for names, run in groupby(_checked(cases), lambda case: tuple(case.observations)):
            concepts = self._ontology.distinct(names)
            cuts, faults = self.thresholds(concepts, rules), [rules.refuted.get(name, "") for name in names]
            row_of = partial(_row, names, concepts, cuts, faults, rules.scored)
            while part := list(islice(run, _ROWS_READ_TOGETHER if rules.reading == "joint" else 1)):
                values = [list(starmap(as_probability, case.observations.items())) for case in part]
                if rules.reading == "joint":
                    yield from self.joint.answers(part, values, map(row_of, values), concepts, rules)
                else:
                    yield self.answer(part[0], row_of(values[0]), concepts, rules)

    def goals(self, cases: Iterable[Case]) -> list[Formula]:
        names = dict.fromkeys(name for case in cases for name in (case.target, case.rival) if name is not None)
        return list(map(self._ontology.expression, names))

    def answer(
        self, case: Case, row: Sequence[Observation], concepts: Sequence[Formula], rules: AnswerRules
    ) -> Explanation:
        deadline, goals = Deadline(rules.time_limit), self.goals([case])
        assumption = None if rules.one_of is None else self._ontology.one_of(rules.one_of)
        most = None if rules.reasons == "all" else int(rules.reasons)
        try:
            with self._ontology.theory(concepts, goals, assumption, deadline) as theory:
                answerer = self._answerer(theory)
                explanation = answerer.explain(case.target, goals[0], row, most, deadline)
                if case.rival is None or goals[-1] is goals[0] or explanation.status in ("inconsistent", "undecided"):
                    return explanation
                return explanation._with(why_not=answerer.contrast(case.rival, goals[-1], row, deadline))
        except OutOfTime:
            return undecided(case, row)


def undecided(case: Case, row: Sequence[Observation]) -> Explanation:
    known = [seen for seen in row if seen.holds is not None]
    values, scores = {seen.name: bool(seen.holds) for seen in known}, {seen.name: seen.probability for seen in known}
    return Explanation(case.target, "undecided", False, values, scores, cut_short=True)
