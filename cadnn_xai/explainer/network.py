"""What an explainer needs of its network, whichever way the concepts got there."""

import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import keras
import tensorflow as tf

from ..backends.keras.model_files import load_model, packed, unpacked
from ..backends.keras.tapping import Tapped
from ..manifest import SavedNetwork

# By name, since the methods build on this package.
_KINDS = {
    "post-hoc": "cadnn_xai.concepts.network:PostHocNetwork",
    "cadnn": "cadnn_xai.cadnn.network:CadnnNetwork",
    "graft": "cadnn_xai.concepts.graft.network:GraftNetwork",
}


class Network(ABC):
    """From 0..255 pixels to class scores and concept probabilities.

    `tapped` is the Keras model that gives the class scores. `levels` has the concepts' columns in each level that the
    classes are computed from; it is empty where they only watch. `read_layers` are those that concepts come from.
    `exhaustive` has the columns of each softmax that cannot say "none of these".
    """

    kind: ClassVar[str]
    image_shape: tuple[int, ...]
    tapped: Tapped
    levels: list[slice]
    read_layers: list[str]
    exhaustive: Sequence[Sequence[int]] = ()
    models: dict[str, keras.Model]

    @abstractmethod
    def outputs(self, images: tf.Tensor, overrides: tf.Tensor | None = None) -> dict[str, tf.Tensor]:
        """`classes`, `concepts`, `features` (a vector that describes the image), and `free` if it has free neurons.

        `overrides` is (N, M), with NaN for a concept left alone. As (N, S, M), it gives S rows for each image, for the
        price of one pass through the backbone.
        """

    @abstractmethod
    def prepared(self, images: tf.Tensor) -> tf.Tensor:
        """The images as `tapped` takes them."""

    @abstractmethod
    def class_scores(self, output: Any) -> tf.Tensor:
        """(N, K) from what `tapped` returns."""

    def describe(self) -> dict[str, Any]:
        """What the manifest must hold, beside the Keras files, to build this again."""
        return {}

    def write(self, folder: Path) -> SavedNetwork:
        for name, model in self.models.items():
            model.save(folder / f"{name}.keras")
        return {"kind": self.kind, "models": list(self.models), "arguments": self.describe()}

    def __reduce__(self) -> tuple[Any, ...]:
        """Travels as its Keras files, since graphs and wrapped layers cannot."""
        models = {name: packed(model) for name, model in self.models.items()}
        return _unpickled, (type(self), self.image_shape, models, self.describe())


def read_network(
    folder: Path,
    saved: SavedNetwork,
    image_shape: Sequence[int],
    custom_objects: Mapping[str, Any] | None,
    safe_mode: bool,
) -> Network:
    models = {name: load_model(folder / f"{name}.keras", custom_objects, safe_mode) for name in saved["models"]}
    network: Network = pkgutil.resolve_name(_KINDS[saved["kind"]])(image_shape, **models, **saved["arguments"])
    return network


def _unpickled(kind: Any, image_shape: Sequence[int], models: Mapping[str, Any], arguments: Mapping[str, Any]) -> Any:
    return kind(image_shape, **{name: unpacked(*model) for name, model in models.items()}, **arguments)
