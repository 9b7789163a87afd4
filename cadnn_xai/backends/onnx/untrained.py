"""A copy of a graph with random weights, as a control."""

import math
from collections.abc import Iterator

import numpy as np
from onnx import ModelProto, NodeProto, ValueInfoProto, numpy_helper

from .sessions import Session
from .structure import downstream, model_of

_WITH_KERNEL = ("Conv", "ConvTranspose", "Gemm", "MatMul")
# For each kind of node, the value that its learnt inputs start from, by their position.
_STARTS = {
    "Conv": {2: 0}, "ConvTranspose": {2: 0}, "Gemm": {2: 0}, "Add": {0: 0, 1: 0}, "Sub": {1: 0}, "Mul": {0: 1, 1: 1},
    "Div": {1: 1}, "BatchNormalization": {1: 1, 2: 0, 3: 0, 4: 1}, "LayerNormalization": {1: 1, 2: 0},
    "GroupNormalization": {1: 1, 2: 0}, "InstanceNormalization": {1: 1, 2: 0}, "RMSNormalization": {1: 1},
}  # fmt: skip
_WHOLE_NUMBER_KERNELS = ("QLinear", "Integer", "NBits", "Quantize", "QGemm", "Fused")


def _fan_in(node: NodeProto, shape: tuple[int, ...]) -> int:
    is_transposed = any(attribute.name == "transB" and attribute.i for attribute in node.attribute)
    return math.prod(shape[1:]) if node.op_type.startswith("Conv") or is_transposed else shape[-2:][0]


def _learnt_inputs(model: ModelProto, prefix: str) -> Iterator[tuple[NodeProto, int]]:
    """What comes before the first kernel is preprocessing, which is not learnt."""
    varying = {entry.name for entry in model.graph.input}
    for node in model.graph.node:  # the shapes of the images count too, unlike in `downstream`
        if not varying.isdisjoint(node.input):
            varying.update(filter(None, node.output))
    seen, started = downstream(model.graph.node, model.graph.input[0].name), False
    for node in model.graph.node:
        if node.output[0] in seen and node.output[0].startswith(prefix):
            started |= node.op_type in _WITH_KERNEL
            for position, name in enumerate(node.input):
                is_learnt = position in _STARTS.get(node.op_type, ()) or (
                    node.op_type in _WITH_KERNEL and position == 1
                )
                if started and name and is_learnt and name not in varying:
                    yield node, position


def untrained_copy(model: ModelProto, prefix: str, seed: int) -> ModelProto | None:
    """Of the nodes whose outputs start with `prefix`. None for a quantised model, whose ranges fit only its weights."""
    if any(mark in node.op_type for node in model.graph.node for mark in _WHOLE_NUMBER_KERNELS):
        return None
    copy, rng = ModelProto(), np.random.default_rng(seed)
    copy.CopyFrom(model)
    if not (learnt := list(_learnt_inputs(copy, prefix))):
        return None
    # A weight may be computed from others, or be shared, so each use is worked out and then given its own.
    outputs = [ValueInfoProto(name=name) for name in {node.input[position] for node, position in learnt}]
    constants = model_of(model.graph.node, model.graph.initializer, [], outputs, model)
    trained = Session(constants.SerializeToString(), once=True)({})
    for number, (node, position) in enumerate(learnt):
        old = trained[node.input[position]]
        if node.op_type in _WITH_KERNEL and position == 1:
            new = rng.standard_normal(old.shape, np.float32) * math.sqrt(2 / _fan_in(node, old.shape))
        elif old.size > 1:  # a single number is part of a formula
            new = np.full(old.shape, _STARTS[node.op_type][position])
        else:
            continue
        node.input[position] = f"untrained_{number}"
        copy.graph.initializer.append(numpy_helper.from_array(new.astype(old.dtype), node.input[position]))
    return model_of(copy.graph.node, copy.graph.initializer, copy.graph.input, copy.graph.output, copy)
