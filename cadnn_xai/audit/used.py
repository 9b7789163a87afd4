"""Does the class depend on the concept? Two tests on one hidden layer, for any network.

TCAV (Kim et al., 2018) asks whether the class's gradient points along the concept's direction. Erasure (after Belrose
et al., 2023) removes what a linear probe can read of the concept, and measures how far the classes move.
"""

from typing import Any

import numpy as np
import tensorflow as tf

from ..backends.keras.batching import as_graph, batch_size_for, in_batches, on_images
from ..backends.keras.choices import class_logits
from ..causes.sample import Sample, standardiser
from ..estimates import share, unbounded_mean
from ..explainer.explainer import Explainer
from ..io.progress import track
from .alignment import LEAST_EFFECT
from .results import Tcav, Used

PERMUTATIONS = 999
RANDOM_DIRECTIONS = 19  # another random direction beats them all one time in twenty
SIGNIFICANCE = 0.05
_RIDGE = 0.1
_MOST_ERASED_IMAGES = 500


def shuffles(clusters: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(1 + PERMUTATIONS, N) row numbers: their own order, then ones in which each cluster takes another's rows.

    A smaller cluster's rows are repeated. To fill up from a second would mix labels that in truth go together.
    """
    _, codes, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    turns = np.tile(np.arange(len(sizes)), (1 + PERMUTATIONS, 1))
    rng.permuted(turns[1:], axis=1, out=turns[1:])
    lined_up, starts, donors = np.argsort(codes, kind="stable"), np.cumsum(sizes) - sizes, turns[:, codes]
    return lined_up[starts[donors] + (lined_up.argsort() - starts[codes]) % sizes[donors]]


def permutation_test(influence: np.ndarray, labels: np.ndarray, orders: np.ndarray) -> tuple[int, float]:
    """The class with the strongest effect, and its p-value, corrected for choosing among the classes.

    `influence` is (classes, N). A ridge direction is linear in the labels, so each refit is one product.
    """
    effects = np.abs((labels - labels.mean())[orders] @ influence.T) / (np.linalg.norm(influence, axis=1) + 1e-30)
    return int(effects[0].argmax()), float(np.mean(effects.max(axis=1) >= effects[0].max()))


class _Layer:
    """The network, split at its first vector layer among those that concepts are read from."""

    def __init__(self, explainer: Explainer) -> None:
        self._explainer = explainer
        network = self._network = explainer.network
        shapes = network.tapped.shapes
        self.path = next((p for p in network.read_layers if len(shapes[p]) == 1), network.read_layers[-1])
        self.read = on_images(self._read, explainer.image_shape)
        self.gradients = as_graph(self._gradients, reduce_retracing=True)
        self._moved = as_graph(lambda *given: network.class_scores(self._output(*given)), reduce_retracing=True)

    def _hidden(self, images: tf.Tensor) -> tf.Tensor:
        return tf.cast(self._network.tapped.run(self._network.prepared(images))[1][self.path], tf.float32)

    def _read(self, images: tf.Tensor) -> tf.Tensor:
        """A value for each channel. A feature map is averaged, and is later moved alike at every position."""
        hidden = self._hidden(images)
        return tf.reduce_mean(hidden, list(range(1, len(hidden.shape) - 1)))

    def _output(self, images: tf.Tensor, hidden: tf.Tensor, *earlier: tf.Tensor) -> Any:
        """Given the `earlier` read layers too, a graph need not run the backbone again for classes that read them."""
        given = dict(zip(self._network.read_layers, earlier, strict=False)) | {self.path: hidden}
        return self._network.tapped.run(self._network.prepared(images), given)[0]

    def _gradients(self, images: tf.Tensor, classes: tf.Tensor) -> tf.Tensor:
        """(N, channels): the slope of the log odds of the one class that `classes` marks for each image."""
        hidden = self._hidden(images)
        with tf.GradientTape() as tape:
            tape.watch(hidden)
            scores = class_logits(self._network.class_scores(self._output(images, hidden)), self._explainer.schema)
            if self._explainer.schema.exclusive:
                scores -= tf.reduce_mean(scores, 1, keepdims=True)
            marked = tf.reduce_sum(scores * classes)
        slopes = tape.gradient(marked, hidden, unconnected_gradients="zero")
        return tf.reduce_sum(slopes, list(range(1, len(slopes.shape) - 1)))

    def class_slopes(self, images: np.ndarray, predicted: np.ndarray) -> dict[int, np.ndarray]:
        """For each class, the slopes on the images that are given it. Exclusive classes share one pass."""
        if self._explainer.schema.exclusive:
            slopes = in_batches(self.gradients, images, predicted)
            return {k: slopes[own] for k, own in enumerate(predicted.T) if own.any()}
        found = {}
        for k, own in enumerate(track(list(predicted.T), "Taking slopes")):
            members = images[own] if own.any() else images
            found[k] = in_batches(self.gradients, members, np.eye(len(predicted.T))[[k] * len(members)])
        return found

    def shifts(self, images: Any, amounts: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """(moves, N): the largest change in a class probability when each image moves `amounts` along a direction."""
        size, probabilities = batch_size_for(images.shape[1:]), self._explainer.schema.class_probabilities
        found = []
        for first in track(range(0, len(images), size), "Erasing concepts"):
            batch = tf.constant(np.asarray(images[first : first + size], np.float32))
            seen, paths = self._network.tapped.run(self._network.prepared(batch))[1], self._network.read_layers
            hidden, earlier = tf.cast(seen[self.path], tf.float32), [seen[p] for p in paths[: paths.index(self.path)]]
            before = probabilities(self._moved(batch, hidden, *earlier).numpy())
            steps = (
                np.outer(own[first : first + size], d).astype(np.float32)
                for own, d in zip(amounts, directions, strict=True)
            )
            spread = (len(batch), *[1] * (len(hidden.shape) - 2), -1)
            moved = (self._moved(batch, hidden + step.reshape(spread), *earlier).numpy() for step in steps)
            found.append([np.abs(probabilities(own) - before).max(1) for own in moved])
        return np.concatenate(found, axis=1)


def used(explainer: Explainer, fit: Sample, test: Sample, seed: int) -> tuple[str, list[Used | None]]:
    """The layer that was tested, and a finding for each concept. Directions are fitted on `fit`."""
    rng = np.random.default_rng(seed)
    layer = _Layer(explainer)
    rows = np.sort(rng.permutation(len(test.data))[:_MOST_ERASED_IMAGES])
    images, clusters, predicted = test.data.images[rows], test.clusters[rows], test.predicted[rows]
    fitted = in_batches(layer.read, fit.data.images).astype(float)
    centre, scale = standardiser(fitted)
    fitted, tested = (fitted - centre) / scale, (in_batches(layer.read, images) - centre) / scale
    slopes = {k: own * scale for k, own in layer.class_slopes(images, predicted).items()}
    class_slopes = np.stack([own.mean(axis=0) for own in slopes.values()])

    tcavs: dict[int, Tcav] = {}
    moves, known = [], np.zeros(0, bool)
    for column, labels in enumerate(track(list(fit.concept_labels.T), "Testing directions")):
        if min((labels == 0).sum(), (labels == 1).sum()) < 2:
            continue
        if not np.array_equal(known, known := ~np.isnan(labels)):  # concepts are mostly labelled on the same images
            values = fitted[known] - fitted[known].mean(axis=0)
            solve = np.linalg.solve(values.T @ values + _RIDGE * len(values) * np.eye(values.shape[1]), values.T)
            orders = shuffles(fit.clusters[known], rng)
        labels = labels[known].astype(float)
        direction, gap = solve @ labels, values[labels == 1].mean(axis=0) - values[labels == 0].mean(axis=0)
        strongest, p_value = permutation_test(class_slopes @ solve, labels, orders)
        k = list(slopes)[strongest]
        along = slopes[k] @ direction / (np.linalg.norm(direction) + 1e-30)
        among = clusters[predicted[:, k]] if predicted[:, k].any() else clusters
        tcavs[column] = {
            "class": explainer.classes[k],
            "score": share(along > 0, among),
            "effect": unbounded_mean(along, among),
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
            effect, control = share(own[0], clusters), share(max(own[1:], key=np.mean), clusters)
            erasure_matters = bool(effect and control and effect["low"] > control["high"])
            signs = erasure_matters + (tcav["p_value"] <= SIGNIFICANCE)
            if not signs and effect and control and effect["value"] - control["value"] > LEAST_EFFECT:
                signs = 1  # too few images or groups to be sure of it, which is no ground for a "no"
            findings[column] = {
                "tcav": tcav,
                "erasure": {"effect": effect, "control": control},
                "edit": None,
                "verdict": ("no", "unclear", "yes")[signs],
                "advice": None,
            }
    return layer.path, findings
