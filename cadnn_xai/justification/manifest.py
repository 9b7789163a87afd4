"""`manifest.json`: what a saved explainer or an export says about itself, with a checksum for each of its files."""

import hashlib
import json
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..files import read_bytes, write_json

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


def _file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _content_checksum(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def write_manifest(folder: Path, content: dict[str, Any]) -> None:
    """Call this last, once the other files are in the folder."""
    files = {
        path.relative_to(folder).as_posix(): _file_checksum(path)
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }
    whole = json.loads(json.dumps({"format_version": FORMAT_VERSION, **content, "files": files}))
    write_json(folder / MANIFEST, {**whole, "checksum": _content_checksum(whole)})


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.is_file():
        inside = sorted(str(found.parent) for found in folder.glob(f"*/{MANIFEST}"))
        hint = f"Try {' or '.join(inside)}." if inside else "Give a folder that `map`, `train` or `export` wrote."
        raise InputError(f"{folder}: is not a saved explainer, as it has no {MANIFEST}. {hint}")
    remedy = "Copy the folder again, or make it anew."
    if drafts := sorted(str(found.parent) for found in folder.glob(f".*.draft/{MANIFEST}")):
        remedy = f"A write was cut off. Try {' or '.join(drafts)}."
    try:
        content = json.loads(read_bytes(path, 64 << 20))
        version = content["format_version"] + 0
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: is cut short, or is not an explainer's manifest. {remedy}") from error
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path}: has format version {version}, and this cadnn-xai reads up to {FORMAT_VERSION}. Upgrade cadnn-xai."
        )
    if content.pop("checksum", None) != _content_checksum(content):
        raise InputError(f"{path}: has been altered since it was saved. {remedy}")
    for name, checksum in content["files"].items():
        if not (folder / name).is_file():
            raise InputError(f"{folder / name}: is missing. {remedy}")
        if _file_checksum(folder / name) != checksum:
            raise InputError(f"{folder / name}: is cut short, or has been altered since it was saved. {remedy}")
    return dict(content)
