"""The outer part of the pictures, and statistics of it that tell one camera, scanner or laboratory from another."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from scipy import fft, ndimage

from .objects import FEWEST_MASKS

# JPEG's: brightness, blueness and redness.
TO_YCC = np.array([[0.299, 0.587, 0.114], [-0.1687, -0.3313, 0.5], [0.5, -0.4187, -0.0813]], np.float32)
_FEWEST_TILES, _MOST_TILES, _SELDOM = 8, 64, 0.02
_OBJECT_VARIES_MORE = 1.5
_ROUNDING_ENERGY = 0.05
_BANDS, _COLOUR_BANDS = (0, 1, 2, 4, 6), (0, 1, 3)  # the first frequency of each


def visible(images: np.ndarray) -> np.ndarray:
    """The grey or the three colours, without any further channels."""
    return images[..., : 3 if images.shape[-1] >= 3 else 1]


def as_ycc(images: np.ndarray) -> np.ndarray:
    return (images.reshape(-1, 3) @ TO_YCC.T).reshape(images.shape) if images.shape[-1] == 3 else images


@cache
def to_frequencies(side: int) -> np.ndarray:
    """From a tile's pixels to its frequencies, in one product. Two for each small tile would take far longer."""
    basis = fft.dct(np.eye(side, dtype=np.float32), norm="ortho")
    return np.kron(basis, basis)


@cache
def _bands(side: int, firsts: tuple[int, ...]) -> np.ndarray:
    """From a tile's energies to the mean of each band of them, apart from its mean level."""
    band = np.searchsorted(firsts, np.arange(side), "right") - 1
    members = np.eye(band[-1] + 1, dtype=np.float32)[band] / np.bincount(band).astype(np.float32)
    return np.kron(members, members)[:, 1:]


