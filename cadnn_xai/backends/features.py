"""Turn a layer's activations into the vector that a probe reads. `xp` is NumPy, or the same functions for a graph."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

import numpy as np

from .classifier import Classifier

POOLINGS = ("auto", "global", "none")
_LARGEST_UNPOOLED = 4_096


class LayerFeatures(TypedDict):
    """What is read of one layer: the positions among its features, or None for all."""

    layer: str
    pooled: bool
    features: list[int] | None


def is_pooled(shape: Sequence[int], pooling: str) -> bool:
    return len(shape) > 1 and (pooling == "global" or (pooling == "auto" and math.prod(shape) > _LARGEST_UNPOOLED))


def feature_count(shape: Sequence[int], pooled: bool) -> int:
    return 2 * shape[-1] if pooled else math.prod(shape)


def whole_layer(classifier: Classifier, layer: str, pooling: str) -> LayerFeatures:
    return {"layer": layer, "pooled": is_pooled(classifier.layers[layer], pooling), "features": None}


def as_features(activations: Mapping[str, Any], readings: Sequence[LayerFeatures], xp: Any = np) -> Any:
    """(N, features), the layers side by side. Pooling gives each channel's maximum, then each channel's mean."""
    parts = []
    for reading in readings:
        values = xp.asarray(activations[reading["layer"]], xp.float32)
        if reading["pooled"]:
            most = mean = values
            for _ in values.shape[2:]:  # an axis at a time, which is twice as quick where the channels are few
                most, mean = xp.max(most, 1), xp.mean(mean, 1)
            values = xp.concatenate([most, mean], 1)
        else:
            values = xp.reshape(values, (-1, math.prod(values.shape[1:])))
        parts.append(values if reading["features"] is None else xp.take(values, reading["features"], 1))
    return xp.concatenate(parts, 1)


def read_features(classifier: Classifier, readings: Sequence[LayerFeatures], images: np.ndarray) -> dict[str, Any]:
    """The `features` and the class `scores` of one batch."""
    scores, activations = classifier.run(images, [reading["layer"] for reading in readings])
    return {"features": as_features(activations, readings), "scores": scores}
