"""Learn a few short rules for a class, by sequential covering with a beam search.

A set of rows is an integer with a bit for each row, so testing a rule on all of them is one `&`.
"""

import heapq
import math
from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from itertools import product
from operator import and_, itemgetter, or_
from typing import NamedTuple

MOST_CONDITIONS = 4
MOST_RULES = 5
LEAST_PRECISION = 0.85
# A wrong rule gives a false explanation, and a missing one gives none.
COST_OF_AN_EXCEPTION = 2
# A condition must earn this share of the class's rows, which keeps out those that only fit stray labels.
_COST_OF_A_CONDITION = 0.003
_BEAM_WIDTH = 8

# A concept, and whether it holds.
Condition = tuple[str, bool]
Conditions = tuple[Condition, ...]
Test = Callable[[Conditions], bool]


class Rule(NamedTuple):
    """Rows that meet the conditions are in the class: `support` of them are, and `exceptions` are not."""

    conditions: Conditions
    support: int
    exceptions: int


def rows_meeting(meeting: Mapping[Condition, int], conditions: Conditions) -> int:
    return reduce(and_, (meeting[condition] for condition in conditions), -1)


class _Learner:
    def __init__(self, meeting: Mapping[Condition, int], inside: int, outside: int, stands: Test | None) -> None:
        self._stands = stands or self._is_precise
        self._meeting = {condition: rows for condition, rows in meeting.items() if rows & inside}
        self._inside, self._outside = inside, outside
        size = inside.bit_count()
        # In a class of some size, a rule for one row is an anecdote. In a tiny one, it is all that there is.
        self._cost = max(_COST_OF_A_CONDITION * size, min(1.0, size / 20))

    def counted(self, conditions: Conditions) -> Rule:
        rows = rows_meeting(self._meeting, conditions)
        return Rule(conditions, (rows & self._inside).bit_count(), (rows & self._outside).bit_count())

    def _is_precise(self, conditions: Conditions) -> bool:
        rule = self.counted(conditions)
        return rule.support >= LEAST_PRECISION * (rule.support + rule.exceptions)

    def _worth(self, conditions: Conditions, hits: int, misses: int) -> float:
        """A value that is there reads better than one that is not, so a denial costs a little more."""
        length = sum(1 if holds else 1.25 for _, holds in conditions)
        return hits - COST_OF_AN_EXCEPTION * misses - self._cost * length

    def best_beside(self, others: Sequence[Conditions], present: Conditions = ()) -> Conditions:
        """The rule that adds most to the others, which may be the `present` one. Empty if none pays its cost."""
        left = ~reduce(or_, (rows_meeting(self._meeting, other) for other in others), 0)
        wanted, unwanted = self._inside & left, self._outside & left
        if not wanted:
            return ()
        rows = rows_meeting(self._meeting, present)
        worth = self._worth(present, (rows & wanted).bit_count(), (rows & unwanted).bit_count())
        best, best_worth = (present, worth) if present and worth > 0 else ((), 0.0)
        prior = wanted.bit_count() / (wanted | unwanted).bit_count()
        beam: list[tuple[Conditions, int, int]] = [((), wanted, unwanted)]
        for length in range(1, MOST_CONDITIONS + 1):
            longer: dict[frozenset[Condition], tuple[float, Conditions, int, int]] = {}
            for (conditions, right, wrong), (condition, rows) in product(beam, self._meeting.items()):
                hits = (right & rows).bit_count()
                if hits - self._cost * length <= best_worth or condition in conditions:
                    continue  # more conditions can only lose rows
                misses, rule = (wrong & rows).bit_count(), (*conditions, condition)
                if (worth := self._worth(rule, hits, misses)) > best_worth and self._stands(rule):
                    best, best_worth = rule, worth
                gain = hits * math.log(hits / (hits + misses) / prior)  # FOIL's, which favours rules that can improve
                longer.setdefault(frozenset(rule), (gain, rule, right, wrong))
            beam = [
                (rule, right & self._meeting[rule[-1]], wrong & self._meeting[rule[-1]])
                for _, rule, right, wrong in heapq.nlargest(_BEAM_WIDTH, longer.values(), key=itemgetter(0))
            ]
        return best


def learn_rules(meeting: Mapping[Condition, int], inside: int, outside: int, stands: Test | None = None) -> list[Rule]:
    """`meeting` has the rows that meet each condition. `inside` are those of the class, and `outside` those not.

    `stands` says which rules may be given. By default, any that is precise enough.
    """
    learner = _Learner(meeting, inside, outside, stands)
    rules: list[Conditions] = []
    while len(rules) < MOST_RULES and (rule := learner.best_beside(rules)):
        rules.append(rule)
    if len(rules) > 1:  # an early rule was chosen blind to the later ones
        for rule in list(rules):
            rules.remove(rule)
            rules += filter(None, [learner.best_beside(rules, rule)])
    return sorted(map(learner.counted, rules), key=lambda rule: -rule.support)
