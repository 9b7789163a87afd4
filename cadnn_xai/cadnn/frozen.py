"""Train a CADNN's levels on the features of a frozen published network, and save the whole as ONNX."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import keras
import numpy as np

from ..backends.batching import in_batches
from ..backends.classifier import Classifier
from ..backends.doors import published_model
from ..backends.features import LayerFeatures
from ..backends.hub import WEIGHTS, is_published, published_file
from ..backends.keras.levels import CadnnLayers
from ..backends.levels import ACTIVATIONS, through_levels
from ..backends.network import Network
from ..backends.original import Original
from ..data.dataset import ConceptDataset
from ..data.readers.rereading import read_again
from ..errors import InputError, listing
from ..fitting.standardising import centre_and_scale
from ..io.files import file_checksum
from ..io.storage import Array
from ..training.backbones import BACKBONES, Backbone
from ..training.options import RESNET_STAGES, TrainingOptions
from ..training.pretrained import is_built_in_keras
from .model import Level

if TYPE_CHECKING:
    from ..backends.onnx.backbone import FrozenBackbone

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
    if others := sorted({level.free_activation for level in levels} - set(ACTIVATIONS)):
        raise InputError(f"On a frozen backbone, free neurons can be {listing(ACTIVATIONS)}, but not {others[0]!r}.")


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

    def extractor(self, images: Array) -> Classifier:
        """Its scores are the features. They are checked on a few of the images."""
        self._backbone.verify(images[:_VERIFIED_IMAGES])
        return self._backbone.extractor

    def features(self, parts: Sequence[Array]) -> list[np.ndarray]:
        scores = self.extractor(parts[0]).scores
        return [in_batches(scores, part, title="Running the frozen backbone") for part in parts]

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
            return through_levels(head.weights(), (features - mean) / scale, overrides, arrays)

        classifier = self._backbone.classifier(lambda features: outputs(features)["classes"])
        readings: list[LayerFeatures] = [{"layer": FEATURES, "pooled": False, "features": None}]
        levels = [(output.columns.start, output.columns.stop) for output in head.outputs[:-1]]
        graph = head_of(classifier, outputs, len(mean), head.concept_count)
        return OnnxNetwork(classifier, graph, readings, head.groups, levels)
