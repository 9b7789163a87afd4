"""Classifiers on one frozen backbone, which runs once for each image however many of them are fitted and tested."""

import hashlib
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from cachetools import LRUCache

from ..classifier import Classifier
from .classifier import OnnxClassifier
from .networks import FEATURES

_BYTES_FOR_A_LAYER = 200 << 20
Activations = dict[str, np.ndarray]


class Memory:
    """A backbone's latest activations, by the pixels that gave them."""

    def __init__(self, backbone: Classifier) -> None:
        self._backbone, self._lock = backbone, threading.Lock()
        self._rows: dict[str, LRUCache[bytes, np.ndarray]] = defaultdict(
            lambda: LRUCache(_BYTES_FOR_A_LAYER, lambda row: row.nbytes)
        )
        self._untrained: dict[int, Memory | None] = {}

    def activations(self, images: np.ndarray, layers: Sequence[str]) -> Activations:
        """With `FEATURES` among them."""
        images, layers = np.ascontiguousarray(images, np.float32), list(dict.fromkeys([*layers, FEATURES]))
        keys = [hashlib.sha256(image.data).digest() for image in images]
        with self._lock:
            rows: dict[str, list[Any]] = {layer: [self._rows[layer].get(key) for key in keys] for layer in layers}
        if new := [place for place in range(len(keys)) if any(rows[layer][place] is None for layer in layers)]:
            computed = self._backbone.run(images[new], layers)[1]
            with self._lock:
                for layer in layers:
                    for place, row in zip(new, computed[layer], strict=True):
                        rows[layer][place] = self._rows[layer][keys[place]] = row.copy()
        return {layer: np.stack(rows[layer]) for layer in layers}

    def untrained(self, seed: int) -> "Memory | None":
        if seed not in self._untrained:
            copy = self._backbone.untrained(seed)
            self._untrained = {seed: Memory(copy) if copy else None}
        return self._untrained[seed]


class RememberingClassifier(OnnxClassifier):
    """It is saved, exported and pickled as the whole graph that it is."""

    def __init__(self, whole: OnnxClassifier, memory: Memory) -> None:
        super().__init__(whole.content, whole.layout)
        self._memory = memory

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxClassifier, (self.content, self.layout)

    def run(self, images: np.ndarray, layers: Sequence[str] = ()) -> tuple[np.ndarray, Activations]:
        activations = self._memory.activations(images, layers)
        return self.finish(FEATURES, activations[FEATURES]), {layer: activations[layer] for layer in layers}

    def untrained(self, seed: int) -> Classifier | None:
        memory = self._memory.untrained(seed)
        return _Untrained(self, memory, seed) if memory else None


class _Untrained(Classifier):
    """Only the backbone's weights are random, so all that follows its features is the trained classifier's."""

    def __init__(self, trained: OnnxClassifier, memory: Memory, seed: int) -> None:
        self.image_shape, self.layers = trained.image_shape, trained.layers
        self._trained, self._memory, self._seed = trained, memory, seed

    @cached_property
    def _whole(self) -> Classifier:
        whole = OnnxClassifier.untrained(self._trained, self._seed)
        assert whole
        return whole

    def run(self, images: np.ndarray, layers: Sequence[str] = ()) -> tuple[np.ndarray, Mapping[str, np.ndarray]]:
        activations = self._memory.activations(images, layers)
        return self.finish(FEATURES, activations[FEATURES]), activations

    def finish(self, layer: str, activations: np.ndarray) -> np.ndarray:
        return (self._trained if layer == FEATURES else self._whole).finish(layer, activations)

    def default_layers(self) -> list[str]:
        return self._trained.default_layers()
