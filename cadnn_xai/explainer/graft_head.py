"""From concepts to classes. The head has no weights: it reads the concepts jointly, as an explanation does.

`xp` is NumPy, or the same functions for an export's graph.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..logic.outcome_diagram import DiagramRow
from ..scores import LEAST_PROBABILITY, LEAST_REMAINDER, Schema

_IMPOSSIBLE = -1e30


@dataclass(frozen=True)
class GraftHead:
    """`schema` describes the classifier's own scores, and the concepts. Arrays within are float64."""

    rows: Sequence[DiagramRow]
    schema: Schema

    def log_odds(self, concepts: Any, xp: Any = np) -> Any:
        """`scores.log_odds`, in functions that a graph has."""
        present = xp.asarray(concepts, xp.float64)
        rivals, least = np.eye(present.shape[1]), np.full(present.shape[1], LEAST_PROBABILITY)
        for columns in map(list, self.schema.group_columns):
            rivals[np.ix_(columns, columns)], least[columns] = 1, LEAST_REMAINDER
        return xp.log(xp.maximum(present, LEAST_PROBABILITY)) - xp.log(xp.maximum(1 - present @ rivals, least))

    def opinions(self, scores: Any, xp: Any = np) -> Any:
        """(N, choices, outcomes): the classifier's probabilities, as one choice or as one for each class."""
        scores = xp.asarray(scores, xp.float64)
        if self.schema.exclusive:
            outcomes = scores[:, None]
        else:
            outcomes = xp.stack([0 * scores if self.schema.logits else 1 - scores, scores], 2)
        if not self.schema.logits:
            return outcomes
        odds = xp.exp(outcomes - xp.max(outcomes, 2, keepdims=True))
        return odds / xp.sum(odds, 2, keepdims=True)

    def _shortfalls(self, odds: Any, shape: Sequence[int], xp: Any) -> Any:
        """For each outcome, the log probability of the best reading that allows it, less that of the best of all."""
        false, true = (xp.minimum(xp.transpose(side), 0) for side in (-odds, odds))
        values = np.array([[_IMPOSSIBLE], [0.0]])
        for column, low, high in reversed(self.rows):
            values = xp.maximum(xp.take(values, low, 0) + false[column], xp.take(values, high, 0) + true[column])
        best = xp.reshape(xp.transpose(values), (-1, *shape[1:]))
        return best - xp.max(best, 2, keepdims=True)

    def decide(self, odds: Any, opinions: Any, xp: Any = np) -> Any:
        """(N, K) probabilities. The classifier chooses only among the outcomes that the best reading leaves open."""
        opinions = opinions + 1e-30
        shortfalls = self._shortfalls(odds, opinions.shape, xp)
        favourite = xp.max(xp.where(shortfalls == 0, opinions, xp.zeros_like(opinions)), 2, keepdims=True)
        weights = xp.where(shortfalls == 0, opinions / favourite, xp.exp(shortfalls))
        shares = weights / xp.sum(weights, 2, keepdims=True)
        return shares[:, 0] if self.schema.exclusive else shares[:, :, 1]

    def __call__(self, concepts: Any, scores: Any, xp: Any = np) -> Any:
        return xp.asarray(self.decide(self.log_odds(concepts, xp), self.opinions(scores, xp), xp), xp.float32)

    def left_open(self, concepts: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """(N,) booleans: where the classifier has a say."""
        allowed = self._shortfalls(self.log_odds(concepts), self.opinions(scores).shape, np) == 0
        return np.asarray((allowed.sum(axis=2) > 1).any(axis=1))
