"""Make TensorFlow graphs of functions, and call them on NumPy arrays."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from .settings import laid_out

_MOST_FIXED_WEIGHTS = 4_000_000  # folding holds many copies of them


def on_images(function: Callable[..., Any], image_shape: Sequence[int], *others: Sequence[int | None]) -> Any:
    """`function` as a graph, for any number of images. `others` has the shape of a row of each further argument.

    AutoGraph is off, as in Keras. It takes most of the time of tracing, and nothing here branches on a tensor.
    """
    images = tf.TensorSpec((None, *image_shape), tf.float32, name="images")
    signature = [images, *(tf.TensorSpec((None, *shape), tf.float32) for shape in others)]
    # TensorFlow counts traces by code object, so without `partial` a fifth explainer gets a false retracing warning.
    return tf.function(partial(laid_out()(function)), autograph=False, input_signature=signature)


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


def as_floats(array: np.ndarray) -> tf.Tensor:
    # Bytes are widened by TensorFlow, which is ten times quicker than copying floats into it.
    return tf.cast(np.asarray(array, np.uint8 if array.dtype == np.uint8 else np.float32), tf.float32)


def on_arrays(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function of tensors, with NumPy in and NumPy out."""
    return lambda *arrays: tf.nest.map_structure(np.asarray, function(*map(as_floats, arrays)))
