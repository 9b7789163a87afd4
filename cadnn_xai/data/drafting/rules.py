"""Learn a few short rules for a class, by sequential covering with a beam search.

A set of rows is an integer with a bit for each row, so testing a rule on all of them is one `&`.
"""

import heapq
import math
from collections.abc import Mapping
from typing import NamedTuple

MOST_CONDITIONS = 4
MOST_RULES = 5
# A wrong rule gives a false explanation, and a missing one gives none. So a rule must be right four times in five.
_COST_OF_AN_EXCEPTION = 4
# A condition must earn this share of the class's rows, which keeps out those that only fit stray labels.
_COST_OF_A_CONDITION = 0.003
_BEAM_WIDTH = 8

# A concept, and whether it holds.
Condition = tuple[str, bool]


class Rule(NamedTuple):
    """Rows that meet the conditions are in the class: `support` of them are, and `exceptions` are not."""

    conditions: tuple[Condition, ...]
    support: int
    exceptions: int


def _best_rule(meeting: Mapping[Condition, int], wanted: int, unwanted: int, cost: float) -> tuple[Condition, ...]:
    """The conditions that best cover the wanted rows and avoid the unwanted, or none if no rule pays its cost."""
    best: tuple[Condition, ...] = ()
    best_worth = 0.0
    prior = wanted.bit_count() / (wanted | unwanted).bit_count()
    useful = {condition: rows for condition, rows in meeting.items() if rows & wanted}
    beam = [(best, wanted, unwanted)]
    for length in range(1, MOST_CONDITIONS + 1):
        longer: dict[object, tuple[float, tuple[Condition, ...], int, int]] = {}
        for conditions, right, wrong in beam:
            for condition, rows in useful.items():
                hits = (right & rows).bit_count()
                if hits - cost * length <= best_worth or condition in conditions:
                    continue  # more conditions can only lose rows
                misses = (wrong & rows).bit_count()
                rule = (*conditions, condition)
                # The fraction settles ties for a value that is there, which reads better than one that is not.
                worth = hits - _COST_OF_AN_EXCEPTION * misses - cost * (length + sum(not c[1] for c in rule) / 4)
                if worth > best_worth:
                    best, best_worth = rule, worth
                gain = hits * math.log(hits / (hits + misses) / prior)  # FOIL's, which favours rules that can improve
                longer.setdefault(
                    (hits, misses, condition if length == 1 else frozenset(rule)), (gain, rule, right, wrong)
                )
        kept = heapq.nlargest(_BEAM_WIDTH, longer.values(), key=lambda entry: entry[0])
        beam = [(rule, right & useful[rule[-1]], wrong & useful[rule[-1]]) for _, rule, right, wrong in kept]
    return best


def rows_meeting(meeting: Mapping[Condition, int], conditions: tuple[Condition, ...]) -> int:
    rows = -1
    for condition in conditions:
        rows &= meeting[condition]
    return rows


def learn_rules(meeting: Mapping[Condition, int], inside: int, outside: int) -> list[Rule]:
    """`meeting` has the rows that meet each condition. `inside` are those of the class, and `outside` those not."""
    rules: list[Rule] = []
    cost = max(0.2, _COST_OF_A_CONDITION * inside.bit_count())
    # A rule for one row in a large table is an anecdote.
    cost = max(cost, min(1.0, inside.bit_count() / 20))
    wanted = inside
    while wanted and len(rules) < MOST_RULES and (conditions := _best_rule(meeting, wanted, outside, cost)):
        rows = rows_meeting(meeting, conditions)
        rules.append(Rule(conditions, (rows & inside).bit_count(), (rows & outside).bit_count()))
        wanted &= ~rows
    return rules
