"""The graft's network: a post-hoc network, or a CADNN of one level, whose classes are computed anew from concepts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..backends.classifier import Classifier
from ..backends.network import Describing, Network, Serving
from ..backends.overriding import evened, overridden
from ..io.files import PathLike
from .graft_head import GraftHead

_LAYER = "concepts"


class _GraftClassifier(Classifier):
    """A graft as a classifier. Its one layer is all that its head reads: the logits of the concepts and the classes."""

    def __init__(self, post_hoc: Network, head: GraftHead) -> None:
        self._post_hoc, self._head, schema = post_hoc, head, head.schema
        self._on_logits = GraftHead(head.rows, schema.of_logits)
        self.image_shape = post_hoc.classifier.image_shape
        self.layers = {_LAYER: (len(schema.concepts) + len(schema.classes),)}

    def run(self, images: np.ndarray, layers: Sequence[str] = ()) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        outputs = self._post_hoc.outputs(images)
        concepts = evened(outputs["concepts"], self._post_hoc.groups)
        logits = self._head.log_odds(concepts), self._head.schema.class_logits(outputs["classes"])
        return self._head(concepts, outputs["classes"]), {_LAYER: np.hstack(logits)}

    def finish(self, layer: str, activations: np.ndarray) -> np.ndarray:
        odds, class_logits = np.split(activations.astype(float), [len(self._head.schema.concepts)], axis=1)
        return np.asarray(self._head.decide(odds, self._on_logits.opinions(class_logits)))


class GraftNetwork(Network):
    def __init__(self, post_hoc: Network, head: GraftHead) -> None:
        self._post_hoc, self._head = post_hoc, head
        self.classifier, self.read_layers, self.groups = post_hoc.classifier, post_hoc.read_layers, post_hoc.groups
        self.finder, self.kind = post_hoc.finder, post_hoc.kind if post_hoc.levels else "graft"
        self.levels = [slice(0, len(head.schema.concepts))]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._post_hoc, self._head)

    @property
    def decider(self) -> Classifier:
        return _GraftClassifier(self._post_hoc, self._head)

    def outputs(self, images: np.ndarray, overrides: np.ndarray | None = None) -> dict[str, np.ndarray]:
        outputs = self._post_hoc.outputs(images)
        concepts, scores = outputs["concepts"], outputs["classes"]
        unknown, concepts = np.isnan(concepts), evened(concepts, self.groups)
        if overrides is not None:
            unknown, concepts, scores = (
                np.repeat(array, overrides.shape[1], 0) for array in (unknown, concepts, scores)
            )
            overrides = overrides.reshape(concepts.shape).astype(np.float32)
            unknown, concepts = unknown & np.isnan(overrides), overridden(concepts, overrides, self.groups)
        return outputs | {"concepts": np.where(unknown, np.nan, concepts), "classes": self._head(concepts, scores)}

    def traced(self, images: Any, xp: Any) -> dict[str, Any]:
        outputs = self._post_hoc.traced(images, xp)
        return outputs | {"classes": self._head(evened(outputs["concepts"], self.groups, xp), outputs["classes"], xp)}

    def describe(self) -> dict[str, Any]:
        return {**self._post_hoc.describe(), "steps": self._head.rows, "class_scores": self._head.schema.class_scores}

    def versions(self) -> dict[str, str]:
        return self._post_hoc.versions()

    def weights(self) -> list[np.ndarray]:
        return self._post_hoc.weights()

    def write(self, folder: Path) -> list[str]:
        return self._post_hoc.write(folder)

    def export(self, serve: Serving, describe: Describing, path: PathLike, force: bool) -> Path:
        return self._post_hoc.export(serve, describe, path, force)
