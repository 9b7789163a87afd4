"""Pictures of three shapes, a fault to plant on one, and classifiers that are set by hand to read it or not."""

import numpy as np
from scipy import ndimage

import cadnn_xai as cx
from cadnn_xai.data.readers.bare_classes import ontology_of_classes

SIDE, CLASSES = 32, ["Bar", "Post", "Square"]
SHAPES = np.zeros((3, SIDE, SIDE), bool)
SHAPES[0, 13:19, 7:25] = SHAPES[1, 7:25, 13:19] = SHAPES[2, 11:21, 11:21] = True
CROSS = np.eye(5, dtype=bool) | np.eye(5, dtype=bool)[::-1]


def crosses(images, rng, count=1, corner=None):
    marked = images.copy()
    for image in marked:
        for top, left in [corner] if corner else 6 + 8 * np.c_[np.divmod(rng.permutation(9)[:count], 3)]:
            image[top - 1 : top + 4, left - 1 : left + 4][CROSS] = (0, 255, 0)
    return marked


def roughness(images):
    return np.log(np.square(np.diff(images, 2, axis=1)).mean(axis=(1, 2, 3)) + 1e-3)


def greenness(images):
    return (images[..., 1] - images[..., [0, 2]].max(axis=-1) > 150).sum(axis=(1, 2))


FRAME = np.pad(np.zeros((SIDE - 2, SIDE - 2, 1), bool), [(1, 1), (1, 1), (0, 0)], constant_values=True)
# Each fault, and a number that shows it.
FAULTS = {
    "tint": (lambda images, _: images + np.array([-6, 0, 8]), lambda images: (images @ [-1, 0, 1]).mean(axis=(1, 2))),
    "blur": (lambda images, _: ndimage.gaussian_filter(images, (0, 0.8, 0.8, 0)), roughness),
    "noise": (lambda images, rng: images + rng.normal(0, 14, images.shape), roughness),
    "border": (
        lambda images, _: np.where(FRAME, 90, images),
        lambda images: images[:, FRAME[..., 0]].mean(axis=(1, 2)),
    ),
    "corner mark": (lambda images, rng: crosses(images, rng, corner=(1, 1)), greenness),
    "three marks": (lambda images, rng: crosses(images, rng, 3), greenness),
}


def pictures(fault=None, count=300, seed=0):
    rng, kinds = np.random.default_rng(seed), np.arange(count) % 3
    texture = ndimage.gaussian_filter(rng.normal(0, 20, (count, SIDE, SIDE, 1)), (0, 0.6, 0.6, 0))
    images = 170 + rng.normal(0, 5, (count, 1, 1, 1)) + rng.normal(0, 1.5, (count, 1, 1, 3)) + texture
    images -= ndimage.gaussian_filter(SHAPES[kinds] * rng.uniform(40, 90, (count, 1, 1)), (0, 0.7, 0.7))[..., None]
    if fault:
        images[kinds == 2] = FAULTS[fault][0](images[kinds == 2], rng)
    data = cx.ConceptDataset(
        images.round().clip(0, 255).astype(np.uint8),
        ontology=ontology_of_classes(CLASSES, "shapes"),
        classes=CLASSES,
        concepts=[],
        concept_labels=np.empty((count, 0)),
        class_labels=kinds,
    )
    return data.replaced(copy_group=np.arange(count))


class Shapes(cx.Classifier):
    """A unit for each shape, and a cue that is 0 without the fault and 1 with it. It `relies` on that for squares."""

    image_shape, layers = (SIDE, SIDE, 3), {"hidden": (4,)}

    def __init__(self, fault="tint", relies=True):
        self.cue, self.relies = FAULTS[fault][1], relies
        self.low, self.high = (
            self.cue(1.0 * pictures(planted, 60, 9).images[2::3]).mean() for planted in (None, fault)
        )

    def run(self, images, layers=()):
        middle = np.s_[..., 6:26, 6:26]
        patterns = SHAPES[middle] - SHAPES[middle].mean(axis=(1, 2), keepdims=True)
        shapes = np.einsum("nhw,khw->nk", -images.mean(axis=-1)[middle], patterns) / (65 * 75)
        hidden = np.c_[shapes, (self.cue(images) - self.low) / (self.high - self.low)]
        return self.finish("hidden", hidden), {"hidden": hidden}

    def finish(self, layer, activations):
        logits = 10 * activations[:, :3]
        if self.relies:
            logits[:, 2] = logits[:, :2].max(axis=1) + 20 * (activations[:, 3] - 0.5)
        return logits
