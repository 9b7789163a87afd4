"""What an explainer needs of its network, whichever way the concepts got there."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..fitting.mappings import Mappings
from ..fitting.place_finder import PlaceFinder
from ..io.files import PathLike
from ..scores import Group
from .classifier import Classifier
from .features import LayerFeatures, as_features, whole_layer

SCORES = "/scores"  # no layer's name starts so
Serving = Callable[[Any, Any], dict[str, Any]]
Describing = Callable[[Path], None]
_IS_CODE = (
    "A Classifier of your own is code, so its explainer cannot be saved or exported. Pickle the explainer instead."
)


class Network(ABC):
    """From 0..255 pixels to class scores and concept probabilities.

    Attributes:
        classifier, read_layers: where the concepts are read from.
        groups: the concepts that are one distribution.
        levels: the concepts' columns in each level that the classes are computed from. Empty where they only watch.
        finder: what finds the concepts' places, if they are read there.
    """

    kind: str
    classifier: Classifier
    read_layers: Sequence[str]
    groups: Sequence[Group]
    levels: Sequence[slice] = ()
    finder: PlaceFinder | None = None

    @property
    def decider(self) -> Classifier:
        """The classifier whose scores are this network's classes."""
        return self.classifier

    @abstractmethod
    def outputs(self, images: np.ndarray, overrides: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """For one batch: `classes`, `concepts`, `features` (a vector that describes the image), and any `free` neurons.

        `overrides` is (N, S, M), with NaN for a concept left alone. It gives S rows for each image, for the price of
        one pass through the backbone.
        """

    def traced(self, images: Any, xp: Any) -> dict[str, Any]:
        """`outputs` as a graph, in the array functions of its own framework."""
        raise NotImplementedError

    def describe(self) -> dict[str, Any]:
        """What the manifest must hold, beside what `write` wrote, to build this again."""
        return {}

    def versions(self) -> dict[str, str]:
        """Of the libraries that write its files."""
        return {}

    @abstractmethod
    def weights(self) -> list[np.ndarray]:
        """Arrays that tell it from any other network."""

    def write(self, folder: Path) -> list[str]:
        """Save its models in its own framework's files, and return their stems."""
        raise InputError(_IS_CODE)

    def export(self, serve: Serving, describe: Describing, path: PathLike, force: bool) -> Path:
        """Write `serve` for a model server, and return where. It takes images and array functions, as `traced` does.

        `describe` writes the files that go with it into a folder.
        """
        raise InputError(_IS_CODE)


def describing_layer(classifier: Classifier) -> LayerFeatures:
    """Where a post-hoc network's `features` come from."""
    return whole_layer(classifier, classifier.default_layers()[-1], "global")


def telling_scores(classifier: Classifier) -> np.ndarray:
    """A classifier need not show its weights, so its scores for a fixed picture stand for them."""
    return classifier.scores(np.random.default_rng(0).integers(256, size=(1, *classifier.image_shape), dtype=np.uint8))


class TappedNetwork(Network):
    """A classifier alone, for a head that is kept apart. Its outputs are its `SCORES`, and some layers by name."""

    def __init__(self, classifier: Classifier, layers: Sequence[str]) -> None:
        self.classifier, self.read_layers = classifier, layers

    def outputs(self, images: np.ndarray, overrides: np.ndarray | None = None) -> dict[str, np.ndarray]:
        scores, activations = self.classifier.run(images, self.read_layers)
        return {SCORES: scores, **activations}

    def describe(self) -> dict[str, Any]:
        return {"tapped": self.read_layers}

    def weights(self) -> list[np.ndarray]:
        return [telling_scores(self.classifier)]


class PostHocNetwork(Network):
    """Any frozen classifier, and mapping networks that read its activations."""

    kind = "post-hoc"

    def __init__(self, classifier: Classifier, mappings: Mappings, readings: Sequence[LayerFeatures]) -> None:
        self.classifier, self.groups, self._mappings, self._readings = classifier, mappings.groups, mappings, readings
        self.read_layers, self._describing = [reading["layer"] for reading in readings], describing_layer(classifier)

    def outputs(self, images: np.ndarray, overrides: np.ndarray | None = None) -> dict[str, np.ndarray]:
        layers = list(dict.fromkeys([*self.read_layers, self._describing["layer"]]))
        scores, activations = self.classifier.run(images, layers)
        concepts = self._mappings.probabilities(as_features(activations, self._readings))
        return {"classes": scores, "concepts": concepts, "features": as_features(activations, [self._describing])}

    def weights(self) -> list[np.ndarray]:
        return [telling_scores(self.classifier), *self._mappings.weights()]
