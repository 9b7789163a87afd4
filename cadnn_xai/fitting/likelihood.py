"""The cross-entropy of concepts, with each exclusive group as one choice. Arrays here are (concepts, images)."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..scores import Group

_LEAST_LOGIT = -60  # lower ones are slow, and count for nothing


def as_choices(count: int, groups: Sequence[Group]) -> list[Group]:
    """The groups, and each other concept as a choice between itself and nothing."""
    singles = set(range(count)).difference(*(group.columns for group in groups))
    return sorted([*groups, *(Group((column,), False) for column in singles)])


def _log_sum_and_shares(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    top = logits.max(axis=0)
    odds = np.exp(np.maximum(logits - top, _LEAST_LOGIT))
    total = odds.sum(axis=0)
    return top + np.log(total), odds / total


class Likelihood:
    """Of (N, M) labels with NaN for unknown. Choices of one shape are worked out together."""

    def __init__(self, labels: np.ndarray, choices: Sequence[Group]) -> None:
        self.choices = choices
        alike = defaultdict(list)
        for index, choice in enumerate(choices):
            alike[len(choice.columns), choice.exhaustive].append(index)
        self._parts = []
        for (_, exhaustive), indices in alike.items():
            columns = np.array([choices[index].columns for index in indices]).T
            given = labels.T[columns]
            given = given if exhaustive else np.concatenate([given, np.full_like(given[:1], np.nan)])
            possible = np.where((given == 1).any(axis=0), given == 1, np.isnan(given))
            possible |= ~possible.any(axis=0)
            self._parts.append((indices, columns, exhaustive, np.where(possible, 0, -1e9).astype(np.float32)))

    def _outcomes(self, logits: np.ndarray, columns: np.ndarray, exhaustive: bool) -> np.ndarray:
        return logits[columns] if exhaustive else np.concatenate([logits[columns], np.zeros_like(logits[columns[:1]])])

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return np.asarray(probabilities(logits, self.choices))

    def __call__(self, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each choice's loss, summed over the images, and the slope of the total along each logit."""
        losses, slopes = np.empty(len(self.choices)), np.empty_like(logits)
        for indices, columns, exhaustive, ruled_out in self._parts:
            outcomes = self._outcomes(logits, columns, exhaustive)
            (total, shares), (wanted, targets) = map(_log_sum_and_shares, (outcomes, outcomes + ruled_out))
            losses[indices] = (total - wanted).sum(axis=1, dtype=float)
            slopes[columns] = (shares - targets)[: len(columns)]
        return losses, slopes


def probabilities(logits: Any, groups: Sequence[Group], xp: Any = np) -> Any:
    """A softmax for each group, and a sigmoid for every other concept. `xp` is NumPy, or its functions for a graph."""
    count, alike = logits.shape[0], defaultdict(list)
    for choice in as_choices(count, groups):
        outcomes = [*choice.columns, *[count] * (not choice.exhaustive)]
        alike[len(outcomes)].append(outcomes)
    with_none, parts = xp.concatenate([logits, xp.zeros_like(logits[:1])], 0), []
    for rows in alike.values():
        odds = xp.take(with_none, rows, 0)
        odds = xp.exp(xp.maximum(odds - xp.max(odds, 1, keepdims=True), _LEAST_LOGIT))
        parts.append(xp.reshape(odds / xp.sum(odds, 1, keepdims=True), (np.size(rows), -1)))
    order = np.concatenate([np.ravel(rows) for rows in alike.values()])
    return xp.take(xp.concatenate(parts, 0), np.argsort(order)[:count], 0)


def balanced_weights(labels: np.ndarray) -> np.ndarray:
    """Row weights that sum to 1 in each column, shared equally by the positives and the negatives."""
    sides = [(labels == side) / np.maximum((labels == side).sum(axis=0), 1) for side in (0, 1)]
    weights = sides[0] + sides[1]
    return (weights / np.maximum(weights.sum(axis=0), 1e-9)).astype(np.float32)
