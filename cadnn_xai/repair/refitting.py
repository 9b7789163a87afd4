"""Fit a new last layer to any frozen classifier, as in Kirichenko et al. (2023)."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..backends.batching import batch_size_for
from ..backends.classifier import Classifier
from ..backends.doors import write_with_head
from ..backends.features import LayerFeatures, as_features, read_features, whole_layer
from ..fitting.likelihood import Likelihood, as_choices
from ..fitting.linear import fit_linear
from ..fitting.standardising import centre_and_scale
from ..io.files import PathLike
from ..io.progress import track
from ..scores import Group, Schema
from .evening import Draw

_IMAGES, _PAIRS, _PAIRING = 5_000, 1_000, 300
_LAYERS_READ = 3  # the last alone may have dropped what the shortcut made needless


class Refitted(Classifier):
    """The `original`'s hidden layers, with a new last one. It takes pixels from 0 to 255, and gives logits.

    The logits are `features @ kernel + bias`, where the features are the `readings` of the original, side by side.
    """

    def __init__(
        self, original: Classifier, readings: Sequence[LayerFeatures], kernel: np.ndarray, bias: np.ndarray
    ) -> None:
        self.original, self.readings, self.kernel, self.bias = original, readings, kernel, bias
        self.image_shape, self.layers = original.image_shape, original.layers

    def run(self, images: np.ndarray, layers: Sequence[str] = ()) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        wanted = list(dict.fromkeys([*layers, *(reading["layer"] for reading in self.readings)]))
        activations = dict(self.original.run(images, wanted)[1])
        return as_features(activations, self.readings) @ self.kernel + self.bias, activations

    def finish(self, layer: str, activations: np.ndarray) -> np.ndarray:
        raise NotImplementedError  # the new layer reads several

    def default_layers(self) -> list[str]:
        return self.original.default_layers()

    def save(self, path: PathLike) -> None:
        """As one ONNX file, if the original runs on ONNX Runtime."""

        def traced(activations: Mapping[str, Any], xp: Any) -> Any:
            return as_features(activations, self.readings, xp) @ self.kernel + self.bias

        write_with_head(self.original, [reading["layer"] for reading in self.readings], traced, Path(path))


def refitted(original: Classifier, schema: Schema, draw: Draw, rng: np.random.Generator) -> Refitted:
    readings = [whole_layer(original, layer, "global") for layer in original.default_layers()[-_LAYERS_READ:]]
    size, parts, changes = batch_size_for(original.image_shape), [], []
    for first in track(range(0, _IMAGES, size), "Reading edited images"):
        drawn = draw(size, rng)
        parts.append((read_features(original, readings, drawn.evened)["features"], drawn.labels))
        if first < _PAIRS:
            changes.append(parts[-1][0] - read_features(original, readings, drawn.given)["features"])
    features, labels = map(np.concatenate, zip(*parts, strict=True))
    centre, scale = centre_and_scale(features)
    # Shrinking the directions in which the edits move the features makes weights along them costly.
    _, lengths, directions = np.linalg.svd(np.concatenate(changes) / scale, full_matrices=False)
    shrinkage = 1 - (1 + _PAIRING * lengths**2 / sum(map(len, changes))) ** -0.5

    def shrunk(vectors: np.ndarray) -> np.ndarray:
        return np.asarray(vectors - (vectors @ directions.T * shrinkage) @ directions)

    count = len(schema.classes)
    likelihood = Likelihood(labels, as_choices(count, [Group(tuple(range(count)), True)] * schema.exclusive))
    kernel, bias, _ = fit_linear(shrunk((features - centre) / scale), likelihood, count, title="Fitting the last layer")
    kernel = shrunk(kernel) / scale
    return Refitted(original, readings, kernel.T, bias - kernel @ centre)
