"""What an explainer needs of its network, whichever way the concepts got there."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import keras
import numpy as np
import tensorflow as tf

from ..networks.activations import Tapped
from ..progress import track
from ..storage import batches

_VALUES_PER_BATCH = 1 << 21


def batch_size_for(image_shape: Sequence[int]) -> int:
    return int(np.clip(_VALUES_PER_BATCH // math.prod(image_shape), 8, 512))


def on_images(function: Callable[[tf.Tensor], Any], image_shape: Sequence[int]) -> Any:
    """`function` as a graph, for any number of images."""
    images = tf.TensorSpec((None, *image_shape), tf.float32, name="images")
    # TensorFlow counts traces by code object, so without `partial` a fifth explainer gets a false retracing warning.
    return tf.function(partial(function), input_signature=[images])


def _as_floats(array: np.ndarray) -> tf.Tensor:
    # Bytes are widened by TensorFlow, which is ten times quicker than copying floats into it.
    return tf.cast(np.asarray(array, np.uint8 if array.dtype == np.uint8 else np.float32), tf.float32)


def in_batches(function: Callable[..., Any], images: Any, *others: np.ndarray, title: str = "Predicting") -> Any:
    """Apply a function to images, and to matching rows of other arrays, and join its arrays or dicts of arrays."""
    size = batch_size_for(images.shape[1:])
    parts = zip(*(batches(array, size) for array in (images, *others)), strict=True)
    results = [
        tf.nest.map_structure(np.asarray, function(*map(_as_floats, arrays)))
        for arrays in track(parts, title, math.ceil(len(images) / size))
    ]
    return tf.nest.map_structure(lambda *arrays: np.concatenate(arrays), *results)


class Network(ABC):
    """From 0..255 pixels to class scores and concept probabilities.

    `tapped` is the Keras model that gives the class scores. `levels` has the concepts' columns in each level that the
    classes are computed from; it is empty where they only watch. `read_layers` are those that concepts come from.
    """

    kind: ClassVar[str]
    image_shape: tuple[int, ...]
    tapped: Tapped
    levels: list[slice]
    read_layers: list[str]
    models: dict[str, keras.Model]

    @abstractmethod
    def outputs(self, images: tf.Tensor, settings: tf.Tensor | None = None) -> dict[str, tf.Tensor]:
        """`classes` and `concepts`, and `free` if it has free neurons.

        `settings` is (N, M), with NaN for a concept left alone. As (N, S, M), it gives S rows for each image, for the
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

    def write(self, folder: Path) -> dict[str, Any]:
        for name, model in self.models.items():
            model.save(folder / f"{name}.keras")
        return {"kind": self.kind, "models": list(self.models), "arguments": self.describe()}
