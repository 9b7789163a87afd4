"""The features that mapping networks read: which layers they come from, and how they are standardised."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..backends.batching import in_shards
from ..backends.classifier import Classifier, resolve_layer
from ..backends.features import LayerFeatures, feature_count, read_features, whole_layer
from ..errors import InputError
from ..fitting.standardising import ROWS_PER_PASS, centre_and_scale
from ..io.progress import log
from ..io.storage import Array, allocate, batches

MOST_FEATURES = 200_000


def _standardise(features: Array, mean: np.ndarray, scale: np.ndarray) -> Array:
    for first in range(0, len(features), ROWS_PER_PASS):
        rows = slice(first, min(first + ROWS_PER_PASS, len(features)))
        features[rows] = (features[rows] - mean) / scale
    return features


class FeatureSpace:
    """The features of some layers side by side, input first. `sizes` has each layer's count."""

    def __init__(self, classifier: Classifier, layers: Sequence[str] | None, pooling: str) -> None:
        self._classifier, shapes = classifier, classifier.layers
        names = [layers] if isinstance(layers, str) else layers
        paths = classifier.default_layers() if names is None else [resolve_layer(shapes, name) for name in names]
        self.readings = [whole_layer(classifier, path, pooling) for path in shapes if path in paths]
        self.sizes = {
            reading["layer"]: feature_count(shapes[reading["layer"]], reading["pooled"]) for reading in self.readings
        }
        self.width = sum(self.sizes.values())
        if not 0 < self.width <= MOST_FEATURES:
            raise InputError(
                f"The layers give {self.width:,} features, and 1 to {MOST_FEATURES:,} are needed. Name others, or pool."
            )

    def read(self, parts: Sequence[Array], ray: str | None) -> tuple[list[Array], np.ndarray, np.ndarray]:
        """The standardised features of each set of images, and the mean and scale, which are those of the first."""
        layers = (reading["layer"] + " (pooled)" * reading["pooled"] for reading in self.readings)
        log.info("Reading %s features from %s", f"{self.width:,}", ", ".join(layers))
        raw, filled = [allocate((len(images), self.width), np.float32) for images in parts], [0] * len(parts)
        read = partial(read_features, self._classifier, self.readings)
        for part, shard in in_shards(read, parts, ray):
            raw[part][filled[part] : filled[part] + len(shard["features"])] = shard["features"]
            filled[part] += len(shard["features"])
        mean, scale = centre_and_scale(raw[0], list(self.sizes.values()))
        if not np.isfinite(scale).all():
            raise InputError(
                "The model's activations are not finite numbers. Check its weights, and its preprocessing."
            )
        return [_standardise(features, mean, scale) for features in raw], mean, scale

    def of_layer(self, reading: LayerFeatures, features: Array, mean: np.ndarray, scale: np.ndarray) -> np.ndarray:
        """One layer's part of what `read` gave, as it was before standardising."""
        start = sum(list(self.sizes.values())[: self.readings.index(reading)])
        columns = slice(start, start + self.sizes[reading["layer"]])
        return np.vstack(
            [rows[:, columns] * scale[columns] + mean[columns] for rows in batches(features, ROWS_PER_PASS)]
        )

    def by_layer(self, columns: np.ndarray) -> dict[str, list[int]]:
        """These columns as positions within their layers."""
        positions, start = {}, 0
        for path, size in self.sizes.items():
            if len(inside := columns[(columns >= start) & (columns < start + size)]):
                positions[path] = (inside - start).tolist()
            start += size
        return positions

    def narrowed(self, columns: np.ndarray) -> list[LayerFeatures]:
        kept = self.by_layer(columns)
        return [
            {**reading, "features": kept[reading["layer"]]} for reading in self.readings if reading["layer"] in kept
        ]
