"""Crop each image to the object that its mask covers."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ...errors import InputError, warn
from ...io.progress import track
from ...io.storage import allocate
from ..dataset import ConceptDataset
from ..regions import Regions
from .images import read_image

_WITH_MARGIN = 1.5  # an object's edge is judged against what lies around it
_MOST_ZOOM = 6


def cropped_to_masks(data: ConceptDataset) -> ConceptDataset:
    """Each file is read again, large enough for the crop to fill the image. Marks follow, and proportions stay."""
    if not data.masks or data.files is None or data.marked is None:
        raise InputError("Cropping to masks needs the images' files, and a column of masks. Name it with --masks.")
    # A method that cuts out the centre would lose an object near the edge, and could not zoom.
    data = data.replaced(resize="bilinear" if data.resize == "crop" else data.resize.partition("-")[0])
    assert data.files is not None and data.marked is not None
    marked = data.marked.copy()
    marked[:] = [image and replace(image, window=None) for image in marked]
    regions, shape = Regions(data.replaced(marked=marked.copy())), data.images.shape[1:]
    images, size, whole = allocate(data.images.shape, data.images.dtype), np.array(shape[:2]), 0
    for row, file in enumerate(track(list(data.files), "Cropping to masks")):
        if (mask := regions.of_object(row)) is None:
            images[row], whole = read_image(Path(file), shape, data.resize, data.white_level), whole + 1
            continue
        inside = np.argwhere(mask)
        first, last = inside.min(axis=0), inside.max(axis=0) + 1
        zoom = np.clip((size / (last - first)).min() / _WITH_MARGIN, 1, _MOST_ZOOM)
        larger = np.rint(zoom * size).astype(int)
        top, left = np.clip(np.rint(zoom * (first + last) / 2 - size / 2).astype(int), 0, larger - size).tolist()
        pixels = read_image(Path(file), (*larger.tolist(), shape[2]), data.resize, data.white_level)
        images[row] = pixels[top : top + shape[0], left : left + shape[1]]
        window = np.array([[left, top], [left + shape[1], top + shape[0]]]) / larger[::-1]
        marked[row] = replace(marked[row], window=tuple(window.ravel().tolist()))
    if whole and not data.is_cropped:
        warn(f"{whole:,} of {len(data):,} images have no mask to crop to, and stay whole.")
    return data.replaced(images=images, marked=marked, is_cropped=True)
