"""Where a network departs from the ontology's rule for a class.

Two rules can look different and still agree on every image. So a difference is reported only where there are images
that tell the two apart, and the network takes the other side on most of them.
"""

from collections.abc import Sequence

import numpy as np

from ..estimates import Estimate, share
from ..logic.rule_learning import Condition, Conditions
from .clauses import Cases, worded
from .results import Difference


def _denied(condition: Condition) -> Condition:
    return condition[0], not condition[1]


def differences(
    name: str,
    learnt: Sequence[Conditions],
    stated: Sequence[Conditions],
    cases: Cases,
    says: np.ndarray,
    members: np.ndarray,
) -> tuple[list[Difference], list[str]]:
    """The differences, and the concepts in the stated rule that too few images put to the test."""
    departures: list[Difference] = []
    untested, outside = [], ~cases.any_of(stated) & ~members

    def mostly(hits: np.ndarray, rows: np.ndarray) -> Estimate | None:
        rate = share(hits[rows], cases.clusters[rows])
        return rate if rate and rate["low"] > 0.5 else None

    def note(kind: str, conditions: Sequence[Condition], text: str, departs: np.ndarray, rows: np.ndarray) -> bool:
        if shown := mostly(departs, rows):
            names = [concept for concept, _ in conditions]
            departures.append(Difference(kind=kind, concepts=names, text=text, images=int(rows.sum()), departs=shown))
        return bool(shown)

    explained = np.zeros_like(outside)
    for clause in stated:
        for condition in clause:
            rest = tuple(other for other in clause if other != condition)
            rows = cases.all_of([*rest, _denied(condition)]) & outside
            where = f" where {worded([rest])} holds" if rest else ""
            text = f"ignores {worded([(condition,)])}, and says {name} without it{where}"
            if note("ignored", [condition], text, says, rows):
                explained |= rows
            elif not mostly(~says, rows):
                untested.append(condition[0])
        alone = cases.all_of(clause) & ~cases.any_of(other for other in stated if other is not clause)
        added = [
            extra
            for extra in dict.fromkeys(condition for other in learnt for condition in other)
            if extra not in clause and mostly(says, alone & cases.meeting[extra])
        ]
        for extra in added:
            text = f"says {name} for {worded([clause])} only with {worded([(extra,)])}"
            if note("added", [extra], text, ~says, alone & cases.meeting[_denied(extra)]):
                break
        else:
            note("rejected", clause, f"does not say {name} for {worded([clause])}", ~says, alone)
    for clause in learnt if stated else ():
        text = f"also says {name} for {worded([clause])}"
        note("accepted", clause, text, says, cases.all_of(clause) & outside & ~explained)
    return departures, list(dict.fromkeys(untested))
