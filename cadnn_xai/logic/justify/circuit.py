"""Weigh the assignments in a decision diagram, for many images at once.

An assignment's weight is the product of the odds of its true concepts. Each function takes (N, M) log odds.
"""

from collections.abc import Mapping

import numpy as np

from ..engine.diagram import FALSE, Diagrams
from ..engine.diagram_rows import at_top, in_rows, upwards

MOST_NODES = 5_000_000
_ENDS = -np.inf, 0.0


class Circuit:
    """`columns` maps each of the diagram's levels to a column. It may raise `TooLarge`."""

    def __init__(self, diagrams: Diagrams, root: int, columns: Mapping[int, int]) -> None:
        self._rows = [row.as_arrays() for row in in_rows(diagrams.nodes, [root], columns, MOST_NODES)]
        self.size, self.empty = sum(len(row.low) for row in self._rows), root == FALSE

    def log_share(self, log_odds: np.ndarray) -> np.ndarray:
        """The log of these assignments' share of the weight of all assignments."""
        false, true = -np.logaddexp(0, log_odds), -np.logaddexp(0, -log_odds)

        def worth(column: int, low: np.ndarray, high: np.ndarray) -> np.ndarray:
            # A test that changes nothing must cost nothing, or rounding would show as a little support.
            return np.where(low == high, low, np.logaddexp(low + false[:, column], high + true[:, column]))

        if not self._rows:
            return np.full(len(log_odds), _ENDS[not self.empty])
        return np.asarray(at_top(self._rows, _ENDS, worth)[0])

    def heaviest(self, log_odds: np.ndarray) -> np.ndarray:
        """(N, M) booleans. Between equals, the concept that is tested first keeps the side that it leans to."""
        false, true = np.minimum(0, -log_odds), np.minimum(0, log_odds)
        values = list(upwards(self._rows, _ENDS, lambda c, low, high: np.maximum(low + false[:, c], high + true[:, c])))
        chosen, at, images = log_odds >= 0, np.zeros(len(log_odds), int), np.arange(len(log_odds))
        for (column, low, high), below in zip(self._rows, values[-2::-1], strict=True):
            below = np.broadcast_to(below, (len(below), len(images)))
            gain = below[high[at], images] + true[:, column] - below[low[at], images] - false[:, column]
            chosen[:, column] = holds = np.where(np.abs(gain) < 1e-9, chosen[:, column], gain > 0)
            at = np.where(holds, high[at], low[at])
        return chosen
