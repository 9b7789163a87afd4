"""Pictures of coloured spots, and a classifier in NumPy whose patterns are known: one for each colour.

A lime has a green spot, a plum a red and a blue one, and a cherry a red one alone.
Half of the limes have a blue spot too.
"""

import numpy as np
from PIL import Image

import cadnn_xai as cx
from cadnn_xai.data.readers.bare_classes import ontology_of_classes

CLASSES, COLOURS = ["cherry", "lime", "plum"], ["red", "green", "blue"]
_MIXTURE = np.kron(np.eye(3), [[1, 0.6, 0.3, 0.8]]).astype(np.float32) + 0.05
_VOTES = np.array([[6, 0, 4], [0, 12, 0], [-6, 0, 6]], np.float32)


def spots(count, seed=0):
    """The pixels, each image's class, the colours that it has, and the top left corner of each colour's spot."""
    rng, kinds = np.random.default_rng(seed), np.arange(count) % 3
    has = np.stack([kinds != 1, kinds == 1, (kinds == 2) | ((kinds == 1) & (rng.random(count) < 0.5))], axis=1)
    images = rng.integers(40, 70, (count, 24, 24, 1)).repeat(3, axis=3)
    corners = 8 * np.stack(np.divmod(rng.permuted(np.tile(np.arange(9), (count, 1)), axis=1)[:, :3], 3), axis=-1)
    for row, colour in np.argwhere(has):
        top, left = corners[row, colour]
        images[row, top : top + 8, left : left + 8, colour] += rng.integers(130, 180)
    return images.astype(np.uint8), kinds, has, corners


def as_dataset(images, kinds):
    labels = {"class_labels": kinds, "concepts": [], "concept_labels": np.empty((len(kinds), 0))}
    return cx.ConceptDataset(images, ontology=ontology_of_classes(CLASSES, "spots"), classes=CLASSES, **labels)


def as_folders(folder, images, kinds, names=CLASSES):
    for row, (image, kind) in enumerate(zip(images, kinds, strict=True)):
        (folder / names[kind]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / names[kind] / f"{row}.png")
    return folder


class Spotter(cx.Classifier):
    """A map of 12 channels that mix the colours, and then their mean. It can be run on from the layers in `cuts`."""

    image_shape = (24, 24, 3)

    def __init__(self, cuts=("map", "mean"), layers=("map", "mean"), mixture=_MIXTURE, offset=0.0, votes=_VOTES):
        self.layers = {name: {"map": (6, 6, 12), "mean": (12,)}[name] for name in layers}
        self.cuts, self.mixture, self.offset, self.votes = cuts, mixture, offset, votes

    def run(self, images, layers=()):
        cells = images.reshape(-1, 6, 4, 6, 4, 3).mean(axis=(2, 4))
        mixed = (cells - cells.min(axis=-1, keepdims=True)) / 150 @ self.mixture + self.offset
        return self.decide(mixed.mean(axis=(1, 2))), {"map": mixed, "mean": mixed.mean(axis=(1, 2))}

    def decide(self, mean):
        return 9 * (mean - self.offset) @ np.linalg.pinv(self.mixture) @ self.votes

    def finish(self, layer, activations):
        if layer not in self.cuts:
            raise NotImplementedError
        return self.decide(activations.mean(axis=(1, 2)) if layer == "map" else activations)


def as_keras():
    """The same classifier, for the commands that need a file."""
    import keras

    layers = keras.layers
    model = keras.Sequential(
        [
            keras.Input(Spotter.image_shape),
            layers.Rescaling(1 / 150),
            layers.AveragePooling2D(4),
            layers.Conv2D(3, 1, activation="relu", use_bias=False),
            layers.Conv2D(12, 1, activation="relu", use_bias=False),
            layers.GlobalAveragePooling2D(),
            layers.Dense(3, use_bias=False),
        ]
    )
    opponents = 1.5 * np.eye(3) - 0.5
    model.set_weights([opponents[None, None], _MIXTURE[None, None], 9 * np.linalg.pinv(_MIXTURE) @ _VOTES])
    return model
