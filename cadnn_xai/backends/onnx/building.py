"""Turn what was fitted into ONNX graphs: a network's head."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ...fitting.mappings import Mappings
from ...io.files import drafted
from ..classifier import Classifier
from ..features import LayerFeatures
from ..network import Network
from . import arrays
from .classifier import IMAGES, SCORES, OnnxClassifier
from .graph import GraphBuilder, Tensor
from .networks import FEATURES, OVERRIDES, OnnxNetwork


def head_of(
    classifier: OnnxClassifier, outputs: Callable[[Tensor, Tensor], Mapping[str, Tensor]], features: int, concepts: int
) -> bytes:
    """`outputs` takes so many features, and an override for each concept."""
    graph = GraphBuilder(classifier.layout["opset"])
    model = graph.finished(outputs(graph.input(FEATURES, [features]), graph.input(OVERRIDES, [concepts])))
    return bytes(model.SerializeToString())


def with_mappings(classifier: Classifier, mappings: Mappings, readings: Sequence[LayerFeatures]) -> Network:
    def outputs(features: Tensor, _: Tensor) -> dict[str, Tensor]:
        return {"concepts": mappings.probabilities(features, arrays)}

    assert isinstance(classifier, OnnxClassifier)
    head = head_of(classifier, outputs, len(mappings.mean), len(mappings.networks))
    return OnnxNetwork(classifier, head, readings, mappings.groups, [])


def write_with_head(classifier: Classifier, layers: Sequence[str], head: Callable[..., Tensor], file: Path) -> None:
    assert isinstance(classifier, OnnxClassifier)
    graph = GraphBuilder(classifier.layout["opset"], classifier.layout["batch_size"])
    _, activations = classifier.traced(graph.input(IMAGES, classifier.image_shape), layers, arrays)
    with drafted(file) as draft:
        draft.write_bytes(graph.finished({SCORES: head(activations, arrays)}).SerializeToString())
