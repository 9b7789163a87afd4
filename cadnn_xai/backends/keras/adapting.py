"""Make a user's model take channels-last images and give one output, so that no later code asks what kind it was."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import tensorflow as tf

from ...errors import InputError, listing, require_choice
from ...io.progress import log
from .inputs import declared_shape, fits, model_input, own_converter
from .settings import keras_defaults
from .tapping import TO_CHANNELS_FIRST

_ADAPTED = "_adapted"


@keras_defaults()
def _around(model: keras.Model, shape: Sequence[int | None], run: Callable[[Any], Any]) -> keras.Model:
    """The model is one layer of the result, so its layers' paths start with its name."""
    images = keras.Input(tuple(shape), name=f"{model.name}_images")
    return keras.Model(images, run(images), name=model.name + _ADAPTED)


def _named(model: keras.Model, outputs: Any) -> dict[str, Any]:
    """By key, by layer name or, where there is neither, by position."""
    if isinstance(outputs, dict) and not any(map(tf.nest.is_nested, outputs.values())):
        return {str(key): value for key, value in outputs.items()}
    parts = keras.tree.flatten(outputs)
    inner = model.layers[-1] if model.name.endswith(_ADAPTED) else model
    names = list(getattr(inner, "output_names", ()))
    return dict(zip(names if len(set(names)) == len(parts) else map(str, range(len(parts))), parts, strict=True))


@keras_defaults()
def with_own_inputs(model: keras.Model, image_shape: Sequence[int], preprocessing: str) -> keras.Model:
    """With the steps that bring (H, W, C) images to what it takes: a keras-hub task's converter, or a transposition."""
    if getattr(model, "preprocessor", None) is not None and hasattr(model, "preprocess_samples"):
        # A task runs its preprocessor in `predict` and `fit`, but not when it is called.
        if preprocessing != "none":
            log.info("Applying --preprocessing %s in place of the model's own preprocessor", preprocessing)
        elif (converter := own_converter(model)) is not None:
            log.info("Applying the model's own preprocessor")
            return _around(model, image_shape, lambda images: model(converter(images)))
        elif not hasattr(model.preprocessor, "image_converter"):
            raise InputError(
                f"The model has a preprocessor of its own, a {type(model.preprocessor).__name__}, which cannot be "
                "applied here. Set model.preprocessor = None, and put its steps in layers before the model."
            )
    shape = declared_shape(model)
    if shape and not fits(shape, image_shape) and fits(shape, (image_shape[2], *image_shape[:2])):
        transposed = keras.layers.Permute((3, 1, 2), name=TO_CHANNELS_FIRST)
        return _around(model, image_shape, lambda images: model(transposed(images)))
    return model


def with_one_output(model: keras.Model, image_shape: Sequence[int], name: str | None) -> keras.Model:
    """Where the model is one graph, layers that lead only to its other outputs are dropped."""
    is_graph, blank = isinstance(model, keras.Function), tf.zeros((1, *image_shape))
    outputs = _named(model, model.output if is_graph else model(model_input(model, blank, "none"), training=False))
    if name is not None:
        require_choice("model output", str(name), outputs)
    if len(outputs) == 1:
        return model
    if name is None:
        shown = [f"{key} {tuple(value.shape[1:])}" for key, value in outputs.items()]
        raise InputError(
            f"The model has {len(outputs)} outputs: {listing(shown)}. Name the one that holds the classes with "
            "--model-output (model_output= in Python)."
        )
    if is_graph:
        return keras.Model(model.input, outputs[str(name)], name=model.name)
    return _around(model, image_shape, lambda images: _named(model, model(images))[str(name)])
