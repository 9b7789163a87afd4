"""All that probes, edits, shortcuts and the audit need of a frozen network, in any framework."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from ..errors import InputError, listing, suggest
from ..scores import Schema

Shapes = Mapping[str, tuple[int, ...]]
_STEP, _LINEAR_STEP = 0.01, 1.0  # of the activations' deviation
_FEWEST_TO_SHOW_LINEAR, _WIDEST_LINEAR, _LINEAR_ERROR = 4, 4_096, 1e-3


class Classifier(Protocol):
    """A frozen image classifier, with NumPy in and NumPy out. `fit_mappings` and `fit_graft` take one as their model.

    Subclass it, and give the two attributes, `run` and `finish`. Every method is called with one batch at a time.

    Attributes:
        image_shape: (H, W, C).
        layers: the shape of each hidden layer that may be read, by name and input first. Channels come last.

    >>> import numpy as np, cadnn_xai as cx
    >>> from sklearn.neural_network import MLPClassifier
    >>> train, test = cx.load_fashion_mnist()
    >>> network = MLPClassifier(32, tol=0.01, random_state=0)
    >>> _ = network.fit(train.images.reshape(-1, 784) / 255, train.class_labels.argmax(axis=1))
    >>> class Perceptron(cx.Classifier):
    ...     image_shape, layers = (28, 28, 1), {"hidden": (32,)}
    ...     def run(self, images, layers=()):
    ...         hidden = np.maximum(images.reshape(-1, 784) / 255 @ network.coefs_[0] + network.intercepts_[0], 0)
    ...         return self.finish("hidden", hidden), {"hidden": hidden}
    ...     def finish(self, layer, activations):
    ...         return activations @ network.coefs_[1] + network.intercepts_[1]
    >>> cx.fit_mappings(Perceptron(), train.with_label_budget(200), shapes=[()])
    <Explainer (post-hoc): Top, Bottom, Shoe, Bag; 10 concepts>
    """

    image_shape: tuple[int, ...]
    layers: Shapes

    @abstractmethod
    def run(self, images: np.ndarray, layers: Sequence[str] = ()) -> tuple[np.ndarray, Mapping[str, np.ndarray]]:
        """The (N, K) class scores of pixels from 0 to 255, and the activations of at least these layers."""

    @abstractmethod
    def finish(self, layer: str, activations: np.ndarray) -> np.ndarray:
        """The class scores, computed from this layer on.

        It is relied on only where it repeats `run`. For a layer that others bypass, raise `NotImplementedError`.
        """

    def untrained(self, seed: int) -> "Classifier | None":
        """A copy with random weights, as a control. None if there is no way to make one."""
        return None

    def scores(self, images: np.ndarray) -> np.ndarray:
        return self.run(images)[0]

    def default_layers(self) -> list[str]:
        """Those that concepts are read from, unless others are named."""
        return last_of_each_size(self.layers, list(self.layers))

    def slopes(self, layer: str, activations: np.ndarray, weights: np.ndarray, schema: Schema) -> np.ndarray:
        """(N, channels): how a sum of the class logits, with (N, K) `weights`, grows with each channel of a layer.

        This takes finite differences. An adapter that has gradients should give those.
        """
        if (shared := _linear_slopes(self, layer, activations, schema)) is not None:
            return np.asarray(weights @ shared.T)

        def summed(moved: np.ndarray) -> np.ndarray:
            return np.asarray((schema.class_logits(self.finish(layer, moved)) * weights).sum(axis=1))

        step, channels = _STEP * (float(activations.std()) or 1), np.arange(activations.shape[-1])
        ends = [summed(activations + np.float32(step) * (channels == channel)) for channel in channels]
        return (np.stack(ends, axis=1) - summed(activations)[:, None]) / step


def _linear_slopes(classifier: Classifier, layer: str, activations: np.ndarray, schema: Schema) -> np.ndarray | None:
    """(channels, K), if the logits are linear in a vector layer. That takes one call, and not one for each channel."""
    if activations.ndim != 2 or len(activations) < _FEWEST_TO_SHOW_LINEAR or activations.shape[1] > _WIDEST_LINEAR:
        return None
    step, first = _LINEAR_STEP * (float(activations.std()) or 1), activations[:1]
    moved = first + np.float32(step) * np.eye(activations.shape[1], dtype=np.float32)
    logits = schema.class_logits(classifier.finish(layer, np.vstack([activations, moved])))
    logits = logits - schema.exclusive * logits.mean(axis=1, keepdims=True)
    slopes, changes = (logits[len(activations) :] - logits[0]) / step, logits[: len(activations)] - logits[0]
    is_linear = np.abs((activations - first) @ slopes - changes).max() < _LINEAR_ERROR * np.abs(changes).max()
    return np.asarray(slopes) if is_linear else None


def last_of_each_size(shapes: Shapes, among: Sequence[str]) -> list[str]:
    """The last layer of each of the last three sizes of feature map, and of the last three of vector."""
    last = {shapes[layer]: layer for layer in among}
    ordered = [layer for layer in among if last[shapes[layer]] == layer]
    maps = [layer for layer in ordered if math.prod(shapes[layer][:-1]) > 1][-3:]
    vectors = [layer for layer in ordered if len(shapes[layer]) == 1][-3:]
    # A backbone's own output often follows its last activation: a normalisation, or a residual sum.
    chosen = {*maps, *(vectors or list(shapes)[-1:])}
    return [layer for layer in shapes if layer in chosen]


def resolve_layer(shapes: Shapes, name: str) -> str:
    """A layer's path, from the path or from its last parts."""
    if name in shapes:
        return name
    matches = [path for path in shapes if any(f"/{form}".endswith(f"/{name}") for form in (path, path.split("#")[0]))]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"The layer {name!r} is used more than once. Name one of: {listing(matches)}.")
    raise InputError(f"The model has no layer {name!r}.{suggest(name, shapes)} `cadnn-xai inspect` lists them.")
