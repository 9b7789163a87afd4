"""Is an image unlike the training images? A joint reading can make something of anything, so this must be said."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import tensorflow as tf

from ..backends.keras.batching import in_batches, on_images
from ..io.storage import Array

FILE = "familiar.npz"
# A user's classifier has often been trained on the held images too, and new ones lie further out than those do.
_FLAGGED_SHARE = 0.02
_NEIGHBOUR = 3
_MARGIN = 0.25
MOST_REFERENCES, MOST_HELD, FEWEST_HELD = 2_000, 2_000, 20


def looks(images: tf.Tensor) -> tf.Tensor:
    """Each channel's mean, deviation and roughness. A network can have learnt to ignore these, as it does noise."""
    height, width, channels = images.shape[1:]
    rows = tf.reshape(images, (-1, height, width * channels))  # TensorFlow is slow along a last axis of three

    def per_pixel(values: tf.Tensor) -> tf.Tensor:
        columns = tf.reshape(tf.reduce_sum(values, 1), (tf.shape(values)[0], values.shape[2] // channels, channels))
        return tf.reduce_sum(columns, 1) / (height * width)

    mean = per_pixel(rows)
    variance = per_pixel(tf.math.squared_difference(rows, tf.tile(mean, (1, width))[:, None]))
    down = rows[:, 1:] - rows[:, :-1]
    steps = down[:, :, channels:] - down[:, :, :-channels]  # stripes are not rough
    return tf.concat([mean, tf.sqrt(variance), per_pixel(tf.abs(steps))], 1)


@dataclass(frozen=True)
class Familiarity:
    """`references` are training images' features, as unit vectors from `centre`. Few held images lie past `reach`.

    `bounds` has the least and the greatest of the images' `looks`.
    """

    centre: np.ndarray
    references: np.ndarray
    reach: np.ndarray
    bounds: np.ndarray

    @classmethod
    def of(cls, images: Sequence[Array], features: np.ndarray, held_features: np.ndarray) -> Self:
        """`images` is the training images and the held ones, whose features these are."""
        graph = on_images(looks, images[0].shape[1:])
        seen = np.vstack([in_batches(graph, own) for own in images])
        centre, bounds = features.mean(axis=0), np.quantile(seen, (0, 1), axis=0).astype(np.float32)
        references = tf.math.l2_normalize(features - centre, axis=1).numpy().astype(np.float16)
        unscaled = cls(centre, references, np.ones((), np.float32), bounds)
        reach = np.quantile(unscaled._in_features(tf.constant(held_features)), 1 - _FLAGGED_SHARE, method="higher")
        return replace(unscaled, reach=np.array(max(reach, 1e-3), np.float32))

    def _in_features(self, features: tf.Tensor) -> tf.Tensor:
        """The cosine distance to the third nearest reference, in units of `reach` (Sun et al., 2022)."""
        cosines = tf.math.l2_normalize(features - self.centre, axis=1) @ self.references.T.astype(np.float32)
        return (1 - tf.math.top_k(cosines, min(_NEIGHBOUR, len(self.references))).values[:, -1]) / self.reach

    def distances(self, images: tf.Tensor, features: tf.Tensor) -> tf.Tensor:
        """Above 1 for an image that is strange in either way."""
        room = (0.5 + _MARGIN) * np.ptp(self.bounds, axis=0) + 1
        in_looks = tf.reduce_max(tf.abs(looks(images) - self.bounds.mean(axis=0)) / room, axis=1)
        return tf.maximum(self._in_features(features), in_looks)

    def write(self, folder: Path) -> None:
        np.savez(folder / FILE, **vars(self))

    @classmethod
    def read(cls, folder: Path) -> Self:
        with np.load(folder / FILE, allow_pickle=False) as saved:
            return cls(**saved)
