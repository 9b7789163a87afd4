"""From logits to probabilities: a softmax for each exclusive group, and a sigmoid for every other column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from ...scores import Group, Schema
from ..overriding import overridden
from . import arrays


def class_logits(scores: tf.Tensor, schema: Schema) -> tf.Tensor:
    """Keras keeps the logits behind a sigmoid or softmax, and they still have a slope where it has saturated."""
    if schema.logits:
        return scores
    kept = getattr(scores, "_keras_logits", None)  # AutoGraph cannot read `:=`
    if kept is not None:
        return kept
    return tf.math.log(scores + 1e-30) - (0 if schema.exclusive else tf.math.log(1 - scores + 1e-7))


def _picking(x: Any, picks: Sequence[int | None], name: str, activation: str | None = None) -> Any:
    """A fixed layer that passes these columns on. None gives a logit of 0, which stands for "none of these"."""
    layer = keras.layers.Dense(len(picks), activation, use_bias=False, trainable=False, name=name, dtype="float32",
                               kernel_initializer="zeros")  # fmt: skip
    picked = layer(x)
    layer.set_weights([np.arange(x.shape[1])[:, None] == [-1 if pick is None else pick for pick in picks]])
    return picked


def _with_column(values: tf.Tensor, fill: float) -> tf.Tensor:
    return tf.concat([values, tf.zeros_like(values[:, :1]) + fill], axis=1)


def _cross_entropy(logits: tf.Tensor, labels: tf.Tensor, exclusive: bool) -> tuple[tf.Tensor, tf.Tensor]:
    """Each row's loss, and whether the row counts."""
    known = ~tf.math.is_nan(labels)
    labels = tf.where(known, labels, 0.0)  # before any arithmetic, or NaN reaches the gradients
    if exclusive:
        allowed = tf.where(tf.reduce_any(labels > 0, 1, keepdims=True), labels > 0, ~known)
        counted = tf.reduce_any(known, 1) & tf.reduce_any(allowed, 1)
        losses = tf.reduce_logsumexp(logits, 1) - tf.reduce_logsumexp(tf.where(allowed, logits, -1e9), 1)
    else:
        counted = tf.reduce_any(known, 1)
        losses = tf.reduce_sum(tf.where(known, tf.nn.softplus(logits) - labels * logits, 0.0), 1)
    return tf.where(counted, losses, 0.0), counted


@dataclass(frozen=True)
class Choices:
    """`count` columns, of which those in `groups` are exclusive. Tensors are (N, count), with NaN for unknown."""

    count: int
    groups: tuple[Group, ...] = ()

    @classmethod
    def plain(cls, count: int, exclusive: bool) -> Self:
        return cls(count, (Group(tuple(range(count)), True),) if exclusive else ())

    @classmethod
    def read(cls, layers: Mapping[str, Any], name: str, count: int) -> Self:
        """What `as_layers` was called on, from a model's layers by name."""
        groups: list[Group] = []
        while (layer := layers.get(f"{name}_group_{len(groups) + 1}")) is not None:
            kernel = layer.get_weights()[0]
            groups.append(Group(tuple(np.nonzero(kernel.T)[1].tolist()), bool(kernel[:, -1].any())))
        return cls(count, tuple(groups)) if groups else cls.plain(count, layers[name].activation.__name__ == "softmax")

    @property
    def exclusive(self) -> bool:
        """Whether all the columns are one softmax."""
        return self == self.plain(self.count, True)

    @property
    def singles(self) -> list[int]:
        return sorted(set(range(self.count)).difference(*(group.columns for group in self.groups)))

    def as_layers(self, logits: Any, name: str) -> Any:
        """`probabilities`, in built-in Keras layers alone."""
        if self.exclusive or not self.groups:
            return keras.layers.Activation("softmax" if self.groups else "sigmoid", name=name)(logits)
        picks: list[list[int | None]] = [[*group.columns, *[None] * (not group.exhaustive)] for group in self.groups]
        parts = [
            _picking(logits, outcomes, f"{name}_group_{number}", "softmax") for number, outcomes in enumerate(picks, 1)
        ]
        if self.singles:
            parts.append(_picking(logits, self.singles, f"{name}_singles", "sigmoid"))
        order = [*(pick for outcomes in picks for pick in outcomes), *self.singles]
        joined = keras.layers.Concatenate(name=f"{name}_joined", dtype="float32")(parts)
        return _picking(joined, [order.index(column) for column in range(self.count)], name)

    def _outcomes(self, values: tf.Tensor, group: Group, none: float) -> tf.Tensor:
        members = values if self.exclusive else tf.gather(values, group.columns, axis=1)
        return members if group.exhaustive else _with_column(members, none)

    def _with_groups(self, values: tf.Tensor, parts: Sequence[tf.Tensor]) -> tf.Tensor:
        """`values`, with each group's columns taken from its part."""
        if self.exclusive or not self.groups:
            return parts[0] if parts else values
        source, start = np.arange(self.count), self.count
        for group, part in zip(self.groups, parts, strict=True):
            source[list(group.columns)] = start + np.arange(len(group.columns))
            start += part.shape[1]
        return tf.gather(tf.concat([values, *parts], axis=1), source, axis=1)

    def probabilities(self, logits: tf.Tensor) -> tf.Tensor:
        parts = [tf.nn.softmax(self._outcomes(logits, group, 0.0)) for group in self.groups]
        return self._with_groups(tf.sigmoid(logits), parts)

    def loss(self, logits: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        """Cross-entropy, summed over a row's known labels and averaged over the rows that have any.

        A group with no true label is scored by the probability of the outcomes that are not known to be false.
        """
        terms = [
            _cross_entropy(self._outcomes(logits, group, 0.0), self._outcomes(labels, group, np.nan), True)
            for group in self.groups
        ]
        if self.singles:
            singles = [tf.gather(part, self.singles, axis=1) if self.groups else part for part in (logits, labels)]
            terms.append(_cross_entropy(singles[0], singles[1], False))
        losses, counted = zip(*terms, strict=True)
        rows = tf.reduce_sum(tf.cast(tf.reduce_any(tf.stack(counted), 0), tf.float32))
        return tf.reduce_sum(tf.add_n(losses)) / tf.maximum(rows, 1.0)

    def overridden(self, values: tf.Tensor, overrides: tf.Tensor) -> tf.Tensor:
        """`overrides` where they are not NaN. Each group stays a distribution."""
        return overridden(values, overrides, self.groups, arrays, tf.stop_gradient)
