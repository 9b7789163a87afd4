"""Load and copy Keras models, and say what a file is when Keras 3 cannot load it."""

import json
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import h5py
import keras

from ...errors import InputError, said
from ...io.files import PathLike
from .keras2.loading import HOLDS_CODE, is_hdf5, keras_2_config, load_keras_2, saving_again

_FROM_WEIGHTS = "Build the model in Python, call model.load_weights on this file, then model.save('model.keras')."
_OTHER_FRAMEWORK = (
    "Convert it to ONNX, or write its concept probabilities to a table and use `cadnn-xai justify --table`."
)
_FOREIGN = {".tflite": "TensorFlow Lite", ".pkl": "pickle", ".pb": "TensorFlow graph"}


def sublayers(layer: keras.Layer) -> list[keras.Layer]:
    # `Model.layers` calls this too; a custom layer has no public way to list the layers inside it.
    return list(layer._flatten_layers(include_self=False, recursive=False))


def all_layers(layer: keras.Layer) -> Iterator[keras.Layer]:
    yield layer
    for inner in sublayers(layer):
        yield from all_layers(inner)


def _check_kind(path: Path) -> None:
    if (path / "keras_metadata.pb").is_file():
        raise InputError(
            f"{path}: is a SavedModel from Keras 2, which cannot be opened without running its code. If you trust it, "
            f"convert it with: {saving_again(path)}"
        )
    if (path / "saved_model.pb").is_file():
        raise InputError(
            f"{path}: is a TensorFlow SavedModel, which has no layers to read. Save the Keras model itself with "
            "model.save('model.keras')."
        )
    if not path.is_file():
        raise InputError(f"{path}: is not a file. Give a Keras model saved with model.save('model.keras').")
    if path.suffix.lower() in _FOREIGN:
        raise InputError(f"{path}: is a {_FOREIGN[path.suffix.lower()]} file, not a Keras model. {_OTHER_FRAMEWORK}")
    if is_hdf5(path):
        try:
            with h5py.File(path, "r") as file:
                has_architecture = "model_config" in file.attrs
        except (OSError, KeyError, RuntimeError) as error:
            raise InputError(f"{path}: is damaged, or is cut short. Copy or download it again.") from error
        if not has_architecture:
            raise InputError(f"{path}: holds weights only, with no architecture. {_FROM_WEIGHTS}")
        if path.suffix not in (".h5", ".hdf5"):
            raise InputError(f"{path}: is an HDF5 model. Rename it to end in .h5, which Keras goes by.")
    elif not zipfile.is_zipfile(path):
        raise InputError(
            f"{path}: is not a Keras model, or is cut short. Save it again with model.save('model.keras')."
        )
    elif path.suffix != ".keras":
        raise InputError(f"{path}: is a zip archive. If it is a Keras model, rename it to end in .keras.")


def _newer_keras(path: Path) -> str | None:
    """The version that saved the file, if it is later than ours."""
    with suppress(zipfile.BadZipFile, KeyError, TypeError, ValueError), zipfile.ZipFile(path) as archive:
        saved = str(json.loads(archive.read("metadata.json"))["keras_version"])
        theirs, ours = ([int(part) for part in version.split(".")[:2]] for version in (saved, keras.__version__))
        if theirs > ours:
            return saved
    return None


def load_model(file: PathLike, custom_objects: Mapping[str, Any] | None = None, safe_mode: bool = True) -> keras.Model:
    if config := keras_2_config(path := Path(file)):
        return load_keras_2(path, config, custom_objects or {}, safe_mode)
    _check_kind(path)
    try:
        # Not resolved: Keras goes by the suffix, and a hub's cache links each name to a file that has none.
        return keras.saving.load_model(
            path.absolute(), custom_objects=custom_objects, compile=False, safe_mode=safe_mode
        )
    except Exception as error:  # Keras raises many types
        text = " ".join(str(error).split())
        if "safe_mode" in text or "unsafe_deserialization" in text:
            advice = HOLDS_CODE
        elif "Could not locate" in text or "Unknown layer" in text:
            advice = "It uses classes or functions of its own. Load it from Python, giving them as custom_objects."
        elif newer := _newer_keras(path):
            advice = f"It was saved by Keras {newer}. Upgrade, with: pip install --upgrade keras."
        else:
            advice = "Check that it is whole, and that keras.saving.load_model can load it."
        raise InputError(
            f"{path}: Keras {keras.__version__} cannot load it. {advice} (Keras said: {text[:200]})"
        ) from error


def own_objects(model: keras.Model) -> dict[str, Any]:
    """The classes and functions in a model that are not Keras's, by the names under which they are saved."""
    objects = {}
    for layer in all_layers(model):
        parts = [
            getattr(layer, name, None)
            for name in ("activation", "function", "kernel_initializer", "kernel_regularizer")
        ]
        for part in (layer, *filter(None, parts)):
            named = part if hasattr(part, "__name__") else type(part)
            # Keras saves a lambda as its code, and no name finds it.
            if not (named.__module__ or "").startswith("keras.") and named.__name__ != "<lambda>":
                objects[named.__name__] = named
    return objects


def packed(model: keras.Model) -> tuple[bytes, dict[str, Any]]:
    """What `unpacked` needs, in a form that pickles."""
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder) / "model.keras")
        return path.read_bytes(), own_objects(model)


def unpacked(content: bytes, objects: Mapping[str, Any]) -> keras.Model:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "model.keras").write_bytes(content)
        # Whoever unpickles has already agreed to run the sender's code.
        return load_model(path, objects, safe_mode=False)


def private_copy(model: keras.Model, custom_objects: Mapping[str, Any] | None) -> keras.Model:
    """An uncompiled copy that shares nothing. It goes through a file, which also shows that it can be saved."""
    if not isinstance(model, keras.Model):
        raise InputError(
            "The model must be a Keras 3 model, a PyTorch module, a model's file or a Classifier, but it is a "
            f"{type(model).__name__}."
        )
    if not model.built:
        raise InputError("The model has no weights yet. Train it, or load its weights, first.")
    objects = {**own_objects(model), **(custom_objects or {})}
    try:
        with tempfile.TemporaryDirectory() as folder:
            model.save(path := Path(folder) / "model.keras")
            # The file is our own, made from objects that are already running.
            return keras.saving.load_model(path, custom_objects=objects, compile=False, safe_mode=False)
    except (TypeError, ValueError, NotImplementedError) as error:
        raise InputError(
            "Keras cannot save and reload this model. Give each class of your own a get_config method, and pass any "
            f"other objects as custom_objects. (Keras said: {said(error)})"
        ) from error
