"""Join layers into the Sequential and functional models that a Keras 2 file describes."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Any

import keras

from ....errors import said
from .layers import HoldsCode, LayerMaker
from .operations import OPERATIONS, graph_node

MODELS = ("Sequential", "Functional", "Model")


class NoEqual(Exception):
    """Its arguments are the name of a layer that cannot be rebuilt, and the cause."""


@dataclass
class Part:
    """A rebuilt layer, with what Keras 2 knew of it. A model's `parts` are in the file's order, as its weights are."""

    layer: Callable[..., Any]
    kind: str
    is_trainable: bool = True
    parts: list["Part"] = field(default_factory=list)


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except (HoldsCode, NoEqual):
        raise
    except Exception as error:  # Keras raises many types, and a Lambda's code any
        while error.__context__ and isinstance(error, NotImplementedError):  # Keras hides what a Lambda raised
            error = error.__context__  # type: ignore[assignment]
        raise NoEqual(name, said(error, 200)) from error


def _is_reference(value: Any) -> bool:
    """[layer, which use of it, which of its outputs], and perhaps the keyword arguments of the call that takes it."""
    return isinstance(value, list | tuple) and len(value) in (3, 4) and list(map(type, value[:2])) == [str, int]


def _references(value: Any) -> Iterator[Any]:
    if _is_reference(value):
        yield value
    elif isinstance(value, list | tuple | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _references(inner)


def _keywords(node: Any) -> dict[str, Any]:
    first = next(_references(node))
    return {key: value for key, value in (first[3] if first[3:] else {}).items() if key != "name"}


def _alone(values: Any) -> Any:
    return values[0] if isinstance(values, list) and len(values) == 1 else values


def _input(config: Mapping[str, Any]) -> Any:
    return keras.Input(config["batch_input_shape"][1:], dtype=config["dtype"], name=config["name"].replace("/", "_"))


def _first_input(saved: Mapping[str, Any]) -> Any:
    """A Sequential model may leave its input's shape to its first layer, which may be another model."""
    config = saved["config"]
    if saved["class_name"] == "InputLayer":
        return _input(config)
    shapes = (config.get("batch_input_shape"), config.get("build_input_shape"))
    if shape := next(filter(None, shapes), None) or saved.get("build_config", {}).get("input_shape"):
        return keras.Input(shape[1:])
    return _first_input(config["layers"][0])


def _sequential(saved: Mapping[str, Any], maker: LayerMaker, is_outermost: bool) -> tuple[keras.Model, list[Part]]:
    members = [member for member in saved["config"]["layers"] if member["class_name"] != "InputLayer"]
    parts, name = [_part(member, maker) for member in members], saved["config"].get("name")
    # One inside another takes whatever it is given, as it did in Keras 2.
    if not is_outermost and all(isinstance(part.layer, keras.Layer) for part in parts):
        return keras.Sequential([part.layer for part in parts], name=name), parts
    x = inputs = _first_input(saved)
    for member, part in zip(members, parts, strict=True):
        with _blaming(member["config"]["name"]):
            x = part.layer(x)
    return keras.Model(inputs, x, name=name), parts


