"""Read an ONNX file, without letting it name other files of the user's."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx
from google.protobuf.message import DecodeError, Message
from onnx.external_data_helper import load_external_data_for_tensor, uses_external_data

from ...errors import InputError
from ...io.files import read_bytes

MOST_BYTES = 1_900 << 20  # ONNX holds 2 GB at most, and an export adds to the model


def _tensors(message: Any) -> Iterator[onnx.TensorProto]:
    """Wherever they are: among the weights, in attributes, in branches or in functions."""
    if isinstance(message, onnx.TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type and field.name not in ("metadata_props", "value_info"):
            for part in [value] if isinstance(value, Message) else value:
                yield from _tensors(part)


def _data_file(path: Path, tensor: onnx.TensorProto) -> Path:
    location = {entry.key: entry.value for entry in tensor.external_data}.get("location", "")
    if not (file := (path.parent / location).resolve()).is_relative_to(path.parent.resolve()):
        raise InputError(
            f"{path}: names weights in {location!r}, which is outside its own folder, so it is not read. Put the "
            "weights beside it as a plain file, or save it as one file."
        )
    if not file.is_file():
        raise InputError(f"{path}: keeps its weights in {location!r}, which is missing. Copy that file beside it.")
    return file


def require_room(name: object, size: int) -> None:
    if size > MOST_BYTES:
        raise InputError(f"{name}: has {size >> 20:,} MB of weights, and the limit is {MOST_BYTES >> 20:,} MB.")


def read_model(path: Path) -> onnx.ModelProto:
    """With all its weights inside it."""
    damaged = (
        f"{path}: is not an ONNX model, or is cut short. Export or copy it again; a Git clone needs `git lfs pull`."
    )
    try:
        model = onnx.ModelProto.FromString(read_bytes(path, MOST_BYTES))
    except DecodeError as error:
        raise InputError(damaged) from error
    if not (model.graph.node and model.graph.output and model.opset_import):
        raise InputError(damaged)
    external = list(filter(uses_external_data, _tensors(model)))
    require_room(path, sum(file.stat().st_size for file in {_data_file(path, tensor) for tensor in external}))
    for tensor in external:
        file = _data_file(path, tensor)
        try:
            load_external_data_for_tensor(tensor, str(path.parent))
        except (ValueError, onnx.checker.ValidationError) as error:
            raise InputError(f"{file}: does not hold the weights of {path}. Copy it again. ({error})") from error
        tensor.data_location = onnx.TensorProto.DEFAULT
        del tensor.external_data[:]
    return model
