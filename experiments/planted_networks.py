"""The networks that were trained on planted faults, as Keras models, with their data as the product takes it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import keras
import numpy as np
from planted import WIDTHS_AND_STRIDES, Part, Run, clean, planted

import cadnn_xai as cx
from cadnn_xai.backends.keras.classifier import KerasClassifier
from cadnn_xai.backends.keras.model_files import private_copy
from cadnn_xai.data.readers.bare_classes import ontology_of_classes


def as_dataset(part: Part) -> cx.ConceptDataset:
    classes = part.classes.tolist()
    return cx.ConceptDataset(
        part.images,
        ontology=ontology_of_classes(classes, "planted"),
        classes=classes,
        concepts=[],
        concept_labels=np.empty((len(part.images), 0)),
        class_labels=np.eye(len(classes))[part.labels],
    )


def as_keras(run: Run, weights: Sequence[np.ndarray], shape: Sequence[int]) -> keras.Model:
    layers = [keras.Input(shape), keras.layers.Rescaling(1 / 64, -2)]
    layers += [keras.layers.Conv2D(width, 3, stride, "same", activation="relu") for width, stride in WIDTHS_AND_STRIDES]
    pooling = keras.layers.AveragePooling2D if run.pooling == "mean" else keras.layers.MaxPooling2D
    layers += [pooling(shape[0] // (32 if run.pooling == "none" else 8)), keras.layers.Flatten()]
    model = keras.Sequential([*layers, keras.layers.Dense(64, "relu"), keras.layers.Dense(len(weights[-1]))])
    model.set_weights(weights)
    return model


class Bench(NamedTuple):
    """`folder` has the published data, and `work` keeps the decoded images and the weights."""

    folder: Path
    work: Path
    training_images: int
    test_images: int
    steps: int

    def part(self, run: Run, part: str) -> Part:
        most = self.training_images if part == "train" else self.test_images
        return planted(clean(self.folder, self.work, run.data, part, most), run.fault, run.column)

    def weights(self, run: Run) -> tuple[list[np.ndarray], str]:
        """And what they were trained on."""
        if not (path := self.work / f"{run.name}.npz").exists():
            from planted_training import train

            train(
                run, self.part(run, "train"), self.steps // (3 if run.data == "ultrasound" else 1), path
            )  # they are few
        with np.load(path) as saved:
            return [saved[f"arr_{n}"] for n in range(len(saved) - 1)], str(saved["trained_on"])

    def model(self, run: Run) -> keras.Model:
        weights, shape = self.weights(run)[0], self.part(run._replace(fault=None), "test").images.shape[1:]
        return as_keras(run, weights, shape)


class Frozen(cx.Classifier):
    """The same network as one of another framework would come, so that only its last layer can be refitted."""

    def __init__(self, model: keras.Model) -> None:
        self._inner = KerasClassifier.of(private_copy(model, None), model.input_shape[1:])
        self.image_shape, self.layers = self._inner.image_shape, self._inner.layers

    def run(self, images: np.ndarray, layers: Sequence[str] = ()) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        return self._inner.run(images, layers)

    def finish(self, layer: str, activations: np.ndarray) -> np.ndarray:
        return self._inner.finish(layer, activations)

    def default_layers(self) -> list[str]:
        return self._inner.default_layers()
