"""Answer cases under the joint reading: read many rows together, and give each answer its support."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial

import numpy as np

from ...io.progress import track
from ...scores import log_odds, own_best
from ..deadline import Deadline, OutOfTime
from ..knowledge_base import KnowledgeBase
from ..outline import Outline
from ..terms import Formula
from .answering import Observation
from .choices import can_be_distributions, declared_groups
from .explanation import Explanation
from .inquiry import MOST_KEPT, AnswerRules, Case, Inquiry, undecided
from .reading import JointReader, least_support


class JointInquiry:
    def __init__(self, ontology: KnowledgeBase, outline: Outline, inquiry: Inquiry) -> None:
        self._ontology, self._inquiry = ontology, inquiry
        self._reader: Callable[..., JointReader] = lru_cache(MOST_KEPT)(JointReader)
        self._declared_groups = lru_cache(MOST_KEPT)(partial(declared_groups, outline))

    def _weighed(
        self, probabilities: np.ndarray, concepts: Sequence[Formula], rules: AnswerRules
    ) -> tuple[np.ndarray, np.ndarray]:
        """(N, M) log odds, and whether each concept is the likeliest outcome of a group."""
        groups = self._declared_groups(tuple(concepts)) if rules.groups is None else rules.groups
        grouped = can_be_distributions(probabilities, groups) if rules.groups is None else True
        odds = np.where(grouped, log_odds(probabilities, groups), log_odds(probabilities, ()))
        return odds, own_best(probabilities, groups) & grouped

    def read(
        self, probabilities: np.ndarray, concepts: Sequence[Formula], rules: AnswerRules, cases: Sequence[Case] = ()
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The joint reading (N, M), the rows for which it was found in time, and each case's support or NaN."""
        assumption = None if rules.one_of is None else self._ontology.one_of(rules.one_of)
        odds = self._weighed(probabilities, concepts, rules)[0]
        # A concept's threshold is where the reading is indifferent to it.
        leanings = odds - log_odds(np.array([self._inquiry.thresholds(concepts, rules)]), ())
        chosen, is_read, support = leanings >= 0, np.zeros(len(odds), bool), np.full(len(odds), np.nan)
        deadline = Deadline(rules.time_limit)
        with (
            suppress(OutOfTime),
            self._ontology.theory(concepts, self._inquiry.goals(cases), assumption, deadline) as theory,
        ):
            reader = self._reader(theory, tuple(concepts), rules.groups or ())
            with suppress(OutOfTime):
                if (compiled := reader.read(leanings, deadline)) is not None:
                    chosen, is_read[:] = compiled, True
            for row in track(np.flatnonzero(~is_read), "Reading concepts"):
                with suppress(OutOfTime):
                    chosen[row], is_read[row] = reader.search(leanings[row], Deadline(rules.time_limit)), True
            if cases:
                support = reader.support(odds, [self._ontology.expression(c.target) for c in cases], rules.time_limit)
        return chosen, is_read, support

    def answers(
        self,
        cases: Sequence[Case],
        values: Sequence[Sequence[float | None]],
        rows: Iterable[Sequence[Observation]],
        concepts: Sequence[Formula],
        rules: AnswerRules,
    ) -> Iterator[Explanation]:
        """`rows` are made as they are needed, since hundreds of long ones would keep the garbage collector busy."""
        probabilities = np.array(values, float)
        readings, is_read, supports = self.read(probabilities, concepts, rules, cases)
        odds, best = self._weighed(probabilities, concepts, rules)
        for index, (case, row) in enumerate(zip(cases, rows, strict=True)):
            if not is_read[index]:
                yield undecided(case, row)
                continue
            read = [
                seen if seen.holds in (None, holds) else seen._replace(holds=holds, inferred=not (holds and likeliest))
                for seen, holds, likeliest in zip(row, readings[index].tolist(), best[index].tolist(), strict=True)
            ]
            answer = self._inquiry.answer(case, read, concepts, rules)
            support, exact = float(supports[index]), not np.isnan(supports[index])
            if not exact:
                cited = {name for first in answer.justifications[:1] for name in first.observations}
                reason = [column for column, seen in enumerate(row) if seen.name in cited]
                support = least_support(odds[index], readings[index], reason) if answer.status == "justified" else 0.0
            overruled = tuple(new.name for old, new in zip(row, read, strict=True) if old is not new)
            yield answer._with(overruled=overruled, support=support, support_exact=exact)
