"""Nearest neighbours, at a cost for each query that hardly grows with the number of points."""

import numpy as np

from ...fitting.clustering import k_means, nearest_centres, rows_by_value
from ...io.storage import batches

_CELL_SIZE, _CELLS_SEARCHED = 200, 10
_QUERIES_AT_ONCE = 4_096


def _nearest(queries: np.ndarray, points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Exactly, nearest first: positions, and half of the squared distances less a constant for each query."""
    gaps = queries @ -points.T
    gaps += 0.5 * np.einsum("ij,ij->i", points, points)
    rows, count = np.arange(len(queries))[:, None], min(count, len(points))
    if count > _CELLS_SEARCHED:
        positions = np.argpartition(gaps, count - 1, axis=1)[:, :count]
        positions = positions[rows, gaps[rows, positions].argsort(axis=1)]
        return positions, gaps[rows, positions]
    positions, least = np.empty((len(queries), count), np.intp), np.empty((len(queries), count), np.float32)
    for rank in range(count):  # for a few, this is much quicker than a partition
        positions[:, rank] = best = gaps.argmin(axis=1)
        least[:, rank], gaps[rows[:, 0], best] = gaps[rows[:, 0], best], np.inf
    return positions, least


def _in_parts(queries: np.ndarray, points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    size = int(np.clip(500_000 // len(points), 16, _QUERIES_AT_ONCE))
    parts = [_nearest(queries[first : first + size], points, count) for first in range(0, len(queries), size)]
    return np.concatenate([positions for positions, _ in parts]), np.concatenate([gaps for _, gaps in parts])


class Neighbours:
    """Points are filed in cells around centres, and a query searches the nearest few. Up to 2,000, it is exact."""

    def __init__(self, points: np.ndarray) -> None:
        self._points, self._cells = points, [np.arange(len(points))]
        if len(points) > _CELL_SIZE * _CELLS_SEARCHED:
            self._centres = k_means(points, len(points) // _CELL_SIZE, seed=0, steps=3)
            self._cells = rows_by_value(nearest_centres(points, self._centres), len(self._centres))

    def of(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Positions and squared distances, nearest first. Where too few are found, the rest are infinitely far."""
        if self._cells[1:]:
            searched = _in_parts(queries, self._centres, _CELLS_SEARCHED)[0]
        else:
            searched = np.zeros((len(queries), 1), np.intp)
        positions, gaps = (
            np.zeros((searched.size, count), np.int32),
            np.full((searched.size, count), np.inf, np.float32),
        )
        for members, slots in zip(self._cells, rows_by_value(searched.ravel(), len(self._cells)), strict=True):
            if len(members) and len(slots):
                inside, least = _in_parts(queries[slots // searched.shape[1]], self._points[members], count)
                positions[slots, : inside.shape[1]], gaps[slots, : inside.shape[1]] = members[inside], least
        positions, gaps = positions.reshape(len(queries), -1), gaps.reshape(len(queries), -1)
        order = np.arange(len(queries))[:, None], np.argsort(gaps, axis=1, kind="stable")[:, :count]
        return positions[order], np.maximum(2 * gaps[order] + np.einsum("ij,ij->i", queries, queries)[:, None], 0)

    def of_points(self, count: int, rows: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """As `of`, for these of its own points or for all, each leaving itself out."""
        rows = np.arange(len(self._points)) if rows is None else rows
        parts = [self.of(self._points[part], count + 1) for part in batches(rows, _QUERIES_AT_ONCE)]
        positions, gaps = map(np.concatenate, zip(*parts, strict=True))
        kept = np.arange(len(rows))[:, None], np.argsort(positions == rows[:, None], axis=1, kind="stable")[:, :count]
        return positions[kept], gaps[kept]
