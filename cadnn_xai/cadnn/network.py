"""The by-design network: a CADNN, whose classes are computed from its concepts."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import keras
import tensorflow as tf

from ..backends.keras.tapping import Tapped
from ..explainer.network import Network
from .model import Head


class CadnnNetwork(Network):
    kind = "cadnn"

    def __init__(self, image_shape: Sequence[int], *, cadnn: keras.Model) -> None:
        self.image_shape = tuple(image_shape)
        self.models = {"cadnn": cadnn}
        self._head = Head(cadnn)
        self.tapped = Tapped(cadnn, image_shape)
        backbone = takewhile(lambda path: path != "features", self.tapped.shapes)
        self.read_layers = self.tapped.default_layers([*backbone, "features"])
        self.levels = [output.columns for output in self._head.outputs[:-1]]
        self.exhaustive = [
            [output.columns.start + column for column in group.columns]
            for output in self._head.outputs[:-1]
            for group in output.choices.groups
            if group.exhaustive
        ]

    def prepared(self, images: tf.Tensor) -> tf.Tensor:
        return images

    def class_scores(self, output: Any) -> tf.Tensor:
        return tf.cast(output["classes"], tf.float32)

    def outputs(self, images: tf.Tensor, overrides: tf.Tensor | None = None) -> dict[str, tf.Tensor]:
        features = own = self._head.backbone(images, training=False)
        if overrides is not None and len(overrides.shape) == 3:
            features = tf.repeat(features, tf.shape(overrides)[1], axis=0)
            overrides = tf.reshape(overrides, (-1, overrides.shape[-1]))
        _, probabilities, free = self._head(features, overrides)
        classes = probabilities.pop()
        found = {"classes": classes, "concepts": tf.concat([*probabilities, classes[:, :0]], axis=1), "features": own}
        return {**found, "free": tf.concat(free, axis=1)} if free else found
