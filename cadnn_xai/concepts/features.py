"""The features that mapping networks read: which layers they come from, and how they are standardised."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
import tensorflow as tf

from ..backends.keras.batching import in_shards
from ..backends.keras.classifiers import model_input
from ..backends.keras.tapping import Tapped, as_features, feature_count, is_pooled
from ..errors import InputError
from ..io.progress import log
from ..io.storage import Array, allocate, batches

MOST_FEATURES = 200_000
_ROWS_PER_PASS = 1_024


class LayerFeatures(TypedDict):
    """What is read of one layer: the positions among its features, or None for all."""

    layer: str
    pooled: bool
    features: list[int] | None


def read_features(seen: dict[str, tf.Tensor], layers: Sequence[LayerFeatures]) -> tf.Tensor:
    parts = []
    for own in layers:
        features = as_features(seen[own["layer"]], own["pooled"])
        parts.append(features if own["features"] is None else tf.gather(features, own["features"], axis=1))
    return tf.concat(parts, axis=1)


def _statistics(features: Array, sizes: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's mean and scale. The layer's variance sets a floor, or a seldom-firing neuron would shout."""
    mean = sum(part.sum(axis=0, dtype=np.float64) for part in batches(features, _ROWS_PER_PASS)) / len(features)
    variance = sum(((part - mean) ** 2).sum(axis=0) for part in batches(features, _ROWS_PER_PASS)) / len(features)
    if not np.isfinite(variance).all():
        raise InputError("The model's activations are not finite numbers. Check its weights, and its preprocessing.")
    floors = np.repeat([0.01 * part.mean() + 1e-12 for part in np.split(variance, np.cumsum(sizes)[:-1])], sizes)
    return np.asarray(mean, np.float32), np.sqrt(variance + floors).astype(np.float32)


def _standardise(features: Array, mean: np.ndarray, scale: np.ndarray) -> Array:
    for first in range(0, len(features), _ROWS_PER_PASS):
        rows = slice(first, min(first + _ROWS_PER_PASS, len(features)))
        features[rows] = (features[rows] - mean) / scale
    return features


class FeatureSpace:
    """The features of some layers side by side, input first. `sizes` has each layer's count."""

    def __init__(self, tapped: Tapped, layers: Sequence[str] | None, pooling: str) -> None:
        self._tapped = tapped
        names = [layers] if isinstance(layers, str) else layers
        paths = tapped.default_layers() if names is None else [tapped.resolve(name) for name in names]
        self.layers = [
            LayerFeatures(layer=path, pooled=is_pooled(shape, pooling), features=None)
            for path, shape in tapped.shapes.items()
            if path in paths
        ]
        self.sizes = {own["layer"]: feature_count(tapped.shapes[own["layer"]], own["pooled"]) for own in self.layers}
        self.width = sum(self.sizes.values())
        if not 0 < self.width <= MOST_FEATURES:
            raise InputError(
                f"The layers give {self.width:,} features, and 1 to {MOST_FEATURES:,} are needed. Name others, or pool."
            )

    def read(
        self, parts: Sequence[Array], preprocessing: str, ray: str | None = None
    ) -> tuple[list[Array], np.ndarray, np.ndarray]:
        """The standardised features of each set of images, and the mean and scale, which are those of the first."""
        for own in self.layers:
            size = self.sizes[own["layer"]]
            log.info("Reading layer %s: %d features%s", own["layer"], size, ", pooled" if own["pooled"] else "")

        def features(images: tf.Tensor) -> tf.Tensor:
            seen = self._tapped.run(model_input(self._tapped.model, images, preprocessing))[1]
            return read_features(seen, self.layers)

        raw, filled = [allocate((len(images), self.width), np.float32) for images in parts], [0] * len(parts)
        for part, found in in_shards(features, parts, ray, "Reading activations"):
            raw[part][filled[part] : filled[part] + len(found)] = found
            filled[part] += len(found)
        mean, scale = _statistics(raw[0], list(self.sizes.values()))
        return [_standardise(own, mean, scale) for own in raw], mean, scale

    def of_layer(self, layer: LayerFeatures, features: Array, mean: np.ndarray, scale: np.ndarray) -> np.ndarray:
        """One layer's part of what `read` gave, as it was before standardising."""
        start = sum(list(self.sizes.values())[: self.layers.index(layer)])
        columns = slice(start, start + self.sizes[layer["layer"]])
        return np.vstack(
            [own[:, columns] * scale[columns] + mean[columns] for own in batches(features, _ROWS_PER_PASS)]
        )

    def by_layer(self, columns: np.ndarray) -> dict[str, list[int]]:
        """These columns as positions within their layers."""
        found, start = {}, 0
        for path, size in self.sizes.items():
            if len(own := columns[(columns >= start) & (columns < start + size)]):
                found[path] = (own - start).tolist()
            start += size
        return found

    def narrowed(self, columns: np.ndarray) -> list[LayerFeatures]:
        kept = self.by_layer(columns)
        return [{**own, "features": kept[own["layer"]]} for own in self.layers if own["layer"] in kept]
