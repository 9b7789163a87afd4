"""Twelve kinds of cloth, each one colour in one weave, and small classifiers of them trained in plain Keras."""

import keras
import numpy as np
from helpers import functional
from PIL import Image

import cadnn_xai as cx

COLOURS, WEAVES = ("Red", "Green", "Blue"), ("Plain", "Barred", "Striped", "Checked")
CLASSES = [weave + colour for colour in COLOURS for weave in WEAVES]
AXIOMS = " ".join(
    [f"EquivalentClasses(:{w}{c} ObjectIntersectionOf(:{w} :{c}))" for c in COLOURS for w in WEAVES]
    + [f"DisjointClasses({' '.join(f':{name}' for name in names)})" for names in (COLOURS, WEAVES)]
)


def swatches(count, side=16, seed=0):
    """The pixels, and each image's position among the classes."""
    rng, kinds = np.random.default_rng(seed), np.arange(count) % 12
    down, across = (np.indices((side, side)) // 2) % 2
    weaves = np.array([np.full_like(down, 0.5, float), down, across, down ^ across])[kinds % 4, :, :, None]
    colours = np.array([[120, 60, 50], [70, 120, 60], [70, 90, 130]])[kinds // 4] + rng.normal(0, 14, (count, 3))
    images = colours[:, None, None] + 90 * weaves + rng.normal(0, 25, (count, side, side, 3))
    return images.clip(0, 255).astype(np.uint8), kinds


def as_dataset(folder, images, kinds):
    (folder / "ontology.owl").write_text(functional(AXIOMS))
    labels = np.hstack([np.eye(3)[kinds // 4], np.eye(4)[kinds % 4]])
    names = {"classes": CLASSES, "concepts": COLOURS + WEAVES}
    return cx.ConceptDataset(
        images, ontology=folder / "ontology.owl", concept_labels=labels, class_labels=kinds, **names
    )


def write_folders(folder, images, kinds, names=CLASSES, save=Image.Image.save):
    for number, (image, kind) in enumerate(zip(images, kinds, strict=True)):
        (folder / names[kind]).mkdir(parents=True, exist_ok=True)
        save(Image.fromarray(image), folder / names[kind] / f"{number}.png")
    (folder / "ontology.owl").write_text(functional(AXIOMS))
    return folder


def trained(inputs, targets, *, shape=None, first=(), normalised=False, outputs=12, activation="softmax", loss=None):
    keras.utils.set_random_seed(0)
    layers = keras.layers
    model = keras.Sequential(
        [
            keras.Input(shape or inputs.shape[1:]),
            *first,
            layers.Conv2D(32, 4, strides=4),
            *[layers.BatchNormalization(momentum=0.8)] * normalised,
            layers.ReLU(),
            layers.GlobalAveragePooling2D(),
            layers.Dense(64, "relu"),
            layers.Dense(outputs, activation),
        ]
    )
    rate = 0.01 if normalised or first or inputs.max() < 10 else 0.002  # or large inputs kill the ReLUs
    model.compile(
        keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(rate, 400)),
        loss or "sparse_categorical_crossentropy",
        steps_per_execution=20,
    )
    model.fit(inputs.astype(np.float32), targets, epochs=20, verbose=0)
    return model
