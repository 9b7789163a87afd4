"""Do the backgrounds alone give a class away? No network takes part."""

import numpy as np

from ...estimates import Estimate, auc
from ...fitting.linear import least_squares

_FOLDS = 5
FAINTEST = 0.3  # a statistic that varies less than this, in grey levels, is not magnified


def giveaways(statistics: np.ndarray, labels: np.ndarray, clusters: np.ndarray) -> list[Estimate | None]:
    """For each column of labels, the AUC of a linear discriminant on images that it was not fitted to."""
    features = (statistics - statistics.mean(axis=0)) / np.hypot(statistics.std(axis=0), FAINTEST)
    folds, scores = np.unique(clusters, return_inverse=True)[1] % _FOLDS, np.zeros(labels.shape)
    for held in (folds == fold for fold in range(_FOLDS)):
        if held.any() and not held.all():
            weights = least_squares(features[~held], 0.1 * features.shape[1] / (~held).sum()) @ labels[~held]
            scores[held] = (features[held] - features[~held].mean(axis=0)) @ weights
    return [auc(score, label, clusters=clusters) for score, label in zip(scores.T, labels.T, strict=True)]
