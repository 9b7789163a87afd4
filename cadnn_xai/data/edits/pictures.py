"""The built-in edits. Each takes and gives (N, H, W, C) pixels from 0 to 255, as floats."""

from collections.abc import Callable

import numpy as np
import scipy

PixelChange = Callable[[np.ndarray], np.ndarray]
# Brightness and two axes of colour. The first row is the one that Pillow, OpenCV and TensorFlow grey an image by.
_YIQ = np.array([[0.299, 0.587, 0.114], [0.596, -0.274, -0.322], [0.211, -0.523, 0.312]], np.float32)
_DIMMING, _FLATTENING = 0.6, 0.5
_BLUR_SHARE = 1 / 40


def grey(images: np.ndarray) -> np.ndarray:
    return np.repeat(images @ _YIQ[:1].T, 3, axis=-1)


def hue(images: np.ndarray) -> np.ndarray:
    """Each colour becomes its opposite, as strong as it can be at the same brightness."""
    plain = grey(images)
    colour = plain - images
    room = np.where(colour > 0, 255 - plain, plain) / np.maximum(np.abs(colour), 1e-3)
    return np.asarray(plain + colour * np.minimum(1, room.min(axis=-1, keepdims=True)))


def contrast(images: np.ndarray) -> np.ndarray:
    centre = images.mean(axis=(1, 2, 3), keepdims=True)
    return np.asarray(centre + _FLATTENING * (images - centre))


def blur(images: np.ndarray) -> np.ndarray:
    radius = _BLUR_SHARE * np.sqrt(images.shape[1] * images.shape[2])
    return np.asarray(scipy.ndimage.gaussian_filter(images, radius, axes=(1, 2)))


BUILT_IN: dict[str, PixelChange] = {
    "grey": grey,
    "hue": hue,
    "brightness": lambda images: _DIMMING * images,
    "contrast": contrast,
    "blur": blur,
    "flip": lambda images: images[:, :, ::-1],
    "flip-vertical": lambda images: images[:, ::-1],
}
OF_COLOUR = ("grey", "hue")


def hidden(image: np.ndarray, covered: np.ndarray) -> np.ndarray:
    """One image, with what is `covered` filled row by row with the median colour beside it, as of sky and ground."""
    filled = image.copy()
    for row in np.flatnonzero(covered.any(axis=1)):
        beside = image[row, ~covered[row]] if not covered[row].all() else image.reshape(-1, image.shape[-1])
        filled[row, covered[row]] = np.median(beside, axis=0)
    return filled
