"""Arrays that live in memory while they are small, and in a temporary HDF5 file when they are not."""

import math
import tempfile
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

MOST_BYTES_IN_MEMORY = 1 << 30


class Rows:
    """Some rows of an array or an HDF5 dataset, read on demand. Indexing gives NumPy arrays."""

    def __init__(self, source: Any, rows: np.ndarray | None = None, keep_alive: object = None) -> None:
        self._source, self._keep_alive = source, keep_alive
        self._rows = np.arange(len(source)) if rows is None else rows
        self.shape: tuple[int, ...] = (len(self._rows), *source.shape[1:])
        self.dtype = source.dtype

    def __len__(self) -> int:
        return len(self._rows)

    def view(self, index: Any) -> "Rows":
        return Rows(self._source, self._rows[index], self._keep_alive)

    def __getitem__(self, index: Any) -> np.ndarray:
        if isinstance(index, tuple):
            first = self[index[0]]
            return first[index[1:] if first.ndim < len(self.shape) else (slice(None), *index[1:])]
        rows = self._rows[index]
        if isinstance(self._source, np.ndarray) or rows.ndim == 0:
            return self._source[rows]
        # Row by row: HDF5 wants a selection sorted and distinct, and is slow to build a long one.
        gathered = np.empty((len(rows), *self.shape[1:]), self.dtype)
        for position, row in enumerate(rows.tolist()):
            gathered[position] = self._source[row]
        return gathered

    def __setitem__(self, index: int | slice, values: np.ndarray) -> None:
        self._source[index] = values

    def __reduce__(self) -> tuple[Any, ...]:
        return np.asarray, (self[:],)

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.asarray(self[:], dtype)


Array = np.ndarray | Rows


def allocate(shape: tuple[int, ...], dtype: Any) -> Array:
    """An empty array, or `Rows` on disk if it would outgrow memory. The file goes when the rows do."""
    if math.prod(shape) * np.dtype(dtype).itemsize <= MOST_BYTES_IN_MEMORY:
        return np.empty(shape, dtype)
    import h5py

    file = tempfile.TemporaryFile()  # noqa: SIM115
    store = h5py.File(file, "w")
    return Rows(store.create_dataset("rows", shape, dtype), keep_alive=(store, file))


def take(array: Array, index: Any) -> Array:
    """Some rows: a copy if that is small, and otherwise a view."""
    view = (array if isinstance(array, Rows) else Rows(array)).view(index)
    small = math.prod(view.shape) * view.dtype.itemsize <= MOST_BYTES_IN_MEMORY // 8
    return view[:] if small else view


def stacked(arrays: Sequence[Array]) -> Array:
    """One after another, on disk if they outgrow memory."""
    whole, row = allocate((sum(map(len, arrays)), *arrays[0].shape[1:]), arrays[0].dtype), 0
    for batch in (batch for array in arrays for batch in batches(array, 1_024)):
        whole[row : (row := row + len(batch))] = batch
    return whole


def batches(array: Array, size: int) -> Iterator[np.ndarray]:
    for first in range(0, len(array), size):
        yield array[first : first + size]
