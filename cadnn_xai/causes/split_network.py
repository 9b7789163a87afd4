"""A frozen network cut in two, at a layer that carries all that its classes depend on."""

import math
from typing import Any

import numpy as np
import tensorflow as tf

from ..backends.keras.batching import in_batches, on_images
from ..backends.keras.tapping import Tapped
from ..explainer.network import Network
from ..io.storage import Array


def cut_layer(network: Network, images: np.ndarray) -> str | None:
    """The first vector layer that all later ones depend on alone, or else the last such feature map."""
    shapes = network.tapped.shapes
    paths = list(shapes)
    one, other = (network.prepared(tf.constant(own, tf.float32)) for own in (images, 255 - images[::-1]))
    wanted = network.tapped.run(other)[1]
    hidden = paths[: paths.index(network.tapped.default_layers()[-1]) + 1]
    for path in [*(own for own in hidden if len(shapes[own]) == 1), *(own for own in hidden[::-1] if shapes[own][1:])]:
        seen = network.tapped.run(one, {path: wanted[path]})[1]
        if all(np.allclose(seen[later], wanted[later], 1e-3, 1e-4) for later in paths[paths.index(path) :]):
            return path
    return None


class SplitNetwork:
    """`tapped` is the network's own model, or a copy of it."""

    def __init__(self, network: Network, tapped: Tapped, path: str) -> None:
        shape = tapped.shapes[path]

        def read(images: tf.Tensor) -> tf.Tensor:
            hidden = tf.cast(tapped.run(network.prepared(images))[1][path], tf.float32)
            return tf.reshape(hidden, (-1, math.prod(shape)))

        def finish(hidden: tf.Tensor) -> Any:
            blank = network.prepared(tf.zeros((tf.shape(hidden)[0], *network.image_shape)))  # pruned from the graph
            return network.class_scores(tapped.run(blank, {path: tf.reshape(hidden, (-1, *shape))})[0])

        self._read, self._finish = on_images(read, network.image_shape), on_images(finish, (math.prod(shape),))

    def hidden(self, images: Array) -> np.ndarray:
        return np.asarray(in_batches(self._read, images, title="Reading activations"))

    def scores(self, hidden: np.ndarray) -> np.ndarray:
        return np.asarray(in_batches(self._finish, hidden))
