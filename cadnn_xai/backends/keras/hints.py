"""What a Keras model and its file give away about how it was trained."""

import json
import os
import re
import zipfile
from contextlib import suppress
from pathlib import Path

import h5py
import keras
import numpy as np
import tensorflow as tf

from ...errors import InputError
from ...io.files import PathLike, decode, read_bytes
from .keras2.loading import is_hdf5
from .model_files import all_layers, private_copy
from .tapping import Tapped

_GROSS_MISFIT = 100


def _in_running_order(tapped: Tapped) -> list[tuple[str, keras.Layer]]:
    return [(path, tapped.layers[path.split("#")[0]]) for path in tapped.shapes]


def scales_itself(tapped: Tapped) -> bool:
    """Whether a layer shrinks pixels from 0 to 255 before the first that learns."""
    for _, layer in _in_running_order(tapped):
        if isinstance(layer, keras.layers.Rescaling) and np.max(layer.scale) < 0.1:
            return True
        if isinstance(layer, keras.layers.Normalization) and np.min(layer.variance) > 100:
            return True
        if type(layer).__name__.endswith("ImageConverter"):  # keras-hub's
            return True
        if hasattr(layer, "kernel"):
            break
    return False


def statistics_misfit(tapped: Tapped, inputs: tf.Tensor) -> float:
    """How far these inputs lie from what the first batch normalisation remembers, as a Kullback-Leibler divergence."""
    for path, layer in _in_running_order(tapped):
        if isinstance(layer, keras.layers.BatchNormalization):
            values = np.asarray(tapped.run(inputs)[1][path], float)
            shift = np.asarray(layer.beta) if layer.center else 0
            gain = np.asarray(layer.gamma) + 1e-12 if layer.scale else 1
            standard = (values.reshape(-1, values.shape[-1]) - shift) / gain
            remembered = np.asarray(layer.moving_variance)
            variance = standard.var(axis=0) + layer.epsilon / (remembered + layer.epsilon)
            return float(np.median(variance + standard.mean(axis=0) ** 2 - 1 - np.log(variance)) / 2)
    return np.inf


def require_plain_pixels(backbone: keras.Model, images: np.ndarray) -> None:
    """Refuse a backbone whose frozen statistics were taken on far smaller numbers than pixels from 0 to 255."""
    norms = [layer for layer in all_layers(backbone) if isinstance(layer, keras.layers.BatchNormalization)]
    if not norms or norms[0].trainable or (np.asarray(norms[0].moving_variance) == 1).all():
        return
    tapped, pixels = Tapped(private_copy(backbone, None), images.shape[1:]), tf.constant(images, tf.float32)
    if statistics_misfit(tapped, pixels) > _GROSS_MISFIT * max(1, statistics_misfit(tapped, pixels / 255)):
        raise InputError(
            "The backbone was trained on scaled pixels, but it is given them from 0 to 255. Start it with a layer that "
            "scales them as in its training, such as Rescaling(1 / 255) or Rescaling(1 / 127.5, -1)."
        )


def gives_logits(tapped: Tapped, inputs: tf.Tensor) -> bool:
    """Whether the scores come straight from a dense layer with no activation."""
    output, seen = tapped.run(inputs)
    scores = np.asarray(tf.nest.flatten(output)[0], float)
    return any(
        isinstance(layer, keras.layers.Dense)
        and layer.activation is keras.activations.linear
        and np.array_equal(np.asarray(seen[path], float), scores)
        for path, layer in _in_running_order(tapped)
    )


def hinted_size(model: keras.Model) -> tuple[int, int] | None:
    """For a model that takes any size: the one that it resizes to, or was built with."""
    for layer in model.layers[:4]:
        if isinstance(layer, keras.layers.Resizing):
            return layer.height, layer.width
    built = list((model.get_build_config() or {}).get("input_shape") or ())
    return (built[1], built[2]) if len(built) == 4 and None not in built[1:] and built[3] in (1, 3) else None


def loss_is_exclusive(model: "keras.Model | PathLike") -> bool | None:
    """Whether it was compiled to choose one class, or to say yes or no to each. None if that is not known."""
    loss: object = None
    with suppress(KeyError, TypeError, ValueError):
        if not isinstance(model, str | os.PathLike):
            loss = getattr(model, "loss", None)
        elif is_hdf5(Path(model)):
            with h5py.File(model, "r") as file:
                loss = json.loads(file.attrs["training_config"])["loss"]
        else:
            with zipfile.ZipFile(model) as archive:
                loss = json.loads(archive.read("config.json"))["compile_config"]["loss"]
    kinds = set(re.findall(r"(categorical|binary)_?(?:focal_?)?crossentropy", str(loss).lower()))
    return kinds.pop() == "categorical" if len(kinds) == 1 else None


def named_classes(model: "keras.Model | PathLike") -> list[str]:
    """Its `class_names`, or the lines of the `labels.txt` that Teachable Machine writes beside its file."""
    if not isinstance(model, str | os.PathLike):
        return list(map(str, getattr(model, "class_names", ())))
    try:
        text = decode(read_bytes(path := Path(model).with_name("labels.txt"), 1 << 20), path)
    except InputError:
        return []
    lines = filter(None, map(str.strip, text.splitlines()))
    return [line.removeprefix(f"{number} ") for number, line in enumerate(lines)]
