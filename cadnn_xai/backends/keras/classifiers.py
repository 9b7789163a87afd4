"""How a user's classifier takes its images, and gives its scores."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import tensorflow as tf

from ...errors import InputError
from .tapping import Tapped

IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_SCALES: dict[str, Callable[[Any], Any]] = {
    "none": lambda x: x,
    "unit": lambda x: x / 255,
    "symmetric": lambda x: x / 127.5 - 1,
    "imagenet": lambda x: (x / 255 - IMAGENET_MEAN) / IMAGENET_DEVIATION,
    "caffe": lambda x: x[..., ::-1] - (103.939, 116.779, 123.68),
}
# The same scales on pixels that OpenCV read. Caffe's own reversal then brings them back to RGB.
_AFTER_REVERSAL = {"bgr": "none", "unit-bgr": "unit", "symmetric-bgr": "symmetric", "imagenet-bgr": "imagenet",
                   "caffe-rgb": "caffe"}  # fmt: skip
PREPROCESSINGS = (*_SCALES, *_AFTER_REVERSAL)


def preprocessings_for(channels: int) -> tuple[str, ...]:
    """The commonest first."""
    return PREPROCESSINGS if channels == 3 else PREPROCESSINGS[:3]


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
    if preprocessing in _AFTER_REVERSAL:
        images, preprocessing = images[..., ::-1], _AFTER_REVERSAL[preprocessing]
    images = _SCALES[preprocessing](images)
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
    return len(declared) == len(shape) and all(own in (None, size) for own, size in zip(declared, shape, strict=True))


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


def tap(classifier: keras.Model, image_shape: Sequence[int], preprocessing: str) -> Tapped:
    return Tapped(classifier, model_input(classifier, tf.zeros((1, *image_shape)), preprocessing).shape[1:])
