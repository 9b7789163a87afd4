"""Pictures whose copies are known, and a classifier whose answers are."""

import io

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

import cadnn_xai as cx
from cadnn_xai.data.readers.bare_classes import ontology_of_classes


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


def dataset(images, labels, **options):
    ontology, none = ontology_of_classes(["a", "b"], "test"), np.empty((len(images), 0))
    return cx.ConceptDataset(
        images, ontology=ontology, classes=["a", "b"], class_labels=labels, concepts=[], concept_labels=none, **options
    )


class Scripted(cx.Classifier):
    """Its log odds for the second class are written in each image's first pixel. Its features are the picture's."""

    def __init__(self, side=48):
        self.image_shape, self.layers = (side, side, 3), {"quarters": (13,)}

    def run(self, images, layers=()):
        half = images.shape[1] // 2
        quarters = images.reshape(-1, 2, half, 2, half, 3).mean(axis=(2, 4)).reshape(-1, 12)
        hidden = np.column_stack([(images[:, 0, 0, 0] - 128.0) / 16, quarters]).astype(np.float32)
        return self.finish("quarters", hidden), {"quarters": hidden}

    def finish(self, layer, activations):
        return activations[:, :1] * np.float32([-0.5, 0.5])


def scripted(images, labels, right, sure=3.0):
    """The images, marked so that `Scripted` is right about these and wrong about the rest, by `sure` log odds."""
    images = images.copy()
    images[:, 0, 0, 0] = np.clip(128 + 16 * sure * np.where(labels == right, 1, -1), 0, 255).round()
    return images


def as_folders(folder, images, labels, names=("a", "b")):
    for row, (image, label) in enumerate(zip(images, labels, strict=True)):
        (folder / names[label]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / names[label] / f"{row}.png")
    return folder
