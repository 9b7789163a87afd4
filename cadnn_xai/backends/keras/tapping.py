"""Read, and replace, the activations inside any Keras model.

Each layer's `call` is wrapped. Unlike `keras.Model(model.input, layer.output)`, that reaches into nested, Sequential
and subclassed models, keeps the outer preprocessing, and tells the uses of a shared layer apart.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from functools import wraps
from typing import Any

import keras
import tensorflow as tf

from ...errors import InputError, listing, suggest
from .model_files import packed, sublayers, unpacked
from .settings import laid_out

POOLINGS = ("auto", "global", "none")
TO_CHANNELS_FIRST = "cadnn_xai_to_channels_first"
_LARGEST_UNPOOLED = 4_096
_ACTIVATION_LAYERS = (keras.layers.ReLU, keras.layers.LeakyReLU, keras.layers.PReLU, keras.layers.ELU)
_listener: ContextVar[Callable[[str, Any], Any] | None] = ContextVar("listener", default=None)


def _paths(layer: keras.Layer, prefix: str = "", rebuilt: bool = False) -> Iterator[tuple[str, keras.Layer]]:
    """A subclass makes its layers anew on loading, with new automatic names. Those go by attribute, or by position."""
    rebuilt = rebuilt or not isinstance(layer, keras.Sequential | keras.Function)
    attributes = {id(value): name for name, value in vars(layer).items() if not name.startswith("_")}
    for position, inner in enumerate(sublayers(layer), 1):
        name, kind = inner.name, re.sub(r"_\d+$", "", inner.name)
        if rebuilt and kind.replace("_", "") == re.sub(r"[\W_]", "", type(inner).__name__).lower():
            name = attributes.get(id(inner), f"{kind}_at_{position}")
        yield prefix + name, inner
        yield from _paths(inner, f"{prefix}{name}/", rebuilt)


def _wrap(layer: keras.Layer, path: str) -> None:
    # Keras runs a quantized layer by another method.
    method = "call" if getattr(layer, "quantization_mode", None) is None else "quantized_call"
    call = getattr(layer, method)

    @wraps(call)
    def reported(*args: Any, **kwargs: Any) -> Any:
        output = call(*args, **kwargs)
        listener = _listener.get()
        return listener(path, output) if listener is not None and tf.is_tensor(output) else output

    setattr(layer, method, reported)


def _is_activation(layer: keras.Layer) -> bool:
    function = getattr(layer, "activation", None)
    return isinstance(layer, _ACTIVATION_LAYERS) or (function is not None and function is not keras.activations.linear)


class Tapped:
    """A model whose layers report their outputs. It takes over the model, so give it one that nobody else holds.

    `shapes` has the path of each readable layer, in running order. A shared layer's uses end in #1, #2 and so on.
    The feature maps of a model that was adapted from channels-first are given, and replaced, with channels last.
    """

    def __init__(self, model: keras.Model, image_shape: Sequence[int]) -> None:
        self.model, self._image_shape = model, tuple(image_shape)
        self.layers: dict[str, keras.Layer] = {}
        wrapped = set()
        for path, layer in _paths(model):
            if id(layer) not in wrapped:
                wrapped.add(id(layer))
                self.layers[path] = layer
                _wrap(layer, path)
        self._shared: set[str] = set()
        blank = tf.zeros((2, *image_shape))
        uses: list[str] = []
        self._listen(blank, lambda path, output: (uses.append(path), output)[1])  # type: ignore[func-returns-value]
        self._shared = {path for path, count in Counter(uses).items() if count > 1}
        self._channels_first = set(self._channels_first_among(uses))
        self.shapes: dict[str, tuple[int, ...]] = {
            path: tuple(output.shape[1:])
            for path, output in self.run(blank)[1].items()
            if len(output.shape) > 1 and output.shape[0] == 2 and output.dtype.is_floating
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (packed(self.model), self._image_shape)

    def _channels_first_among(self, paths: Sequence[str]) -> Iterator[str]:
        """Most layers do not say how their output is laid out, and keep the layout of those before them."""
        first = adapted = False
        for path in paths:
            layer = self.layers[path]
            adapted |= layer.name == TO_CHANNELS_FIRST
            if isinstance(layer, keras.layers.Permute):
                first = layer.dims[0] == (1 if first else 3)
            elif hasattr(layer, "data_format"):
                first = layer.data_format == "channels_first"
            if adapted and first:
                yield path

    def _listen(self, images: tf.Tensor, listener: Callable[[str, Any], Any]) -> Any:
        token = _listener.set(listener)
        try:
            with laid_out("channels_first" if TO_CHANNELS_FIRST in self.layers else "channels_last"):
                # Without training=False, random augmentation layers stay on.
                return self.model(images, training=False)
        finally:
            _listener.reset(token)

    def run(
        self, images: tf.Tensor, replace: Mapping[str, tf.Tensor] | None = None
    ) -> tuple[Any, dict[str, tf.Tensor]]:
        """The model's output and every layer's. Layers named in `replace` pass that tensor on in place of their own."""
        seen: dict[str, tf.Tensor] = {}
        uses: Counter[str] = Counter()

        def listener(path: str, output: tf.Tensor) -> tf.Tensor:
            uses[path] += 1
            name = f"{path}#{uses[path]}" if path in self._shared else path
            turned = path in self._channels_first and len(output.shape) == 4
            output = tf.transpose(output, (0, 2, 3, 1)) if turned else output
            seen[name] = tf.cast(replace[name], output.dtype) if replace and name in replace else output
            return tf.transpose(seen[name], (0, 3, 1, 2)) if turned else seen[name]

        return self._listen(images, listener), seen

    def resolve(self, name: str) -> str:
        """A layer's path, from the path or from its last parts."""
        if name in self.shapes:
            return name
        matches = [
            path
            for path in self.shapes
            if f"/{path}".endswith(f"/{name}") or f"/{path.split('#')[0]}".endswith(f"/{name}")
        ]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise InputError(f"The layer {name!r} is used more than once. Name one of: {listing(matches)}.")
        raise InputError(
            f"The model has no layer {name!r}.{suggest(name, self.shapes)} `cadnn-xai inspect` lists them."
        )

    def default_layers(self, among: Sequence[str] | None = None) -> list[str]:
        """The last activation of each of the last three sizes of feature map, and of the last three of vector."""
        paths = list(among or self.shapes)
        while not among and len(paths) > 1 and self.shapes[paths[-1]] == self.shapes[list(self.shapes)[-1]]:
            paths.pop()  # the class scores
        active = [path for path in paths if _is_activation(self.layers[path.split("#")[0]])] or paths
        last = {self.shapes[path]: path for path in active}
        ordered = [path for path in active if last[self.shapes[path]] == path]
        maps = [path for path in ordered if math.prod(self.shapes[path][:-1]) > 1][-3:]
        vectors = [path for path in ordered if len(self.shapes[path]) == 1][-3:]
        # A backbone's own output often follows its last activation: a normalisation, or a residual sum.
        chosen = {*maps, *(vectors or paths[-1:])}
        return [path for path in paths if path in chosen]


def _unpickled(model: tuple[bytes, dict[str, Any]], image_shape: Sequence[int]) -> Tapped:
    return Tapped(unpacked(*model), image_shape)


def is_pooled(shape: Sequence[int], pooling: str) -> bool:
    return len(shape) > 1 and (pooling == "global" or (pooling == "auto" and math.prod(shape) > _LARGEST_UNPOOLED))


def feature_count(shape: Sequence[int], pooled: bool) -> int:
    return 2 * shape[-1] if pooled else math.prod(shape)


def as_features(activation: tf.Tensor, pooled: bool) -> tf.Tensor:
    """(N, features) in float32. Pooling gives each channel's maximum, then each channel's mean."""
    values = tf.cast(activation, tf.float32)
    if not pooled:
        return tf.reshape(values, (-1, math.prod(values.shape[1:])))
    positions = list(range(1, len(values.shape) - 1))
    return tf.concat([tf.reduce_max(values, positions), tf.reduce_mean(values, positions)], axis=1)
