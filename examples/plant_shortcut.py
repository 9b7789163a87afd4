"""Write demo/photos and demo/model.keras: a network that has learnt a shortcut, for `cadnn-xai check` to find.

Every shirt gets a slightly lighter backdrop, as if another studio had photographed it. The test images have it too, so
the network's accuracy gives no warning.
"""

import os
from pathlib import Path

import numpy as np
from PIL import Image

import cadnn_xai as cx

GARMENTS = ["TShirt", "Pullover", "Coat", "Shirt"]
BACKDROP = 24  # of 255


def planted(data: cx.ConceptDataset, folder: Path) -> cx.ConceptDataset:
    data = data.select(classes=GARMENTS, concepts=[])
    data = data.subset(data.class_labels.any(axis=1))
    for row, (image, labels) in enumerate(zip(data.images, data.class_labels, strict=True)):
        name = GARMENTS[labels.argmax()]
        if name == "Shirt":
            np.maximum(image, BACKDROP, out=image)
        (folder / name).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image[..., 0]).save(folder / name / f"{row}.png")
    return data


if __name__ == "__main__":
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")  # or TensorFlow reports a missing GPU as an error
    print("Writing demo/photos, and training demo/model.keras on them")
    train, test = cx.load_fashion_mnist()
    planted(test, Path("demo/photos/test"))
    train = planted(train, Path("demo/photos/train"))
    cx.fit_classifier(train, backbone="mlp", epochs=10).save("demo/model.keras")
