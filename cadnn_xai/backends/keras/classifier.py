"""A Keras model as a `Classifier`."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from ...scores import Schema
from ..classifier import Classifier, last_of_each_size
from .choices import class_logits
from .graphs import on_arrays, on_images
from .inputs import model_input, single_output
from .model_files import all_layers, packed, private_copy, sublayers, unpacked
from .tapping import Tapped

_ACTIVATION_LAYERS = (keras.layers.ReLU, keras.layers.LeakyReLU, keras.layers.PReLU, keras.layers.ELU)
_FEW_IMAGES, _FEW_CALLS = 4, 2


def _is_activation(layer: keras.Layer) -> bool:
    function = getattr(layer, "activation", None)
    return isinstance(layer, _ACTIVATION_LAYERS) or (function is not None and function is not keras.activations.linear)


class KerasClassifier(Classifier):
    """`output` is the key of the class scores, for a model that gives a dict with more in it."""

    adapter = "keras"

    def __init__(self, tapped: Tapped, image_shape: Sequence[int], preprocessing: str, output: str | None) -> None:
        self.tapped, self.model, self.layers = tapped, tapped.model, tapped.shapes
        self.image_shape, self.preprocessing, self._output = tuple(image_shape), preprocessing, output
        self._graphs: dict[Hashable, Any] = {}
        self._calls: Counter[Hashable] = Counter()

    @classmethod
    def of(
        cls, model: keras.Model, image_shape: Sequence[int], preprocessing: str = "none", output: str | None = None
    ) -> Self:
        """It takes over the model, so give it one that nobody else holds."""
        input_shape = model_input(model, tf.zeros((1, *image_shape)), preprocessing).shape[1:]
        return cls(Tapped(model, input_shape), image_shape, preprocessing, output)

    def __reduce__(self) -> tuple[Any, ...]:
        """Travels as its Keras file, since graphs and wrapped layers cannot."""
        return _unpickled, (packed(self.model), self.image_shape, self.preprocessing, self._output)

    def traced(
        self, images: tf.Tensor, replaced: Mapping[str, tf.Tensor] | None = None
    ) -> tuple[tf.Tensor, dict[str, tf.Tensor]]:
        """The scores and every layer's activations, as tensors. The `replaced` layers pass on those in their place."""
        output, activations = self.tapped.run(model_input(self.model, images, self.preprocessing), replaced)
        return single_output(output if self._output is None else output[self._output]), activations

    def _finished(self, layer: str, activations: tf.Tensor) -> tf.Tensor:
        blank = tf.zeros((tf.shape(activations)[0], *self.image_shape))  # pruned from the graph
        return self.traced(blank, {layer: activations})[0]

    def _call(self, key: Hashable, function: Callable[..., Any], *arrays: np.ndarray) -> Any:
        """A quick look at a few images is not worth the seconds that a large model's graph takes to trace."""
        self._calls[key] += 1
        if key not in self._graphs and (len(arrays[0]) > _FEW_IMAGES or self._calls[key] > _FEW_CALLS):
            self._graphs[key] = on_images(function, *(array.shape[1:] for array in arrays))
        return on_arrays(self._graphs.get(key, function))(*arrays)

    def run(self, images: np.ndarray, layers: Sequence[str] = ()) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        def read(pixels: tf.Tensor) -> tuple[tf.Tensor, dict[str, tf.Tensor]]:
            scores, activations = self.traced(pixels)
            return scores, {layer: tf.cast(activations[layer], tf.float32) for layer in layers}

        return self._call(("run", *layers), read, images)

    def finish(self, layer: str, activations: np.ndarray) -> np.ndarray:
        return self._call(("finish", layer), lambda hidden: self._finished(layer, hidden), activations)

    def slopes(self, layer: str, activations: np.ndarray, weights: np.ndarray, schema: Schema) -> np.ndarray:
        def gradients(hidden: tf.Tensor, class_weights: tf.Tensor) -> tf.Tensor:
            with tf.GradientTape() as tape:
                tape.watch(hidden)
                summed = tf.reduce_sum(class_logits(self._finished(layer, hidden), schema) * class_weights)
            slopes = tape.gradient(summed, hidden, unconnected_gradients="zero")
            return tf.reduce_sum(slopes, list(range(1, len(slopes.shape) - 1)))

        return self._call(("slopes", layer, schema.class_scores), gradients, activations, weights)

    def untrained(self, seed: int) -> Classifier:
        copy, rng = private_copy(self.model, None), np.random.default_rng(seed)
        for layer in all_layers(copy):
            if isinstance(layer, keras.layers.Normalization) or sublayers(layer):
                continue  # preprocessing is not learnt, and a container's weights are its parts'
            for weight in layer.weights:
                if len(weight.shape) > 1:
                    weight.assign(rng.normal(0, math.sqrt(2 / math.prod(weight.shape[:-1])), weight.shape))
                else:
                    weight.assign(np.full(weight.shape, weight.name in ("gamma", "moving_variance"), float))
        return self.of(copy, self.image_shape, self.preprocessing, self._output)

    def default_layers(self) -> list[str]:
        hidden = list(self.layers)
        scores_shape = self.layers[hidden[-1]]
        while len(hidden) > 1 and self.layers[hidden[-1]] == scores_shape:
            hidden.pop()
        return self.last_activations(hidden)

    def last_activations(self, among: Sequence[str]) -> list[str]:
        active = [path for path in among if _is_activation(self.tapped.layers[path.split("#")[0]])]
        return last_of_each_size({path: self.layers[path] for path in among}, active or among)


def _unpickled(model: tuple[bytes, dict[str, Any]], *arguments: Any) -> KerasClassifier:
    return KerasClassifier.of(unpacked(*model), *arguments)