@dataclass(frozen=True)
class Background:
    """Square tiles, as the (T, 2) rows and columns of their top left corners, in pictures of one `shape`."""

    shape: tuple[int, int]
    side: int
    corners: np.ndarray

    @classmethod
    def of(cls, images: np.ndarray, masks: Sequence[np.ndarray] = ()) -> Self:
        """The tiles that objects' `masks` seldom reach, if there are enough of both.

        Otherwise the outer eighth, but for the places that objects reach: these vary more than the corners do.
        """
        shape = images.shape[1], images.shape[2]
        side = 8 if min(shape) >= 48 else int(np.clip(min(shape) // 4, min(2, *shape), 4))
        starts = [np.unique([*range(0, length - side, side), length - side]) for length in shape]
        corners = np.stack(np.meshgrid(*starts, indexing="ij"), -1).reshape(-1, 2)
        if len(masks) >= FEWEST_MASKS:
            reached = cls(shape, side, corners).tiles(np.array(masks)).any(axis=(2, 3)).mean(axis=0)
            if (reached <= _SELDOM).sum() >= _FEWEST_TILES:
                return cls(shape, side, corners[reached <= _SELDOM])
        depths = np.minimum(corners, np.subtract(shape, side) - corners)
        outer = (depths + side <= np.maximum(side, np.array(shape) // 8)).any(axis=1)
        by_pixel = visible(images).std(axis=0, dtype=np.float32).mean(axis=-1)
        varies = cls(shape, side, corners).tiles(by_pixel[None, ..., None]).mean(axis=(0, 2, 3, 4))
        # Objects may reach two corners as well, as a portrait's shoulders do.
        limit = _OBJECT_VARIES_MORE * np.sort(varies[(depths == 0).all(axis=1)])[:2].max() + 1
        return cls(shape, side, corners[outer & (varies <= limit)])

    def middle(self) -> Self:
        """The same tiles, drawn in to where an object would be."""
        centre = np.subtract(self.shape, self.side) / 2
        return type(self)(self.shape, self.side, np.rint(centre + (self.corners - centre) / 3).astype(int))

    def halves(self) -> list[Self]:
        """Top, left, bottom and right."""
        early = 2 * self.corners + self.side < self.shape
        return [type(self)(self.shape, self.side, self.corners[rows]) for rows in (*early.T, *~early.T) if rows.any()]

    def _places(self) -> tuple[np.ndarray, np.ndarray]:
        steps = np.arange(self.side)
        return self.corners[:, :1, None] + steps[:, None], self.corners[:, 1:, None] + steps

    def tiles(self, images: np.ndarray) -> np.ndarray:
        pixels = images.reshape(len(images), -1, *images.shape[3:])  # `take` is much quicker than two indices
        return np.take(pixels, np.ravel_multi_index(self._places(), self.shape), axis=1)

    @property
    def mask(self) -> np.ndarray:
        mask = np.zeros(self.shape, bool)
        mask[self._places()] = True
        return mask

    def swapped(self, images: np.ndarray, donors: np.ndarray) -> np.ndarray:
        """With the donors' backgrounds. The join is soft, so that it adds no edge."""
        weight = ndimage.gaussian_filter(self.mask.astype(np.float32), self.side / 8)[..., None]
        return np.asarray(images + weight * (donors.astype(np.float32) - images))

    def _sample(self, images: np.ndarray) -> tuple[Self, np.ndarray]:
        """Enough of the tiles, and their (N, C, T, side, side) brightness and colour."""
        chosen = np.unique(np.linspace(0, len(self.corners) - 1, _MOST_TILES).astype(int))
        sample = type(self)(self.shape, self.side, self.corners[chosen])
        tiles = as_ycc(visible(sample.tiles(images)).astype(np.float32))
        return sample, np.ascontiguousarray(np.moveaxis(tiles, -1, 1))

    def colours(self, images: np.ndarray) -> np.ndarray:
        return _quantiles(self._sample(images)[1])

    def statistics(self, images: np.ndarray) -> dict[str, np.ndarray]:
        """For each aspect, an (N, F) array."""
        sample, tiles = self._sample(images)
        aspects = {"colour": _quantiles(tiles), "texture": _texture(tiles), **sample._layout(tiles[:, 0])}
        return {aspect: values.reshape(len(images), -1) for aspect, values in aspects.items()}

    def _layout(self, brightness: np.ndarray) -> dict[str, np.ndarray]:
        """How the brightness changes across the picture, and towards its very edge."""
        down, across = ((2 * self.corners + self.side) / self.shape - 1).T
        shapes = np.stack([down, across, down * across, down**2 + across**2, down**2 - across**2], axis=1)
        pixels = brightness.reshape(*brightness.shape[:2], -1)
        levels = np.stack([pixels.mean(axis=-1), pixels.max(axis=-1)], axis=1)
        rows, columns = self._places()
        depth = np.minimum(np.minimum(rows, self.shape[0] - 1 - rows), np.minimum(columns, self.shape[1] - 1 - columns))
        lines = np.stack([brightness[:, depth == line].mean(axis=1) for line in np.unique(depth)[:8]], axis=1)
        return {"lighting": levels @ (shapes - shapes.mean(axis=0)) / len(shapes), "edges": np.diff(lines)}


def _quantiles(tiles: np.ndarray) -> np.ndarray:
    ordered = np.sort(tiles.reshape(*tiles.shape[:2], -1))
    return ordered[..., (np.array([0.1, 0.3, 0.5, 0.7, 0.9]) * ordered.shape[-1]).astype(int)]


def _texture(tiles: np.ndarray) -> np.ndarray:
    """Mean logarithms speak for flat parts, where noise shows, and logarithms of means for edges, where blur does."""
    side = tiles.shape[-1]
    energies = np.square(tiles.reshape(-1, side * side) @ to_frequencies(side)).reshape(*tiles.shape[:3], -1)
    parts = [energies[:, 0] @ _bands(side, _BANDS), energies[:, 1:].sum(axis=1) @ _bands(side, _COLOUR_BANDS)]
    parts = [part + _ROUNDING_ENERGY for part in parts[: tiles.shape[1]]]
    # Scaled so that a unit is about as faint as one grey level.
    return 10 * np.hstack([form for part in parts for form in (np.log(part).mean(axis=1), np.log(part.mean(axis=1)))])
