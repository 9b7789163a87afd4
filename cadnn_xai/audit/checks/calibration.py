"""Are the class scores right as often as they say?"""

import numpy as np

from ...estimates import Estimate, mean
from ..findings import DOUBT, NOTE, finding
from ..subject import Outcome, Subject

_EDGES = (0.5, 0.7, 0.9, 0.99)
_NOTICEABLE, _LARGE = 0.02, 0.1
_REMEDY = "Do not read its scores as probabilities until you have calibrated them, as temperature scaling does."


def check_calibration(subject: Subject) -> Outcome:
    """The usual binned error is above 0 by chance alone. Here each half says which way the other's bins err."""
    sample = subject.held_out.sample.subset(np.flatnonzero(subject.held_out.sample.judged))
    gaps, bins = sample.confidence - sample.right, np.digitize(sample.confidence, _EDGES)
    half, signs = sample.data.held_rows(0.5, subject.seed), np.empty(len(gaps))
    for rows in (half, ~half):
        signs[rows] = np.sign(np.bincount(bins[~rows], gaps[~rows], len(_EDGES) + 1))[bins[rows]]
    error, findings = mean(signs * gaps, -1, 1, sample.clusters), []
    error = error and Estimate(value=max(0, error["value"]), low=max(0, error["low"]), high=max(0, error["high"]))
    if error and error["low"] > _NOTICEABLE:
        worst = bins == np.abs(np.bincount(bins, gaps)).argmax()
        text = (
            f"The scores are too {'sure' if gaps[worst].sum() > 0 else 'unsure'}: of {worst.sum():,} answers that "
            f"score about {sample.confidence[worst].mean():.0%}, {sample.right[worst].mean():.0%} are right."
        )
        findings.append(finding("calibration", DOUBT if error["low"] > _LARGE else NOTE, text, _REMEDY, error))
    return Outcome({"calibration_error": error}, findings)
