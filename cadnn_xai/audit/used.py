"""Does the class depend on the concept? Two tests on one hidden layer, for any network.

TCAV (Kim et al., 2018) asks whether the class's gradient points along the concept's direction. Erasure (after Belrose
et al., 2023) removes what a linear probe can read of the concept, and measures how far the classes move.
"""

import numpy as np

from ..backends.batching import batch_size_for, in_batches
from ..backends.cuts import Cut, find_cut
from ..causes.sample import Sample
from ..estimates import share, unbounded_mean
from ..explainer.explainer import Explainer
from ..fitting.linear import least_squares
from ..fitting.standardising import centre_and_scale
from ..io.progress import track
from ..io.storage import Array
from ..scores import Schema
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


def _channel_means(cut: Cut, images: Array) -> np.ndarray:
    """A value for each channel. A feature map is averaged, and is later moved alike at every position."""

    def read(batch: np.ndarray) -> np.ndarray:
        return np.asarray(cut.activations(batch).reshape(len(batch), -1, cut.shape[-1]).mean(axis=1))

    return np.asarray(in_batches(read, images), float)


def _class_slopes(cut: Cut, schema: Schema, images: np.ndarray, predicted: np.ndarray) -> dict[int, np.ndarray]:
    """For each class, (N, channels) slopes of its log odds, on the images that are given it."""

    def slopes(batch: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return cut.classifier.slopes(cut.layer, cut.activations(batch), weights, schema)

    if schema.exclusive:  # they share one pass
        every_slope = in_batches(slopes, images, predicted - predicted.mean(axis=1, keepdims=True))
        return {k: every_slope[given] for k, given in enumerate(predicted.T) if given.any()}
    by_class = {}
    for k, given in enumerate(track(list(predicted.T), "Taking slopes")):
        members = images[given] if given.any() else images
        by_class[k] = in_batches(slopes, members, np.eye(len(predicted.T))[[k] * len(members)])
    return by_class


def _shifts(cut: Cut, schema: Schema, images: np.ndarray, amounts: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """(moves, N): the largest change in a class probability when each image moves `amounts` along a direction."""
    size, shifts = batch_size_for(cut.shape), np.empty(amounts.shape)
    for first in track(range(0, len(images), size), "Erasing concepts"):
        rows = slice(first, first + size)
        hidden = cut.activations(images[rows])
        before, spread = schema.class_probabilities(cut.scores(hidden)), (len(hidden), *[1] * len(cut.shape[1:]), -1)
        for move, direction in enumerate(directions):
            moved = hidden + np.outer(amounts[move, rows], direction).astype(np.float32).reshape(spread)
            shifts[move, rows] = np.abs(schema.class_probabilities(cut.scores(moved)) - before).max(axis=1)
    return shifts


def used(explainer: Explainer, fit: Sample, test: Sample, seed: int) -> tuple[str | None, list[Used | None]]:
    """The layer that was tested, and a result for each concept. Directions are fitted on `fit`.

    Nothing is tested if no layer carries all that the classes depend on.
    """
    rng, network, schema = np.random.default_rng(seed), explainer.network, explainer.schema
    uses: list[Used | None] = [None] * fit.concept_labels.shape[1]
    if (cut := find_cut(network.decider, schema, test.data.images[:2], network.read_layers)) is None:
        return None, uses
    rows = np.sort(rng.permutation(len(test.data))[:_MOST_ERASED_IMAGES])
    images, clusters, predicted = test.data.images[rows], test.clusters[rows], test.predicted[rows]
    fitted = _channel_means(cut, fit.data.images)
    centre, scale = centre_and_scale(fitted)
    fitted, tested = (fitted - centre) / scale, (_channel_means(cut, images) - centre) / scale
    slopes = {k: rows * scale for k, rows in _class_slopes(cut, schema, images, predicted).items()}
    class_slopes = np.stack([per_image.mean(axis=0) for per_image in slopes.values()])

    tcavs: dict[int, Tcav] = {}
    moves, known = [], np.zeros(0, bool)
    for column, labels in enumerate(track(list(fit.concept_labels.T), "Testing directions")):
        if min((labels == 0).sum(), (labels == 1).sum()) < 2:
            continue
        if not np.array_equal(known, known := ~np.isnan(labels)):  # concepts are mostly labelled on the same images
            values, solve = fitted[known], least_squares(fitted[known], _RIDGE)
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
    if moves:
        shifts = _shifts(cut, schema, images, *map(np.array, zip(*moves, strict=True))).reshape(
            -1, 1 + RANDOM_DIRECTIONS, len(rows)
        )
        for (column, tcav), moved in zip(tcavs.items(), shifts, strict=True):
            effect, control = share(moved[0], clusters), share(max(moved[1:], key=np.mean), clusters)
            erasure_matters = bool(effect and control and effect["low"] > control["high"])
            signs = erasure_matters + (tcav["p_value"] <= SIGNIFICANCE)
            if not signs and effect and control and effect["value"] - control["value"] > LEAST_EFFECT:
                signs = 1  # too few images or groups to be sure of it, which is no ground for a "no"
            uses[column] = {
                "tcav": tcav,
                "erasure": {"effect": effect, "control": control},
                "edit": None,
                "verdict": ("no", "unclear", "yes")[signs],
                "advice": None,
            }
    return cut.layer, uses
