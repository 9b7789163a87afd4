"""Read a `.pt2` file without running any code of its own.

`torch.export.load` unpickles parts of the archive, and evaluates or compiles strings in it. So it is given a new
archive that has only raw weights and a graph of PyTorch's own operators, in which every string has been checked.
"""

import ast
import io
import json
import re
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from ...errors import InputError, said
from ..onnx.files import require_room

_PROGRAM = "models/model.json"
_LISTS_OF_TENSORS = {
    "data/weights/model_weights_config.json": r"weight_\d+",
    "data/constants/model_constants_config.json": r"tensor_\d+",
}
_PLAIN_PARTS = ("archive_format", "archive_version", "byteorder", ".data/version")
_NAME = re.compile(r"[\w.]*", re.ASCII)
_OPERATOR = re.compile(
    r"torch\.ops\.aten\.(?!from_file\.|save\.|_print\.)\w+\.[A-Za-z]\w*"
    r"|torch\.ops\.higher_order\.wrap_with_(set_grad_enabled|autocast)"
    r"|torch\.sym_[a-z]+|_operator\.(getitem|add|sub|mul|floordiv|truediv|mod|neg|pow|eq|ne|lt|le|gt|ge|and_|or_)"
)
_SYMBOL_OR_NUMBER = re.compile(r"[a-z]+\d+|[-+.e\d]+")
_OF_SIZES = {"Symbol", "Integer", "Rational", "Float", "Add", "Mul", "Pow", "Mod", "PythonMod", "FloorDiv", "CeilDiv",
             "Max", "Min", "Equality", "Unequality", "LessThan", "GreaterThan", "StrictLessThan", "StrictGreaterThan",
             "IntTrueDiv", "FloatTrueDiv", "ToFloat", "TruncToInt", "FloorToInt", "CeilToInt", "And", "Or", "Not",
             "true", "false"}  # fmt: skip
_SYNTAX_OF_SIZES = (ast.Expression, ast.Call, ast.keyword, ast.Load, ast.UnaryOp, ast.USub, ast.Constant, ast.Name)
_LEAF: dict[str, Any] = {"type": None, "context": None, "children_spec": []}


class _NotPlain(Exception):
    pass


def _is_arithmetic(text: str) -> bool:
    """SymPy evaluates a string that is an argument too, so only a symbol's name or a number may be one."""
    parts = list(ast.walk(ast.parse(text, mode="eval")))
    names = {part.id for part in parts if isinstance(part, ast.Name)}
    constants = [part.value for part in parts if isinstance(part, ast.Constant)]
    return (
        all(isinstance(part, _SYNTAX_OF_SIZES) for part in parts)
        and names <= _OF_SIZES
        and all(isinstance(value, int) or _SYMBOL_OR_NUMBER.fullmatch(str(value)) for value in constants)
    )


def _vetted(value: Any, key: str = "") -> Any:
    if key == "metadata":  # only the modules' paths are wanted, which are never compiled
        return {name: value[name] for name in value.keys() & {"nn_module_stack"}}
    if isinstance(value, dict):
        return {_vetted(name): _vetted(part, name) for name, part in value.items()}
    if isinstance(value, list):
        return [_vetted(part, key) for part in value]
    if not isinstance(value, str) or key in ("as_string", "as_strings"):
        return value
    is_plain: dict[str, Callable[[str], object]] = {
        "target": _OPERATOR.fullmatch,
        "as_operator": _OPERATOR.fullmatch,
        "expr_str": _is_arithmetic,
    }
    if not is_plain.get(key, _NAME.fullmatch)(value):
        raise _NotPlain(repr(value[:80]))
    return value


def _tuple_of(*parts: Any) -> dict[str, Any]:
    return {"type": "builtins.tuple", "context": "null", "children_spec": parts}


def _plain_program(path: Path, program: dict[str, Any]) -> dict[str, Any]:
    """Its signature, which can name classes to import, becomes one image in and a tuple out."""
    module = program["graph_module"]
    counts = [
        sum(f"user_{side}put" in entry for entry in module["signature"][f"{side}put_specs"]) for side in ("in", "out")
    ]
    if counts[0] != 1:
        raise InputError(f"{path}: takes {counts[0]} inputs. Export it with the image as its only one.")
    no_keywords = {"type": "builtins.dict", "context": "[]", "children_spec": []}
    specs = {"in_spec": _tuple_of(_tuple_of(_LEAF), no_keywords), "out_spec": _tuple_of(*[_LEAF] * counts[1])}
    signature = {"inputs": [], "outputs": [], **{key: json.dumps([1, spec]) for key, spec in specs.items()}}
    module |= {"module_call_graph": [], "treespec_namedtuple_fields": {}}
    vetted = _vetted(program | {"guards_code": [], "torch_version": ""})
    vetted["graph_module"]["module_call_graph"] = [{"fqn": "", "signature": signature}]
    return vetted | {"torch_version": torch.__version__}


def _plain_archive(path: Path) -> io.BytesIO:
    with zipfile.ZipFile(path) as theirs, zipfile.ZipFile(content := io.BytesIO(), "w") as ours:
        require_room(path, sum(entry.file_size for entry in theirs.infolist()))
        top = theirs.namelist()[0].partition("/")[0]
        parts = {name: theirs.read(f"{top}/{name}") for name in _PLAIN_PARTS} | {"data/sample_inputs/model.pt": b""}
        parts[_PROGRAM] = json.dumps(_plain_program(path, json.loads(theirs.read(f"{top}/{_PROGRAM}")))).encode()
        for name, pattern in _LISTS_OF_TENSORS.items():
            listed = _vetted(json.loads(theirs.read(f"{top}/{name}")))
            parts[name] = json.dumps(listed).encode()
            for tensor in listed["config"].values():
                if tensor["use_pickle"] is not False or not re.fullmatch(pattern, tensor["path_name"]):
                    raise _NotPlain("a pickled object")
                file = f"{name.rpartition('/')[0]}/{tensor['path_name']}"
                parts[file] = theirs.read(f"{top}/{file}")
        for name, part in parts.items():
            ours.writestr(f"model/{name}", part)
    content.seek(0)
    return content


def read_program(path: Path) -> torch.export.ExportedProgram:
    try:
        return torch.export.load(_plain_archive(path))
    except InputError:
        raise
    except _NotPlain as error:
        raise InputError(
            f"{path}: holds {error}, which is not one of PyTorch's own operators or weights, and could run code. If "
            "you trust the file, load it in Python and export it with torch.onnx.export."
        ) from None
    except Exception as error:  # a damaged archive can fail anywhere in PyTorch's reader
        raise InputError(
            f"{path}: is cut short, or was not saved by torch.export.save in PyTorch 2.9 or later. Export it again. "
            f"({said(error)})"
        ) from error
