"""Weigh each outcome of the classes by the concepts' scores, for a batch, in the diagram that `compile_rules` gives.

`xp` is NumPy, or the same functions for an export's graph. Arrays within are float64.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..scores import LEAST_PROBABILITY, LEAST_REMAINDER, Schema
from .engine.diagram_rows import DiagramRow, at_top

IMPOSSIBLE = -1e30


def or_zero(values: Any, xp: Any = np) -> Any:
    """A concept that was not seen has NaN for its score."""
    return xp.where(xp.isnan(values), xp.zeros_like(values), values)


@dataclass(frozen=True)
class Outcomes:
    """Exclusive classes are one choice. Each independent class is a choice between its absence and its presence."""

    rows: Sequence[DiagramRow]
    schema: Schema

    def log_odds(self, concepts: Any, xp: Any = np) -> Any:
        """`scores.log_odds`, in functions that a graph has. It is 0 for a concept that was not seen."""
        scores = xp.asarray(concepts, xp.float64)
        rivals, least = np.eye(scores.shape[1]), np.full(scores.shape[1], LEAST_PROBABILITY)
        for columns in map(list, self.schema.group_columns):
            rivals[np.ix_(columns, columns)], least[columns] = 1, LEAST_REMAINDER
        present = or_zero(scores, xp)
        odds = xp.log(xp.maximum(present, LEAST_PROBABILITY)) - xp.log(xp.maximum(1 - present @ rivals, least))
        return or_zero(odds + 0 * scores, xp)

    def opinions(self, scores: Any, xp: Any = np) -> Any:
        """(N, choices, outcomes): the probabilities that the class scores give."""
        scores = xp.asarray(scores, xp.float64)
        if self.schema.exclusive:
            outcomes = scores[:, None]
        else:
            outcomes = xp.stack([0 * scores if self.schema.logits else 1 - scores, scores], 2)
        if not self.schema.logits:
            return outcomes
        odds = xp.exp(outcomes - xp.max(outcomes, 2, keepdims=True))
        return odds / xp.sum(odds, 2, keepdims=True)

    def best(self, false: Any, true: Any, join: Callable[[Any, Any], Any], xp: Any = np) -> Any:
        """(N, choices, outcomes): the worth of the best assignment that allows each outcome.

        `false` and `true` are (N, M), and at most 0: what each value of a concept is worth. `join` puts two together.
        """
        false, true = xp.transpose(false), xp.transpose(true)

        def worth(column: int, low: Any, high: Any) -> Any:
            return xp.maximum(join(low, false[column]), join(high, true[column]))

        values = at_top(self.rows, (IMPOSSIBLE, 0.0), worth, xp)
        count = len(self.schema.classes)
        return xp.reshape(xp.transpose(values), (-1, 1, count) if self.schema.exclusive else (-1, count, 2))

    def shortfalls(self, odds: Any, xp: Any = np) -> Any:
        """For each outcome, the log probability of the best reading that allows it, less that of the best of all."""
        best = self.best(xp.minimum(-odds, 0), xp.minimum(odds, 0), lambda one, other: one + other, xp)
        return best - xp.max(best, 2, keepdims=True)
