"""Write a SavedModel, which TensorFlow serves without this package."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from . import arrays
from .graphs import on_images


def write_saved_model(
    graph: Callable[[Any, Any], dict[str, Any]], models: Iterable[keras.Model], image_shape: Sequence[int], folder: Path
) -> None:
    module = tf.Module()
    module.weights = [variable.value for model in models for variable in model.variables]
    module.serve = on_images(lambda images: graph(images, arrays), image_shape)
    tf.saved_model.save(module, str(folder), signatures={"serving_default": module.serve})
