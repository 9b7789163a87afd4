"""Is an image unlike the training images? A joint reading can make something of anything, so this must be said.

`xp` is NumPy, or the same functions for an export's graph.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from threadpoolctl import ThreadpoolController

from ..backends.batching import in_batches
from ..backends.network import Network
from ..data.dataset import ConceptDataset
from ..io.storage import take

FILE = "familiar.npz"
# A user's classifier has often been trained on the held images too, and new ones lie further out than those do.
_FLAGGED_SHARE = 0.02
_NEIGHBOUR = 3
_MARGIN = 0.25
_MOST_IMAGES, _FEWEST_HELD = 2_000, 20
_FEWEST_FOR_BLEND, _LEAST_SPREAD = 100, 0.02
_VALUES_IN_CACHE = 1 << 18  # a whole batch at once would take four times as long, mostly for fresh memory
_thread_pools, _lock = cache(ThreadpoolController), threading.Lock()


@contextmanager
def _on_one_thread() -> Iterator[None]:
    """After a product, BLAS's other threads spin on the cores that the network needs, and can halve its speed."""
    with _lock, _thread_pools().limit(limits=1, user_api="blas"):  # the limit is the whole process's
        yield


def _looks_of_bytes(images: np.ndarray) -> np.ndarray:
    """In whole numbers, which takes half the time. For a small network, floats would add an eighth to each image."""
    count, height, width, channels = images.shape
    rows = images.reshape(count, height, width * channels).astype(np.int16)
    down = rows[:, 1:] - rows[:, :-1]
    parts = rows, rows * rows, np.abs(down[:, :, channels:] - down[:, :, :-channels])  # a square fits if unsigned
    sums = (part.view(np.uint16).sum(axis=1, dtype=np.uint32) for part in parts)
    by_channel = np.tile(np.eye(channels), (width, 1)) / (height * width)
    mean, square, roughness = (columns @ by_channel[: columns.shape[1]] for columns in sums)
    return np.hstack([mean, np.sqrt(np.maximum(square - mean**2, 0)), roughness], dtype=np.float32)


def looks(images: Any, xp: Any = np) -> Any:
    """Each channel's mean, deviation and roughness. A network can have learnt to ignore these, as it does noise."""
    if xp is np and images.dtype == np.uint8:
        parts = np.array_split(images, min(len(images), images.size // _VALUES_IN_CACHE) or 1)
        return np.vstack(list(map(_looks_of_bytes, parts)))
    height, width, channels = images.shape[1:]
    rows = xp.reshape(xp.asarray(images, xp.float32), (-1, height, width * channels))  # a last axis of three is slow
    by_channel = np.tile(np.eye(channels, dtype=np.float32), (width, 1))

    def per_pixel(values: Any) -> Any:
        return xp.sum(values, 1) @ by_channel[: values.shape[2]] / (height * width)

    mean = per_pixel(rows)
    centred = rows - (mean @ by_channel.T)[:, None]
    down = rows[:, 1:] - rows[:, :-1]
    steps = down[:, :, channels:] - down[:, :, :-channels]  # stripes are not rough
    return xp.concatenate([mean, xp.sqrt(per_pixel(centred * centred)), per_pixel(xp.abs(steps))], 1)


def _unit(vectors: Any, xp: Any = np) -> Any:
    return vectors / xp.sqrt(xp.maximum(xp.sum(vectors * vectors, 1, keepdims=True), 1e-12))


def _blend_of(seen: np.ndarray) -> np.ndarray:
    """The mean of the logs of these `looks`, above a matrix that takes them all to well within the unit ball.

    Smooth noise in the right colours has each look within bounds, but not in the usual proportions.
    """
    if len(seen) < _FEWEST_FOR_BLEND:
        return np.empty((0, seen.shape[1]), np.float32)
    logs = np.log(seen + 1.0)
    variances, axes = np.linalg.eigh(np.cov(logs.T))
    whitening = axes / np.sqrt(np.abs(variances) + _LEAST_SPREAD**2)
    reach = (1 + _MARGIN) * max(np.linalg.norm((logs - logs.mean(axis=0)) @ whitening, axis=1).max(), 1)
    return np.vstack([logs.mean(axis=0), whitening / reach]).astype(np.float32)


@dataclass(frozen=True)
class Familiarity:
    """`references` are training images' features, as unit vectors from `centre`. Few held images lie past `reach`.

    `bounds` has the least and the greatest of the images' `looks`. `blend` says how those go together, if known.
    """

    centre: np.ndarray
    references: np.ndarray
    reach: np.ndarray
    bounds: np.ndarray
    blend: np.ndarray = field(default_factory=lambda: np.empty(0))

    @classmethod
    def of(
        cls, network: Network, train: ConceptDataset, held: ConceptDataset, seed: int, known: Sequence[np.ndarray] = ()
    ) -> Self | None:
        """None if too few images are held. `known` has the two sets' `features`, if they are at hand."""
        if len(held) < _FEWEST_HELD:
            return None
        rows = [data.rows_at_most(_MOST_IMAGES, seed) for data in (train, held)]
        images = take(train.images, rows[0]), take(held.images, rows[1])
        if known:
            features, held_features = map(np.asarray, map(take, known, rows))
        else:
            features, held_features = (in_batches(network.outputs, part)["features"] for part in images)
        seen = np.vstack([in_batches(looks, part) for part in images])
        centre, bounds = features.mean(axis=0), np.quantile(seen, (0, 1), axis=0).astype(np.float32)
        unscaled = cls(centre, _unit(features - centre).astype(np.float16), np.ones((), np.float32), bounds)
        reach = np.quantile(unscaled._in_features(held_features), 1 - _FLAGGED_SHARE, method="higher")
        return replace(unscaled, reach=np.array(max(reach, 1e-3), np.float32), blend=_blend_of(seen))

    @cached_property
    def _columns(self) -> np.ndarray:
        return self.references.T.astype(np.float32)

    def _in_features(self, features: Any, xp: Any = np) -> Any:
        """The cosine distance to the third nearest reference, in units of `reach` (Sun et al., 2022)."""
        cosines, rank = _unit(features - self.centre, xp) @ self._columns, min(_NEIGHBOUR, len(self.references))
        return (1 - xp.partition(cosines, -rank)[:, -rank]) / self.reach

    @_on_one_thread()
    def distances(self, images: Any, features: Any, xp: Any = np) -> Any:
        """Above 1 for an image that is strange in any way."""
        room = (0.5 + _MARGIN) * np.ptp(self.bounds, axis=0) + 1
        seen = looks(images, xp)
        in_looks = xp.max(xp.abs(seen - self.bounds.mean(axis=0)) / room, 1)
        if len(self.blend):
            whitened = (xp.log(seen + 1) - self.blend[0]) @ self.blend[1:]
            in_looks = xp.maximum(in_looks, xp.sqrt(xp.sum(whitened * whitened, 1)))
        return xp.maximum(self._in_features(features, xp), in_looks)

    def write(self, folder: Path) -> None:
        np.savez(folder / FILE, **asdict(self))

    @classmethod
    def read(cls, folder: Path) -> Self:
        with np.load(folder / FILE, allow_pickle=False) as saved:
            return cls(**saved)
