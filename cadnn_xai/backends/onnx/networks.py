"""The networks that are ONNX graphs throughout. They run, load and export with neither TensorFlow nor PyTorch."""

import json
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...io.files import PathLike, write_json
from ...scores import Group
from ..features import LayerFeatures, as_features
from ..network import SCORES, Describing, Network, Serving, TappedNetwork, describing_layer
from .classifier import OnnxClassifier
from .sessions import Session

if TYPE_CHECKING:
    from .graph import Tensor

FEATURES, OVERRIDES = "features", "overrides"


class _OnnxFiles(Network):
    classifier: OnnxClassifier

    def versions(self) -> dict[str, str]:
        return {"onnx": version("onnx")}

    def weights(self) -> list[np.ndarray]:
        return [np.frombuffer(self.classifier.content, np.uint8)]

    def write(self, folder: Path) -> list[str]:
        (folder / "classifier.onnx").write_bytes(self.classifier.content)
        write_json(folder / "layers.json", self.classifier.layout)
        return ["classifier", "layers"]

    def export(self, serve: Serving, describe: Describing, path: PathLike, force: bool) -> Path:
        from .exporting import write_export

        return write_export(self.classifier, serve, describe, Path(path), force)


class OnnxTappedNetwork(_OnnxFiles, TappedNetwork):
    def traced(self, images: "Tensor", xp: Any) -> dict[str, Any]:
        scores, activations = self.classifier.traced(images, self.read_layers, xp)
        return {SCORES: scores, **activations}


class OnnxNetwork(_OnnxFiles):
    """A classifier, and a `head` that reads some of its layers. A CADNN's head gives the classes too."""

    def __init__(
        self,
        classifier: OnnxClassifier,
        head: bytes,
        readings: Sequence[LayerFeatures],
        groups: Sequence[Any],
        levels: Sequence[Sequence[int]],
    ) -> None:
        self.classifier, self._head, self._readings, self._session = classifier, head, readings, Session(head)
        self.groups = [Group(tuple(columns), exhaustive) for columns, exhaustive in groups]
        self.levels = [slice(*columns) for columns in levels]
        self.read_layers, self._describing = [reading["layer"] for reading in readings], describing_layer(classifier)
        self._layers = list(dict.fromkeys([*self.read_layers, self._describing["layer"]]))
        self._widths = {name: shape[1] for name, shape in self._session.output_shapes.items()}
        self.kind = "cadnn" if "classes" in self._widths else "post-hoc"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.classifier, self._head, *self.describe().values())

    def outputs(self, images: np.ndarray, overrides: np.ndarray | None = None) -> dict[str, np.ndarray]:
        scores, activations = self.classifier.run(images, self._layers)
        if overrides is None:
            overrides = np.full((len(images), 1, self._widths["concepts"]), np.nan)
        features = np.repeat(as_features(activations, self._readings), overrides.shape[1], axis=0)
        rows = overrides.reshape(len(features), overrides.shape[2]).astype(np.float32)
        computed = self._session({FEATURES: features, OVERRIDES: rows})
        return {"classes": scores, **computed, "features": as_features(activations, [self._describing])}

    def traced(self, images: "Tensor", xp: Any) -> dict[str, Any]:
        from onnx import ModelProto

        scores, activations = self.classifier.traced(images, self._layers, xp)
        features = as_features(activations, self._readings, xp)
        inputs = {FEATURES: features, OVERRIDES: features[:, :1] + np.full(self._widths["concepts"], np.nan)}
        examples = {name: np.zeros((images.shape[0], width), np.float32) for name, width in self._widths.items()}
        computed = images.graph.call(ModelProto.FromString(self._head), "head/", inputs, examples)
        return {"classes": scores, **computed, "features": as_features(activations, [self._describing], xp)}

    def describe(self) -> dict[str, Any]:
        levels = [(level.start, level.stop) for level in self.levels]
        return {"readings": self._readings, "groups": self.groups, "levels": levels}

    def weights(self) -> list[np.ndarray]:
        return [*super().weights(), np.frombuffer(self._head, np.uint8)]

    def write(self, folder: Path) -> list[str]:
        (folder / "head.onnx").write_bytes(self._head)
        return sorted([*super().write(folder), "head"])


def load_network(files: Mapping[str, Path], arguments: Mapping[str, Any]) -> Network:
    classifier = OnnxClassifier(files["classifier"].read_bytes(), json.loads(files["layers"].read_bytes()))
    if "tapped" in arguments:
        return OnnxTappedNetwork(classifier, arguments["tapped"])
    described = (arguments[key] for key in ("readings", "groups", "levels"))
    return OnnxNetwork(classifier, files["head"].read_bytes(), *described)
