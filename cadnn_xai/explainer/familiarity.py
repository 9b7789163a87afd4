"""Is an image unlike the training images? A joint reading can make something of anything, so this must be said."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import tensorflow as tf

FILE = "familiar.npz"
# A user's classifier has often been trained on the held images too, and new ones lie further out than those do.
_FLAGGED_SHARE = 0.02
_NEIGHBOUR = 3
MOST_REFERENCES, MOST_HELD, FEWEST_HELD = 2_000, 2_000, 20


@dataclass(frozen=True)
class Familiarity:
    """`references` are training images' features, as unit vectors from `centre`. Few held images lie past `reach`."""

    centre: np.ndarray
    references: np.ndarray
    reach: float

    @classmethod
    def of(cls, training: np.ndarray, held: np.ndarray) -> Self:
        centre = training.mean(axis=0)
        references = tf.math.l2_normalize(training - centre, axis=1).numpy().astype(np.float16)
        distances = cls(centre, references, 1.0).distances(tf.constant(held))
        return cls(centre, references, max(float(np.quantile(distances, 1 - _FLAGGED_SHARE, method="higher")), 1e-3))

    def distances(self, features: tf.Tensor) -> tf.Tensor:
        """The cosine distance to the third nearest reference, in units of `reach` (Sun et al., 2022)."""
        cosines = tf.math.l2_normalize(features - self.centre, axis=1) @ self.references.T.astype(np.float32)
        return (1 - tf.math.top_k(cosines, min(_NEIGHBOUR, len(self.references))).values[:, -1]) / self.reach

    def write(self, folder: Path) -> None:
        np.savez(folder / FILE, centre=self.centre, references=self.references, reach=self.reach)

    @classmethod
    def read(cls, folder: Path) -> Self:
        with np.load(folder / FILE, allow_pickle=False) as saved:
            return cls(saved["centre"], saved["references"], float(saved["reach"]))
