"""How much of the class the concepts carry, and how much the free neurons do."""

import warnings

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from ..causes.sample import Sample, row_keys
from ..estimates import Estimate, ratio
from .results import Sufficiency


def _recovered(fit: Sample, test: Sample, fitted: np.ndarray, tested: np.ndarray) -> Estimate | None:
    """(accuracy from these values - chance) / (the model's accuracy - chance). Chance is the commonest class."""
    if not (fit.judged.any() and test.judged.sum() > 1):
        return None
    targets, truth = row_keys(fit.class_labels[fit.judged]), row_keys(test.class_labels[test.judged])
    forest = RandomForestClassifier(30, max_features=None, min_samples_leaf=2, random_state=0)
    with warnings.catch_warnings():  # with many classes and few images, each tree suspects a regression problem
        warnings.filterwarnings("ignore", "The number of unique classes")
        right = forest.fit(fitted[fit.judged], targets).predict(tested[test.judged]) == truth
    values, counts = np.unique(targets, return_counts=True)
    chance = (truth == values[counts.argmax()]).astype(float)
    return ratio(right - chance, test.right - chance, test.clusters[test.judged])


def sufficiency(fit: Sample, test: Sample) -> Sufficiency:
    """Completeness goes by the observations, since probabilities can smuggle in more than the concept."""
    free = "free" in test.outputs
    return {
        "completeness": _recovered(fit, test, fit.observed, test.observed) if test.observed.size else None,
        "leakage": _recovered(fit, test, fit.outputs["free"], test.outputs["free"]) if free else None,
    }
