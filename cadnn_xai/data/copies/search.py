"""Which images are the same picture, or show the same object."""

import hashlib
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy
from cachetools import LRUCache

from ...io.storage import Array, batches
from .edited import edited_pairs
from .frames import frames_among
from .thumbnails import Thumbnails, thumbnails

_SMALLEST_SIDE, _FEWEST_TO_COMPARE = 16, 6


class Copies(NamedTuple):
    """For each image, the first row with the same `picture`, edited or not, and the first that shows its `subject`.

    The second adds frames of one object to the first, and errs towards joining. `sure_frames` has pairs of rows.
    """

    picture: np.ndarray
    subject: np.ndarray
    sure_frames: np.ndarray


# Each method of a comparison, and each seed, asks about the same images.
_recent: LRUCache[bytes, Copies] = LRUCache(16)
_lock = threading.Lock()


def pixel_digests(images: Array) -> np.ndarray:
    """Of whole pixel values, so that an image is the same under any name, and as bytes or as floats."""
    whole = (batch if batch.dtype == np.uint8 else batch.round().astype(np.uint8) for batch in batches(images, 256))
    return np.frombuffer(b"".join(hashlib.sha256(i.tobytes()).digest()[:8] for batch in whole for i in batch), "<u8")


def _first_of_its_kind(values: np.ndarray) -> np.ndarray:
    _, firsts, codes = np.unique(values, return_index=True, return_inverse=True, axis=0)
    return np.asarray(firsts[codes.ravel()])


def joined_by(count: int, *pairs: np.ndarray) -> np.ndarray:
    """For each of so many rows, the first that these pairs of rows lead to."""
    links = np.concatenate(pairs)
    graph = scipy.sparse.coo_array((np.ones(len(links), bool), tuple(links.T)), (count, count))
    return _first_of_its_kind(scipy.sparse.csgraph.connected_components(graph, directed=False)[1])


def _search(parts: Sequence[Array], same: np.ndarray, kinds: np.ndarray) -> Copies:
    distinct = np.unique(same)
    if len(distinct) < _FEWEST_TO_COMPARE or min(parts[0].shape[1:3]) < _SMALLEST_SIDE:
        return Copies(same, same, np.empty((0, 2), np.intp))
    small = thumbnails(batch for images in parts for batch in batches(images, 32))
    small = Thumbnails(*(planes[distinct] for planes in small))
    edited = edited_pairs(small.grey)
    frames = frames_among(small, kinds[distinct], np.unique(edited))
    pairs = [np.stack([np.arange(len(same)), same], axis=1), distinct[edited], distinct[frames.likely]]
    return Copies(joined_by(len(same), *pairs[:2]), joined_by(len(same), *pairs), distinct[frames.sure])


def find_copies(parts: Sequence[Array], class_labels: np.ndarray) -> Copies:
    """Among the images of all the parts, counted in turn. They have one shape. Only frames need the same labels."""
    pixels = np.concatenate([pixel_digests(images) for images in parts])
    kinds = _first_of_its_kind(np.packbits(class_labels == 1, axis=1))
    key = hashlib.sha256(pixels.tobytes() + kinds.tobytes()).digest()
    with _lock:
        if key not in _recent:
            _recent[key] = _search(parts, _first_of_its_kind(pixels), kinds)
        return _recent[key]
