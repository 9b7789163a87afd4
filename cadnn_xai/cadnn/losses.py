"""The CADNN's joint loss, and the two terms that the ontology adds to it. Labels are concepts, then classes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from ..backends.keras.levels import CadnnLayers

_MOST_BLUR = 0.45


def joint_loss(
    head: CadnnLayers, logits: Sequence[tf.Tensor], labels: tf.Tensor, weights: Sequence[float]
) -> tf.Tensor:
    """The weighted sum of each level's concept loss and the class loss. `weights` follows `head.outputs`."""
    terms = [
        weight * output.choices.loss(level_logits, labels[:, output.columns])
        for output, level_logits, weight in zip(head.outputs, logits, weights, strict=True)
        if weight
    ]
    return tf.add_n(terms)


def damped(features: tf.Tensor, factor: float) -> tf.Tensor:
    """The same values, but only this share of a gradient passes back through them."""
    return factor * features + (1 - factor) * tf.stop_gradient(features)


def direct_loss(head: CadnnLayers, features: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    """The class loss of a fixed random layer on the features, so that the backbone need not wait for the concepts."""
    kernel = np.random.default_rng(0).normal(size=(features.shape[1], head.classes.choices.count))
    kernel = (kernel - kernel.mean(axis=0) * (len(kernel) > 1)) * 2 / np.sqrt(len(kernel))
    return head.classes.choices.loss(features @ kernel.astype(np.float32), labels[:, head.classes.columns])


def weight_penalty(variables: Sequence[tf.Variable]) -> tf.Tensor:
    """Half the sum of the squares of the kernels."""
    return tf.add_n([tf.nn.l2_loss(tf.convert_to_tensor(v)) for v in variables if len(v.shape) > 1])


@dataclass(frozen=True)
class Counterfactuals:
    """Consistent values for some conceptual neurons, and what the ontology then entails further on. NaN is "none".

    `overrides` is (kinds, rows, concepts), and `entailed` (kinds, rows, concepts + classes). A kind
    sets the same levels in each of its rows.
    """

    overrides: np.ndarray
    entailed: np.ndarray

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """(count, 2 * concepts + classes): overrides, then what they entail.

        Each override is blurred toward another, but never past its threshold, since real neurons are seldom 0 or 1.
        """
        kinds = rng.integers(len(self.overrides), size=count)
        rows, others = rng.integers(self.overrides.shape[1], size=(2, count))
        blur = _MOST_BLUR * rng.random((count, 1), dtype=np.float32) ** 3
        overrides = (1 - blur) * self.overrides[kinds, rows] + blur * self.overrides[kinds, others]
        return np.hstack([overrides, self.entailed[kinds, rows]])


def counterfactual_loss(head: CadnnLayers, features: tf.Tensor, drawn: tf.Tensor) -> tf.Tensor:
    """Run the head with other values in its conceptual neurons, and require what the ontology entails for them."""
    logits = head(features, drawn[:, : head.concept_count])[0]
    return joint_loss(head, logits, drawn[:, head.concept_count :], [1.0] * len(logits))


def ontology_loss(concepts: tf.Tensor, class_labels: tf.Tensor, conflicts: Sequence[Sequence[int]]) -> tf.Tensor:
    """The mean over images of -log P(no conflict holds), with outputs and conflicts taken as independent.

    A conflict lists literals that cannot all hold: k for column k - 1 of the concepts then the classes, -k for its
    absence. Classes take their labels, and a conflict that needs an unknown one is skipped.
    """
    width = concepts.shape[1] + class_labels.shape[1]
    members = np.zeros((2 * width, len(conflicts)), np.float32)
    for column, conflict in enumerate(conflicts):
        members[[literal - 1 if literal > 0 else width - literal - 1 for literal in conflict], column] = 1
    present, absent = (tf.cast(tf.equal(class_labels, side), tf.float32) for side in (1.0, 0.0))
    literals = tf.concat([concepts, present, 1 - concepts, absent], axis=1)
    holds = tf.exp(tf.math.log(literals + 1e-12) @ members)
    return -tf.reduce_mean(tf.reduce_sum(tf.math.log1p(-(1 - 1e-4) * holds), 1))
