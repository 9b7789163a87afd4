"""Give batch normalisation the statistics of the finished network."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from ..backends.keras.model_files import all_layers

_BATCHES, _BATCH_SIZE = 16, 64


def settle_normalisation(model: keras.Model, images: Any, seed: int) -> None:
    """Its running averages remember only the last few batches, which is noise enough to cost accuracy."""
    layers = [
        layer for layer in all_layers(model) if isinstance(layer, keras.layers.BatchNormalization) and layer.trainable
    ]
    momenta = [layer.momentum for layer in layers]
    rows = np.random.default_rng(seed).permutation(len(images))[: _BATCHES * _BATCH_SIZE]
    for done, part in enumerate(np.array_split(rows, max(1, len(rows) // _BATCH_SIZE)) if layers else ()):
        for layer in layers:
            layer.momentum = done / (done + 1)  # which makes a running average a plain mean
        model(tf.cast(images[part], tf.float32), training=True)
    for layer, momentum in zip(layers, momenta, strict=True):
        layer.momentum = momentum
