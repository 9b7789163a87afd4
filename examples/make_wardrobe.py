"""Write wardrobe/photos and wardrobe/model.keras, for the tutorial: class folders, and a Keras model of them."""

from pathlib import Path

import keras
import numpy as np
from PIL import Image

import cadnn_xai as cx

GARMENTS = ["Pullover", "Sneaker", "TShirt", "Trouser"]


def written(data: cx.ConceptDataset, folder: Path) -> tuple[np.ndarray, np.ndarray]:
    labels = data.labels(GARMENTS)
    images, kinds = data.images[labels.any(axis=1)], labels[labels.any(axis=1)].argmax(axis=1)
    for kind, name in enumerate(GARMENTS):
        (folder / name).mkdir(parents=True, exist_ok=True)
        for number, image in enumerate(images[kinds == kind]):
            Image.fromarray(image[..., 0]).save(folder / name / f"{number}.png")
    return images, kinds


if __name__ == "__main__":
    print("Writing wardrobe/photos, and training wardrobe/model.keras on them")
    train, test = cx.load_fashion_mnist()
    written(test, Path("wardrobe/photos/test"))
    images, kinds = written(train, Path("wardrobe/photos/train"))
    keras.utils.set_random_seed(0)
    layers = [keras.Input(images.shape[1:]), keras.layers.Rescaling(1 / 255)]
    for width, stride in ((16, 2), (32, 2), (32, 1)):
        layers.append(keras.layers.Conv2D(width, 3, stride, "same", activation="relu"))
    model = keras.Sequential([*layers, keras.layers.GlobalMaxPooling2D(), keras.layers.Dense(len(GARMENTS), "softmax")])
    model.compile(keras.optimizers.Adam(3e-3), "sparse_categorical_crossentropy")
    model.fit(images, kinds, epochs=8, verbose=0)
    model.save("wardrobe/model.keras")
