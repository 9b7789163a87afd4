"""How well a classifier's scores fit the class labels, and which of its outputs the labels take for which class."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy.optimize import linear_sum_assignment

from ...data.groups import TOLERATED_CLASHES
from ...fitting.likelihood import balanced_weights
from ...scores import Schema, are_probabilities

# For each class, the position of its output.
Order = tuple[int, ...]
# Standard errors of a lead. Seven images that all speak for one side make it clear.
CLEAR, _SUGGESTIVE = 2.58, 1.5
_CLEAR_GAIN_IN_ORDER = 0.3
# The log odds of a trained network. Pixels that are 255 times too large, or too small, put them far outside.
_HESITANT, _SATURATED = 0.7, 60
_BEYOND_LUCK = 0.9
_SHARPNESSES = np.geomspace(0.25, 32, 29)


def lead(ahead: np.ndarray, behind: np.ndarray) -> float:
    """By how many standard errors the first sum is larger, if each image's two values could as well be swapped."""
    differences = ahead - behind
    return float(differences.sum() / (np.linalg.norm(differences) + 1e-12))


def _beyond_stray_rows(rows: np.ndarray) -> bool:
    return bool(rows.sum() > max(1, TOLERATED_CLASHES * len(rows)))


def _several_hold(labels: np.ndarray) -> bool:
    return _beyond_stray_rows((labels == 1).sum(axis=1)[(labels == 1).any(axis=1)] > 1)


def logits_are_exclusive(scores: np.ndarray, labels: np.ndarray, all_labels: np.ndarray) -> bool:
    """Going by the labels. Where many images have no class, the reading that gets more of them right counts."""
    if scores.shape[1] == 1 or _several_hold(all_labels):
        return False
    if not _beyond_stray_rows((all_labels == 0).all(axis=1)[~np.isnan(all_labels).all(axis=1)]):
        return True
    best = scores == scores.max(axis=1, keepdims=True)
    return bool((labels == ~best).any(axis=1).sum() <= (labels == (scores <= 0)).any(axis=1).sum())


def _cycles(order: Order, other: Order) -> Iterator[list[int]]:
    """The sets of classes that pass their outputs round among themselves."""
    left = {column for column, output in enumerate(order) if output != other[column]}
    while left:
        cycle = [min(left)]
        while (following := order.index(other[cycle[-1]])) != cycle[0]:
            cycle.append(following)
        left.difference_update(cycle)
        yield cycle


class Agreement:
    """Every class counts alike. A lone output is taken as the second of two, the first being its opposite."""

    def __init__(self, scores: np.ndarray, labels: np.ndarray) -> None:
        logits = not are_probabilities(scores)
        if scores.shape[1] == 1:
            scores = np.hstack([0 * scores if logits else 1 - scores, scores])
            labels = np.hstack([1 - labels, labels]) if labels.shape[1] == 1 else labels
        exclusive, count = not _several_hold(labels), labels.shape[1]
        kind = ("softmax" if exclusive else "sigmoid") + "-logits" * logits
        self.odds = Schema(tuple(map(str, range(count))), class_scores=kind).class_log_odds(scores)
        self._signs = np.where(labels == 1, 1, -1)
        if exclusive:
            self._weights = (labels == 1) / np.maximum((labels == 1).sum(axis=0), 1)
        else:
            self._weights = balanced_weights(labels) * ((labels == 1).any(axis=0) & (labels == 0).any(axis=0))
        self._judged = max(1, int(self._weights.any(axis=0).sum()))
        self.chance = 1 / max(2, self._judged) if exclusive else 0.5
        confidence = np.quantile(np.abs(self.odds.max(axis=1)), 0.75)
        self.is_hesitant, self.is_saturated = bool(confidence < _HESITANT), bool(confidence > _SATURATED)
        self.as_given: Order = tuple(range(count))
        # [class, output]: the share of the class's images that the output gets right.
        self._table = (self._weights * (labels == 1)).T @ (self.odds > 0)
        self._table += (self._weights * (labels == 0)).T @ (self.odds < 0)

    def _margins(self, order: Order) -> np.ndarray:
        return np.asarray(self.odds[:, list(order)] * self._signs)

    def credit(self, order: Order, classes: Sequence[int] | slice = slice(None)) -> np.ndarray:
        """What each image adds to the accuracy."""
        return np.asarray((self._weights * (self._margins(order) > 0))[:, classes].sum(axis=1) / self._judged)

    def beats_chance(self, order: Order) -> bool:
        shares = self._weights.sum(axis=1) / self._judged
        error = np.sqrt(self.chance * (1 - self.chance)) * np.linalg.norm(shares)
        return bool(self.credit(order).sum() - self.chance > max(CLEAR * error, 1e-9) and shares.any())

    def loss(self, order: Order) -> np.ndarray:
        """Each image's log loss at the best temperature, so that merely being surer gains nothing."""
        margins = self._margins(order)
        margins = margins / ((self._weights * np.abs(margins)).sum() / self._judged + 1e-12)
        losses = [(self._weights * np.logaddexp(0, -sharpness * margins)).sum(axis=1) for sharpness in _SHARPNESSES]
        return np.asarray(min(losses, key=np.sum) / self._judged)

    def nearest(self, orders: Sequence[Order]) -> Order:
        """The first of those that fit best."""
        return max(orders, key=lambda order: round(self.credit(order).sum(), 6))

    def best_order(self, near: Order) -> Order:
        """Ties go to `near`."""
        bonus = 1e-6 * np.eye(len(near))[list(near)]
        return tuple(linear_sum_assignment(self._table + bonus, maximize=True)[1].tolist())

    def _lead(self, order: Order, other: Order, classes: Sequence[int]) -> float:
        return lead(self.credit(order, classes), self.credit(other, classes))

    def corrected(self, stated: Order) -> Order:
        """`stated`, apart from the classes whose labels clearly refute it."""
        best, order = self.best_order(stated), list(stated)
        if self.is_hesitant and len(stated) == 2 and self.credit(best).sum() < _BEYOND_LUCK:
            return stated  # a network that has learnt nothing can lean either way
        for cycle in _cycles(best, stated):
            gains = [self._table[c, best[c]] - self._table[c, stated[c]] for c in cycle if self._weights[:, c].any()]
            if self._lead(best, stated, cycle) > CLEAR and np.mean(gains) >= _CLEAR_GAIN_IN_ORDER:
                for column in cycle:
                    order[column] = best[column]
        return tuple(order)

    def likeliest(self, usual: Sequence[Order]) -> tuple[Order, list[int]]:
        """The order that fits, and the classes whose place the labels leave open.

        One of the `usual` orders is taken unless the labels speak against it, since it also places the rare classes.
        """
        near = self.nearest(usual)
        best = self.best_order(near)
        if all(self._lead(best, near, cycle) < _SUGGESTIVE for cycle in _cycles(best, near)):
            return near, []
        undecided: set[int] = set()
        for one, other in combinations(range(len(best)), 2):
            kept = self._table[one, best[one]] + self._table[other, best[other]]
            if kept - self._table[one, best[other]] - self._table[other, best[one]] < _CLEAR_GAIN_IN_ORDER:
                undecided |= {one, other}
        return best, sorted(undecided)
