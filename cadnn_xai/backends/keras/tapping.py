"""Read, and replace, the activations inside any Keras model.

Each layer's `call` is wrapped. Unlike `keras.Model(model.input, layer.output)`, that reaches into nested, Sequential
and subclassed models, keeps the outer preprocessing, and tells the uses of a shared layer apart.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from functools import wraps
from typing import Any

import keras
import tensorflow as tf

from .model_files import sublayers
from .settings import laid_out

TO_CHANNELS_FIRST = "cadnn_xai_to_channels_first"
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


class Tapped:
    """A model whose layers report their outputs. It takes over the model, so give it one that nobody else holds.

    `shapes` has the path of each readable layer, in running order. A shared layer's uses end in #1, #2 and so on.
    The feature maps of a model that was adapted from channels-first are given, and replaced, with channels last.
    """

    def __init__(self, model: keras.Model, image_shape: Sequence[int]) -> None:
        self.model = model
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
