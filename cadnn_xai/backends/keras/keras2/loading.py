"""Tell a Keras 2 file by its content, and load it or say how to convert it."""

import io
import json
import re
import shlex
import zipfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import h5py
import keras

from ....errors import InputError
from .graphs import MODELS, NoEqual, rebuilt
from .layers import HoldsCode
from .weights import set_weights

HOLDS_CODE = "It holds Python code, such as a Lambda layer. If you trust it, pass --unsafe (safe_mode=False)."


def is_hdf5(path: Path) -> bool:
    """h5py alone also says so of an archive whose weights happen to start at a power of two."""
    return h5py.is_hdf5(path) and not zipfile.is_zipfile(path)


def saving_again(path: Path) -> str:
    """The command with which Keras 2's last release turns anything that it can load into a file that we can."""
    code = "import sys, tf_keras; tf_keras.models.load_model(sys.argv[1], compile=False).save('converted.h5')"
    return f'pip install tf-keras && python -c "{code}" {shlex.quote(str(path))}'


def _replacing(path: Path, layer_name: str) -> str:
    name = layer_name if re.fullmatch(r"[\w./ -]+", layer_name) else "NAME"  # so that the file cannot add to a command
    code = (
        "import sys, keras; from cadnn_xai.backends.keras.model_files import load_model; "
        f"load_model(sys.argv[1], {{'{name}': LAYER}}).save('converted.keras')"
    )
    return f'python -c "{code}" {shlex.quote(str(path))}'


def _plain(item: dict[str, Any]) -> Any:
    """The values that JSON lacks."""
    match item:
        case {"class_name": "__tuple__", "items": list(items)} | {"class_name": "__tuple__", "config": list(items)}:
            return tuple(items)
        case {"class_name": "TensorShape", "items": shape}:
            return shape
        case {"class_name": "__numpy__" | "__tensor__", "config": {"value": value}}:
            return value
        case {"class_name": "__ellipsis__"}:
            return ...
    return item


def keras_2_config(path: Path) -> dict[str, Any] | None:
    """Of a Sequential or functional model that Keras 2 saved. Until version 2.13, its `.keras` files were HDF5 too."""
    with suppress(Exception):  # whatever else it is, Keras 3 is asked, and says what is wrong
        if is_hdf5(path):
            with h5py.File(path, "r") as file:
                version, text = file.attrs.get("keras_version", "2"), file.attrs["model_config"]
        else:
            with zipfile.ZipFile(path) as archive:
                version, text = json.loads(archive.read("metadata.json"))["keras_version"], archive.read("config.json")
        if (version.decode() if isinstance(version, bytes) else version).startswith("2"):
            config: dict[str, Any] = json.loads(text, object_hook=_plain)
            if isinstance(config["config"], list):  # as Sequential was saved before version 2.2.3
                config["config"] = {"layers": config["config"]}
            return config if config["class_name"] in MODELS else None
    return None


def _weights_file(path: Path) -> h5py.File:
    if is_hdf5(path):
        return h5py.File(path, "r")
    with zipfile.ZipFile(path) as archive:
        return h5py.File(io.BytesIO(archive.read("model.weights.h5")), "r")


def load_keras_2(
    path: Path, config: Mapping[str, Any], custom_objects: Mapping[str, Any], safe_mode: bool
) -> keras.Model:
    """In `custom_objects`, a layer under the name of one of the file's takes its place, and its weights."""
    try:
        model = rebuilt(config, custom_objects, safe_mode)
        with _weights_file(path) as file:
            set_weights(model, file)
    except HoldsCode:
        raise InputError(f"{path}: is not loaded. {HOLDS_CODE}") from None
    except NoEqual as error:
        name, cause = error.args
        raise InputError(
            f"{path}: is from Keras 2, and its layer {name!r} cannot be rebuilt ({cause}). From Python, give classes "
            "and functions of your own as custom_objects. Or convert the file with this command, where LAYER is a "
            "Keras 3 layer that does the same, such as keras.layers.Rescaling(1 / 255) for x / 255:\n"
            + _replacing(path, str(name))
        ) from error
    except Exception as error:  # a damaged file can be wrong in any way
        raise InputError(
            f"{path}: is from Keras 2, and cannot be read ({type(error).__name__}: {str(error)[:200]}). Check that it "
            f"is whole. If it is, and you trust it, save it again with: {saving_again(path)}"
        ) from error
    return model.layer
