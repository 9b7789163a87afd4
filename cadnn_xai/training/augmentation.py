"""Random changes to training images. They happen outside the network, so none can stay on once it is saved."""

from collections.abc import Sequence

import numpy as np

from .options import AUGMENTATIONS

_MOST_SHIFT = 0.04
_MOST_LIGHT = 0.1


def _mirror(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return image[:, ::-1] if rng.integers(2) else image


def _turn(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """By right angles, since any other would blur fine texture. An oblong image turns by half turns."""
    return np.rot90(image, int(rng.integers(4)) * (1 if image.shape[0] == image.shape[1] else 2))


def _shift(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """By whole pixels, repeating the edge."""
    for axis, side in enumerate(image.shape[:2]):
        most = max(1, round(_MOST_SHIFT * side))
        image = image.take(np.arange(side) + rng.integers(-most, most + 1), axis, mode="clip")
    return image


def _light(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.minimum(image * np.float32(1 + rng.uniform(-_MOST_LIGHT, _MOST_LIGHT)), 255)


_CHANGES = dict(zip(AUGMENTATIONS, (_mirror, _turn, _shift, _light), strict=True))


def augmented(images: np.ndarray, names: Sequence[str], rng: np.random.Generator) -> np.ndarray:
    """(N, H, W, C) images, each changed by its own draws. The order of `names` does not matter."""
    for name, change in _CHANGES.items():
        if name in names:
            images = np.stack([change(image, rng) for image in images])
    return images
