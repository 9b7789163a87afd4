"""The text files that an ONNX export carries in its metadata, so that it is whole as one file."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import InputError, require_extra
from .files import read_bytes

ONNX_SUFFIX, EXPORTED_FILE = ".onnx", "model.onnx"
_PREFIX = "cadnn_xai/"


def embed(folder: Path, model: Any) -> None:
    for file in sorted(folder.iterdir()):
        model.metadata_props.add(key=_PREFIX + file.name, value=file.read_bytes().decode())


@contextmanager
def extracted(path: Path, names: tuple[str, ...]) -> Iterator[Path]:
    """A temporary folder with these files of an export. The first is its manifest, which tells if others are lost."""
    require_extra(path, "onnx", "onnx")
    import onnx
    from google.protobuf.message import DecodeError

    try:
        texts = {
            entry.key: entry.value for entry in onnx.ModelProto.FromString(read_bytes(path, 2 << 30)).metadata_props
        }
    except DecodeError as error:
        raise InputError(f"{path}: is not an ONNX model, or is cut short. Copy it again.") from error
    if _PREFIX + names[0] not in texts:
        raise InputError(f"{path}: is not an explainer's export. Give a file that `cadnn-xai export` wrote.")
    with tempfile.TemporaryDirectory() as folder:
        for name in (name for name in names if _PREFIX + name in texts):
            (Path(folder) / name).write_bytes(texts[_PREFIX + name].encode())
        yield Path(folder)
