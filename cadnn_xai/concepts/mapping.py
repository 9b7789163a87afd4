"""Mapping networks (de Sousa Ribeiro and Leite, 2021): many small networks, trained at once in one compiled loop.

They share nothing but the loop. Each has its own weights, random stream, balanced batches and early stopping.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from ..backends.keras.choices import Choices
from ..backends.keras.settings import keras_defaults
from ..errors import InputError
from ..scores import Group

PAPER_SHAPES = ((), (10, 5))
STANDARDISED, LOGITS = "standardised", "logits"
_BATCH_SIZE = 32
_LEARNING_RATE = 1e-3
_LEAST_GAIN = 1e-3
_MOST_STEPS_PER_EPOCH = 100
_MOST_BYTES_PER_EPOCH = 256 << 20


@keras_defaults()
def build_mapping_network(feature_count: int, *, hidden: Sequence[int] = (10, 5)) -> keras.Model:
    """An untrained Keras model from (N, feature_count) activations to (N, 1), the probability of one concept.

    The paper's two shapes are `hidden=()`, a single neuron, and `hidden=(10, 5)`.

    >>> import cadnn_xai as cx
    >>> cx.build_mapping_network(100, hidden=()).count_params()
    101
    """
    if min((feature_count, *hidden)) < 1:
        raise InputError(f"Every layer needs a neuron, but the sizes are {(feature_count, *hidden)}.")
    dense = [keras.layers.Dense(units, activation="relu") for units in hidden]
    return keras.Sequential([keras.Input((feature_count,)), *dense, keras.layers.Dense(1, activation="sigmoid")])


@dataclass(frozen=True)
class Examples:
    """Standardised (N, F) features, in memory or on disk, and (N, C) labels with NaN for unknown."""

    features: Any
    labels: np.ndarray


@dataclass(frozen=True)
class MappingNetwork:
    """One trained network: Keras's order of kernels and biases, and its balanced scores on validation data."""

    weights: list[np.ndarray]
    loss: float
    accuracy: float
    epochs: int

    @property
    def hidden(self) -> tuple[int, ...]:
        return tuple(len(bias) for bias in self.weights[1:-1:2])

    def logits(self, features: np.ndarray) -> np.ndarray:
        return self.logits_after_first(features @ self.weights[0] + self.weights[1])

    def logits_after_first(self, values: np.ndarray) -> np.ndarray:
        for kernel, bias in zip(self.weights[2::2], self.weights[3::2], strict=True):
            values = np.maximum(values, 0) @ kernel + bias
        return values[..., 0]


def balanced_weights(labels: np.ndarray) -> np.ndarray:
    """Row weights that sum to 1 in each column, shared equally by the positives and the negatives."""
    sides = [(labels == side) / np.maximum((labels == side).sum(axis=0), 1) for side in (0, 1)]
    weights = sides[0] + sides[1]
    return (weights / np.maximum(weights.sum(axis=0), 1e-9)).astype(np.float32)


# Kernels are stacked as (concept, outputs, inputs), and values as (concept, neurons, batch).
def _after_first(weights: list[tf.Tensor], values: tf.Tensor) -> tf.Tensor:
    values += weights[1]
    for kernel, bias in zip(weights[2::2], weights[3::2], strict=True):
        values = kernel @ tf.nn.relu(values) + bias
    return values[:, 0]


