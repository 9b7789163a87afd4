"""A few directions in a layer, of which its activations are mixtures."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...fitting.factorising import amounts_of, correlations, factorise
from ...fitting.linear import least_squares

_PLACES, _MOST_VALUES = 30_000, 12_000_000
_SHARE_OF_OTHER_PLACES = 0.2
_SHARE_OF_VARIATION = 0.999
_ROWS_FOR_RANK = 500


def telling_places(activations: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(places, channels), drawn mostly where a channel peaks. Most of a picture is background, which decides little."""
    by_image = activations.reshape(len(activations), -1, activations.shape[-1])
    if by_image.shape[1] == 1:
        return by_image[:, 0]
    chances = []
    for image in by_image:
        sizes = np.abs(image)
        at_peaks = np.linalg.norm(sizes * (sizes == sizes.max(axis=0)), axis=1)
        chances.append(at_peaks + _SHARE_OF_OTHER_PLACES * np.linalg.norm(sizes, axis=1) + 1e-12)
    places, weights = by_image.reshape(-1, by_image.shape[2]), np.concatenate(chances, dtype=float)
    return np.asarray(
        places[rng.choice(len(places), min(_PLACES, _MOST_VALUES // places.shape[1]), p=weights / weights.sum())]
    )


@dataclass(frozen=True)
class Patterns:
    """The `parts` are unit vectors among channels that were multiplied by `scale`.

    A layer that goes below 0, as a transformer's does, has a `centre`. What lies above it and what lies below then
    count as separate channels. `kernel` and `bias` rebuild activations from the patterns' amounts.
    """

    scale: np.ndarray
    centre: np.ndarray | None
    parts: np.ndarray
    kernel: np.ndarray
    bias: np.ndarray

    @classmethod
    def none_yet(cls, places: np.ndarray, scale: np.ndarray) -> Self:
        return cls(scale, places.mean(axis=0) if places.min() < 0 else None, *[np.empty(0)] * 3)

    def __len__(self) -> int:
        return len(self.parts)

    def _rows(self, activations: np.ndarray) -> np.ndarray:
        rows = activations.reshape(-1, activations.shape[-1])
        if self.centre is None:
            return np.asarray(rows * self.scale)
        rows = (rows - self.centre) * self.scale
        return np.maximum(np.hstack([rows, -rows]), 0)

    def _with(self, parts: np.ndarray, places: np.ndarray) -> Self:
        amounts = amounts_of(parts, self._rows(places))
        kernel = (least_squares(amounts) @ places).astype(np.float32)
        return replace(self, parts=parts, kernel=kernel, bias=places.mean(axis=0) - amounts.mean(axis=0) @ kernel)

    def fitted(self, places: np.ndarray, most: int, rng: np.random.Generator) -> tuple[Self, np.ndarray]:
        """New patterns, the steadiest first, and how steady each is. A layer of low rank gets fewer."""
        rows = self._rows(places)
        variation = np.square(np.linalg.svd(rows[:_ROWS_FOR_RANK], compute_uv=False))
        rank = 1 + int(np.searchsorted(np.cumsum(variation), _SHARE_OF_VARIATION * variation.sum()))
        parts, steadiness = factorise(rows, min(most, rank), rng)
        return self._with(parts, places), steadiness

    def only(self, numbers: np.ndarray, places: np.ndarray) -> Self:
        return self._with(self.parts[numbers], places)

    def amounts(self, activations: np.ndarray) -> np.ndarray:
        """With the shape of the activations, and a channel for each pattern."""
        return amounts_of(self.parts, self._rows(activations)).reshape(*activations.shape[:-1], -1)

    def rebuilt(self, activations: np.ndarray) -> np.ndarray:
        """From the patterns alone."""
        return np.asarray(self.amounts(activations) @ self.kernel + self.bias)

    def without(self, number: int, activations: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """The activations less these amounts of one pattern, and otherwise as they were."""
        part, channels = self.parts[number], len(self.scale)
        direction = (part if self.centre is None else part[:channels] - part[channels:]) / self.scale
        less = activations - amounts[..., [number]] * direction
        return np.asarray(np.maximum(less, 0) if self.centre is None else less)

    def likeness(self, other: "Patterns", activations: np.ndarray) -> np.ndarray:
        """For each pattern, the highest correlation, place by place, with any of the other's."""
        ours, theirs = (patterns.amounts(activations).reshape(-1, len(patterns)) for patterns in (self, other))
        return np.asarray(correlations(ours, theirs).max(axis=1))
