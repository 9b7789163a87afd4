"""Does `map` work out how a model takes its images? Small networks are trained in plain Keras, in known ways.

Each is then opened with nothing stated, on three draws of held-out images of each size, and then with the truth.
The rules were settled on seed 0.
--signs holds gtsrb.npz, signs.csv and signs.ttl. Networks of any size get the signs as files, enlarged to 96 pixels.
"""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import keras
import numpy as np
from common import flags, save, sized
from PIL import Image
from signs import load_signs

import cadnn_xai as cx
from cadnn_xai.backends.opening.settling import open_classifier
from cadnn_xai.data.builtin.writing import write_dataset

SCALES = {
    "none": lambda x: x,
    "unit": lambda x: x / 255,
    "symmetric": keras.applications.mobilenet.preprocess_input,
    "imagenet": keras.applications.densenet.preprocess_input,
    "caffe": keras.applications.resnet.preprocess_input,
    "unit-bgr": lambda x: x[..., ::-1] / 255,
}
COUNTS, DRAWS = (100, 600), sized(3, 1)


def resized(images: np.ndarray, side: int) -> np.ndarray:
    return np.stack([Image.fromarray(image).resize((side, side), Image.Resampling.BILINEAR) for image in images])


def trained(inputs: np.ndarray, labels: np.ndarray, network: str) -> keras.Model:
    keras.utils.set_random_seed(settings.seed)
    layers, any_size = keras.layers, network == "any size"
    model = keras.Sequential([keras.Input((None, None, 3) if any_size else inputs.shape[1:])])
    for filters in () if network == "dense" else (16, 32, 64) if any_size else (16, 32):
        model.add(layers.Conv2D(filters, 3, strides=2, padding="same"))
        if network != "plain":
            model.add(layers.BatchNormalization(momentum=0.9))
        model.add(layers.ReLU())
    model.add(layers.GlobalMaxPooling2D() if any_size else layers.Flatten())
    model.add(layers.Dense(128, "relu"))
    model.add(layers.Dense(labels.shape[1], "softmax"))
    model.compile("adam", "categorical_crossentropy", steps_per_execution=32)
    model.fit(inputs, labels, epochs=settings.epochs, verbose=0)
    return model


def outcome(model: keras.Model, data: cx.ConceptDataset, by_size: bool, **stated: Any) -> str:
    try:
        opened, read, _ = open_classifier(model, data, None, **stated)
    except cx.InputError as error:
        return "asks" if "cannot tell" in str(error) else "refuses"
    return f"{opened.preprocessing} at {read.images.shape[1]}" if by_size else opened.preprocessing


def run(name: str, network: str, scale: str, side: int | None = None) -> dict[str, Any]:
    train, test = sets[name]
    pixels = [
        SCALES[scale]((resized(part.images, side) if side else part.images).astype(np.float32))
        for part in (train, test)
    ]
    model = trained(pixels[0], train.class_labels, network)
    right = model.predict(pixels[1], verbose=0).argmax(axis=1) == test.class_labels.argmax(axis=1)
    chosen, refused = {str(count): [] for count in COUNTS}, 0
    for count in COUNTS:
        for draw in range(DRAWS):
            given = stated = test.subset(np.random.default_rng([settings.seed, draw]).permutation(len(test))[:count])
            with tempfile.TemporaryDirectory() as folder:
                if side:
                    given.images = resized(given.images, 96)
                    write_dataset(given, Path(folder))
                    load = partial(cx.load_dataset, folder, ontology=test.ontology, classes=test.classes)
                    given, stated = load(), load(image_shape=(side, side))
                chosen[str(count)].append(outcome(model, given, bool(side)))
                refused += outcome(model, stated, False, preprocessing=scale) != scale
    truth = f"{scale} at {side}" if side else scale
    return {
        "data": name,
        "network": network,
        "truth": truth,
        "accuracy": right.mean(),
        "chosen": chosen,
        "refused": refused,
    }


if __name__ == "__main__":
    settings = flags(__doc__, signs="data/signs", seed=1, epochs=5)
    garments = [part.select(classes=part.concepts, concepts=part.classes) for part in cx.load_fashion_mnist()]
    sets = {"garments": garments, "signs": load_signs(Path(vars(settings).pop("signs")))}
    cases: list[tuple] = [
        ("garments", network, scale) for network in ("dense", "normalised") for scale in list(SCALES)[:3]
    ]
    cases += [("signs", network, scale) for network in ("plain", "normalised") for scale in SCALES]
    cases += [("signs", "any size", "unit", side) for side in (32, 64)]
    results = []
    for case in sized(cases, [cases[0], cases[-2]]):
        results.append(run(*case))
        save("conventions", settings, results)
