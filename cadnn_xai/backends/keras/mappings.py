"""Mapping networks as Keras models: an untrained one for users, and the fitted ones of an explainer."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import keras
import numpy as np

from ...errors import InputError
from ...fitting.mappings import MappingNetwork, Mappings
from .choices import Choices
from .settings import keras_defaults


@keras_defaults()
def build_mapping_network(feature_count: int, *, hidden: Sequence[int] = (10, 5)) -> keras.Model:
    """An untrained Keras model from (N, feature_count) activations to (N, 1), the probability of one concept.

    The paper's two shapes are `hidden=()`, a single neuron, and `hidden=(10, 5)`.

    >>> import cadnn_xai as cx
    >>> cx.build_mapping_network(100, hidden=()).count_params()
    101
    """
    if min((feature_count, *hidden)) < 1:
        raise InputError(f"Every layer needs a neuron, but the sizes are {(feature_count, *hidden)}.")
    dense = [keras.layers.Dense(units, activation="relu") for units in hidden]
    return keras.Sequential([keras.Input((feature_count,)), *dense, keras.layers.Dense(1, activation="sigmoid")])


def _logit_layers(standardised: Any, networks: Sequence[MappingNetwork]) -> Any:
    parts = []
    for hidden, run in groupby(networks, lambda network: network.hidden):
        for together in [[network] for network in run] if hidden else [list(run)]:  # single neurons share one layer
            weights = [np.hstack(arrays) for arrays in zip(*(network.weights for network in together), strict=True)]
            x = standardised
            for depth, (kernel, bias) in enumerate(zip(weights[::2], weights[1::2], strict=True)):
                layer = keras.layers.Dense(len(bias), "relu" if depth < len(hidden) else None)
                x = layer(x)
                layer.set_weights([kernel, bias])
            parts.append(x)
    return keras.layers.Concatenate(name="logits")(parts)


@keras_defaults()
def as_model(mappings: Mappings) -> keras.Model:
    """`mappings.probabilities`, in built-in layers alone."""
    features = keras.Input((len(mappings.mean),))
    standardised = keras.layers.Normalization(mean=mappings.mean, variance=mappings.scale**2, name="standardised")(
        features
    )
    logits = _logit_layers(standardised, mappings.networks)
    if correction := mappings.correction:
        linear = keras.layers.Dense(len(correction.bias), name="correction")
        logits = keras.layers.Add()([logits, linear(standardised)])
        linear.set_weights([correction.kernel.T, correction.bias])
        logits = keras.layers.Rescaling(correction.slopes.tolist(), correction.shifts.tolist())(logits)
    return keras.Model(features, Choices(len(mappings.networks), tuple(mappings.groups)).as_layers(logits, "concepts"))
