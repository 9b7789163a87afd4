"""From concepts to classes. The head has no weights: it reads the concepts jointly, as an explanation does.

`xp` is NumPy, or the same functions for an export's graph.
"""

from typing import Any

import numpy as np

from ..logic.outcomes import Outcomes


class GraftHead(Outcomes):
    """`schema` describes the classifier's own scores, and the concepts."""

    def decide(self, odds: Any, opinions: Any, xp: Any = np) -> Any:
        """(N, K) probabilities. The classifier chooses only among the outcomes that the best reading leaves open."""
        opinions = opinions + 1e-30
        shortfalls = self.shortfalls(odds, xp)
        favourite = xp.max(xp.where(shortfalls == 0, opinions, xp.zeros_like(opinions)), 2, keepdims=True)
        weights = xp.where(shortfalls == 0, opinions / favourite, xp.exp(shortfalls))
        shares = weights / xp.sum(weights, 2, keepdims=True)
        return shares[:, 0] if self.schema.exclusive else shares[:, :, 1]

    def __call__(self, concepts: Any, scores: Any, xp: Any = np) -> Any:
        return xp.asarray(self.decide(self.log_odds(concepts, xp), self.opinions(scores, xp), xp), xp.float32)

    def left_open(self, concepts: np.ndarray) -> np.ndarray:
        """(N,) booleans: where the classifier has a say."""
        allowed = self.shortfalls(self.log_odds(concepts)) == 0
        return np.asarray((allowed.sum(axis=2) > 1).any(axis=1))
