"""Name a graph's tensors as the user knows them: by the modules that give them."""

import ast
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from onnx import NodeProto

_SCOPES = "pkg.torch.onnx.name_scopes"
_ACTIVATIONS = {"Relu", "LeakyRelu", "PRelu", "Elu", "Selu", "Celu", "Gelu", "Tanh", "Sigmoid", "Softplus", "Mish",
                "HardSwish", "Swish", "Clip"}  # fmt: skip
_GATES = ("Sigmoid", "HardSigmoid", "Erf")
INPUT = ":input"


def _from_traced_name(parts: Sequence[str]) -> list[str]:
    """PyTorch's older exporter writes /layer1/layer1.0/conv1/Conv, where a numbered module repeats its parent."""
    paths, previous = [""], ""
    for part in parts:
        step = part.removeprefix(f"{previous}.") if previous else part
        paths.append(f"{paths[-1]}.{step}".lstrip("."))
        previous = part
    return paths[1:]


def _place(node: "NodeProto") -> tuple[list[str], str]:
    """The modules that a node lies in, outermost first, and its own name within the last."""
    for entry in node.metadata_props:
        if entry.key == _SCOPES:
            with suppress(ValueError, SyntaxError, TypeError):
                *modules, operation = map(str, ast.literal_eval(entry.value))
                return [module for module in modules if module and not module.startswith("_empty")], operation
    *parts, operation = node.name.split("/")
    if parts and not parts[0]:
        return _from_traced_name(parts[1:]), operation
    return ["/".join(parts) or node.name or node.output[0]], operation


def activated(nodes: Sequence["NodeProto"]) -> set[str]:
    """The tensors that an activation function gives. SiLU and its kin are written as a value times its own gate."""
    gates = {node.output[0]: node.input[0] for node in nodes if node.op_type in _GATES}
    gated = {
        node.output[0]: gate
        for node in nodes
        if node.op_type == "Mul"
        for gate, value in (node.input, node.input[::-1])
        if gates.get(gate) == value
    }
    return {*gated, *(node.output[0] for node in nodes if node.op_type in _ACTIVATIONS)} - set(gated.values())


def tensors_by_name(nodes: Sequence["NodeProto"]) -> dict[str, str]:
    """Input first, and a module after its parts. `nodes` are those whose values depend on the image.

    Code between modules has no name, so of that only activations are kept, and what a dense layer is given.
    """
    places, active = list(map(_place, nodes)), activated(nodes)
    entries: list[tuple[str, str]] = []
    named: set[str] = set()
    for node, (modules, operation), (following, _) in zip(nodes, places, [*places[1:], ([], "")], strict=True):
        if node.op_type in ("Gemm", "MatMul") and modules and node.input[0] not in named:
            entries.append((modules[-1] + INPUT, node.input[0]))
        ending = [module for module in reversed(modules) if module not in following]
        if not ending and node.output[0] in active:
            ending = [".".join([*modules[-1:], operation])]
        entries += [(name, node.output[0]) for name in ending]
        named.update(tensor for _, tensor in entries[-1 - len(ending) :])
    totals, seen = Counter(name for name, _ in entries), Counter[str]()
    by_name = {}
    for name, tensor in entries:
        seen[name] += 1
        by_name[f"{name}#{seen[name]}" if totals[name] > 1 else name] = tensor
    return by_name
