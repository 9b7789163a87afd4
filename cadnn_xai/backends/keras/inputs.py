"""How a user's classifier takes its images, and gives its scores."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from ...errors import InputError
from ..pixel_scales import scaled


def single_output(output: Any) -> tf.Tensor:
    parts = tf.nest.flatten(output)
    if len(parts) != 1 or len(parts[0].shape) > 2:
        raise InputError(
            f"The model gives {[tuple(part.shape) for part in parts]}, but one output of shape (N, classes) is needed. "
            "Keep only that one, with keras.Model(model.input, output)."
        )
    return tf.cast(parts[0] if len(parts[0].shape) == 2 else parts[0][:, None], tf.float32)


def model_input(model: keras.Model, images: tf.Tensor, preprocessing: str) -> tf.Tensor:
    """Preprocessed images, without their channel axis or flattened if the model was built for that."""
    images = scaled(images, preprocessing)
    shape = declared_shape(model)
    return tf.reshape(images, (-1, *shape)) if shape and len(shape) < 3 else images


def declared_shape(model: keras.Model) -> tuple[int | None, ...] | None:
    """The shape of one input, where the model states it. A subclassed model may not."""
    try:
        inputs = model.inputs
    except (AttributeError, ValueError):
        return None
    if len(inputs) != 1:
        raise InputError(f"The model has {len(inputs)} inputs. It must take images alone.")
    return tuple(inputs[0].shape[1:])


def fits(declared: Sequence[int | None], shape: Sequence[int]) -> bool:
    return len(declared) == len(shape) and all(
        stated in (None, size) for stated, size in zip(declared, shape, strict=True)
    )


def own_converter(model: keras.Model) -> keras.Layer | None:
    """The layer with which a keras-hub task resizes and scales its images."""
    return getattr(getattr(model, "preprocessor", None), "image_converter", None)


def image_shape_of(model: keras.Model) -> tuple[int | None, ...]:
    """(H, W, C), with None where the model leaves it open."""
    shape = declared_shape(model) or ()
    if len(shape) == 3 and shape[0] in (1, 3) and shape[2] not in (1, 3):  # channels first
        shape = (*shape[1:], shape[0])
    if len(shape) == 3 and (size := getattr(own_converter(model), "image_size", None)):
        return (*size, shape[2])
    return shape if len(shape) == 3 else (*shape, 1) if len(shape) == 2 else (None,) * 3
