"""Choose the confidence from which answers pass, so that few of them are bad: Learn then Test (Angelopoulos et al.).

Each cut is a hypothesis, that more than `risk` of the answers which pass it are bad, with an exact binomial test. The
cuts are tested from strict to lenient until one fails, so the chance of any false promise is that of a single test.
Other images, which may have been fitted on, say where to start.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy

from ..logic.justify.promise import CONFIDENCE

LEAST_CUT = 0.7
_CUTS = 50
_MOST_SOUGHT = 100_000


class Judged(NamedTuple):
    """For each image, whether its answer is bad, and its confidence. That is 0 if it needs review whatever the cut."""

    confidence: np.ndarray
    bad: np.ndarray

    def counts(self, cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At each cut, the bad answers that pass and all that pass."""
        passed = self.confidence >= cuts[:, None]
        return (passed & self.bad).sum(axis=1), passed.sum(axis=1)


class Certificate(NamedTuple):
    """`risk` is above the one that was asked for if that could not be shown."""

    cut: float
    risk: float
    bad: int
    passed: int


def upper_bound(bad: np.ndarray, passed: np.ndarray) -> np.ndarray:
    """Clopper and Pearson's, on one side."""
    return np.where(bad < passed, scipy.special.betaincinv(bad + 1, np.maximum(passed - bad, 1e-9), CONFIDENCE), 1.0)


def fewest_passing(risk: float, rate: float = 0.0) -> int | None:
    """How many answers must pass to show this risk, if `rate` of them are bad. None if no number would do."""
    if not rate:
        return math.ceil(math.log(1 - CONFIDENCE) / math.log1p(-risk))
    counts = np.unique(np.geomspace(1, _MOST_SOUGHT, 400).astype(int))
    enough = counts[upper_bound(np.ceil(rate * counts), counts) <= risk]
    return int(enough[0]) if len(enough) else None


def one_of_each(clusters: np.ndarray, seed: int) -> np.ndarray:
    """A random row of each cluster. These are independent, however alike the images of a cluster are."""
    shuffled = np.random.default_rng(seed).permutation(len(clusters))
    return np.sort(shuffled[np.unique(clusters[shuffled], return_index=True)[1]])


def _sequence(tuning: Judged, count: int) -> np.ndarray:
    """The cuts, from the one that is likeliest to be proved on `count` images."""
    cuts = np.unique([LEAST_CUT, *np.quantile(tuning.confidence, np.arange(_CUTS) / _CUTS)])[::-1]
    cuts = cuts[cuts >= LEAST_CUT]
    bad, passed = tuning.counts(cuts)
    # A few errors say little about where the next will be, so those that the scores expect count for half.
    expected = (tuning.confidence >= cuts[:, None]) @ (1 - tuning.confidence)
    scale = count / len(tuning.bad)
    return cuts[upper_bound((bad + expected) / 2 * scale, passed * scale).argmin() :]


def certify(tuning: Judged, reserved: Judged, risk: float) -> Certificate:
    """The most lenient cut that is proved or, if the first one fails, that cut with the risk that it does prove.

    Either claim is false only if the bound of the first true hypothesis is, so the confidence holds for both at once.
    """
    cuts = _sequence(tuning, len(reserved.bad))
    bad, passed = reserved.counts(cuts)
    bounds = upper_bound(bad, passed)
    last = max(int(np.cumprod(bounds <= risk).sum()) - 1, 0)
    return Certificate(float(cuts[last]), max(risk, float(bounds[last])), int(bad[last]), int(passed[last]))
