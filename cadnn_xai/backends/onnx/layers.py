"""Read a graph's tensors as layers, with channels last, and a transformer's tokens as a grid."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..classifier import last_of_each_size
from .names import INPUT

if TYPE_CHECKING:
    from onnx import NodeProto

CLASS_TOKEN = ":class"
_MOST_TOKENS_BEFORE_GRID = 8  # the class token, and any for distillation or registers
_WITH_CHANNELS_FIRST = ("Conv", "Pool", "BatchNormalization", "InstanceNormalization")
_DEPTHS = (0.5, 0.75)


class Tap(NamedTuple):
    """Where a layer is. `stored` is the shape of one image's part of the tensor, and `shape` that of the layer.

    `tokens` is the range that it takes of the tensor's first axis, if it does not take them all.
    """

    tensor: str
    stored: Sequence[int]
    dtype: str
    shape: Sequence[int]
    channels_first: bool = False
    tokens: Sequence[int] | None = None

    def read(self, values: Any, xp: Any = np) -> Any:
        values = xp.asarray(values, xp.float32)
        if self.channels_first:
            return xp.transpose(values, (0, 2, 3, 1))
        return xp.reshape(values[:, slice(*self.tokens)] if self.tokens else values, (-1, *self.shape))

    def written(self, activations: np.ndarray) -> np.ndarray:
        """The tensor that these were read from, for a layer that takes all of it."""
        values = activations.transpose(0, 3, 1, 2) if self.channels_first else activations
        return values.reshape(-1, *self.stored).astype(self.dtype, copy=False)


def channel_axes(nodes: Sequence["NodeProto"], known: Mapping[str, int]) -> dict[str, int]:
    """Where the channels are in each feature map, as far as they can be followed from convolutions and the image."""
    axes = dict(known)
    for node in nodes:
        axis = next((axes[name] for name in node.input if name in axes), None)
        if any(kind in node.op_type for kind in _WITH_CHANNELS_FIRST):
            axis = 1
        elif node.op_type == "Transpose":
            order = [*(node.attribute[0].ints if node.attribute else ())]
            axis = order.index(axis) if axis in order and len(order) == 4 else None
        if axis is not None and node.op_type != "Reshape":
            axes[node.output[0]] = axis
    return axes


def _has_proportions(height: int, width: int, image_shape: Sequence[int]) -> bool:
    ratio = image_shape[1] / image_shape[0]
    return abs(width - height * ratio) < max(1, ratio)


def grid_of(count: int, image_shape: Sequence[int]) -> tuple[int, int, int] | None:
    """How many tokens come before the patches, and the rows and columns of those."""
    for before in range(min(_MOST_TOKENS_BEFORE_GRID, count - 4) + 1):
        rough = math.sqrt((count - before) * image_shape[0] / image_shape[1])
        for rows in (max(1, math.floor(rough)), math.ceil(rough)):
            columns, rest = divmod(count - before, rows)
            if not rest and _has_proportions(rows, columns, image_shape):
                return before, rows, columns
    return None


def taps_of(name: str, tensor: str, values: np.ndarray, axis: int | None, image_shape: Sequence[int]) -> dict[str, Tap]:
    """The layers in one tensor: none, one, or a grid and a class token. `axis` is that of its channels, if known."""
    stored = values.shape[1:]
    whole = Tap(tensor, stored, values.dtype.name, stored)
    if len(stored) > 3 or not math.prod(stored):
        return {}
    if math.prod(stored) == max(stored, default=1):
        return {name: whole._replace(shape=(math.prod(stored),))}
    if name.split("#")[0].endswith(INPUT):
        return {}
    if len(stored) == 3:
        if axis == 3 or (axis is None and not _has_proportions(*stored[1:], image_shape)):
            return {name: whole}
        return {name: whole._replace(shape=(*stored[1:], stored[0]), channels_first=True)}
    if (grid := grid_of(stored[0], image_shape)) is None:
        return {name: whole}
    before, *size = grid
    patches = whole._replace(shape=(*size, stored[1]), tokens=(before, stored[0]) if before else None)
    return {name: patches, **({name + CLASS_TOKEN: whole._replace(shape=stored[1:], tokens=(0, 1))} if before else {})}


def default_layers(taps: Mapping[str, Tap], active: set[str], trunk: set[str]) -> list[str]:
    """As for a Keras model. A transformer's blocks are all of one size, so there they are taken by depth.

    `active` are the tensors that activation functions give, and `trunk` those that nothing bypasses.
    """
    outermost = {(tap.tensor, tap.tokens): name for name, tap in taps.items() if not name.endswith(CLASS_TOKEN)}
    hidden = [name for name in taps if name in outermost.values()]
    last_shape = taps[hidden[-1]].shape
    while hidden[1:] and taps[hidden[-1]].shape == last_shape:
        hidden.pop()
    shapes = {name: tuple(taps[name].shape) for name in hidden}
    blocks = [name for name in hidden if len(taps[name].stored) == 2 and taps[name].tensor in trunk]
    if blocks := [name for name in blocks if len(shapes[name]) == 3]:
        chosen = {*(blocks[int(depth * (len(blocks) - 1))] for depth in _DEPTHS), blocks[-1], hidden[-1]}
        return [name for name in hidden if name in chosen]
    return last_of_each_size(shapes, [name for name in hidden if taps[name].tensor in active] or hidden)