@tf.function(jit_compile=True)
def _epoch(state: Any, features: tf.Tensor, rows: tf.Tensor, masks: tf.Tensor) -> Any:
    """Adam over `rows`, of shape (steps, concept, batch). The first half of each batch is negative."""
    weights, means, squares, step = state
    labels = tf.repeat([0.0, 1.0], _BATCH_SIZE // 2)
    for index in tf.range(tf.shape(rows)[0]):
        batch = tf.gather(features, rows[index])
        first = tf.matmul(weights[0], batch, transpose_b=True)
        with tf.GradientTape() as tape:
            tape.watch([first, *weights[1:]])
            logits = _after_first(weights, first)
            loss = tf.reduce_sum(tf.nn.softplus(logits) - labels * logits) / _BATCH_SIZE
        slopes = tape.gradient(loss, [first, *weights[1:]])
        slopes[0] = (slopes[0] @ batch) * masks
        step += 1.0
        rate = _LEARNING_RATE * tf.sqrt(1 - 0.999**step) / (1 - 0.9**step)
        means = [0.9 * mean + 0.1 * slope for mean, slope in zip(means, slopes, strict=True)]
        squares = [0.999 * square + 0.001 * slope * slope for square, slope in zip(squares, slopes, strict=True)]
        weights = [w - rate * m * tf.math.rsqrt(s + 1e-14) for w, m, s in zip(weights, means, squares, strict=True)]
    return weights, means, squares, step


@tf.function(reduce_retracing=True)
def _validate(weights: list[tf.Tensor], features: tf.Tensor, labels: tf.Tensor, shares: tf.Tensor) -> Any:
    shape = tf.shape(weights[0])
    first = tf.matmul(tf.reshape(weights[0], (-1, shape[2])), features, transpose_b=True)
    logits = _after_first(weights, tf.reshape(first, (shape[0], shape[1], -1)))
    right = tf.cast(tf.equal(logits >= 0, labels > 0.5), tf.float32)
    return tf.reduce_sum(shares * (tf.nn.softplus(logits) - labels * logits), 1), tf.reduce_sum(shares * right, 1)


def _initial_weights(
    rng: np.random.Generator, mask: np.ndarray, hidden: Sequence[int], gain: float
) -> list[np.ndarray]:
    weights = []
    for inputs, outputs in pairwise((int(mask.sum()), *hidden, 1)):
        limit = np.sqrt(6 / (inputs + outputs))
        weights += [rng.uniform(-limit, limit, (outputs, inputs)), np.zeros((outputs, 1))]
    spread = np.zeros((len(weights[0]), len(mask)))
    spread[:, mask] = gain * weights[0]
    return [spread, *weights[1:]]


def train_mappings(
    train: Examples,
    validation: Examples,
    hidden: Sequence[int],
    *,
    seed: int,
    masks: np.ndarray | None = None,
    epochs: int = 200,
    patience: int = 15,
    first_gain: float = 1.0,
) -> list[MappingNetwork]:
    """A network for each column of labels, at its epoch of least validation loss. `masks` (C, F) says what it reads."""
    count, width = train.labels.shape[1], train.features.shape[1]
    masks = np.ones((count, width), bool) if masks is None else masks
    columns = [np.nan_to_num(column, nan=-1) for column in train.labels.T]
    # Seeded by its labels, not its position, a network learns the same in any company.
    streams = [np.random.default_rng([seed, zlib.crc32(column.tobytes())]) for column in columns]
    sides = [[np.flatnonzero(column == side) for side in (0, 1)] for column in columns]
    steps = int(np.clip(max(len(no) + len(yes) for no, yes in sides) // _BATCH_SIZE, 8, _MOST_STEPS_PER_EPOCH))
    resident = tf.constant(train.features) if isinstance(train.features, np.ndarray) else None
    steps_per_read = max(1, _MOST_BYTES_PER_EPOCH // (4 * width * count * _BATCH_SIZE))

    initial = [_initial_weights(rng, mask, hidden, first_gain) for rng, mask in zip(streams, masks, strict=True)]
    weights = [tf.constant(np.stack(parts), tf.float32) for parts in zip(*initial, strict=True)]
    zeros = [tf.zeros_like(part) for part in weights]
    state = (weights, zeros, zeros, tf.constant(0.0))
    mask_tensor = tf.constant(masks[:, None], tf.float32)
    held = [
        tf.constant(part)
        for part in (validation.features, np.nan_to_num(validation.labels).T, balanced_weights(validation.labels).T)
    ]

    best: dict[int, MappingNetwork] = {}
    for epoch in range(1, epochs + 1):
        half = (steps, _BATCH_SIZE // 2)
        drawn = [np.hstack([rng.choice(side, half) for side in pair]) for rng, pair in zip(streams, sides, strict=True)]
        rows = np.stack(drawn, axis=1).astype(np.int32)
        if resident is not None:
            state = _epoch(state, resident, tf.constant(rows), mask_tensor)
        else:
            for part in np.split(rows, range(steps_per_read, steps, steps_per_read)):
                positions = np.arange(part.size, dtype=np.int32).reshape(part.shape)
                state = _epoch(state, tf.constant(train.features[part.ravel()]), tf.constant(positions), mask_tensor)
        losses, accuracies = (np.asarray(score) for score in _validate(state[0], *held))
        running = [index for index in range(count) if index not in best or epoch - best[index].epochs <= patience]
        current = [np.asarray(part) for part in state[0]]
        for index in running:
            if index not in best or losses[index] < best[index].loss - _LEAST_GAIN:
                kept = [
                    part[index].T.copy() if n % 2 == 0 else part[index, :, 0].copy() for n, part in enumerate(current)
                ]
                best[index] = MappingNetwork(kept, float(losses[index]), float(accuracies[index]), epoch)
        if all(epoch - mapping.epochs >= patience for mapping in best.values()):
            break
    return [best[index] for index in range(count)]


def keras_mappings(
    mappings: Sequence[MappingNetwork], groups: Sequence[Group], kept: np.ndarray, mean: np.ndarray, scale: np.ndarray
) -> keras.Model:
    """One Keras model from the `kept` features, before they are standardised, to every concept's probability."""
    with keras_defaults():
        features = keras.Input((len(kept),))
        standard = keras.layers.Normalization(mean=mean[kept], variance=scale[kept] ** 2, name=STANDARDISED)(features)
        logits = _logit_layers(standard, mappings, kept)
        return keras.Model(features, Choices(len(mappings), tuple(groups)).as_layers(logits, "concepts"))


def corrected(
    mappings: keras.Model,
    groups: Sequence[Group],
    kernel: np.ndarray,
    bias: np.ndarray,
    slopes: np.ndarray,
    shifts: np.ndarray,
) -> keras.Model:
    """`mappings` with a linear function of the standardised features added to its logits, which are then rescaled."""
    with keras_defaults():
        correction = keras.layers.Dense(len(bias), name="correction")
        parts = [mappings.get_layer(LOGITS).output, correction(mappings.get_layer(STANDARDISED).output)]
        correction.set_weights([kernel.T, bias])
        logits = keras.layers.Rescaling(slopes.tolist(), shifts.tolist())(keras.layers.Add()(parts))
        return keras.Model(mappings.inputs[0], Choices(len(bias), tuple(groups)).as_layers(logits, "concepts"))


def _logit_layers(standard: Any, mappings: Sequence[MappingNetwork], kept: np.ndarray) -> Any:
    parts = []
    for hidden, run in groupby(mappings, lambda mapping: mapping.hidden):
        for together in [[own] for own in run] if hidden else [list(run)]:  # single neurons share one layer
            weights = [np.hstack(own) for own in zip(*(mapping.weights for mapping in together), strict=True)]
            x, weights[0] = standard, weights[0][kept]
            for depth, (kernel, bias) in enumerate(zip(weights[::2], weights[1::2], strict=True)):
                layer = keras.layers.Dense(len(bias), "relu" if depth < len(hidden) else None)
                x = layer(x)
                layer.set_weights([kernel, bias])
            parts.append(x)
    return keras.layers.Concatenate(name=LOGITS)(parts)
