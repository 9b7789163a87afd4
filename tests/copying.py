"""Pictures whose copies are known."""

import io

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter


def scenes(count, seed=0, side=48):
    """Each is another smooth, colourful texture."""
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=(count, side, side, 3)), (0, 2, 2, 0))
    return np.clip(128 + 300 * noise, 0, 255).astype(np.uint8)


def _recompressed(image):
    image.save(file := io.BytesIO(), "JPEG", quality=40)
    return Image.open(file)


def _cropped(image):
    return image.resize(image.size, box=tuple(np.array([0.07, 0.02, 0.96, 0.92]) * np.tile(image.size, 2)))


COPYING = {
    "same": lambda image: image,
    "resized": lambda image: image.resize((image.width * 2 // 3, image.height * 2 // 3)).resize(image.size),
    "recompressed": _recompressed,
    "flipped": lambda image: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    "cropped": _cropped,
    "darker": lambda image: image.point(lambda value: int(0.7 * value)),
    "all at once": lambda image: _recompressed(_cropped(image.transpose(Image.Transpose.FLIP_TOP_BOTTOM))),
}


def copied(images, how):
    return np.stack([np.asarray(COPYING[how](Image.fromarray(i.squeeze()))).reshape(i.shape) for i in images])


def frames(objects, each, seed=0):
    """Each object has its own light and surroundings, which drift too much for two frames to be one picture."""
    rng = np.random.default_rng(seed)
    still = np.repeat(scenes(objects, seed), each, axis=0) + np.repeat(rng.normal(0, 25, (objects, 1, 1, 3)), each, 0)
    moving = scenes(objects * each, seed + 1)
    return np.clip(0.6 * still + 0.4 * moving, 0, 255).astype(np.uint8), np.repeat(np.arange(objects), each)
