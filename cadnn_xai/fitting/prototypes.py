"""Read concepts by a mixture, with a prototype for each combination of labels (Hastie and Tibshirani, 1996).

A white wing is a gull's or an albatross's, and no one direction in the features need lead to both.
"""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ..scores import Group
from .likelihood import Likelihood

_SHRINKAGE = 0.3
_FEWEST_FOR_EACH, _MOST_PROTOTYPES, _MOST_FEATURES = 4, 1_000, 4_096
_SHARPNESS, _SLOPES = (1, 1 / 2, 1 / 4, 1 / 8), (1, 0.7, 0.5, 0.35, 0.25)
_WIDE_GAP, _TAIL, _TINY = 30, 5, 1e-35


class Prototypes(NamedTuple):
    """`present` and `absent` are (prototypes, concepts): those that count for a concept, and against it."""

    kernel: np.ndarray
    bias: np.ndarray
    present: np.ndarray
    absent: np.ndarray
    slope: float

    def logits(self, features: Any, xp: Any = np) -> Any:
        """(concepts, N). `xp` is NumPy, or the same functions for a graph."""
        nearness = features @ self.kernel + self.bias
        gaps = xp.max(nearness, 1, keepdims=True) - nearness
        # Wide gaps shrink to what float32 can hold. Cut off, they would leave a score that no test can move.
        odds = xp.exp(-xp.minimum(gaps, _WIDE_GAP) - _TAIL * xp.log(1 + xp.maximum(gaps - _WIDE_GAP, 0) / _TAIL))
        return xp.transpose(self.slope * (xp.log(odds @ self.present + _TINY) - xp.log(odds @ self.absent + _TINY)))


def fit_prototypes(
    features: np.ndarray,
    labels: np.ndarray,
    columns: Sequence[int],
    choices: Sequence[Group],
    held: tuple[np.ndarray, Likelihood],
) -> tuple[Prototypes, float] | None:
    """For these columns of the labels, with its loss on the `held` features. None unless the combinations recur."""
    whole = ~np.isnan(labels).any(axis=1)
    combinations, kinds, counts = np.unique(labels[whole], axis=0, return_inverse=True, return_counts=True)
    if not 1 < len(counts) <= min(_MOST_PROTOTYPES, whole.sum() / _FEWEST_FOR_EACH) or len(features.T) > _MOST_FEATURES:
        return None
    features, kinds = features[whole], kinds.ravel()
    means = ((kinds == np.arange(len(counts))[:, None]) / counts[:, None]).astype(np.float32) @ features
    spread = (features - means[kinds]).T @ (features - means[kinds]) / len(features)
    spread += (_SHRINKAGE * spread.diagonal().mean() + 1e-6) * np.eye(len(spread), dtype=np.float32)
    kernel = np.linalg.solve(spread, means.T)
    bias, priors = -(means * kernel.T).sum(axis=1) / 2, np.log(counts, dtype=np.float32)
    present = combinations[:, columns].astype(np.float32)
    absent = np.ones_like(present)
    for members in (list(choice.columns) for choice in choices if not choice.exhaustive):
        absent[:, members] = ~present[:, members].any(axis=1, keepdims=True)
    options = [
        Prototypes(sharpness * kernel, sharpness * bias + priors, present, absent, slope)
        for sharpness, slope in product(_SHARPNESS, _SLOPES)
    ]
    losses = [float(held[1](option.logits(held[0]))[0].sum()) for option in options]
    return options[int(np.argmin(losses))], min(losses)
