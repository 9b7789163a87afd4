"""Build an ONNX graph by doing arithmetic on its tensors, as on NumPy's arrays."""

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import ModelProto, helper, numpy_helper

from .structure import model_of

LEAST_OPSET = 18  # from here on, every reduction takes its axes as an input
_IR_VERSION = 10
EXAMPLES = 2
_END = 2**62


class GraphBuilder:
    """A model under construction. `batch_size` is None if it takes any number of rows."""

    def __init__(self, opset: int, batch_size: int | None = None) -> None:
        self._batch_size, self._opsets, self._ir_version = batch_size, {"": opset}, _IR_VERSION
        self._inputs: list[onnx.ValueInfoProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._weights: list[onnx.TensorProto] = []

    def _declared(self, name: str, example: np.ndarray) -> onnx.ValueInfoProto:
        kind = helper.np_dtype_to_tensor_dtype(example.dtype)
        return helper.make_tensor_value_info(name, kind, [self._batch_size or "batch", *example.shape[1:]])

    def input(self, name: str, shape: Sequence[int]) -> "Tensor":
        """`shape` is that of one row."""
        tensor = Tensor(self, name, np.zeros((EXAMPLES, *shape), np.float32))
        self._inputs.append(self._declared(name, tensor.example))
        return tensor

    def _name_of(self, value: "Tensor | np.ndarray") -> str:
        if isinstance(value, Tensor):
            return value.name
        self._weights.append(numpy_helper.from_array(value, name := f"constant_{len(self._weights)}"))
        return name

    def node(self, kind: str, inputs: Sequence[Any], example: Any, outputs: int = 1, **attributes: Any) -> "Tensor":
        """The first output of a new node. `example` is what NumPy makes of the inputs' examples."""
        name = f"{kind}_{len(self._nodes)}"
        names = [name, *(f"{name}_{number}" for number in range(1, outputs))]
        sources = ["" if value is None else self._name_of(value) for value in inputs]
        self._nodes.append(helper.make_node(kind, sources, names, name, **attributes))
        return Tensor(self, name, np.asarray(example))

    def call(
        self, model: ModelProto, prefix: str, inputs: Mapping[str, "Tensor"], examples: Mapping[str, np.ndarray]
    ) -> dict[str, "Tensor"]:
        """Take in another model, with `prefix` before its names. `examples` has one for each tensor that is wanted."""
        inner = onnx.compose.add_prefix(model, prefix)
        for name, tensor in inputs.items():
            self._nodes.append(helper.make_node("Identity", [tensor.name], [prefix + name]))
        self._nodes += inner.graph.node
        self._weights += inner.graph.initializer
        self._opsets = {entry.domain: entry.version for entry in model.opset_import} | self._opsets
        self._ir_version = max(self._ir_version, model.ir_version)
        return {name: Tensor(self, prefix + name, example) for name, example in examples.items()}

    def finished(self, outputs: Mapping[str, "Tensor"]) -> ModelProto:
        named = [helper.make_node("Identity", [tensor.name], [name]) for name, tensor in outputs.items()]
        declared = [self._declared(name, tensor.example) for name, tensor in outputs.items()]
        opsets = [helper.make_opsetid(*entry) for entry in self._opsets.items()]
        like = ModelProto(ir_version=self._ir_version, opset_import=opsets)
        return model_of([*self._nodes, *named], self._weights, self._inputs, declared, like)


def whole_numbers(values: Any) -> np.ndarray:
    return np.array(values, np.int64)


def applied(kind: str, function: Callable[..., Any], *operands: Any, **attributes: Any) -> Any:
    """The node that does what NumPy's `function` does. Constants take the type of the tensors beside them."""
    tensors = [operand for operand in operands if isinstance(operand, Tensor)]
    if not tensors:
        return function(*operands)
    inputs = [part if isinstance(part, Tensor) else np.array(part, tensors[-1].dtype) for part in operands]
    with np.errstate(all="ignore"):
        example = function(*(part.example if isinstance(part, Tensor) else part for part in inputs))
    return tensors[0].graph.node(kind, inputs, example, **attributes)


def _both_ways(kind: str, function: Callable[[Any, Any], Any]) -> tuple[Callable[..., Any], Callable[..., Any]]:
    return lambda a, b: applied(kind, function, a, b), lambda a, b: applied(kind, function, b, a)


@dataclass(frozen=True, eq=False)
class Tensor:
    """`example` is what it would hold for a few blank rows, which gives its shape and its type."""

    graph: GraphBuilder
    name: str
    example: np.ndarray

    __array_ufunc__ = None  # so that an array on the left leaves the arithmetic to us
    __add__, __radd__ = _both_ways("Add", operator.add)
    __sub__, __rsub__ = _both_ways("Sub", operator.sub)
    __mul__, __rmul__ = _both_ways("Mul", operator.mul)
    __truediv__, __rtruediv__ = _both_ways("Div", operator.truediv)
    __matmul__, __rmatmul__ = _both_ways("MatMul", operator.matmul)
    __gt__, __lt__ = _both_ways("Greater", operator.gt)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.example.shape

    @property
    def dtype(self) -> np.dtype:
        return self.example.dtype

    def __eq__(self, other: object) -> Any:
        return applied("Equal", operator.eq, self, other)

    def __neg__(self) -> Any:
        return applied("Neg", operator.neg, self)

    def __invert__(self) -> Any:
        return applied("Not", operator.invert, self)

    def _along(self, axis: int, index: slice | int | None) -> "Tensor":
        example = self.example[(*[slice(None)] * axis, index)]
        if index is None:
            return self.graph.node("Unsqueeze", [self, whole_numbers([axis])], example)
        if not isinstance(index, slice):
            return self.graph.node("Gather", [self, whole_numbers(index)], example, axis=axis)
        if index == slice(None):
            return self
        step = index.step or 1
        start, stop = (0, _END) if step > 0 else (-1, -_END)
        bounds = start if index.start is None else index.start, stop if index.stop is None else index.stop, axis, step
        return self.graph.node("Slice", [self, *(whole_numbers([bound]) for bound in bounds)], example)

    def __getitem__(self, index: Any) -> "Tensor":
        """By slices, single positions, None and an ellipsis."""
        parts = list(index) if isinstance(index, tuple) else [index]
        if parts[0] is Ellipsis:
            parts[:1] = [slice(None)] * (len(self.shape) - len(parts[1:]))
        result, axis = self, 0
        for part in parts:
            result = result._along(axis, part)
            axis += part is None or isinstance(part, slice)
        return result
