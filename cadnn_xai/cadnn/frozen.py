"""Train a CADNN's levels on the features of a frozen published network, and save the whole as ONNX."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import keras
import numpy as np

from ..backends.batching import in_batches
from ..backends.doors import published_model
from ..backends.features import LayerFeatures
from ..backends.hub import WEIGHTS, is_published, published_file
from ..backends.keras.levels import CadnnLayers
from ..backends.network import Network
from ..backends.original import Original
from ..backends.overriding import overridden
from ..data.dataset import ConceptDataset
from ..data.readers.rereading import read_again
from ..errors import InputError, listing
from ..fitting.likelihood import probabilities
from ..fitting.standardising import centre_and_scale
from ..io.files import file_checksum
from ..io.storage import Array
from ..training.backbones import BACKBONES, Backbone
from ..training.options import RESNET_STAGES, TrainingOptions
from ..training.pretrained import is_built_in_keras
from .model import Level

if TYPE_CHECKING:
    from ..backends.onnx.backbone import FrozenBackbone

_ACTIVATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "relu": lambda x, xp: xp.maximum(x, 0),
    "sigmoid": lambda x, xp: (1 + xp.tanh(x / 2)) / 2,
    "tanh": lambda x, xp: xp.tanh(x),
    "linear": lambda x, xp: x,
}
_VERIFIED_IMAGES = 8


def is_frozen(backbone: Any) -> bool:
    """Whether it is a published network that cannot be rebuilt in Keras."""
    if backbone is None or isinstance(backbone, keras.Model) or (name := str(backbone)) in BACKBONES:
        return False
    return is_published(name) and not is_built_in_keras(name)


def checksum_of(name: str) -> str:
    return file_checksum(published_file(name, WEIGHTS))


@lru_cache(maxsize=1)
def _original(name: str, checksum: str) -> Original:
    return published_model(name, with_head=False)


@lru_cache(maxsize=1)  # a comparison trains several methods on it
def _converted(
    original: Original, image_shape: tuple[int, ...], size: tuple[int, ...], crop: float
) -> "FrozenBackbone":
    from ..backends.onnx.backbone import FrozenBackbone

    return FrozenBackbone(original, image_shape, size, crop)


def _require_fixed(name: str, training: TrainingOptions, levels: Sequence[Level]) -> None:
    if training["augment"] or (training["stages"], training["freeze"]) != (RESNET_STAGES, 0):
        raise InputError(
            f"{name}: stays frozen, and its features are computed once, so augment, stages and freeze do not apply. "
            "Leave them out, or use a ResNet."
        )
    if others := sorted({level.free_activation for level in levels} - set(_ACTIVATIONS)):
        raise InputError(f"On a frozen backbone, free neurons can be {listing(_ACTIVATIONS)}, but not {others[0]!r}.")


def _levels(head: CadnnLayers, x: Any, overrides: Any, xp: Any) -> dict[str, Any]:
    """What `CadnnLayers` computes, with its weights as constants."""

    def logits(dense: Any) -> Any:
        kernel, bias = dense.get_weights()
        return x @ kernel + bias

    def chances(output: Any) -> Any:
        return xp.transpose(probabilities(xp.transpose(logits(output.dense)), output.choices.groups, xp))

    concepts, free_neurons = [], []
    for conceptual, free in head.levels:
        parts = []
        if conceptual:
            values, groups = chances(conceptual), conceptual.choices.groups
            concepts.append(
                values if overrides is None else overridden(values, overrides[:, conceptual.columns], groups, xp)
            )
            parts.append(conceptual.gain * concepts[-1])
        if free:
            parts.append(_ACTIVATIONS[free.activation.__name__](logits(free), xp))
            free_neurons += parts[1:]
        x = xp.concatenate(parts, 1)
    classes = chances(head.classes)
    outputs = {"classes": classes, "concepts": xp.concatenate(concepts, 1) if concepts else classes[:, :0]}
    return outputs | ({"free": xp.concatenate(free_neurons, 1)} if free_neurons else {})


class FrozenStart:
    """Keras sees the standardised features as images of one pixel, which `stand_in` only flattens.

    Files are read at the backbone's own size, unless another was stated. Small images are enlarged to it.
    """

    def __init__(self, training: TrainingOptions, levels: Sequence[Level], data: ConceptDataset) -> None:
        self.name = str(training["backbone"])
        _require_fixed(self.name, training, levels)
        self.checksum = checksum_of(self.name)
        original = _original(self.name, self.checksum)
        assert original.published
        usual, shape = original.published.size, tuple(data.images.shape[1:])
        if shape[2] not in (1, 3):
            raise InputError(f"{self.name}: takes colour or grey images, but these have {shape[2]} channels.")
        is_open = data.files is not None and "image_shape" not in data.stated
        self._image_shape = (*usual, shape[2]) if is_open else shape
        self._resize = original.published.resize.partition("-")[0] if "resize" not in data.stated else data.resize
        size = self._image_shape[:2] if 2 * min(self._image_shape[:2]) >= min(usual) else usual
        self._backbone = _converted(original, self._image_shape, size, training["crop"])
        self.shape = (1, 1, self._backbone.width)
        self.stand_in = Backbone(keras.Sequential([keras.Input(self.shape), keras.layers.Flatten()]))

    def as_read(self, data: ConceptDataset) -> ConceptDataset:
        is_so = (data.images.shape[1:], data.resize) == (self._image_shape, self._resize)
        return data if data.files is None or is_so else read_again(data, self._image_shape, self._resize)

    def features(self, parts: Sequence[Array]) -> list[np.ndarray]:
        self._backbone.verify(parts[0][:_VERIFIED_IMAGES])
        return [
            in_batches(self._backbone.extractor.scores, part, title="Running the frozen backbone") for part in parts
        ]

    def inputs(self, features: Sequence[np.ndarray]) -> list[np.ndarray]:
        """For Keras. They are standardised by the first part."""
        mean, scale = centre_and_scale(features[0])
        return [((part - mean) / scale).reshape(-1, *self.shape) for part in features]

    def network(self, head: CadnnLayers, trained_on: np.ndarray) -> Network:
        from ..backends.onnx import arrays
        from ..backends.onnx.building import head_of
        from ..backends.onnx.networks import FEATURES, OnnxNetwork

        mean, scale = centre_and_scale(trained_on)

        def outputs(features: Any, overrides: Any = None) -> dict[str, Any]:
            return _levels(head, (features - mean) / scale, overrides, arrays)

        classifier = self._backbone.classifier(lambda features: outputs(features)["classes"])
        readings: list[LayerFeatures] = [{"layer": FEATURES, "pooled": False, "features": None}]
        levels = [(output.columns.start, output.columns.stop) for output in head.outputs[:-1]]
        graph = head_of(classifier, outputs, len(mean), head.concept_count)
        return OnnxNetwork(classifier, graph, readings, head.groups, levels)
