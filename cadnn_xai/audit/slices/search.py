"""Choose slices on half of the images, and keep those that the other half confirms (after Eyuboglu et al., 2022)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...estimates import Estimate, share
from ...fitting.clustering import k_means, nearest_centres
from .conditions import FEWEST, Trait

_MOST_TRIED, _BEAM = 5, 8
_LEAST_ERRORS = 3.0  # standard errors, on the half that chooses
# A longer description, or none, must fit this much better.
_FOR_A_SECOND_CONDITION, _FOR_A_CLUSTER = 1.1, 1.25
_LEAST_GAP, _LEAST_RATIO = 0.1, 2.0
_CLUSTER_COUNTS = (8, 32)


class Slice(NamedTuple):
    """With no `conditions`, it is a cluster of the network's features. Both accuracies are of the confirming half."""

    conditions: Sequence[Trait]
    members: np.ndarray
    accuracy: Estimate
    elsewhere: Estimate


def _excess(counts: np.ndarray, errors: np.ndarray, wrong: np.ndarray) -> np.ndarray:
    """For sets of these sizes with so many errors: by how many standard errors they are worse than the rest."""
    rate, rest = wrong.mean(), len(wrong) - counts
    spread = np.sqrt(np.maximum(rate * (1 - rate) * counts * rest / len(wrong), 1e-9))
    return np.where(np.minimum(counts, rest) >= FEWEST // 2, (errors - rate * counts) / spread, 0)


def _clusters(features: np.ndarray, choosing: np.ndarray, seed: int) -> np.ndarray:
    """(clusters, N) truth values. Labels play no part, or a slice could be no more than "the wrong answers"."""
    centred = features - features[choosing].mean(axis=0)
    points = (centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-9)).astype(np.float32)
    counts = [count for count in _CLUSTER_COUNTS if count * FEWEST // 2 <= choosing.sum()]
    homes = [
        nearest_centres(points, k_means(points[choosing], count, seed)) == np.arange(count)[:, None] for count in counts
    ]
    return np.vstack([np.empty((0, len(points)), bool), *homes])


def _best(
    conditions: Sequence[Trait], clusters: np.ndarray, rows: np.ndarray, wrong: np.ndarray
) -> tuple[float, Sequence[Trait], np.ndarray]:
    """Going by these rows: the worst set's excess, its conditions and its members."""
    wrong, options = wrong[rows].astype(np.float32), [(0.0, list[Trait](), np.zeros(len(rows), bool))]
    if conditions:
        table = np.array([condition.holds[rows] for condition in conditions], np.float32)
        singles = _excess(table.sum(axis=1), table @ wrong, wrong)
        beam = np.argsort(-singles, kind="stable")[:_BEAM]
        options.append((singles[beam[0]], [conditions[beam[0]]], conditions[beam[0]].holds))
        for first in beam:
            both = _excess(table @ table[first], table @ (table[first] * wrong), wrong)
            both[[condition.about == conditions[first].about for condition in conditions]] = 0
            pair = [conditions[first], conditions[int(both.argmax())]]
            options.append((both.max() / _FOR_A_SECOND_CONDITION, pair, pair[0].holds & pair[1].holds))
    if len(clusters):
        alike = _excess(clusters[:, rows].sum(axis=1), clusters[:, rows] @ wrong, wrong)
        options.append((alike.max() / _FOR_A_CLUSTER, [], clusters[alike.argmax()]))
    return max(options, key=lambda option: option[0])


def _is_much_worse(inside: Estimate, outside: Estimate) -> bool:
    errors = 1 - inside["value"], 1 - outside["value"]
    return inside["high"] < outside["low"] and errors[0] >= max(errors[1] + _LEAST_GAP, _LEAST_RATIO * errors[1])


def find_slices(
    conditions: Sequence[Trait],
    features: np.ndarray,
    wrong: np.ndarray,
    confirming: np.ndarray,
    groups: np.ndarray,
    seed: int,
) -> Iterator[Slice]:
    """Each slice is judged without the images of those before it, so that one fault is told once."""
    clusters = _clusters(features, ~confirming, seed)
    choosing, testing = ~confirming, confirming
    for _ in range(_MOST_TRIED):
        excess, chosen, members = _best(conditions, clusters, choosing, wrong)
        if excess < _LEAST_ERRORS:
            return
        choosing = choosing & ~members
        inside, outside = (share(~wrong[rows], groups[rows]) for rows in (testing & members, testing & ~members))
        if inside and outside and _is_much_worse(inside, outside):
            yield Slice(chosen, members, share(~wrong[rows := confirming & members], groups[rows]) or inside, outside)
            testing = testing & ~members
