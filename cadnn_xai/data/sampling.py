"""Choose rows at random, so that each pattern of labels keeps its share."""

import numpy as np

from ..errors import require_seed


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
