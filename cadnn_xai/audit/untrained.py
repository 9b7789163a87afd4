"""The control that knows nothing: a copy of a network with weights drawn afresh."""

import math

import keras
import numpy as np
import tensorflow as tf

from ..backends.keras.model_files import all_layers, private_copy, sublayers
from ..backends.keras.tapping import Tapped
from ..explainer.network import Network


def untrained_copy(network: Network, seed: int) -> Tapped:
    copy = private_copy(network.tapped.model, None)
    rng = np.random.default_rng(seed)
    for layer in all_layers(copy):
        if isinstance(layer, keras.layers.Normalization) or sublayers(layer):
            continue  # preprocessing is not learnt, and a container's weights are its parts'
        for weight in layer.weights:
            if len(weight.shape) > 1:
                weight.assign(rng.normal(0, math.sqrt(2 / math.prod(weight.shape[:-1])), weight.shape))
            else:
                weight.assign(np.full(weight.shape, weight.name in ("gamma", "moving_variance"), float))
    return Tapped(copy, network.prepared(tf.zeros((1, *network.image_shape))).shape[1:])
