"""The labels that are most likely to be wrong: those that the networks deny most firmly, where they are reliable."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize
from scipy.special import expit, logit

_FEWEST_OF_A_SIDE = 5
_MOST_LOG_ODDS = 30
_USUAL_FLIPPED = 0.02


class SuspectLabel(NamedTuple):
    """`suggested` has the new value of each column that would change. `chance` is that the label is wrong."""

    row: int
    suggested: dict[int, bool]
    chance: float


def _ways(point: np.ndarray, odds: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The probability of each label as a right one, and as a wrong one. `point` is a slope, a shift and a log odds."""
    as_labelled, flipped = expit((2 * labels - 1) * (point[0] * odds + point[1])), expit(point[2])
    return as_labelled * (1 - flipped), (1 - as_labelled) * flipped


def _chances(odds: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The probability that each known label of one name is wrong, or 0 where the score, calibrated, agrees with it.

    The truth is taken to be logistic in the score, and some share of the labels to be flipped at random. So a network
    that misreads a concept accuses few, and where labels are seldom wrong, a disagreement is more likely its own fault.
    """
    point = np.array([0.5, 0.0, logit(_USUAL_FLIPPED)])  # where too few labels can check it, a score is trusted less

    def loss(trial: np.ndarray) -> float:
        prior = (trial[0] ** 2 + trial[1] ** 2) / 20 + (trial[2] - logit(_USUAL_FLIPPED)) ** 2 / 2
        return float(prior - np.log(np.add(*_ways(trial, odds, labels))).sum())

    if min((labels == 0).sum(), (labels == 1).sum()) >= _FEWEST_OF_A_SIDE:
        point = optimize.minimize(loss, point, method="L-BFGS-B", bounds=[(0, 20), (-20, 20), (-9, -1)]).x
    right, wrong = _ways(point, odds, labels)
    return np.where((point[0] * odds + point[1] > 0) == (labels == 0), wrong / (right + wrong), 0)


def is_exhaustive(labels: np.ndarray) -> bool:
    """Whether "none of these" is no value of a group, since no image is labelled so."""
    return not (labels == 0).all(axis=1).any()


def suspect_labels(
    odds: np.ndarray, labels: np.ndarray, groups: Sequence[Sequence[int]], most: int
) -> list[SuspectLabel]:
    """Likeliest first, from (N, L) log odds and labels. An exclusive group of columns gives one suspect an image."""
    odds = np.clip(odds, -_MOST_LOG_ODDS, _MOST_LOG_ODDS)
    wrong = np.zeros(labels.shape)
    for column, known in enumerate(~np.isnan(labels.T)):
        wrong[known, column] = _chances(odds[known, column].astype(float), labels[known, column].astype(float))
    # The network must itself deny the label: that a value is rare is no evidence against it.
    wrong *= (odds > 0) == (labels == 0)
    rivals = {column: list(group) for group in groups for column in group}
    exhaustive = {group[0] for group in groups if is_exhaustive(labels[:, list(group)])}
    suspects: dict[tuple[int, int], SuspectLabel] = {}
    accused = np.flatnonzero(wrong)
    for index in accused[np.argsort(-wrong.ravel()[accused], kind="stable")].tolist():
        row, column = divmod(index, labels.shape[1])
        if len(suspects) == most:
            break
        group, suggested = rivals.get(column, [column]), {column: not labels[row, column]}
        best = group[int(odds[row, group].argmax())]
        if group[1:] and (odds[row, best] > 0 or group[0] in exhaustive):
            suggested = {member: member == best for member in group if labels[row, member] != (member == best)}
        if suggested:  # a label that is still the best of its group is not suspect
            suspects.setdefault((row, group[0]), SuspectLabel(row, suggested, float(wrong[row, column])))
    return list(suspects.values())
