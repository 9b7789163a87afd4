"""Deal rows into folds for cross-validation."""

from collections import Counter

import numpy as np


def fold_numbers(kinds: np.ndarray, clusters: np.ndarray, count: int, seed: int) -> np.ndarray:
    """A fold for each row. A cluster's rows share one, and each kind is spread as evenly as that allows.

    `kinds` and `clusters` have a number from 0 up for each row. With `count` clusters or more, no fold is empty.
    """
    members: list[Counter[int]] = [Counter() for _ in range(clusters.max() + 1)]
    for cluster, kind in zip(clusters.tolist(), kinds.tolist(), strict=True):
        members[cluster][kind] += 1
    totals, sizes = np.bincount(kinds).tolist(), [0] * count
    dealt, fold_of = [[0] * len(totals) for _ in range(count)], np.empty(len(members), int)
    shuffled = np.random.default_rng(seed).permutation(len(members)).tolist()
    for cluster in sorted(shuffled, key=lambda cluster: -members[cluster].total()):  # small ones then even things out
        own = members[cluster]
        crowding = [sum(has[kind] * rows / totals[kind] for kind, rows in own.items()) for has in dealt]
        fold_of[cluster] = fold = min(zip(crowding, sizes, range(count), strict=True))[2]
        sizes[fold] += own.total()
        for kind, rows in own.items():
            dealt[fold][kind] += rows
    return np.asarray(fold_of[clusters])
