"""Weigh the assignments in a decision diagram, for many images at once.

An assignment's weight is the product of the odds of its true concepts. Each function takes (N, M) log odds.
"""

from collections.abc import Callable, Mapping
from itertools import groupby

import numpy as np

from ..engine.diagram import FALSE, TRUE, Diagrams


class Circuit:
    """A diagram as arrays, level by level from the bottom. `columns` maps each of its levels to a column."""

    def __init__(self, diagrams: Diagrams, root: int, columns: Mapping[int, int]) -> None:
        nodes = sorted(diagrams.under(root), key=lambda node: -diagrams.nodes[node][0])
        index = {FALSE: FALSE, TRUE: TRUE} | {node: position for position, node in enumerate(nodes, 2)}
        self.size, self._root = len(index), index[root]
        self._low, self._high = (np.array([index[diagrams.nodes[node][side]] for node in index]) for side in (1, 2))
        self._layers = []
        for level, group in groupby(nodes, key=lambda node: diagrams.nodes[node][0]):
            positions = [index[node] for node in group]
            self._layers.append((columns[level], slice(positions[0], positions[-1] + 1)))

    @property
    def empty(self) -> bool:
        return self._root == FALSE

    def _values(self, false: np.ndarray, true: np.ndarray, join: Callable[..., np.ndarray]) -> np.ndarray:
        """(nodes, N). A concept's two log weights must join to 0, so that a skipped test costs nothing."""
        values = np.zeros((self.size, len(true)))
        values[FALSE] = -np.inf
        for column, span in self._layers:
            join(
                values[self._low[span]] + false[:, column], values[self._high[span]] + true[:, column], out=values[span]
            )
        return values

    def log_share(self, log_odds: np.ndarray) -> np.ndarray:
        """The log of these assignments' share of the weight of all assignments."""
        return self._values(-np.logaddexp(0, log_odds), -np.logaddexp(0, -log_odds), np.logaddexp)[self._root]

    def heaviest(self, log_odds: np.ndarray) -> np.ndarray:
        """(N, M) booleans. Between equals, the concept that is tested first keeps the side that it leans to."""
        false, true = np.minimum(0, -log_odds), np.minimum(0, log_odds)
        values, chosen = self._values(false, true, np.maximum), log_odds >= 0
        at = np.full(len(log_odds), self._root)
        for column, span in reversed(self._layers):
            rows = np.flatnonzero((at >= span.start) & (at < span.stop))
            low, high = self._low[at[rows]], self._high[at[rows]]
            gain = values[high, rows] + true[rows, column] - values[low, rows] - false[rows, column]
            chosen[rows, column] = holds = np.where(np.abs(gain) < 1e-9, chosen[rows, column], gain > 0)
            at[rows] = np.where(holds, high, low)
        return chosen
