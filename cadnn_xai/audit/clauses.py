"""Rules over concepts, as clauses of which any may hold, and the labelled images that meet them."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..logic.entailment import distinct_rows
from ..logic.rule_learning import Condition, Conditions


class Cases:
    """Sets of images are masks. An image with an unknown label meets neither side of that concept."""

    def __init__(self, concepts: Sequence[str], labels: np.ndarray, clusters: np.ndarray) -> None:
        self.clusters = clusters
        self.meeting: dict[Condition, np.ndarray] = {
            (name, holds): column == holds
            for name, column in zip(concepts, labels.T, strict=True)
            for holds in (True, False)
        }
        self.labelled = np.asarray(~np.isnan(labels).all(axis=1))
        self.patterns = distinct_rows(labels)[1]

    def observations(self, row: int) -> dict[str, bool]:
        return dict(condition for condition, rows in self.meeting.items() if rows[row])

    def all_of(self, clause: Iterable[Condition]) -> np.ndarray:
        return np.asarray(np.all([self.labelled, *(self.meeting[condition] for condition in clause)], axis=0))

    def any_of(self, rule: Iterable[Conditions]) -> np.ndarray:
        return np.asarray(np.any([np.zeros_like(self.labelled), *map(self.all_of, rule)], axis=0))


def worded(rule: Sequence[Conditions]) -> str:
    clauses = [" and ".join(name if holds else f"not {name}" for name, holds in clause) or "always" for clause in rule]
    return " or ".join(
        f"({text})" if clause[1:] and rule[1:] else text for clause, text in zip(rule, clauses, strict=True)
    )
