"""Recognise a mark that was drawn on the pictures: nature does not repeat a pattern so exactly in one class only."""

from itertools import starmap
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from ...io.storage import Array, batches
from ..spread.background import visible
from .patches import Window, around, patch_side

COMPARED = 24
_MOST_COPIES = 6
_SHARE_MARKED, _SHARE_ALIKE_BY_CHANCE = 0.4, 0.1
_WORST_COPY, _FITS_BESIDE, _ROUNDING = 0.35, 0.15, 0.02
_REPEATS, _DRAWN = 2.5, 4  # gaps. A real sign of a class can reach the first.


class Stamp(NamedTuple):
    """A copy of the `pattern` has a mismatch under `limit`. `gap` is how many times worse other classes match it.

    `extent` is the window of a copy, from the pattern's centre. The pattern may be only a corner of a mark.
    """

    pattern: np.ndarray
    extent: np.ndarray
    limit: float
    gap: float

    @property
    def repeats(self) -> bool:
        return self.gap >= _REPEATS

    @property
    def is_drawn(self) -> bool:
        return self.gap >= _DRAWN


class Details:
    """Pictures without their smooth part, ready to be matched against many patterns."""

    def __init__(self, images: np.ndarray) -> None:
        self.shape, self.side = images.shape[1:3], patch_side(images.shape[1:])
        pixels = visible(images).astype(np.float32)
        self.details = pixels - ndimage.uniform_filter(pixels, (0, self.side | 1, self.side | 1, 0))
        self._spectra, self._energies = fft.rfft2(self.details, axes=(1, 2)), dict[int, np.ndarray]()

    def _energy(self, side: int) -> np.ndarray:
        if side not in self._energies:
            squares = np.square(self.details).sum(axis=-1)
            self._energies[side] = side**2 * ndimage.uniform_filter(squares, (0, side, side), mode="wrap")
        return self._energies[side]

    def patterns(self, window: Window) -> list[tuple[np.ndarray, np.ndarray]]:
        """A large and a small one, around what stands out most in that part of the first picture, with extents."""
        patterns = []
        for side in {min(max(3, round(share * self.side)), min(self.shape) - 1) | 1 for share in (0.7, 0.4)}:
            energy = self._energy(side)[0, window[1] : window[3], window[0] : window[2]]
            row, column = np.unravel_index(energy.argmax(), energy.shape)
            left, top, right, bottom = around(window[1] + int(row), window[0] + int(column), side, self.shape)
            offsets, half = np.subtract(window, np.tile([left + side // 2, top + side // 2], 2)), self.side // 2
            extent = np.r_[np.minimum(offsets[:2], -half), np.maximum(offsets[2:], half + 1)]
            patterns.append((self.details[0, top:bottom, left:right], extent))
        return patterns

    def mismatches(self, pattern: np.ndarray) -> np.ndarray:
        """With the pattern centred on each pixel: 0 for a copy, and about 1 for something unrelated."""
        spectrum = fft.rfft2(pattern, self.shape, axes=(0, 1)).conj()
        products = fft.irfft2(np.einsum("nhwc,hwc->nhw", self._spectra, spectrum), self.shape)
        products = np.roll(products, (len(pattern) // 2,) * 2, (1, 2))
        return np.asarray(1 - 2 * products / (self._energy(len(pattern)) + np.square(pattern).sum() + 1))

    def slides(self, pattern: np.ndarray) -> bool:
        """Whether it also fits the first picture a little way from its place, as an edge does and a mark does not."""
        mismatches, reach = self.mismatches(pattern)[0], len(pattern) // 2 + 1
        best = np.unravel_index(mismatches.argmin(), self.shape)
        distances = np.abs(np.indices(self.shape).T - best).max(axis=-1).T
        return bool(mismatches[distances == reach].min(initial=1) < _FITS_BESIDE)

    def copies(self, stamp: Stamp) -> list[list[Window]]:
        """In each picture, best first. Of a pattern that does not repeat, the one best match."""
        return [self._copies(mismatches, stamp) for mismatches in self.mismatches(stamp.pattern)]

    def _copies(self, mismatches: np.ndarray, stamp: Stamp) -> list[Window]:
        places: list[Window] = []
        while len(places) < (_MOST_COPIES if stamp.repeats else 1):
            if stamp.repeats and mismatches.min() > stamp.limit:
                break
            row, column = map(int, np.unravel_index(mismatches.argmin(), self.shape))
            left, top, right, bottom = (stamp.extent + np.tile([column, row], 2)).clip(0, self.shape[::-1] * 2).tolist()
            places.append((left, top, right, bottom))
            left, top, right, bottom = around(row, column, self.side, self.shape)
            mismatches[top:bottom, left:right] = np.inf
        return places


def copies_in(images: Array, stamp: Stamp) -> list[list[Window]]:
    return [places for part in batches(images, COMPARED) for places in Details(part).copies(stamp)]


def stamp_at(image: np.ndarray, window: Window, members: Details, others: Details) -> Stamp:
    """`members` are other pictures of the image's class."""
    source = Details(image[None])

    def stamp(pattern: np.ndarray, extent: np.ndarray) -> Stamp:
        inside, outside = (
            max(0.0, float(np.quantile(part.mismatches(pattern).min(axis=(1, 2)), quantile))) + _ROUNDING
            for part, quantile in ((members, _SHARE_MARKED), (others, _SHARE_ALIKE_BY_CHANCE))
        )
        may_be_mark = inside <= _WORST_COPY and not source.slides(pattern)
        return Stamp(pattern, extent, (inside + 2 * outside) / 3, outside / inside if may_be_mark else 1.0)

    return max(starmap(stamp, source.patterns(window)), key=lambda candidate: candidate.gap)
