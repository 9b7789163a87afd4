"""Does the class depend on the concept? Two tests on one hidden layer, for any network.

TCAV (Kim et al., 2018) asks whether the class's gradient points along the concept's direction. Erasure (after Belrose
et al., 2023) removes what a linear probe can read of the concept, and measures how far the classes move.
"""

from typing import Any

import numpy as np
import tensorflow as tf

from ..estimates import mean, share
from ..explainer.explainer import Explainer
from ..nets.batching import batch_size_for, in_batches, on_images
from .results import Tcav, Used
from .sample import Sample

PERMUTATIONS = 999
RANDOM_DIRECTIONS = 19  # another random direction beats them all one time in twenty
SIGNIFICANCE = 0.05
_RIDGE = 0.1
_MOST_ERASED_IMAGES = 500


def permutation_test(influence: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> tuple[int, float]:
    """The class with the strongest effect, and its p-value, corrected for choosing among the classes.

    `influence` is (classes, N). A ridge direction is linear in the labels, so each refit is one product.
    """
    centred = labels - labels.mean()
    shuffled = rng.permuted(np.tile(centred, (PERMUTATIONS, 1)), axis=1)
    effects = np.abs(np.vstack([centred, shuffled]) @ influence.T) / (np.linalg.norm(influence, axis=1) + 1e-30)
    return int(effects[0].argmax()), float(np.mean(effects.max(axis=1) >= effects[0].max()))


class _Layer:
    """The network, split at its first vector layer among those that concepts are read from."""

    def __init__(self, explainer: Explainer) -> None:
        self._explainer = explainer
        network = self._network = explainer.network
        shapes = network.tapped.shapes
        self.path = next((p for p in network.read_layers if len(shapes[p]) == 1), network.read_layers[-1])
        self.read = on_images(self._read, explainer.image_shape)
        self.gradients = on_images(self._gradients, explainer.image_shape)
        self._moved = tf.function(lambda x, step: network.class_scores(self._output(x, step)), reduce_retracing=True)

    def _hidden(self, images: tf.Tensor) -> tf.Tensor:
        return tf.cast(self._network.tapped.run(self._network.prepared(images))[1][self.path], tf.float32)

    def _read(self, images: tf.Tensor) -> tf.Tensor:
        """A value for each channel. A feature map is averaged, and is later moved alike at every position."""
        hidden = self._hidden(images)
        return tf.reduce_mean(hidden, list(range(1, len(hidden.shape) - 1)))

    def _output(self, images: tf.Tensor, hidden: tf.Tensor) -> Any:
        return self._network.tapped.run(self._network.prepared(images), {self.path: hidden})[0]

    def _gradients(self, images: tf.Tensor) -> tf.Tensor:
        """(N, classes, channels): the slope of each class's log odds."""
        hidden = self._hidden(images)
        with tf.GradientTape(persistent=True) as tape:
            tape.watch(hidden)
            scores = self._network.class_scores(self._output(images, hidden))
            if not self._explainer.schema.logits:
                # Keras keeps the logits behind a sigmoid or softmax; they still have a slope where it has saturated.
                own = getattr(scores, "_keras_logits", None)
                exclusive = self._explainer.schema.exclusive
                scores = (
                    own
                    if own is not None
                    else tf.math.log(scores + 1e-30) - (0 if exclusive else tf.math.log(1 - scores + 1e-7))
                )
            if self._explainer.schema.exclusive:
                scores -= tf.reduce_mean(scores, 1, keepdims=True)
            columns = tf.unstack(scores, axis=1)
        slopes = tf.stack([tape.gradient(column, hidden, unconnected_gradients="zero") for column in columns], axis=1)
        return tf.reduce_sum(slopes, list(range(2, len(slopes.shape) - 1)))

    def shifts(self, images: Any, amounts: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """(moves, N): the largest change in a class probability when each image moves `amounts` along a direction."""
        size, probabilities = batch_size_for(images.shape[1:]), self._explainer.schema.class_probabilities
        found = []
        for first in range(0, len(images), size):
            batch = tf.constant(np.asarray(images[first : first + size], np.float32))
            hidden = self._hidden(batch)
            before = probabilities(self._moved(batch, hidden).numpy())
            steps = (
                np.outer(own[first : first + size], d).astype(np.float32)
                for own, d in zip(amounts, directions, strict=True)
            )
            spread = (len(batch), *[1] * (len(hidden.shape) - 2), -1)
            found.append(
                [
                    np.abs(probabilities(self._moved(batch, hidden + step.reshape(spread)).numpy()) - before).max(1)
                    for step in steps
                ]
            )
        return np.concatenate(found, axis=1)


def used(explainer: Explainer, fit: Sample, test: Sample, seed: int) -> tuple[str, list[Used | None]]:
    """The layer that was tested, and a finding for each concept. Directions are fitted on `fit`."""
    rng = np.random.default_rng(seed)
    layer = _Layer(explainer)
    rows = np.sort(rng.permutation(len(test.data))[:_MOST_ERASED_IMAGES])
    images = test.data.images[rows]
    fitted = in_batches(layer.read, fit.data.images).astype(float)
    centre, scale = fitted.mean(axis=0), np.sqrt(fitted.var(axis=0) + 0.01 * fitted.var(axis=0).mean() + 1e-12)
    fitted, tested = (fitted - centre) / scale, (in_batches(layer.read, images) - centre) / scale
    slopes = in_batches(layer.gradients, images) * scale
    members = [own if own.any() else ~own for own in test.predicted[rows].T]
    class_slopes = np.stack([slopes[own, k].mean(axis=0) for k, own in enumerate(members)])

    tcavs: dict[int, Tcav] = {}
    moves = []
    for column, labels in enumerate(fit.concept_labels.T):
        known = ~np.isnan(labels)
        if min((labels == 0).sum(), (labels == 1).sum()) < 2:
            continue
        values, labels = fitted[known] - fitted[known].mean(axis=0), labels[known].astype(float)
        solve = np.linalg.solve(values.T @ values + _RIDGE * len(values) * np.eye(values.shape[1]), values.T)
        direction, gap = solve @ labels, values[labels == 1].mean(axis=0) - values[labels == 0].mean(axis=0)
        k, p_value = permutation_test(class_slopes @ solve, labels, rng)
        along = slopes[members[k], k] @ direction / (np.linalg.norm(direction) + 1e-30)
        tcavs[column] = {
            "class": explainer.classes[k],
            "score": share(along > 0),
            "effect": mean(along),
            "p_value": p_value,
        }
        # The controls move each image exactly as far as erasing does, but in random directions that leave the concept's
        # reading alone. In a narrow layer, one of them would otherwise erase the concept too.
        randoms = rng.normal(size=(RANDOM_DIRECTIONS, len(gap)))
        randoms -= np.outer(randoms @ direction, direction) / (direction @ direction + 1e-30)
        randoms *= np.linalg.norm(gap) / np.maximum(np.linalg.norm(randoms, axis=1, keepdims=True), 1e-6)
        moves += [(-(tested @ direction) / (direction @ gap + 1e-30), way * scale) for way in (gap, *randoms)]
    findings: list[Used | None] = [None] * fit.concept_labels.shape[1]
    if moves:
        shifts = layer.shifts(images, *map(np.array, zip(*moves, strict=True))).reshape(
            -1, 1 + RANDOM_DIRECTIONS, len(rows)
        )
        for (column, tcav), own in zip(tcavs.items(), shifts, strict=True):
            effect, control = mean(own[0]), mean(max(own[1:], key=np.mean))
            erasure_matters = bool(effect and control and effect["low"] > control["high"])
            signs = erasure_matters + (tcav["p_value"] <= SIGNIFICANCE)
            findings[column] = {
                "tcav": tcav,
                "erasure": {"effect": effect, "control": control},
                "verdict": ("no", "unclear", "yes")[signs],
            }
    return layer.path, findings
