"""Run a function over any number of images, a batch at a time. It gives an array, or a dict of arrays."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..cluster import map_on_ray
from ..io.progress import track
from ..io.storage import Array, batches

_VALUES_PER_BATCH = 1 << 21
BATCHES_PER_SHARD = 8  # what a Ray worker is given at once


def batch_size_for(image_shape: Sequence[int]) -> int:
    return int(np.clip(_VALUES_PER_BATCH // math.prod(image_shape), 8, 512))


def joined(results: Sequence[Any]) -> Any:
    if isinstance(results[0], dict):
        return {key: np.concatenate([result[key] for result in results]) for key in results[0]}
    return np.concatenate(results)


def in_batches(function: Callable[..., Any], images: Array, *others: np.ndarray, title: str = "Predicting") -> Any:
    """`others` have a row for each image, and are the function's further arguments."""
    size = batch_size_for(images.shape[1:])
    parts = zip(*(batches(array, size) for array in (images, *others)), strict=True)
    return joined([function(*arrays) for arrays in track(parts, title, math.ceil(len(images) / size))])


def in_shards(
    function: Callable[[np.ndarray], Any], parts: Sequence[Array], ray: str | None
) -> Iterator[tuple[int, Any]]:
    """The function's results for a run of images at a time, in order, each with the position of its set of images.

    With `ray`, the function is pickled, and runs on that cluster.
    """
    title = "Reading activations"
    size, work = batch_size_for(parts[0].shape[1:]) * (BATCHES_PER_SHARD if ray else 1), partial(in_batches, function)
    owners = [number for number, images in enumerate(parts) for _ in range(0, len(images), size)]
    shards = (shard for images in parts for shard in batches(images, size))
    results = map_on_ray(work, shards, ray, title) if ray else map(work, track(shards, title, len(owners)))
    return zip(owners, results, strict=True)
