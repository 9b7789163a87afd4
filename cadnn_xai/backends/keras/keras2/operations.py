"""The TensorFlow functions that a Keras 2 model may apply between its layers, as Keras 3 operations."""

from collections.abc import Callable, Mapping
from typing import Any

import keras
import numpy as np
from keras import ops


def _operand(value: Any, beside: Any) -> Any:
    """A list of numbers must have the tensor's type, as it had in TensorFlow."""
    return ops.convert_to_tensor(np.asarray(value), beside.dtype) if isinstance(value, list | tuple) else value


def _binary(operation: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda x, y: operation(_operand(x, y), _operand(y, x))


def _reduction(operation: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, axis=None, keepdims=False: operation(x, axis=axis, keepdims=keepdims)


def _bias_add(x: Any, bias: Any, data_format: str | None = None) -> Any:
    if data_format not in (None, "NHWC"):
        raise TypeError("only channels last is known")
    return ops.add(x, _operand(bias, x))


def _item(x: Any, slice_spec: Any) -> Any:
    parts = slice_spec if isinstance(slice_spec, list | tuple) else [slice_spec]
    return x[tuple(slice(p["start"], p["stop"], p["step"]) if isinstance(p, dict) else p for p in parts)]


def _reshape(x: Any, shape: list[int]) -> Any:
    if shape[0] != -1 or np.prod(shape[1:]) != np.prod(x.shape[1:]):
        raise TypeError("the batch must keep its size")
    return keras.layers.Reshape(shape[1:])(x)


def _resize(
    x: Any, size: list[int], method: str = "bilinear", antialias: bool = False, preserve_aspect_ratio: bool = False
) -> Any:
    if preserve_aspect_ratio:
        raise TypeError("the aspect ratio cannot be kept")
    return keras.layers.Resizing(*size, interpolation=method, antialias=antialias)(x)


# Each takes the arguments of TensorFlow's function, by their names there. Any other argument is a TypeError.
OPERATIONS: dict[str, Callable[..., Any]] = {
    **{f"math.{name}": _binary(getattr(ops, name)) for name in ("add", "subtract", "multiply", "maximum", "minimum")},
    **dict.fromkeys(("math.truediv", "math.divide"), _binary(ops.divide)),
    **{f"math.reduce_{name}": _reduction(getattr(ops, name)) for name in ("mean", "sum", "max", "min")},
    **{f"math.{name}": getattr(ops, name) for name in ("negative", "abs", "square", "sqrt", "exp", "sigmoid", "tanh")},
    **{f"nn.{name}": getattr(ops, name) for name in ("relu", "relu6", "silu")},
    "__operators__.add": _binary(ops.add),
    "__operators__.getitem": _item,
    "nn.bias_add": _bias_add,
    "nn.softmax": lambda x, axis=None: ops.softmax(x, -1 if axis is None else axis),
    "cast": ops.cast,
    "identity": lambda x: x,
    "clip_by_value": lambda x, clip_value_min, clip_value_max: ops.clip(x, clip_value_min, clip_value_max),
    "concat": lambda values, axis: ops.concatenate(values, axis),
    "expand_dims": ops.expand_dims,
    "compat.v1.transpose": lambda x, perm=None, conjugate=False: ops.transpose(x, perm),
    "reshape": _reshape,
    "image.resize": _resize,
}
_NODES = {"Add": "math.add", "AddV2": "math.add", "Sub": "math.subtract", "Mul": "math.multiply",
          "RealDiv": "math.truediv", "BiasAdd": "nn.bias_add"}  # fmt: skip
_CHANNELS_LAST = {"s": "TkhXQw=="}


def graph_node(config: Mapping[str, Any], inputs: Any) -> Any:
    """Up to version 2.3, TensorFlow saved each function as a node of its graph."""
    arguments, node = keras.tree.flatten(inputs), config["node_def"]
    for position in sorted(config["constants"], key=int):
        arguments.insert(int(position), config["constants"][position])
    masks = {name: int(value["i"]) for name, value in node["attr"].items() if name.endswith("_mask")}
    if node["op"] == "StridedSlice" and not masks["new_axis_mask"] and not masks["shrink_axis_mask"]:
        x, starts, stops, steps = arguments
        parts: list[Any] = []
        for axis, (start, stop, step) in enumerate(zip(starts, stops, steps, strict=True)):
            is_all, from_start, to_end = (masks[f"{name}_mask"] >> axis & 1 for name in ("ellipsis", "begin", "end"))
            parts.append(... if is_all else slice(None if from_start else start, None if to_end else stop, step))
        return x[tuple(parts)]
    if node["op"] not in _NODES or node["attr"].get("data_format", _CHANNELS_LAST) != _CHANNELS_LAST:
        raise TypeError(f"TensorFlow's {node['op']} is not known here")
    return OPERATIONS[_NODES[node["op"]]](*arguments)
