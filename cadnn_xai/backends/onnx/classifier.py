"""An ONNX graph as a `Classifier`."""

import json
import threading
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from cachetools import LRUCache, cachedmethod
from onnx import ModelProto, helper

from ..classifier import Classifier
from .graph import EXAMPLES, Tensor
from .layers import Tap
from .sessions import Session
from .structure import declared_shape, downstream, model_of, needed
from .untrained import untrained_copy

IMAGES, SCORES = "images", "scores"
THEIRS = "model/"  # before the names in the user's own graph
_LAYERS = "cadnn_xai/layers"
_MOST_SESSIONS = 4  # each holds a copy of the weights


def is_bypassed(model: ModelProto, tensor: str) -> bool:
    """Whether the scores depend on the image in any other way than through this tensor."""
    return SCORES in downstream(needed(model.graph.node, [SCORES], {tensor}), IMAGES)


class OnnxClassifier(Classifier):
    """Its `model` goes from pixels to class scores, and says in its metadata where its layers are."""

    def __init__(self, model: ModelProto) -> None:
        described = json.loads({entry.key: entry.value for entry in model.metadata_props}[_LAYERS])
        self.model, self._defaults = model, described["defaults"]
        self._taps = {name: Tap(*fields) for name, fields in described["taps"].items()}
        self.layers = {name: tuple(tap.shape) for name, tap in self._taps.items()}
        self.batch_size, *image_shape = declared_shape(model.graph.input[0])
        self.image_shape = tuple(map(int, image_shape))  # type: ignore[arg-type]
        self._sessions: LRUCache[Any, Session] = LRUCache(_MOST_SESSIONS)
        self._tails: LRUCache[Any, Session] = LRUCache(_MOST_SESSIONS)
        self._building = threading.Condition()

    @classmethod
    def of(cls, model: ModelProto, taps: Mapping[str, Tap], defaults: Sequence[str]) -> Self:
        """It takes over the model."""
        helper.set_model_props(model, {_LAYERS: json.dumps({"taps": taps, "defaults": defaults})})
        return cls(model)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model,)

    @cachedmethod(lambda self: self._sessions, condition=lambda self: self._building)
    def _session(self, tensors: frozenset[str]) -> Session:
        """One for each set of tensors, since a tensor that is given out cannot be fused away."""
        return Session(self.model, sorted(tensors))

    @cachedmethod(lambda self: self._tails, condition=lambda self: self._building)
    def _tail(self, layer: str) -> Session:
        tap, graph = self._taps[layer], self.model.graph
        if tap.tokens or is_bypassed(self.model, tap.tensor):
            raise NotImplementedError
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(tap.dtype))
        start = helper.make_tensor_value_info(tap.tensor, kind, [self.batch_size or "batch", *tap.stored])
        return Session(model_of(graph.node, graph.initializer, [start, *graph.input], graph.output, self.model))

    def run(self, images: np.ndarray, layers: Sequence[str] = ()) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        taps = {layer: self._taps[layer] for layer in layers}
        values = self._session(frozenset(tap.tensor for tap in taps.values()))({IMAGES: np.asarray(images, np.float32)})
        return values[SCORES], {layer: tap.read(values[tap.tensor]) for layer, tap in taps.items()}

    def finish(self, layer: str, activations: np.ndarray) -> np.ndarray:
        tap = self._taps[layer]
        blank = np.zeros((len(activations), *self.image_shape), np.float32)  # only its shape can matter
        return self._tail(layer)({tap.tensor: tap.written(activations), IMAGES: blank})[SCORES]

    def traced(self, images: Tensor, layers: Sequence[str], xp: Any) -> tuple[Tensor, dict[str, Tensor]]:
        """`run`, as a part of a larger graph."""
        taps = {layer: self._taps[layer] for layer in layers}
        examples = {tap.tensor: np.zeros((EXAMPLES, *tap.stored), tap.dtype) for tap in taps.values()}
        examples[SCORES] = np.zeros((EXAMPLES, declared_shape(self.model.graph.output[0])[1] or 1), np.float32)
        values = images.graph.call(self.model, "classifier/", {IMAGES: images}, examples)
        return values[SCORES], {layer: tap.read(values[tap.tensor], xp) for layer, tap in taps.items()}

    def untrained(self, seed: int) -> Classifier | None:
        model = untrained_copy(self.model, THEIRS, seed)
        return model and OnnxClassifier(model)

    def default_layers(self) -> list[str]:
        return list(self._defaults)
