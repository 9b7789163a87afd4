"""What feeds what, in an ONNX graph. Its nodes are in an order in which they can run."""

from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np
import onnx
from onnx import ModelProto, NodeProto, ValueInfoProto

_OF_SHAPE_ALONE = ("Shape", "Size")


def inputs_of(node: NodeProto) -> Iterator[str]:
    """With those that a branch or a loop reads from outside itself."""
    yield from filter(None, node.input)
    for attribute in node.attribute:
        for inner in attribute.g.node:
            yield from inputs_of(inner)


def fed_inputs(model: ModelProto) -> list[ValueInfoProto]:
    """Old files list their weights as inputs too."""
    weights = {tensor.name for tensor in model.graph.initializer}
    return [entry for entry in model.graph.input if entry.name not in weights]


def declared_shape(entry: ValueInfoProto) -> list[int | None]:
    return [side.dim_value if side.dim_value > 0 else None for side in entry.type.tensor_type.shape.dim]


def opset_of(model: ModelProto) -> int:
    return max((entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx")), default=0)


def downstream(nodes: Iterable[NodeProto], source: str) -> set[str]:
    """The tensors whose values depend on those of `source`, which is one of them."""
    reached = {source}
    for node in nodes:
        if node.op_type not in _OF_SHAPE_ALONE and not reached.isdisjoint(inputs_of(node)):
            reached.update(filter(None, node.output))
    return reached


def needed(nodes: Sequence[NodeProto], outputs: Iterable[str], given: Collection[str] = ()) -> list[NodeProto]:
    """The nodes that compute `outputs`, when the `given` tensors are at hand."""
    wanted, kept = set(outputs).difference(given), []
    for node in reversed(nodes):
        if not wanted.isdisjoint(node.output):
            kept.append(node)
            wanted.update(name for name in inputs_of(node) if name not in given)
    return kept[::-1]


def model_of(
    nodes: Sequence[NodeProto],
    weights: Iterable[onnx.TensorProto],
    inputs: Iterable[ValueInfoProto],
    outputs: Sequence[ValueInfoProto],
    like: ModelProto,
) -> ModelProto:
    """It has the versions of `like`, and only the nodes, weights and inputs that its outputs need."""
    inputs = list(inputs)
    kept = needed(nodes, [entry.name for entry in outputs], {entry.name for entry in inputs})
    read = {*(name for node in kept for name in inputs_of(node)), *(entry.name for entry in outputs)}
    model = ModelProto(ir_version=like.ir_version, opset_import=like.opset_import, producer_name="cadnn-xai")
    model.graph.name = "network"
    model.graph.node.extend(kept)
    model.graph.initializer.extend(tensor for tensor in weights if tensor.name in read)
    model.graph.input.extend(entry for entry in inputs if entry.name in read)
    model.graph.output.extend(outputs)
    return model


def is_bypassed(model: ModelProto, tensor: str) -> bool:
    """Whether a model's output depends on its input in any other way than through this tensor."""
    (source,), (result,) = model.graph.input, model.graph.output
    return result.name in downstream(needed(model.graph.node, [result.name], {tensor}), source.name)


def tail_of(model: ModelProto, tensor: str, shape: Sequence[int], dtype: str) -> ModelProto:
    """The part after a tensor, whose `shape` is given for one image. It keeps the input if it reads its shape."""
    graph, kind = model.graph, onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    start = onnx.helper.make_tensor_value_info(tensor, kind, [declared_shape(graph.input[0])[0] or "batch", *shape])
    return model_of(graph.node, graph.initializer, [start, *graph.input], graph.output, model)
