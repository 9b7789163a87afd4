"""Run a function over any number of images, a batch at a time."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from ..io.progress import track
from ..io.storage import Array, batches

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


def in_batches(function: Callable[..., Any], images: Array, *others: np.ndarray, title: str = "Predicting") -> Any:
    """Apply a function to images, and to matching rows of other arrays, and join its arrays or dicts of arrays."""
    size = batch_size_for(images.shape[1:])
    parts = zip(*(batches(array, size) for array in (images, *others)), strict=True)
    results = [
        tf.nest.map_structure(np.asarray, function(*map(_as_floats, arrays)))
        for arrays in track(parts, title, math.ceil(len(images) / size))
    ]
    return tf.nest.map_structure(lambda *arrays: np.concatenate(arrays), *results)
