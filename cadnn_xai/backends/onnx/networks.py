"""The networks that are ONNX graphs throughout. They run, load and export with neither TensorFlow nor PyTorch."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import onnx

from ...fitting.mappings import Mappings
from ...io.embedded import EXPORTED_FILE, ONNX_SUFFIX, embed
from ...io.files import PathLike, check_destination, check_file_destination, drafted
from ...scores import Group
from ..classifier import Classifier
from ..features import LayerFeatures, as_features
from ..network import Describing, Network, Serving, describing_layer
from . import arrays
from .classifier import IMAGES, OnnxClassifier
from .files import read_model
from .graph import EXAMPLES, Graph, Tensor
from .sessions import Session
from .structure import declared_shape, opset_of

_FEATURES, _OVERRIDES = "features", "overrides"
Head = Callable[[Tensor, Tensor], Mapping[str, Tensor]]


class OnnxNetwork(Network):
    """A classifier, and a `head` that reads some of its layers. A CADNN's head gives the classes too."""

    classifier: OnnxClassifier

    def __init__(
        self,
        classifier: OnnxClassifier,
        head: onnx.ModelProto,
        readings: Sequence[LayerFeatures],
        groups: Sequence[Any],
        levels: Sequence[Sequence[int]],
    ) -> None:
        self.classifier, self._head, self._readings = classifier, head, readings
        self.groups = [Group(tuple(columns), exhaustive) for columns, exhaustive in groups]
        self.levels = [slice(*columns) for columns in levels]
        self.kind = "cadnn" if "classes" in (entry.name for entry in head.graph.output) else "post-hoc"
        self.read_layers, self._describing = [reading["layer"] for reading in readings], describing_layer(classifier)
        self._layers = list(dict.fromkeys([*self.read_layers, self._describing["layer"]]))
        self._session = Session(head)
        self._widths = {entry.name: declared_shape(entry)[1] or 0 for entry in head.graph.output}

    @classmethod
    def of(cls, classifier: OnnxClassifier, head: Head, widths: tuple[int, int], *described: Any) -> Self:
        """`head` takes features and overrides, which have these `widths`."""
        graph = Graph(opset_of(classifier.model))
        outputs = head(graph.input(_FEATURES, widths[:1]), graph.input(_OVERRIDES, widths[1:]))
        return cls(classifier, graph.finished(outputs), *described)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.classifier, self._head, *self.describe().values())

    def outputs(self, images: np.ndarray, overrides: np.ndarray | None = None) -> dict[str, np.ndarray]:
        scores, activations = self.classifier.run(images, self._layers)
        if overrides is None:
            overrides = np.full((len(images), 1, self._widths["concepts"]), np.nan)
        features = np.repeat(as_features(activations, self._readings), overrides.shape[1], axis=0)
        rows = overrides.reshape(len(features), overrides.shape[2]).astype(np.float32)
        computed = self._session({_FEATURES: features, _OVERRIDES: rows})
        return {"classes": scores, **computed, "features": as_features(activations, [self._describing])}

    def traced(self, images: Tensor, xp: Any) -> dict[str, Any]:
        scores, activations = self.classifier.traced(images, self._layers, xp)
        features = as_features(activations, self._readings, xp)
        inputs = {_FEATURES: features, _OVERRIDES: features[:, :1] + np.full(self._widths["concepts"], np.nan)}
        examples = {name: np.zeros((EXAMPLES, width), np.float32) for name, width in self._widths.items()}
        computed = images.graph.call(self._head, "head/", inputs, examples)
        return {"classes": scores, **computed, "features": as_features(activations, [self._describing], xp)}

    def describe(self) -> dict[str, Any]:
        levels = [(level.start, level.stop) for level in self.levels]
        return {"readings": self._readings, "groups": self.groups, "levels": levels}

    def versions(self) -> dict[str, str]:
        return {"onnx": onnx.__version__}

    def weights(self) -> list[np.ndarray]:
        return [np.frombuffer(model.SerializeToString(), np.uint8) for model in (self.classifier.model, self._head)]

    def write(self, folder: Path) -> list[str]:
        models = {"classifier": self.classifier.model, "head": self._head}
        for name, model in models.items():
            (folder / f"{name}{ONNX_SUFFIX}").write_bytes(model.SerializeToString())
        return list(models)

    def export(self, serve: Serving, describe: Describing, path: PathLike, force: bool) -> Path:
        """One file. Given a folder, it goes in there under the name that model servers look for."""
        file = Path(path)
        if file.suffix.lower() != ONNX_SUFFIX:
            check_destination(file, force)
            file /= EXPORTED_FILE
        check_file_destination(file, force)
        graph = Graph(opset_of(self.classifier.model), self.classifier.batch_size)
        model = graph.finished(serve(graph.input(IMAGES, self.classifier.image_shape), arrays))
        with tempfile.TemporaryDirectory() as folder:
            describe(Path(folder))
            embed(Path(folder), model)
        with drafted(file) as draft:
            draft.write_bytes(model.SerializeToString())
        return file


def with_mappings(classifier: Classifier, mappings: Mappings, readings: Sequence[LayerFeatures]) -> Network:
    assert isinstance(classifier, OnnxClassifier)

    def head(features: Tensor, _: Tensor) -> dict[str, Tensor]:
        return {"concepts": mappings.probabilities(features, arrays)}

    widths = len(mappings.mean), len(mappings.networks)
    return OnnxNetwork.of(classifier, head, widths, readings, mappings.groups, [])


def load_network(files: Mapping[str, Path], arguments: Mapping[str, Any]) -> Network:
    classifier, head = OnnxClassifier(read_model(files["classifier"])), read_model(files["head"])
    return OnnxNetwork(classifier, head, arguments["readings"], arguments["groups"], arguments["levels"])
