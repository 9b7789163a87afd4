"""The classifier as teacher: an image's concepts should be some values that allow the class that it predicts.

The loss is the log of the probability of all such values (a semantic loss). Arrays here are (concepts, images).
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse, special

from ...fitting.likelihood import Likelihood
from ...logic.engine.diagram_rows import DiagramRow, at_top, narrowed
from ...scores import LEAST_REMAINDER, Group

_FAINTEST_OPINION = 0.02
_MOST_VALUES = 4_000_000


class _Allowed:
    """The values of the concepts that allow one outcome."""

    def __init__(self, steps: Sequence[DiagramRow]) -> None:
        self._steps = [step.as_arrays() for step in steps]
        widths = [*(len(step.low) for step in steps[1:]), 2]
        self._merges = [
            sparse.csr_array((np.ones(2 * len(low)), ([*low, *high], range(2 * len(low)))), (width, 2 * len(low)))
            for (_, low, high), width in zip(steps, widths, strict=True)
        ]
        self.size = sum(widths)

    def weigh(self, false: np.ndarray, true: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Their total weight, and each concept's share of it. A concept weighs `false` or `true`, by its value."""
        if_true = []

        def worth(column: int, low: np.ndarray, high: np.ndarray) -> np.ndarray:
            if_true.append(high * true[column])
            return np.asarray(low * false[column] + if_true[-1])

        below = at_top(self._steps, (0.0, 1.0), worth)
        total, shares, above = below[0] + 1e-300, np.empty_like(true), np.ones_like(below)
        for (column, _, _), merge in zip(self._steps, self._merges, strict=True):
            shares[column] = (above * if_true.pop()).sum(axis=0)
            above = merge @ np.concatenate([above * false[column], above * true[column]])
        return total, shares / total


class TeacherLoss:
    """`opinions` is (N, outcomes): how much each image's concepts should allow each outcome."""

    def __init__(self, steps: Sequence[DiagramRow], opinions: np.ndarray, choices: Sequence[Group]) -> None:
        self._choices, self._parts = choices, []
        for index, opinion in enumerate(opinions.T):
            outcome, rows = _Allowed(narrowed(steps, index)), np.flatnonzero(opinion >= _FAINTEST_OPINION)
            for part in np.array_split(rows, len(rows) * outcome.size // _MOST_VALUES + 1):
                self._parts.append((outcome, part, opinion[part]))

    def __call__(self, logits: np.ndarray) -> tuple[float, np.ndarray]:
        """The loss, summed over the images, and its slope along each logit."""
        odds, log_false, present = logits.astype(float), np.empty(logits.shape), np.empty(logits.shape)
        for columns, exhaustive in ((list(choice.columns), choice.exhaustive) for choice in self._choices):
            total = special.logsumexp(odds[columns], axis=0) if columns[1:] else odds[columns[0]]
            if exhaustive:  # "none of these" is as unlikely as the joint reading takes it to be
                odds[columns] -= total + np.log(LEAST_REMAINDER)
            total = -np.log(LEAST_REMAINDER) if exhaustive else np.logaddexp(total, 0)
            present[columns], log_false[columns] = np.exp(odds[columns] - total), -total / len(columns)
        false, true = np.exp(log_false), np.exp(log_false + odds)
        loss, wanted, counted = 0.0, np.zeros(logits.shape), np.zeros(logits.shape)
        for outcome, rows, weights in self._parts:
            totals, shares = outcome.weigh(false[:, rows], true[:, rows])
            loss -= weights @ np.log(totals)
            wanted[:, rows] += weights * shares
            counted[:, rows] += weights
        for columns in (list(choice.columns) for choice in self._choices if choice.exhaustive):
            counted[columns] = wanted[columns].sum(axis=0)
        return loss, counted * present - wanted


class Taught:
    """The loss of a correction to the `start` logits: the labels' own, and the teacher's at a weight."""

    def __init__(self, start: np.ndarray, labels: Likelihood, teacher: TeacherLoss, weight: float) -> None:
        self._start, self._labels, self._teacher, self._weight = start, labels, teacher, weight

    def __call__(self, correction: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logits = self._start + correction
        (losses, slopes), (loss, more) = self._labels(logits), self._teacher(logits)
        return np.append(losses, self._weight * loss), (slopes + self._weight * more).astype(np.float32)
