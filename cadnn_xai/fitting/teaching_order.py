"""Which rows teach a probe most, if only a few can be labelled."""

import numpy as np

from .standardising import centre_and_scale

MOST_CANDIDATES, FIRST_ROUND = 2_000, 20
_ENOUGH_FOR_A_RULE = 3
_FEWEST_DIRECTIONS, _MOST_DIRECTIONS = 10, 50
_DECAY, _LABEL_NOISE = 1.0, 0.3


def evening_weights(kinds: np.ndarray) -> np.ndarray:
    """For each row, a weight by which every kind counts the same."""
    return np.asarray(1 / np.bincount(kinds)[kinds])


def even_sample(rows: np.ndarray, kinds: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """Some of `rows`, in a random order. Those that are left out are of the commonest kinds."""
    rows = rng.permutation(rows)
    by_kind = np.argsort(kinds[rows], kind="stable")
    turns = np.empty(len(rows), int)
    turns[by_kind] = np.arange(len(rows)) - np.searchsorted(kinds[rows][by_kind], kinds[rows][by_kind])
    return np.asarray(rows[np.sort(np.argsort(turns, kind="stable")[:most])])


def _covariances(features: np.ndarray, directions: int) -> np.ndarray:
    """The main directions count alike, so that what varies within a class is not drowned by the class itself."""
    centre, scale = centre_and_scale(features)
    standard = (features - centre) / scale
    mixtures = np.random.default_rng(0).standard_normal((len(standard), 4 * directions), np.float32)
    basis = np.linalg.qr(standard @ (standard.T @ mixtures))[0]
    turned, lengths, _ = np.linalg.svd(basis.T @ standard, full_matrices=False)
    points = (basis @ turned[:, lengths > 1e-3 * lengths[0]])[:, :directions]
    squares = np.square(points).sum(axis=1)
    distances = np.maximum(squares[:, None] + squares - 2 * points @ points.T, 0)
    return np.asarray(1 + np.exp(-_DECAY * distances / (np.median(distances) + 1e-9)), np.float32)


def teaching_order(
    features: np.ndarray, kinds: np.ndarray, count: int, *, known: int = 0, doubts: np.ndarray | None = None
) -> list[int]:
    """Up to `count` rows, best first. The first `known` rows are labelled already, and `doubts` weighs each row.

    Each is the row whose label most lowers a Gaussian process's variance over all the rows, given those before it. So
    any first part of the list is a good choice too. This is transductive experimental design (Yu et al., 2006).
    """
    directions = int(np.clip(2 * len(np.unique(kinds)), _FEWEST_DIRECTIONS, _MOST_DIRECTIONS))
    left = _covariances(features, directions)
    weights = (evening_weights(kinds) * (1 if doubts is None else doubts)).astype(np.float32)
    if known:
        noisy = left[:known, :known] + _LABEL_NOISE * np.eye(known, dtype=np.float32)
        left = left[known:, known:] - left[known:, :known] @ np.linalg.solve(noisy, left[:known, known:])
    chosen: list[int] = []
    least = max(_ENOUGH_FOR_A_RULE, FIRST_ROUND // len(np.unique(kinds)) - 1)
    owed = np.minimum(np.bincount(kinds), least) - np.bincount(kinds[:known], minlength=kinds.max() + 1)
    for turn in range(min(count, len(left))):
        gains = weights[known:] @ np.square(left) / (left.diagonal() + _LABEL_NOISE)
        if 0 < np.maximum(owed, 0).sum() == FIRST_ROUND - turn:  # the round's last turns go to the kinds that are short
            gains[owed[kinds[known:]] <= 0] = 0
        gains[chosen] = -1
        chosen.append(row := int(gains.argmax()))
        owed[kinds[known + row]] -= 1
        left -= np.outer(left[row], left[row] / (left[row, row] + _LABEL_NOISE))
    return [known + row for row in chosen]
