"""The post-hoc network: a frozen classifier, and mapping networks that read its activations."""

from collections.abc import Sequence
from typing import Any, TypedDict

import keras
import tensorflow as tf

from ..errors import InputError
from ..networks.activations import Tapped, as_features
from .network import Network

_IMAGENET_MEAN, _IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
PREPROCESSINGS = {
    "none": lambda x: x,
    "unit": lambda x: x / 255,
    "symmetric": lambda x: x / 127.5 - 1,
    "imagenet": lambda x: (x / 255 - _IMAGENET_MEAN) / _IMAGENET_DEVIATION,
    "caffe": lambda x: x[..., ::-1] - (103.939, 116.779, 123.68),
}


class Reading(TypedDict):
    """What is read of one layer: the positions among its features, or None for all."""

    layer: str
    pooled: bool
    features: list[int] | None


def single_output(output: Any) -> tf.Tensor:
    parts = tf.nest.flatten(output)
    if len(parts) != 1 or len(parts[0].shape) > 2:
        raise InputError(
            f"The model gives {[tuple(part.shape) for part in parts]}, but one output of shape (N, classes) is needed. "
            "Keep only that one, with keras.Model(model.input, output)."
        )
    return tf.cast(parts[0] if len(parts[0].shape) == 2 else parts[0][:, None], tf.float32)


def model_input(model: keras.Model, images: tf.Tensor, preprocessing: str) -> tf.Tensor:
    """Preprocessed images, without their channel axis or flattened if the model was built for that."""
    images = PREPROCESSINGS[preprocessing](images)
    shape = declared_shape(model)
    return tf.reshape(images, (-1, *shape)) if shape and len(shape) < 3 else images


def declared_shape(model: keras.Model) -> tuple[int | None, ...] | None:
    """The shape of one input, where the model states it. A subclassed model may not."""
    try:
        inputs = model.inputs
    except (AttributeError, ValueError):
        return None
    if len(inputs) != 1:
        raise InputError(f"The model has {len(inputs)} inputs. It must take images alone.")
    return tuple(inputs[0].shape[1:])


def image_shape_of(model: keras.Model) -> tuple[int | None, ...]:
    """(H, W, C), with None where the model leaves it open."""
    shape = declared_shape(model) or ()
    return shape if len(shape) == 3 else (*shape, 1) if len(shape) == 2 else (None,) * 3


def read_features(seen: dict[str, tf.Tensor], readings: Sequence[Reading]) -> tf.Tensor:
    parts = []
    for reading in readings:
        features = as_features(seen[reading["layer"]], reading["pooled"])
        parts.append(features if reading["features"] is None else tf.gather(features, reading["features"], axis=1))
    return tf.concat(parts, axis=1)


def tap(classifier: keras.Model, image_shape: Sequence[int], preprocessing: str) -> Tapped:
    return Tapped(classifier, model_input(classifier, tf.zeros((1, *image_shape)), preprocessing).shape[1:])


class MappedNetwork(Network):
    kind = "post-hoc"

    def __init__(
        self,
        image_shape: Sequence[int],
        *,
        classifier: "keras.Model | Tapped",
        mappings: keras.Model,
        preprocessing: str,
        readings: Sequence[Reading],
    ) -> None:
        self.image_shape = tuple(image_shape)
        self.tapped = classifier if isinstance(classifier, Tapped) else tap(classifier, image_shape, preprocessing)
        self.models = {"classifier": self.tapped.model, "mappings": mappings}
        self.levels = []
        self.read_layers = [reading["layer"] for reading in readings]
        self._preprocessing, self._readings = preprocessing, readings

    def prepared(self, images: tf.Tensor) -> tf.Tensor:
        return model_input(self.tapped.model, images, self._preprocessing)

    def class_scores(self, output: Any) -> tf.Tensor:
        return single_output(output)

    def outputs(self, images: tf.Tensor, settings: tf.Tensor | None = None) -> dict[str, tf.Tensor]:
        output, seen = self.tapped.run(self.prepared(images))
        concepts = self.models["mappings"](read_features(seen, self._readings), training=False)
        return {"classes": single_output(output), "concepts": concepts}

    def describe(self) -> dict[str, Any]:
        return {"preprocessing": self._preprocessing, "readings": self._readings}
