"""Run a function over any number of images, a batch at a time."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from ...cluster import map_on_ray
from ...io.progress import track
from ...io.storage import Array, batches
from .settings import laid_out

_VALUES_PER_BATCH = 1 << 21
_MOST_FIXED_WEIGHTS = 4_000_000  # folding holds many copies of them
BATCHES_PER_SHARD = 8  # what a Ray worker is given at once


def batch_size_for(image_shape: Sequence[int]) -> int:
    return int(np.clip(_VALUES_PER_BATCH // math.prod(image_shape), 8, 512))


def as_graph(function: Callable[..., Any], **options: Any) -> Any:
    """Without AutoGraph, as in Keras. It takes most of the time of tracing, and nothing here branches on a tensor."""
    # TensorFlow counts traces by code object, so without `partial` a fifth explainer gets a false retracing warning.
    return tf.function(partial(laid_out()(function)), autograph=False, **options)


def on_images(function: Callable[[tf.Tensor], Any], image_shape: Sequence[int]) -> Any:
    """`function` as a graph, for any number of images."""
    return as_graph(function, input_signature=[tf.TensorSpec((None, *image_shape), tf.float32, name="images")])


def with_fixed_weights(function: Callable[..., Any], models: Iterable[keras.Model]) -> Callable[..., Any]:
    """For a graph whose weights are constants, so that TensorFlow can fold each normalisation into its convolution."""
    weights = [weight for model in models for weight in model.weights]
    if sum(math.prod(weight.shape) for weight in weights) > _MOST_FIXED_WEIGHTS:
        return function

    def fixed(*arguments: Any) -> Any:
        with tf.init_scope():
            values = [weight.numpy() for weight in weights]
        with keras.StatelessScope(list(zip(weights, map(tf.constant, values), strict=True))):
            return function(*arguments)

    return fixed


def _as_floats(array: np.ndarray) -> tf.Tensor:
    # Bytes are widened by TensorFlow, which is ten times quicker than copying floats into it.
    return tf.cast(np.asarray(array, np.uint8 if array.dtype == np.uint8 else np.float32), tf.float32)


class _Batched:
    """A function of images that travels as itself, and is made a graph on arrival."""

    def __init__(self, function: Callable[[tf.Tensor], Any], image_shape: Sequence[int]) -> None:
        self._arguments, self._graph = (function, image_shape), on_images(function, image_shape)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    def __call__(self, images: np.ndarray) -> Any:
        return in_batches(self._graph, images)


def in_shards(
    function: Callable[[tf.Tensor], Any], parts: Sequence[Array], ray: str | None, title: str
) -> Iterator[tuple[int, Any]]:
    """The function's results for a run of images at a time, in order, each with the position of its set of images.

    With `ray`, the function is pickled, and runs on that cluster.
    """
    shape = parts[0].shape[1:]
    size, work = batch_size_for(shape) * (BATCHES_PER_SHARD if ray else 1), _Batched(function, shape)
    owners = [number for number, images in enumerate(parts) for _ in range(0, len(images), size)]
    shards = (shard for images in parts for shard in batches(images, size))
    results = map_on_ray(work, shards, ray, title) if ray else map(work, track(shards, title, len(owners)))
    return zip(owners, results, strict=True)


def in_batches(function: Callable[..., Any], images: Array, *others: np.ndarray, title: str = "Predicting") -> Any:
    """Apply a function to images, and to matching rows of other arrays, and join its arrays or dicts of arrays."""
    size = batch_size_for(images.shape[1:])
    parts = zip(*(batches(array, size) for array in (images, *others)), strict=True)
    results = [
        tf.nest.map_structure(np.asarray, function(*map(_as_floats, arrays)))
        for arrays in track(parts, title, math.ceil(len(images) / size))
    ]
    return joined(results)


def joined(results: Sequence[Any]) -> Any:
    return tf.nest.map_structure(lambda *arrays: np.concatenate(arrays), *results)
