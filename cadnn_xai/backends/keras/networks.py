"""The networks that are Keras models throughout. Each runs as one graph, and can be saved and exported."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from ...errors import InputError
from ...fitting.mappings import Mappings
from ...io.embedded import ONNX_SUFFIX
from ...io.files import PathLike, staged
from ..classifier import Classifier
from ..features import LayerFeatures, as_features
from ..network import SCORES, Describing, Network, Serving, describing_layer
from . import arrays
from .choices import Choices
from .classifier import KerasClassifier
from .exporting import write_saved_model
from .graphs import on_arrays, on_images, with_fixed_weights
from .levels import CadnnLayers
from .mappings import as_model
from .model_files import load_model, packed, unpacked


class _KerasNetwork(Network):
    classifier: KerasClassifier

    def __init__(self, classifier: KerasClassifier, models: Mapping[str, keras.Model]) -> None:
        self.classifier, self.models = classifier, models
        traced = with_fixed_weights(lambda images: self.traced(images, arrays), models.values())
        self._forward = on_arrays(on_images(traced, classifier.image_shape))

    def outputs(self, images: np.ndarray, overrides: np.ndarray | None = None) -> dict[str, np.ndarray]:
        return self._forward(images)

    def versions(self) -> dict[str, str]:
        return {"keras": keras.__version__, "tensorflow": tf.__version__}

    def weights(self) -> list[np.ndarray]:
        return [np.asarray(array) for name in sorted(self.models) for array in self.models[name].get_weights()]

    def write(self, folder: Path) -> list[str]:
        for name, model in self.models.items():
            model.save(folder / f"{name}.keras")
        return list(self.models)

    def export(self, serve: Serving, describe: Describing, path: PathLike, force: bool) -> Path:
        if Path(path).suffix.lower() == ONNX_SUFFIX:
            raise InputError(f"{path}: a Keras model's explainer is exported as a SavedModel. Name a folder for it.")
        with staged(path, force) as draft:
            write_saved_model(serve, self.models.values(), self.classifier.image_shape, draft)
            describe(draft)
        return Path(path)

    def __reduce__(self) -> tuple[Any, ...]:
        """Travels as its Keras files, since graphs and wrapped layers cannot."""
        models = {name: packed(model) for name, model in self.models.items()}
        return _unpickled, (models, self.classifier.image_shape, self.describe())


class KerasPostHocNetwork(_KerasNetwork):
    """As `PostHocNetwork`, with its mapping networks as Keras layers."""

    kind = "post-hoc"

    def __init__(self, classifier: KerasClassifier, mappings: keras.Model, readings: Sequence[LayerFeatures]) -> None:
        super().__init__(classifier, {"classifier": classifier.model, "mappings": mappings})
        self._readings, self.read_layers = readings, [reading["layer"] for reading in readings]
        named = {layer.name: layer for layer in mappings.layers}
        self.groups = Choices.read(named, "concepts", mappings.output_shape[1]).groups if "concepts" in named else ()

    def traced(self, images: tf.Tensor, xp: Any) -> dict[str, tf.Tensor]:
        scores, activations = self.classifier.traced(images)
        concepts = self.models["mappings"](as_features(activations, self._readings, xp), training=False)
        features = as_features(activations, [describing_layer(self.classifier)], xp)
        return {"classes": scores, "concepts": concepts, "features": features}

    def describe(self) -> dict[str, Any]:
        return {"preprocessing": self.classifier.preprocessing, "readings": self._readings}


class KerasTappedNetwork(_KerasNetwork):
    """As `TappedNetwork`."""

    def __init__(self, classifier: KerasClassifier, layers: Sequence[str]) -> None:
        super().__init__(classifier, {"classifier": classifier.model})
        self.read_layers = layers

    def traced(self, images: tf.Tensor, xp: Any) -> dict[str, tf.Tensor]:
        scores, activations = self.classifier.traced(images)
        return {SCORES: scores, **{layer: activations[layer] for layer in self.read_layers}}

    def describe(self) -> dict[str, Any]:
        return {"preprocessing": self.classifier.preprocessing, "tapped": self.read_layers}


class CadnnNetwork(_KerasNetwork):
    """The by-design network, whose classes are computed from its concepts."""

    kind = "cadnn"

    def __init__(self, cadnn: keras.Model, image_shape: Sequence[int]) -> None:
        self._layers = CadnnLayers(cadnn)
        super().__init__(KerasClassifier.of(cadnn, image_shape, output="classes"), {"cadnn": cadnn})
        backbone = takewhile("features".__ne__, self.classifier.layers)
        self.read_layers = self.classifier.last_activations([*backbone, "features"])
        self.levels = [output.columns for output in self._layers.outputs[:-1]]
        self.groups = self._layers.groups
        intervened = with_fixed_weights(self._computed, [cadnn])
        self._intervened = on_arrays(on_images(intervened, image_shape, (None, self._layers.concept_count)))

    def _computed(self, images: tf.Tensor, overrides: tf.Tensor | None = None) -> dict[str, tf.Tensor]:
        features = repeated = self._layers.backbone(images, training=False)
        if overrides is not None:
            repeated = tf.repeat(features, tf.shape(overrides)[1], axis=0)
            overrides = tf.reshape(overrides, (-1, self._layers.concept_count))
        _, probabilities, free = self._layers(repeated, overrides)
        classes = probabilities.pop()
        outputs = {"classes": classes, "concepts": tf.concat([*probabilities, classes[:, :0]], 1), "features": features}
        return {**outputs, "free": tf.concat(free, axis=1)} if free else outputs

    def traced(self, images: tf.Tensor, xp: Any) -> dict[str, tf.Tensor]:
        return self._computed(images)

    def outputs(self, images: np.ndarray, overrides: np.ndarray | None = None) -> dict[str, np.ndarray]:
        return self._forward(images) if overrides is None else self._intervened(images, overrides)


def with_mappings(classifier: Classifier, mappings: Mappings, readings: Sequence[LayerFeatures]) -> Network:
    assert isinstance(classifier, KerasClassifier)
    return KerasPostHocNetwork(classifier, as_model(mappings), readings)


def _built(models: Mapping[str, keras.Model], image_shape: Sequence[int], arguments: Mapping[str, Any]) -> Network:
    if "cadnn" in models:
        return CadnnNetwork(models["cadnn"], image_shape)
    classifier = KerasClassifier.of(models["classifier"], image_shape, arguments["preprocessing"])
    if "tapped" in arguments:
        return KerasTappedNetwork(classifier, arguments["tapped"])
    return KerasPostHocNetwork(classifier, models["mappings"], arguments["readings"])


def load_network(
    files: Mapping[str, Path],
    image_shape: Sequence[int],
    arguments: Mapping[str, Any],
    custom_objects: Mapping[str, Any] | None,
    safe_mode: bool,
) -> Network:
    models = {name: load_model(file, custom_objects, safe_mode) for name, file in files.items()}
    return _built(models, image_shape, arguments)


def _unpickled(models: Mapping[str, Any], image_shape: Sequence[int], arguments: Mapping[str, Any]) -> Network:
    return _built({name: unpacked(*model) for name, model in models.items()}, image_shape, arguments)