def _functional(config: Mapping[str, Any], maker: LayerMaker) -> tuple[keras.Model, list[Part]]:
    uses: dict[str, list[Any]] = defaultdict(list)
    parts, waiting = {}, deque[tuple[str, int, Any]]()
    for member in config["layers"]:
        if member["class_name"] == "InputLayer":
            uses[member["name"]].append(_input(member["config"]))
        else:
            parts[member["name"]] = _part(member, maker)
            waiting += [(member["name"], use, node) for use, node in enumerate(member["inbound_nodes"])]
    # A nested model may count its own construction as its first use.
    first_use: dict[str, int] = {}
    for name, use, *_ in _references([config["output_layers"], *([node, _keywords(node)] for *_, node in waiting)]):
        first_use[name] = min(use, first_use.get(name, use))

    def resolved(value: Any) -> Any:
        if _is_reference(value):
            name, use, output = value[:3]
            return (
                output if name == "_CONSTANT_VALUE" else keras.tree.flatten(uses[name][use - first_use[name]])[output]
            )
        if isinstance(value, dict):
            return {key: resolved(inner) for key, inner in value.items()}
        return type(value)(map(resolved, value)) if isinstance(value, list | tuple) else value

    def is_ready(name: str, use: int, node: Any) -> bool:
        sources = [source for source in _references([node, _keywords(node)]) if source[0] != "_CONSTANT_VALUE"]
        return len(uses[name]) == use and all(len(uses[s[0]]) > s[1] - first_use[s[0]] for s in sources)

    passed_over = 0
    while waiting:
        name, use, node = call = waiting.popleft()
        if is_ready(name, use, node):
            with _blaming(name):
                uses[name].append(parts[name].layer(_alone(resolved(node)), **resolved(_keywords(node))))
            passed_over = 0
        elif (passed_over := passed_over + 1) > len(waiting) + 1:
            raise ValueError(f"the input of its layer {name!r} is missing")
        else:
            waiting.append(call)
    inputs, outputs = (_alone(resolved(config[end])) for end in ("input_layers", "output_layers"))
    return keras.Model(inputs, outputs, name=config["name"]), list(parts.values())


def _part(saved: Mapping[str, Any], maker: LayerMaker, is_outermost: bool = False) -> Part:
    kind, config = saved["class_name"], saved["config"]
    layer: Callable[..., Any]
    parts: list[Part] = []
    if (replacement := maker.replacement(config.get("name", ""))) is not None:
        replacement.name = config["name"].replace("/", "_")
        layer = _on_tensors_alone(replacement) if "Op" in kind else replacement
    elif kind == "Sequential":
        layer, parts = _sequential(saved, maker, is_outermost)
    elif kind in MODELS:
        layer, parts = _functional(config, maker)
    elif kind == "TensorFlowOpLayer":
        layer = partial(graph_node, config)
    elif kind in ("TFOpLambda", "SlicingOpLambda"):
        if config["function"] not in OPERATIONS:
            raise NoEqual(config["name"], f"tf.{config['function']} is not known here")
        layer = OPERATIONS[config["function"]]
    else:
        with _blaming(config["name"]):
            layer = maker.layer(saved)
    if not isinstance(layer, keras.Layer):
        layer = _under_one_name(layer, config["name"].replace("/", "_"))
    return Part(layer, kind, config.get("trainable", True), parts)


def _under_one_name(function: Callable[..., Any], name: str) -> Callable[..., Any]:
    """Run a function as a model of its own. Keras 3 would give its operations names that the file's layers may have."""
    names = (f"{name}_use_{use}" if use > 1 else name for use in count(1))

    def call(*arguments: Any, **keywords: Any) -> Any:
        tensors, inputs = [], []

        def stand_in(value: Any) -> Any:
            if not isinstance(value, keras.KerasTensor):
                return value
            tensors.append(value)
            inputs.append(keras.Input(batch_shape=value.shape, dtype=value.dtype))
            return inputs[-1]

        arguments, keywords = keras.tree.map_structure(stand_in, (arguments, keywords))
        return keras.Model(_alone(inputs), function(*arguments, **keywords), name=next(names))(_alone(tensors))

    return call


def _on_tensors_alone(layer: keras.Layer) -> Callable[..., Any]:
    """A layer that stands in for a function has that function's other arguments built in."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        given = keras.tree.flatten([arguments, keywords])
        return layer(_alone([value for value in given if isinstance(value, keras.KerasTensor)]))

    return call


def rebuilt(saved: Mapping[str, Any], custom_objects: Mapping[str, Any], safe_mode: bool) -> Part:
    """The model, still without its weights."""
    return _part(saved, LayerMaker(custom_objects, safe_mode), is_outermost=True)
