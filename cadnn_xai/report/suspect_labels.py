"""The labels that are most likely to be wrong: those that the networks deny most firmly, where they are reliable."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

_FEWEST_OF_A_SIDE = 5
_MOST_LOG_ODDS = 30


class SuspectLabel(NamedTuple):
    """`suggested` has the new value of each column that would change. `chance` is that the label is wrong."""

    row: int
    suggested: dict[int, bool]
    chance: float


def _calibrated(odds: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """How often an image with such a score is labelled true. A network that misreads a concept then accuses nobody."""
    known = ~np.isnan(labels)
    if min((labels == 0).sum(), (labels == 1).sum()) < _FEWEST_OF_A_SIDE:
        return np.asarray(expit(odds / 2))  # too few to check it by, so it is trusted less
    # The root keeps a few extreme scores, which are the wrong labels themselves, from flattening the fit.
    feature = (np.sign(odds) * np.sqrt(np.abs(odds)))[:, None]
    fitted = LogisticRegression().fit(feature[known], labels[known])
    return fitted.predict_proba(feature)[:, 1] if fitted.coef_[0, 0] > 0 else np.where(known, labels, 0.5)


def suspect_labels(
    odds: np.ndarray, labels: np.ndarray, groups: Sequence[Sequence[int]], most: int
) -> list[SuspectLabel]:
    """Likeliest first, from (N, L) log odds and labels. An exclusive group of columns gives one suspect an image."""
    odds = np.clip(odds, -_MOST_LOG_ODDS, _MOST_LOG_ODDS)
    true = np.column_stack([_calibrated(*own) for own in zip(odds.T, labels.T, strict=True)])
    # The network must itself deny the label: that a value is rare is no evidence against it.
    wrong = np.where((odds > 0) == (labels == 0), np.nan_to_num(np.abs(true - labels)), 0)
    rivals = {column: list(group) for group in groups for column in group}
    found: dict[tuple[int, int], SuspectLabel] = {}
    for index in np.argsort(-wrong, axis=None, kind="stable").tolist():
        row, column = divmod(index, labels.shape[1])
        if len(found) == most or wrong[row, column] <= 0.5:
            break
        group, suggested = rivals.get(column, [column]), {column: not labels[row, column]}
        if group[1:] and odds[row, best := group[int(odds[row, group].argmax())]] > 0:
            suggested = {own: own == best for own in group if labels[row, own] != (own == best)}
        found.setdefault((row, group[0]), SuspectLabel(row, suggested, float(wrong[row, column])))
    return list(found.values())
