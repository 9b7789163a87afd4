"""Is an image unlike the training images? A joint reading can make something of anything, so this must be said."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import tensorflow as tf

FILE = "familiar.npz"
_FLAGGED_SHARE = 0.05
MOST_REFERENCES, MOST_HELD, FEWEST_HELD = 2_000, 2_000, 20


@dataclass(frozen=True)
class Familiarity:
    """`references` are training images' features, as unit vectors. Few held-out images lie further than `reach`."""

    references: np.ndarray
    reach: float

    @classmethod
    def of(cls, training: np.ndarray, held: np.ndarray) -> Self:
        references = tf.math.l2_normalize(training, axis=1).numpy().astype(np.float16)
        distances = cls(references, 1.0).distances(tf.constant(held))
        return cls(references, max(float(np.quantile(distances, 1 - _FLAGGED_SHARE, method="higher")), 1e-3))

    def distances(self, features: tf.Tensor) -> tf.Tensor:
        """The cosine distance to the nearest reference, in units of `reach` (Sun et al., 2022)."""
        cosines = tf.math.l2_normalize(features, axis=1) @ self.references.T.astype(np.float32)
        return (1 - tf.reduce_max(cosines, axis=1)) / self.reach

    def write(self, folder: Path) -> None:
        np.savez(folder / FILE, references=self.references, reach=self.reach)

    @classmethod
    def read(cls, folder: Path) -> Self:
        with np.load(folder / FILE, allow_pickle=False) as saved:
            return cls(saved["references"], float(saved["reach"]))
