"""Random changes to training images. They happen outside the network, so none can stay on once it is saved."""

from collections.abc import Callable, Sequence

import numpy as np

from ..errors import InputError, require_choice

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


AUGMENTATIONS: dict[str, Callable[[np.ndarray, np.random.Generator], np.ndarray]] = {
    "mirror": _mirror,
    "turn": _turn,
    "shift": _shift,
    "light": _light,
}


def check_augmentations(names: Sequence[str]) -> None:
    if isinstance(names, str):
        raise InputError(f"augment is a list of names, such as {names.split(',')}, not one string.")
    for name in names:
        require_choice("augmentation", name, AUGMENTATIONS)


def augmented(images: np.ndarray, names: Sequence[str], rng: np.random.Generator) -> np.ndarray:
    """(N, H, W, C) images, each changed by its own draws. The order of `names` does not matter."""
    for name, change in AUGMENTATIONS.items():
        if name in names:
            images = np.stack([change(image, rng) for image in images])
    return images
