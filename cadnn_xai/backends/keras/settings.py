"""Keras reads a user's `keras.json` whenever a layer is built, and some layers read it again when they run."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import keras
import tensorflow as tf


@contextmanager
def laid_out(data_format: str = "channels_last") -> Iterator[None]:
    with ExitStack() as restore:
        if (theirs := keras.config.image_data_format()) != data_format:
            restore.callback(keras.config.set_image_data_format, theirs)
            keras.config.set_image_data_format(data_format)
        yield


@contextmanager
def keras_defaults() -> Iterator[None]:
    """Channels last and float32, for the layers that we build. A user's own layers keep what they were built with."""
    with laid_out(), ExitStack() as restore:
        restore.callback(keras.config.set_dtype_policy, keras.config.dtype_policy())
        restore.callback(keras.config.set_floatx, keras.config.floatx())
        keras.config.set_floatx("float32")
        keras.config.set_dtype_policy("float32")
        yield


def has_gpu() -> bool:
    return bool(tf.config.get_visible_devices("GPU"))
