"""Give a rebuilt model the weights of a Keras 2 file. Each must have exactly one place, or ValueError is raised."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count, takewhile
from typing import Any

import h5py
import keras

from .graphs import Part

Pair = tuple[keras.Variable, h5py.Dataset]
Tree = dict[str, Any]


def _tree(file: h5py.File) -> Tree:
    """Groups as dicts, with their attributes under "". A visit follows no link to another file."""
    tree: Tree = {}

    def add(path: str, item: Any) -> None:
        # Keras 2 on Windows joins the names with backslashes, and a private attribute's starts with an underscore.
        *folders, name = (step.lstrip("_") for step in re.split(r"[/\\]", path))
        group = tree
        for folder in folders:
            group = group.setdefault(folder, {})
        if isinstance(item, h5py.Group):
            group.setdefault(name, {})[""] = item.attrs
        elif item.external or item.is_virtual:
            raise ValueError("it keeps weights in another file")
        else:
            group[name] = item

    file.visititems(add)
    return tree


def _at(tree: Tree, path: str) -> Any:
    for step in path.split("/"):
        tree = tree[step.lstrip("_")]
    return tree


def _arrays_in(tree: Any) -> int:
    return sum(_arrays_in(inner) for name, inner in tree.items() if name) if isinstance(tree, dict) else 1


def _paired(variables: Sequence[Any], saved: Sequence[Any], name: str) -> Iterator[Any]:
    if len(variables) != len(saved):
        raise ValueError(f"{name} needs {len(variables)} sets of weights, and the file has {len(saved)}")
    return zip(variables, saved, strict=True)


def _learnt_and_fixed(part: Part) -> tuple[list[keras.Variable], list[keras.Variable]]:
    """Keras 2 lists the weights of a nested model in these two runs."""
    if not part.parts:
        return getattr(part.layer, "trainable_weights", []), getattr(part.layer, "non_trainable_weights", [])
    runs = list(map(_learnt_and_fixed, part.parts))
    learnt, fixed = ([variable for run in runs for variable in run[half]] for half in (0, 1))
    return (learnt, fixed) if part.is_trainable else ([], learnt + fixed)


def _variables(part: Part) -> list[keras.Variable]:
    learnt, fixed = _learnt_and_fixed(part)
    return [*learnt, *fixed]


def _names(group: Tree, key: str) -> list[str]:
    """A long list is saved in numbered pieces."""
    attributes = group[""]
    keys = [key] if key in attributes else takewhile(attributes.__contains__, (f"{key}{n}" for n in count()))
    return [name.decode() if isinstance(name, bytes) else name for piece in keys for name in attributes[piece]]


def _from_hdf5(model: Part, tree: Tree) -> Iterator[Pair]:
    """Weights go by order, since a layer that was renamed keeps the old name in those of its weights."""
    groups = [_at(tree, name) for name in _names(tree, "layer_names")]
    groups = [group for group in groups if _names(group, "weight_names")]
    for part, group in _paired(list(filter(_variables, model.parts)), groups, "the model"):
        for variable, name in _paired(_variables(part), _names(group, "weight_names"), part.kind):
            role = re.sub(r"(_\d+)?(:\d+)?$", "", name)
            if part.parts and not variable.name.startswith("variable") and not role.endswith(variable.name):
                raise ValueError(f"its weights {name!r} are out of order")
            yield variable, _at(group, name)


def _from_container(parts: Sequence[Part], tree: Tree) -> Iterator[Pair]:
    """Its groups are named for their layers' classes, and numbered in order, with gaps in some versions."""
    groups: dict[str, dict[int, Tree]] = defaultdict(dict)
    layers: dict[str, list[Part]] = defaultdict(list)
    for name in (name for name in tree if name and _arrays_in(tree[name])):
        kind, _, number = (name if re.search(r"_\d+$", name) else f"{name}_0").rpartition("_")
        groups[kind.replace("_", "")][int(number)] = tree[name]
    for part in filter(_variables, parts):
        layers[part.kind.rpartition(">")[2].replace("_", "").lower()].append(part)
    for kind in groups | layers:
        for part, number in _paired(layers[kind], sorted(groups[kind]), kind):
            yield from _from_archive(part, groups[kind][number])


def _as_part(layer: keras.Layer) -> Part:
    return Part(layer, type(layer).__name__, parts=list(map(_as_part, getattr(layer, "layers", ()))))


def _from_archive(part: Part, tree: Tree) -> Iterator[Pair]:
    if part.parts:
        yield from _from_container(part.parts, tree.get("layer_checkpoint_dependencies") or tree.get("layers", {}))
        return
    inner: list[Pair] = []
    for name, value in vars(part.layer).items():
        if _arrays_in(group := tree.get(name.lstrip("_"), {})) and name != "_layers":
            if isinstance(value, keras.Layer):
                inner += _from_archive(_as_part(value), group)
            elif isinstance(value, list):
                inner += _from_container(list(map(_as_part, value)), group)
    taken, arrays = {id(variable) for variable, _ in inner}, tree.get("vars", {})
    direct = [variable for variable in _variables(part) if id(variable) not in taken]
    yield from _paired(direct, [arrays[str(n)] for n in range(_arrays_in(arrays))], part.kind)
    yield from inner


def _finish(part: Part) -> None:
    if isinstance(part.layer, keras.layers.Normalization):
        part.layer.finalize_state()  # it computes with copies of its weights
    for inner in part.parts:
        _finish(inner)


def set_weights(model: Part, file: h5py.File) -> None:
    tree = _tree(file)
    pairs = _from_hdf5(model, tree["model_weights"]) if "model_weights" in tree else _from_archive(model, tree)
    for variable, array in pairs:
        if tuple(variable.shape) != array.shape:
            raise ValueError(f"{variable.path} has shape {variable.shape}, and the file's weights {array.shape}")
        variable.assign(array[()])
    _finish(model)
