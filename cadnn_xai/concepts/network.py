"""The post-hoc network: a frozen classifier, and mapping networks that read its activations."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from ..backends.keras.classifiers import model_input, single_output, tap
from ..backends.keras.tapping import Tapped
from ..explainer.network import Network
from .features import LayerFeatures, read_features


class PostHocNetwork(Network):
    kind = "post-hoc"

    def __init__(
        self,
        image_shape: Sequence[int],
        *,
        classifier: "keras.Model | Tapped",
        mappings: keras.Model,
        preprocessing: str,
        readings: Sequence[LayerFeatures],
    ) -> None:
        self.image_shape = tuple(image_shape)
        self.tapped = classifier if isinstance(classifier, Tapped) else tap(classifier, image_shape, preprocessing)
        self.models = {"classifier": self.tapped.model, "mappings": mappings}
        self.levels = []
        self.read_layers = [own["layer"] for own in readings]
        last = self.tapped.default_layers()[-1]
        self.last_layer = LayerFeatures(layer=last, pooled=len(self.tapped.shapes[last]) > 1, features=None)
        self._preprocessing, self._layers = preprocessing, readings

    def prepared(self, images: tf.Tensor) -> tf.Tensor:
        return model_input(self.tapped.model, images, self._preprocessing)

    def class_scores(self, output: Any) -> tf.Tensor:
        return single_output(output)

    def outputs(self, images: tf.Tensor, overrides: tf.Tensor | None = None) -> dict[str, tf.Tensor]:
        output, seen = self.tapped.run(self.prepared(images))
        concepts = self.models["mappings"](read_features(seen, self._layers), training=False)
        features = read_features(seen, [self.last_layer])
        return {"classes": single_output(output), "concepts": concepts, "features": features}

    def describe(self) -> dict[str, Any]:
        return {"preprocessing": self._preprocessing, "readings": self._layers}
