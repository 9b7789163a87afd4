"""The files of a published model, which is a folder or `hf://OWNER/MODEL`. Only the latter opens a connection."""

import json
from pathlib import Path
from typing import Any

from ..errors import InputError, said
from ..io.files import read_bytes

HUB = "hf://"
CONFIG, PREPROCESSOR, WEIGHTS = "config.json", "preprocessor_config.json", "model.safetensors"


def is_published(name: str) -> bool:
    return name.startswith(HUB) or (Path(name) / CONFIG).is_file()


def optional_file(name: str, file: str) -> Path | None:
    """`name` may end in `@REVISION`."""
    if not name.startswith(HUB):
        return Path(name) / file if (Path(name) / file).is_file() else None
    import huggingface_hub
    from huggingface_hub.errors import EntryNotFoundError

    repository, _, revision = name.removeprefix(HUB).partition("@")
    try:
        return Path(huggingface_hub.hf_hub_download(repository, file, revision=revision or None))
    except Exception as error:  # its own types, and those of whichever HTTP library it uses
        # A hub that cannot be reached raises a kind of this too, which is also a FileNotFoundError.
        if isinstance(error, EntryNotFoundError) and not isinstance(error, FileNotFoundError):
            return None
        raise InputError(
            f"{name}: its {file} cannot be fetched from Hugging Face. Check the connection and the name, which looks "
            f"like {HUB}microsoft/resnet-50, or give a folder that holds {CONFIG} and {WEIGHTS}. "
            f"(The client said: {said(error, 200)})"
        ) from error


def published_file(name: str, file: str) -> Path:
    if (path := optional_file(name, file)) is None:
        pickled = " Pickled weights run code, so save them again with save_pretrained." * (file == WEIGHTS)
        raise InputError(f"{name}: has no {file}. A published model's folder holds {CONFIG} and {WEIGHTS}.{pickled}")
    return path


def read_settings(path: Path) -> dict[str, Any]:
    try:
        return {**json.loads(read_bytes(path, 16 << 20))}
    except InputError:
        raise
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: is cut short, or is not a model's configuration. Fetch it again.") from error
