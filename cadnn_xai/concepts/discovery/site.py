"""The layer in which patterns are sought, and the way from it to the classes."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...backends.batching import in_batches
from ...backends.classifier import Classifier
from ...backends.cuts import Cut, find_cut
from ...fitting.linear import least_squares
from ...io.progress import track
from ...scores import Schema

_MOST_COLOURS = 3
_VALUES_TO_NUDGE, _FEWEST_NUDGED, _MOST_NUDGED = 50_000_000, 2, 32
_STEP, _LEAST_SENSITIVITY = 0.05, 0.05


def pooled(activations: np.ndarray) -> np.ndarray:
    """(N, channels): the mean over any places."""
    return np.asarray(activations.reshape(len(activations), -1, activations.shape[-1]).mean(axis=1))


def last_map(classifier: Classifier) -> str | None:
    """The last layer that has places, and is more than a picture."""
    shapes = {layer: classifier.layers[layer] for layer in classifier.default_layers()}
    maps = [layer for layer, shape in shapes.items() if len(shape) == 3 and math.prod(shape[:2]) > 1]
    return next((layer for layer in reversed(maps) if shapes[layer][2] > _MOST_COLOURS), None)


def layer_to_read(classifier: Classifier, schema: Schema, images: np.ndarray) -> tuple[str, bool]:
    """And whether the classes can be computed from it. A transformer's last patches decide nothing by themselves."""
    wanted = list(filter(None, (last_map(classifier), classifier.default_layers()[-1])))
    for layer in wanted:
        if (cut := find_cut(classifier, schema, images, [layer])) is None or cut.layer == layer:
            break
    return (cut.layer, True) if cut else (wanted[0], False)


class Site(NamedTuple):
    """`finish` gives the class logits from the activations of `layer`. `schema` is that of the logits."""

    layer: str
    finish: Callable[[np.ndarray], np.ndarray]
    schema: Schema

    @classmethod
    def exact(cls, classifier: Classifier, layer: str, schema: Schema) -> "Site":
        cut = Cut(classifier, layer)
        return cls(layer, lambda activations: schema.class_logits(cut.scores(activations)), schema.of_logits)

    @classmethod
    def imitated(cls, layer: str, activations: np.ndarray, logits: np.ndarray, schema: Schema) -> "Site":
        """For a network that cannot be run from any layer on, a linear layer stands in for the rest of it."""
        inputs = pooled(activations)
        kernel = least_squares(inputs, 1e-3 * float(inputs.var(axis=0).mean())) @ logits
        bias = logits.mean(axis=0) - inputs.mean(axis=0) @ kernel
        return cls(layer, lambda changed: pooled(changed) @ kernel + bias, schema.of_logits)

    def sensitivities(self, activations: np.ndarray) -> np.ndarray:
        """How far the classes move with each channel, against the mean channel."""
        channels = activations.shape[-1]
        some = activations[
            : np.clip(_VALUES_TO_NUDGE // (channels * activations[0].size), _FEWEST_NUDGED, _MOST_NUDGED)
        ]
        before, step, sizes = self.finish(some), _STEP * float(activations.std()), []
        for channel in track(range(channels), "Weighing channels"):
            nudged = some.copy()
            nudged[..., channel] += step
            change = self.finish(nudged) - before
            sizes.append(np.linalg.norm(change - self.schema.exclusive * change.mean(axis=1, keepdims=True)))
        return np.maximum(np.array(sizes, np.float32) / np.float32(np.mean(sizes) or 1), _LEAST_SENSITIVITY)

    def predicted(self, rebuild: Callable[[np.ndarray], np.ndarray], activations: np.ndarray) -> np.ndarray:
        """The classes that are predicted from rebuilt activations."""
        return self.schema.predicted(in_batches(lambda batch: self.finish(rebuild(batch)), activations))
