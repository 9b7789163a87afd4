"""With fewer images than features, train in the span of the images: a first layer can learn nothing outside it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..fitting.mappings import MappingNetwork
from .mapping import Examples, train_mappings

_MOST_IMAGES = 3_000
_FIRST_GAIN = 0.1  # so few images never wear the random starting weights away


def train_in_span(train: Examples, validation: Examples, hidden: Sequence[int], **options: Any) -> list[MappingNetwork]:
    """As `train_mappings`, and quicker where the features are many."""
    count, width = train.features.shape
    if count > min(width / 2, _MOST_IMAGES) or not isinstance(train.features, np.ndarray):
        return train_mappings(train, validation, hidden, **options)
    gram = train.features @ train.features.T
    values, vectors = np.linalg.eigh(gram)
    values, vectors = (part[..., values > 1e-5 * values[-1]] for part in (values, vectors))
    # Every coordinate mixes all the principal components. On a weak one alone, Adam would take full steps after noise.
    mixing = (vectors / np.sqrt(values * width / count)) @ vectors.T
    parts = (
        Examples(gram @ mixing, train.labels),
        Examples(validation.features @ train.features.T @ mixing, validation.labels),
    )
    return [
        replace(network, weights=[train.features.T @ (mixing @ network.weights[0]), *network.weights[1:]])
        for network in train_mappings(*parts, hidden, first_gain=_FIRST_GAIN, **options)
    ]
