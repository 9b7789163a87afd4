"""Are planted copies found, and look-alikes left alone?

Edited copies of some images are added to each set. Any other image that is taken for a copy is counted apart, with its
distance from the original, since a set may hold true copies of its own. --data holds WBCAtt's tables and images, and
--leaves a folder for each class of potato leaf. The search was designed on training cells and garments, and on every
second leaf. These are the test cells and garments, and the other leaves.
"""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from common import flags, save
from PIL import Image

import cadnn_xai as cx
from cadnn_xai.data.copies.search import find_copies
from cadnn_xai.data.sources import Source

Rng = np.random.Generator


def recompressed(image: Image.Image, _: Rng) -> Image.Image:
    image.save(file := io.BytesIO(), "JPEG", quality=50)
    return Image.open(file)


def cropped(image: Image.Image, rng: Rng) -> Image.Image:
    """By up to 8% at each side."""
    box = np.abs([0, 0, 1, 1] - rng.uniform(0, 0.08, 4)) * np.tile(image.size, 2)
    return image.resize(image.size, box=tuple(box))


EDITS: dict[str, Callable[[Image.Image, Rng], Image.Image]] = {
    "halved": lambda image, _: image.resize((image.width // 2, image.height // 2)).resize(image.size),
    "recompressed": recompressed,
    "flipped": lambda image, _: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    "cropped": cropped,
}


def run(data: cx.ConceptDataset) -> dict[str, Any]:
    rng = np.random.default_rng(settings.seed)
    data = data.at_most(settings.images, settings.seed)
    originals = rng.permutation(len(data))[: min(settings.copies, len(data) // 10) * len(EDITS)].reshape(len(EDITS), -1)
    copies = [
        np.asarray(edit(Image.fromarray(data.images[row].squeeze()), rng)).reshape(data.images.shape[1:])
        for edit, rows in zip(EDITS.values(), originals, strict=True)
        for row in rows
    ]
    labels = np.vstack([data.class_labels, data.class_labels[originals.ravel()]])
    given, planted = np.split(find_copies([data.images, np.array(copies)], labels).subject, [len(data)])
    traced = planted.reshape(originals.shape) == given[originals]
    others = np.flatnonzero(given != np.arange(len(data)))
    gaps = [np.abs(data.images[row].astype(int) - data.images[given[row]]).mean() for row in others]
    return {
        "images": len(data),
        "found": dict(zip(EDITS, traced.mean(axis=1), strict=True)),
        "others": len(others),
        "their_mean_pixel_gaps": np.round(gaps, 1),
    }


def read(path: Path, **options: Any) -> cx.ConceptDataset:
    return Source(str(path), image_shape=(64, 64), classes_only=True, **options).parts().train


def unseen_leaves(data: cx.ConceptDataset) -> cx.ConceptDataset:
    return data.subset(np.argsort(data.files)[1::2])


if __name__ == "__main__":
    settings = flags(__doc__, data="data/blood-cells", leaves="data/potato-leaves", images=3_100, copies=50, seed=0)
    cells, leaves = (Path(vars(settings).pop(name)) for name in ("data", "leaves"))
    sets = {
        "Blood cells": read(cells / "pbc_attr_v1_test.csv", class_column="label"),
        "Potato leaves": unseen_leaves(read(leaves)),
        "Garments": cx.load_fashion_mnist()[1],
    }
    save("near_copies", settings, {name: run(data) for name, data in sets.items()})
