"""Where in a picture a concept is, and where a network read it."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

# Outputs of a network that reads at places: (N, places, rows, columns) maps, and (N, M) log odds as they stand before
# what is out of sight is withheld.
MAPS, GUESSES = "maps", "guesses"


class Place(NamedTuple):
    """`parts` name marks that are there whether or not a concept holds, such as a wing or a lesion.

    `concepts` have marks of their own, which are there only where they hold.
    """

    parts: tuple[str, ...] = ()
    concepts: tuple[str, ...] = ()

    def __str__(self) -> str:
        return " or ".join(self.parts) if self.parts and not self.concepts else "where it is marked"


class PlaceMap(NamedTuple):
    """`weights` has one for each cell of a grid, and sums to 1. It covers the central `frame` of each side."""

    weights: np.ndarray
    frame: Sequence[float] = (1.0, 1.0)

    @property
    def peak(self) -> tuple[float, float]:
        """(x, y), as shares of the width and height. The heaviest cell's neighbours place it within that cell."""
        rows, columns = self.weights.shape
        row, column = divmod(int(self.weights.argmax()), columns)
        top, left = max(row - 1, 0), max(column - 1, 0)
        near = self.weights[top : row + 2, left : column + 2].tolist()
        total = sum(map(sum, near))
        down = sum(sum(cells) * step for step, cells in enumerate(near, top)) / total
        across = sum(weight * step for cells in near for step, weight in enumerate(cells, left)) / total
        x, y = (across + 0.5) / columns - 0.5, (down + 0.5) / rows - 0.5
        return round(0.5 + x * self.frame[1], 3), round(0.5 + y * self.frame[0], 3)

    def over_picture(self) -> np.ndarray:
        """The weights, with empty cells for what a crop left out."""
        margins = [
            round(side * (1 / share - 1) / 2) for side, share in zip(self.weights.shape, self.frame, strict=True)
        ]
        return np.pad(self.weights, [(margin, margin) for margin in margins]) if any(margins) else self.weights


class PlaceMaps(NamedTuple):
    """`weights` is (N, places, rows, columns). `owners` has the place of each concept that is read at one."""

    weights: np.ndarray
    owners: Mapping[str, int]
    frame: Sequence[float]

    def of(self, row: int, without: Collection[str] = ()) -> dict[str, PlaceMap]:
        shared = [PlaceMap(weights, self.frame) for weights in self.weights[row]]
        return {name: shared[owner] for name, owner in self.owners.items() if name not in without}
