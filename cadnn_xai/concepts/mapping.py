"""Train mapping networks (de Sousa Ribeiro and Leite, 2021) by Adam, many at once.

They share nothing but the loop. Each has its own weights, random stream, balanced batches and early stopping.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import expit

from ..fitting.likelihood import balanced_weights
from ..fitting.mappings import MappingNetwork

PAPER_SHAPES = ((), (10, 5))
_BATCH_SIZE = 32
_BATCH_LABELS = np.arange(2, dtype=np.float32).repeat(_BATCH_SIZE // 2)
_LEARNING_RATE, _MEAN_DECAY, _SQUARE_DECAY = 1e-3, 0.9, 0.999
_LEAST_GAIN = 1e-3
_MOST_STEPS_PER_EPOCH = 100
_WEIGHTS_PER_STACK = 60_000  # with Adam's moments, they then stay in the processor's cache


@dataclass(frozen=True)
class Examples:
    """Standardised (N, F) features, in memory or on disk, and (N, C) labels with NaN for unknown."""

    features: Any
    labels: np.ndarray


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


class _Stack:
    """Networks of one shape. Kernels are (network, outputs, inputs), and values (network, neurons, images).

    All the weights are views of one vector, so that Adam takes each of its steps once for all of them.
    """

    def __init__(self, initial: Sequence[Sequence[np.ndarray]], masks: np.ndarray) -> None:
        parts = [np.stack(arrays) for arrays in zip(*initial, strict=True)]
        self._vector = np.concatenate([part.ravel() for part in parts], dtype=np.float32)
        self._gradient, self._means, self._squares = (np.zeros_like(self._vector) for _ in range(3))
        ends = np.cumsum([part.size for part in parts])[:-1]
        self._weights, self._slopes = (
            [view.reshape(part.shape) for view, part in zip(np.split(vector, ends), parts, strict=True)]
            for vector in (self._vector, self._gradient)
        )
        self._masks, self._steps = None if masks.all() else masks[:, None].astype(np.float32), 0

    def _forward(self, first: np.ndarray) -> list[np.ndarray]:
        """The output of each hidden layer and then the logits, from the product with the first kernel."""
        values = [first + self._weights[1]]
        for kernel, bias in zip(self._weights[2::2], self._weights[3::2], strict=True):
            values.append(kernel @ np.maximum(values[-1], 0, out=values[-1]) + bias)
        return values

    def _take_slopes(self, batch: np.ndarray) -> None:
        *hidden, logits = self._forward(self._weights[0] @ batch.swapaxes(1, 2))
        errors = (expit(logits.clip(-30, 30)) - _BATCH_LABELS) / _BATCH_SIZE
        for depth in range(len(hidden), -1, -1):
            np.matmul(errors, hidden[depth - 1].swapaxes(1, 2) if depth else batch, out=self._slopes[2 * depth])
            errors.sum(axis=2, keepdims=True, out=self._slopes[2 * depth + 1])
            if depth:
                errors = (self._weights[2 * depth].swapaxes(1, 2) @ errors) * (hidden[depth - 1] > 0)
        if self._masks is not None:
            self._slopes[0] *= self._masks

    def epoch(self, features: Any, rows: np.ndarray) -> None:
        """`rows` is (steps, network, batch). The first half of each batch is negative."""
        means, squares, scratch = self._means, self._squares, self._gradient
        for step_rows in rows:
            self._take_slopes(features[step_rows.ravel()].reshape(*step_rows.shape, -1))
            self._steps += 1
            # The moments are kept as decayed sums, and their factors go into the rate, which saves two passes.
            terms = [(1 - decay**self._steps) / (1 - decay) for decay in (_MEAN_DECAY, _SQUARE_DECAY)]
            means *= _MEAN_DECAY
            means += scratch
            squares *= _SQUARE_DECAY
            squares += np.square(scratch, out=scratch)
            np.sqrt(np.add(squares, 1e-11, out=scratch), out=scratch)
            np.divide(means, scratch, out=scratch)
            self._vector -= np.multiply(scratch, _LEARNING_RATE * terms[1] ** 0.5 / terms[0], out=scratch)
        means[np.abs(means) < 1e-20] = 0  # a dead neuron's would fade into subnormal numbers, which are slow

    def logits(self, features: np.ndarray) -> np.ndarray:
        first = self._weights[0].reshape(-1, features.shape[1]) @ features.T
        return self._forward(first.reshape(len(self._weights[0]), -1, len(features)))[-1][:, 0]

    def weights_of(self, network: int) -> list[np.ndarray]:
        """In Keras's layout."""
        return [(part[network, :, 0] if n % 2 else part[network].T).copy() for n, part in enumerate(self._weights)]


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
    reads = np.ones((count, width), bool) if masks is None else masks
    columns = [np.nan_to_num(column, nan=-1) for column in train.labels.T]
    # Seeded by its labels, not its position, a network learns the same in any company.
    streams = [np.random.default_rng([seed, zlib.crc32(column.tobytes())]) for column in columns]
    sides = [[np.flatnonzero(column == side) for side in (0, 1)] for column in columns]
    steps = int(np.clip(max(len(no) + len(yes) for no, yes in sides) // _BATCH_SIZE, 8, _MOST_STEPS_PER_EPOCH))
    held_features, held_labels = np.asarray(validation.features), np.nan_to_num(validation.labels).T
    shares = balanced_weights(validation.labels).T

    def trained(concepts: np.ndarray) -> list[MappingNetwork]:
        stack = _Stack([_initial_weights(streams[c], reads[c], hidden, first_gain) for c in concepts], reads[concepts])
        best: dict[int, MappingNetwork] = {}
        for epoch in range(1, epochs + 1):
            drawn = [[streams[c].choice(side, (steps, _BATCH_SIZE // 2)) for side in sides[c]] for c in concepts]
            stack.epoch(train.features, np.stack(list(map(np.hstack, drawn)), axis=1))
            logits, labels = stack.logits(held_features), held_labels[concepts]
            losses = (shares[concepts] * (np.logaddexp(0, logits) - labels * logits)).sum(axis=1)
            accuracies = (shares[concepts] * ((logits >= 0) == (labels > 0.5))).sum(axis=1)
            for index, (loss, accuracy) in enumerate(zip(losses.tolist(), accuracies.tolist(), strict=True)):
                kept = best.get(index)
                if kept is None or (epoch - kept.epochs <= patience and loss < kept.loss - _LEAST_GAIN):
                    best[index] = MappingNetwork(stack.weights_of(index), loss, accuracy, epoch)
            if all(epoch - network.epochs >= patience for network in best.values()):
                break
        return list(best.values())

    stacks = min(count, 1 + count * width * (hidden[0] if hidden else 1) // _WEIGHTS_PER_STACK)
    return [network for concepts in np.array_split(np.arange(count), stacks) for network in trained(concepts)]
