"""The NumPy functions that shared arithmetic may use, for ONNX graphs. Such code takes this module as `xp`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from onnx.helper import np_dtype_to_tensor_dtype

from .graph import Tensor, applied, whole_numbers

float32, float64 = np.float32, np.float64
abs, exp, log = partial(applied, "Abs", np.abs), partial(applied, "Exp", np.exp), partial(applied, "Log", np.log)
sqrt, tanh = partial(applied, "Sqrt", np.sqrt), partial(applied, "Tanh", np.tanh)
maximum, minimum = partial(applied, "Max", np.maximum), partial(applied, "Min", np.minimum)
isnan, where = partial(applied, "IsNaN", np.isnan), partial(applied, "Where", np.where)


def _reduced(kind: str, function: Callable[..., Any], values: Tensor, axis: Any, keepdims: bool = False) -> Tensor:
    example = function(values.example, axis, keepdims=keepdims)
    return values.graph.node(kind, [values, whole_numbers(axis).ravel()], example, keepdims=int(keepdims))


max, mean = partial(_reduced, "ReduceMax", np.max), partial(_reduced, "ReduceMean", np.mean)
sum = partial(_reduced, "ReduceSum", np.sum)


def asarray(values: Tensor, dtype: Any) -> Tensor:
    if values.dtype == dtype:
        return values
    kind = np_dtype_to_tensor_dtype(np.dtype(dtype))
    return values.graph.node("Cast", [values], np.zeros(values.shape, dtype), to=kind)


def zeros_like(values: Tensor) -> Tensor:
    shape = values.graph.node("Shape", [values], values.shape)
    return values.graph.node("Expand", [np.zeros((), values.dtype), shape], np.zeros_like(values.example))


def concatenate(parts: Sequence[Any], axis: int) -> Any:
    return applied("Concat", lambda *examples: np.concatenate(examples, axis), *parts, axis=axis)


def stack(parts: Sequence[Tensor], axis: int = 0) -> Any:
    return concatenate([part[(*[slice(None)] * axis, None)] for part in parts], axis)


def reshape(values: Tensor, shape: Sequence[int]) -> Tensor:
    return values.graph.node("Reshape", [values, whole_numbers(shape)], values.example.reshape(shape))


def transpose(values: Any, axes: Sequence[int] | None = None) -> Any:
    order = list(axes or reversed(range(len(values.shape))))
    return applied("Transpose", lambda example: np.transpose(example, order), values, perm=order)


def take(values: Any, indices: Any, axis: int) -> Any:
    if not isinstance(values, Tensor):
        return np.take(values, indices, axis)
    return values.graph.node("Gather", [values, whole_numbers(indices)], values.example.take(indices, axis), axis=axis)


def partition(values: Tensor, position: int) -> Tensor:
    """For a position from the end of the last axis. What would come before it is left out."""
    largest = values.graph.node("TopK", [values, whole_numbers([-position])], values.example[..., position:], 2)
    return largest[..., ::-1]


def resized(images: Tensor, size: Sequence[int]) -> Tensor:
    """(N, H, W, C) images at another height and width."""
    example = np.zeros((images.shape[0], *size, images.shape[3]), images.dtype)
    inputs = [images, None, None, whole_numbers(size)]
    return images.graph.node("Resize", inputs, example, mode="linear", axes=[1, 2], antialias=1)
