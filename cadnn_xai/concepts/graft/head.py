"""From concepts to classes. The head has no weights: it reads the concepts jointly, as an explanation does."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from ...logic.outcome_diagram import Step
from ...scores import LEAST_PROBABILITY, LEAST_REMAINDER

_IMPOSSIBLE = -1e30


def _log_odds(present: tf.Tensor, groups: Sequence[Sequence[int]]) -> tf.Tensor:
    """`scores.log_odds`, as a graph."""
    rivals, least = np.eye(present.shape[1]), np.full(present.shape[1], LEAST_PROBABILITY)
    for columns in map(list, groups):
        rivals[np.ix_(columns, columns)], least[columns] = 1, LEAST_REMAINDER
    return tf.math.log(tf.maximum(present, LEAST_PROBABILITY)) - tf.math.log(tf.maximum(1 - present @ rivals, least))


class Head:
    """`class_scores` is the classifier's kind of scores, and `groups` has the columns of each exclusive group."""

    def __init__(self, steps: Sequence[Step], groups: Sequence[Sequence[int]], class_scores: str) -> None:
        self._steps, self._groups, self._kind = steps, groups, class_scores

    def _opinions(self, scores: tf.Tensor) -> tf.Tensor:
        """(N, choices, outcomes): the classifier's probabilities, as one choice or as one for each class."""
        scores, logits = tf.cast(scores, tf.float64), self._kind.endswith("-logits")
        if self._kind.startswith("softmax") and scores.shape[1] > 1:
            return (tf.nn.softmax(scores) if logits else scores)[:, None]
        present = tf.sigmoid(scores) if logits else scores
        return tf.stack([1 - present, present], axis=2)

    def _shortfalls(self, concepts: tf.Tensor, shape: tf.TensorShape) -> tf.Tensor:
        """For each outcome, the log probability of the best reading that allows it, less that of the best of all."""
        odds = tf.transpose(_log_odds(tf.cast(concepts, tf.float64), self._groups))
        false, true = tf.unstack(tf.minimum(-odds, 0)), tf.unstack(tf.minimum(odds, 0))
        values = tf.constant([[_IMPOSSIBLE], [0.0]], tf.float64)
        for column, low, high in reversed(self._steps):
            values = tf.maximum(tf.gather(values, low) + false[column], tf.gather(values, high) + true[column])
        best = tf.reshape(tf.transpose(values), (-1, *shape[1:]))
        return best - tf.reduce_max(best, 2, keepdims=True)

    def __call__(self, concepts: tf.Tensor, scores: tf.Tensor) -> tf.Tensor:
        """(N, K) probabilities. The classifier chooses only among the outcomes that the best reading leaves open."""
        opinions = self._opinions(scores) + 1e-30
        shortfalls = self._shortfalls(concepts, opinions.shape)
        favourite = tf.reduce_max(tf.where(shortfalls == 0, opinions, tf.zeros_like(opinions)), 2, keepdims=True)
        weights = tf.where(shortfalls == 0, opinions / favourite, tf.exp(shortfalls))
        shares = tf.cast(weights / tf.reduce_sum(weights, 2, keepdims=True), tf.float32)
        return shares[:, 0] if shares.shape[2] == scores.shape[1] and shares.shape[1] == 1 else shares[:, :, 1]

    def left_open(self, concepts: tf.Tensor, scores: tf.Tensor) -> tf.Tensor:
        """(N,) booleans: where the classifier has a say."""
        allowed = self._shortfalls(concepts, self._opinions(scores).shape) == 0
        return tf.reduce_any(tf.math.count_nonzero(allowed, 2) > 1, 1)
