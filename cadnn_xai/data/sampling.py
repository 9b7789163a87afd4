"""Choose rows at random, so that each pattern of labels keeps its share."""

import numpy as np

from ..errors import InputError, require_seed

_FEW_COPIES = 0.05


def kinds_of(labels: np.ndarray) -> np.ndarray:
    """A number from 0 up for each row of labels or predictions, the same for equal rows."""
    return np.unique(np.nan_to_num(labels, nan=2), axis=0, return_inverse=True)[1].ravel()


def stratified(labels: np.ndarray, count: int, seed: int) -> np.ndarray:
    """A mask of `count` rows: one from each of `count` equal runs of the rows, sorted by their labels."""
    require_seed(seed)
    rng = np.random.default_rng(seed)
    labels = np.nan_to_num(labels, nan=-1)
    order = np.lexsort([rng.random(len(labels)), *labels.T[::-1]])
    pattern = np.cumsum([0, *(labels[order[1:]] != labels[order[:-1]]).any(axis=1)])
    edges = np.ceil(np.arange(count + 1) * len(labels) / count - 0.5).astype(int)
    middles = ((np.arange(count) + 0.5) * len(labels) / count).astype(int)
    # The middle of a run is a random row of its pattern. Where that pattern is rare, it would never vary.
    rare = np.bincount(pattern)[pattern[middles]] < np.diff(edges)
    chosen = np.zeros(len(labels), bool)
    chosen[order[np.where(rare, rng.integers(edges[:-1], edges[1:]), middles)]] = True
    return chosen


def whole_groups(classes: np.ndarray, group: np.ndarray, fraction: float, seed: int) -> np.ndarray:
    """A mask of about `fraction` of the rows, in whole groups, in which each class keeps its share as far as it can."""
    require_seed(seed)
    names, group_of, sizes = np.unique(group, return_inverse=True, return_counts=True)
    if len(names) < 2:
        raise InputError(f"A split needs two groups, but every image is in {str(names[0])!r}. Give another --group.")
    kinds = np.where((classes == 1).any(axis=1), (classes == 1).argmax(axis=1), classes.shape[1])
    totals = np.bincount(kinds)
    kinds_in = np.split(kinds[np.argsort(group_of, kind="stable")], np.cumsum(sizes)[:-1])
    lacking = fraction * totals
    held = np.zeros(len(names), bool)
    order = np.random.default_rng(seed).permutation(len(names))
    for index in order:
        present, counts = np.unique(kinds_in[index], return_counts=True)
        # Taken if that brings the held rows nearer to their targets, by chi-squared.
        if (counts * (2 * lacking[present] - counts) / totals[present]).sum() > 0:
            held[index] = True
            lacking[present] -= counts
    if held.all() or not held.any():
        held[order[sizes[order].argmin()]] ^= True
    return held[group_of]


def separable(clusters: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Clusters of copies, less those that are most of their class. Held out, one would leave nothing to learn from."""
    kinds = kinds_of(np.packbits(classes == 1, axis=1))
    together = np.unique(clusters * len(kinds) + kinds, return_inverse=True)[1]
    is_most = np.bincount(together)[together] > np.maximum(np.bincount(kinds)[kinds] / 2, 1)
    parted = np.isin(clusters, clusters[is_most]) | (not clusters.any())
    return np.unique(np.where(parted, len(kinds) + np.arange(len(kinds)), clusters), return_inverse=True)[1]


def with_copies_together(
    held: np.ndarray, classes: np.ndarray, clusters: np.ndarray, fraction: float, seed: int
) -> np.ndarray:
    """A few copies follow the first of their cluster, and the rest of the mask stands. Many need a new one."""
    clusters = separable(clusters, classes)
    firsts = np.unique(clusters, return_index=True)[1]
    held = held[firsts[clusters]]
    if len(firsts) >= (1 - _FEW_COPIES) * len(held) and held.any() and not held.all():
        return held
    return whole_groups(classes, clusters, fraction, seed)
