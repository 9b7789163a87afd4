"""A `Classifier` that a user wrote, with its pixels scaled and its answers checked."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import InputError
from ..scores import Schema
from .classifier import Classifier
from .opening.unopened import Unopened, wrong_shape
from .pixel_scales import scaled


def _is_shape(shape: object) -> bool:
    return isinstance(shape, Sequence) and bool(shape) and all(isinstance(n, int | np.integer) and n > 0 for n in shape)


class Supplied(Classifier):
    def __init__(self, theirs: Classifier, preprocessing: str = "none") -> None:
        self._theirs, self._preprocessing, self._name = theirs, preprocessing, type(theirs).__name__
        image_shape, layers = getattr(theirs, "image_shape", ()), getattr(theirs, "layers", None)
        if not _is_shape(image_shape) or len(image_shape) != 3:
            raise InputError(f"{self._name}.image_shape must be (height, width, channels), but it is {image_shape!r}.")
        if not (layers and hasattr(layers, "items") and all(map(_is_shape, layers.values()))):
            raise InputError(
                f"{self._name}.layers must give each hidden layer's shape, as in {{'hidden': (64,)}}, but it is "
                f"{layers!r}."
            )
        self.image_shape = tuple(map(int, image_shape))
        self.layers = {name: tuple(map(int, shape)) for name, shape in layers.items()}

    def _checked_scores(self, scores: Any, count: int, method: str) -> np.ndarray:
        if np.ndim(scores) not in (1, 2) or len(scores) != count:
            raise InputError(
                f"{self._name}.{method} must give scores of shape ({count}, classes) for a batch of {count}, but they "
                f"have the shape {np.shape(scores)}."
            )
        return np.array(scores, np.float32).reshape(count, -1)

    def run(self, images: np.ndarray, layers: Sequence[str] = ()) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        # Copied both ways, since their code may work in place, or fill the same array on every call.
        pixels = np.ascontiguousarray(scaled(np.array(images, np.float32), self._preprocessing), np.float32)
        answer = self._theirs.run(pixels, layers)
        if not (isinstance(answer, tuple) and len(answer) == 2 and hasattr(answer[1], "get")):
            raise InputError(f"{self._name}.run must return the class scores and a dict of activations, as a pair.")
        for layer in layers:
            if (shape := np.shape(answer[1].get(layer, ()))) != (expected := (len(images), *self.layers[layer])):
                given = f"they have the shape {shape}" if layer in answer[1] else "it left them out"
                raise InputError(
                    f"{self._name}.run must give activations of shape {expected} for {layer!r}, but {given}."
                )
        activations = {layer: np.array(answer[1][layer], np.float32) for layer in layers}
        return self._checked_scores(answer[0], len(images), "run"), activations

    def finish(self, layer: str, activations: np.ndarray) -> np.ndarray:
        scores = self._theirs.finish(layer, np.array(activations, np.float32))
        return self._checked_scores(scores, len(activations), "finish")

    def untrained(self, seed: int) -> Classifier | None:
        copy = self._theirs.untrained(seed)
        return None if copy is None else Supplied(copy, self._preprocessing)

    def default_layers(self) -> list[str]:
        return self._theirs.default_layers()

    def slopes(self, layer: str, activations: np.ndarray, weights: np.ndarray, schema: Schema) -> np.ndarray:
        gives_its_own = type(self._theirs).slopes is not Classifier.slopes
        return (self._theirs if gives_its_own else super()).slopes(layer, activations, weights, schema)  # type: ignore[union-attr]


class UnopenedSupplied(Unopened):
    def __init__(self, theirs: Classifier) -> None:
        self._theirs, self.image_shape = theirs, Supplied(theirs).image_shape

    def scores(self, images: np.ndarray, preprocessing: str) -> np.ndarray | None:
        return self.classifier(images.shape[1:], preprocessing).scores(images)

    def classifier(self, image_shape: tuple[int, ...], preprocessing: str) -> Classifier:
        if image_shape != self.image_shape:
            raise wrong_shape(self.image_shape, image_shape)
        return Supplied(self._theirs, preprocessing)

    def scales_itself(self, image_shape: tuple[int, ...]) -> bool:
        return True
