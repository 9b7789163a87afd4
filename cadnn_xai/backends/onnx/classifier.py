"""An ONNX graph as a `Classifier`. It is parsed only when it must be cut, copied or exported."""

import threading
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np
from cachetools import LRUCache, cachedmethod

from ..classifier import Classifier
from .layers import Tap
from .sessions import Session

if TYPE_CHECKING:
    from onnx import ModelProto

    from .graph import Tensor

IMAGES, SCORES = "images", "scores"
THEIRS = "model/"  # before the names in the user's own graph
_MOST_SESSIONS = 4  # each holds a copy of the weights


class GraphLayout(TypedDict):
    """`taps` has the fields of each layer's `Tap`. `batch_size` is None if the graph takes any number of images."""

    image_shape: Sequence[int]
    batch_size: int | None
    opset: int
    class_count: int
    taps: Mapping[str, Sequence[Any]]
    defaults: Sequence[str]


class OnnxClassifier(Classifier):
    """`content` is a model from pixels to class scores."""

    adapter = "onnx"

    def __init__(self, content: bytes, layout: GraphLayout) -> None:
        self.content, self.layout, self.image_shape = content, layout, tuple(layout["image_shape"])
        self._taps = {name: Tap(*fields) for name, fields in layout["taps"].items()}
        self.layers = {name: tuple(tap.shape) for name, tap in self._taps.items()}
        self._sessions: LRUCache[Any, Session] = LRUCache(_MOST_SESSIONS)
        self._tails: LRUCache[Any, Session] = LRUCache(_MOST_SESSIONS)
        self._building = threading.Condition()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.content, self.layout)

    @cached_property
    def model(self) -> "ModelProto":
        from onnx import ModelProto

        return ModelProto.FromString(self.content)

    @cachedmethod(lambda self: self._sessions, condition=lambda self: self._building)
    def _session(self, tensors: frozenset[str]) -> Session:
        """One for each set of tensors, since a tensor that is given out cannot be fused away."""
        return Session(self.content, sorted(tensors))

    @cachedmethod(lambda self: self._tails, condition=lambda self: self._building)
    def _tail(self, layer: str) -> Session:
        from .structure import is_bypassed, tail_of

        if (tap := self._taps[layer]).tokens or is_bypassed(self.model, tap.tensor):
            raise NotImplementedError
        return Session(tail_of(self.model, tap.tensor, tap.stored, tap.dtype).SerializeToString())

    def run(self, images: np.ndarray, layers: Sequence[str] = ()) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        taps = {layer: self._taps[layer] for layer in layers}
        values = self._session(frozenset(tap.tensor for tap in taps.values()))({IMAGES: np.asarray(images, np.float32)})
        return values[SCORES], {layer: tap.read(values[tap.tensor]) for layer, tap in taps.items()}

    def finish(self, layer: str, activations: np.ndarray) -> np.ndarray:
        tap = self._taps[layer]
        blank = np.zeros((len(activations), *self.image_shape), np.float32)  # only its shape can matter
        return self._tail(layer)({tap.tensor: tap.written(activations), IMAGES: blank})[SCORES]

    def traced(self, images: "Tensor", layers: Sequence[str], xp: Any) -> tuple["Tensor", dict[str, "Tensor"]]:
        """`run`, as a part of a larger graph."""
        taps, count = {layer: self._taps[layer] for layer in layers}, images.shape[0]
        examples = {tap.tensor: np.zeros((count, *tap.stored), tap.dtype) for tap in taps.values()}
        examples[SCORES] = np.zeros((count, self.layout["class_count"]), np.float32)
        values = images.graph.call(self.model, "classifier/", {IMAGES: images}, examples)
        return values[SCORES], {layer: tap.read(values[tap.tensor], xp) for layer, tap in taps.items()}

    def untrained(self, seed: int) -> Classifier | None:
        from .untrained import untrained_copy

        model = untrained_copy(self.model, THEIRS, seed)
        return model and OnnxClassifier(model.SerializeToString(), self.layout)

    def default_layers(self) -> list[str]:
        return list(self.layout["defaults"])
