"""Near copies: one picture resized, recompressed, relit, flipped, turned by right angles or slightly cropped.

Plain garments can be as alike as a photograph and its recompressed copy. So a pair counts only if it is far more alike
than either image and its look-alikes.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

from ...io.progress import track
from ...io.storage import batches
from .alignment import mismatch, posed
from .neighbours import Neighbours
from .thumbnails import detail, resized, unit_rows

_SKETCH_SIDE = 12
_TURNS = 8
_POSES = np.array([[0, 0, 0, 0], [-0.14, 0, -0.14, 0]], np.float32)  # the whole picture, and its middle
_LOOK_ALIKE_RANK, _LOOK_ALIKES = 30, 3
# Shares are of what look-alikes give. Sketches only choose which of an image's nearest others to align with it.
_SKETCH_SHARES = np.array([0.8, 0.6, 0.6])
_CANDIDATES = len(_SKETCH_SHARES)
_MISMATCH_SHARE = 0.07
_ROUNDING = 5e-4
_AT_ONCE, _ALIGNED_AT_ONCE, _MOST_THREADS = 1_024, 64, 4


def _turned(planes: np.ndarray, turn: int) -> np.ndarray:
    return np.rot90(planes[:, :, ::-1] if turn % 2 else planes, turn // 2, axes=(1, 2))


def _sketches(grey: np.ndarray, pose: np.ndarray) -> np.ndarray:
    parts = (posed(part, pose[None])[0] for part in batches(grey, _ALIGNED_AT_ONCE))
    return np.concatenate([resized(detail(part, 1.2, 4), _SKETCH_SIDE) for part in parts])


def _mismatches(
    grey: np.ndarray, rows: np.ndarray, others: np.ndarray, turns: np.ndarray, poses: np.ndarray
) -> np.ndarray:
    """Between each of `rows`, turned and posed, and its other."""
    parts = [np.empty(0, np.float32)]
    for first in range(0, len(rows), _ALIGNED_AT_ONCE):
        part = slice(first, first + _ALIGNED_AT_ONCE)
        moved = grey[rows[part]]
        for turn in np.unique(turns[part]):
            moved[turns[part] == turn] = _turned(moved[turns[part] == turn], turn)
        parts.append(mismatch(grey[others[part]], moved, _POSES[poses[part]]))
    return np.concatenate(parts)


def _candidates(grey: np.ndarray, rows: np.ndarray, index: Neighbours) -> tuple[np.ndarray, ...]:
    """Each image's nearest others in any turn and pose: their rows, distances, turns and poses."""
    sketches = [_sketches(grey[rows], pose) for pose in _POSES]
    queries = np.stack([unit_rows(_turned(sketch, turn)) for sketch in sketches for turn in range(_TURNS)], axis=1)
    nearest = index.of(queries.reshape(-1, queries.shape[2]), _CANDIDATES)
    others, distances = (values.reshape(len(rows), -1) for values in nearest)
    distances[others == rows[:, None]] = np.inf
    chosen, every = [], np.arange(len(rows))
    for _ in range(_CANDIDATES):
        other = others[every, best := distances.argmin(axis=1)]
        chosen.append((other, distances[every, best], best // _CANDIDATES % _TURNS, best // _CANDIDATES // _TURNS))
        distances[others == other[:, None]] = np.inf
    return tuple(np.stack(values, axis=1) for values in zip(*chosen, strict=True))


def _close_pairs(grey: np.ndarray, index: Neighbours, usual: np.ndarray, block: np.ndarray) -> tuple[np.ndarray, ...]:
    """The pairs of these rows that could be copies, and their mismatches."""
    others, distances, turns, poses = _candidates(grey, block, index)
    worth = distances < _SKETCH_SHARES * np.minimum(usual[block, None], usual[others])
    rows = block[worth.nonzero()[0]]
    gaps = _mismatches(grey, rows, others[worth], turns[worth], poses[worth]) + _ROUNDING
    return np.stack([rows, others[worth]], axis=1)[gaps < _MISMATCH_SHARE], gaps[gaps < _MISMATCH_SHARE]


def edited_pairs(grey: np.ndarray) -> np.ndarray:
    """(P, 2) rows. No two of the thumbnails may be of the very same pixels."""
    sketches = unit_rows(_sketches(grey, _POSES[0]))
    index, rank = Neighbours(sketches), int(np.clip(len(grey) // 2, 2, _LOOK_ALIKE_RANK))
    look_alikes, usual = (values[:, rank - 1 :] for values in index.of_points(rank - 1 + _LOOK_ALIKES))

    blocks = list(batches(np.arange(len(grey)), _AT_ONCE))
    # The products are too small for BLAS to share out, so each core takes a block.
    with threadpool_limits(1), ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        close = pool.map(partial(_close_pairs, grey, index, usual[:, 0]), blocks)
        pairs, gaps = map(np.concatenate, zip(*track(close, "Looking for copies", len(blocks)), strict=True))

    for column, side in product(look_alikes.T, (1, 0)):  # a pair that one look-alike rules out costs no more
        rows, of_pair = np.unique(pairs[:, side], return_inverse=True)
        as_they_are = np.zeros(len(rows), np.intp)
        stands = gaps < _MISMATCH_SHARE * _mismatches(grey, rows, column[rows], as_they_are, as_they_are)[of_pair]
        pairs, gaps = pairs[stands], gaps[stands]
    return np.asarray(pairs)
