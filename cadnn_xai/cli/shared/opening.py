"""Open models, explainers and their data. What can be checked before TensorFlow starts is checked first."""

import dataclasses
import logging
import os
import re
import sys
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ...io.progress import log

if TYPE_CHECKING:
    from ...data.sources import Parts, Source
    from ...explainer.explainer import Explainer

MODELS = "a Keras file, an .onnx or .pt2 file, or a Hugging Face folder or hf://NAME"


def start_tensorflow() -> None:
    """Import TensorFlow with stderr closed: its native code prints before any setting can quieten it."""
    if "tensorflow" in sys.modules:
        return
    log.info("Starting TensorFlow")
    saved = os.dup(2)
    try:
        with open(os.devnull, "w") as sink:
            os.dup2(sink.fileno(), 2)
            from ...backends.keras.settings import has_gpu

            has_gpu()
    finally:
        os.dup2(saved, 2)
        os.close(saved)
    for name in ("tensorflow", "absl"):
        logging.getLogger(name).setLevel(logging.ERROR)


def load_explainer(path: Path, unsafe: bool) -> "Explainer":
    from ...manifest import read_manifest

    if any(path.glob("*.keras")):
        read_manifest(path)  # fails in milliseconds, where TensorFlow takes seconds to start
        start_tensorflow()
    from ...explainer.explainer import Explainer

    return Explainer.load(path, safe_mode=not unsafe)


def _with_shape(source: "Source", shape: Sequence[int | None]) -> "Source":
    given = source.image_shape or (None,) * 3
    return dataclasses.replace(source, image_shape=tuple(a or b for a, b in zip(given, shape, strict=True)))


def model_for(name: str, source: "Source", unsafe: bool) -> tuple[Any, "Source"]:
    """The model, and the source with the image shape that it takes."""
    from ...backends.doors import original_of

    if original := original_of(name):
        return original, _with_shape(source, original.image_shape)
    if not Path(name).exists():
        raise click.UsageError(f"{name}: does not exist. Give {MODELS}.")
    start_tensorflow()
    from ...backends.keras.inputs import image_shape_of
    from ...backends.keras.model_files import load_model

    model = load_model(name, safe_mode=not unsafe)
    return model, _with_shape(source, image_shape_of(model))


def _saved_config(path: Path) -> bytes:
    if path.suffix not in (".h5", ".hdf5"):
        with zipfile.ZipFile(path) as archive, archive.open("config.json") as file:
            return file.read(1 << 16)
    import h5py

    with h5py.File(path, "r") as saved:
        config = saved.attrs["model_config"]
    return config if isinstance(config, bytes) else str(config).encode()


def _saved_input_shape(path: Path) -> Sequence[int | None] | None:
    """(H, W, C) as a Keras file states it, if it does so plainly. Any later input is that of a nested model."""
    try:
        first = re.search(rb'"batch_(?:input_)?shape": (.{,40})', _saved_config(path))
    except (OSError, KeyError, RuntimeError, zipfile.BadZipFile):
        return None
    shape = first and re.match(rb"\[null, (\w+), (\w+), ([13])\]", first[1])
    return shape and [int(side) if side.isdigit() else None for side in shape.groups()]


def parts_for(name: str, source: "Source", unsafe: bool) -> tuple[Any, "Parts"]:
    """What to give the library as the model, and the data at the model's size.

    Where a Keras file states that size, the data is checked before TensorFlow starts.
    """
    from ...backends.original import Original

    source.require_present()  # before a model is fetched or loaded
    shape = _saved_input_shape(Path(name))
    model, sized = (name, _with_shape(source, shape)) if shape else model_for(name, source, unsafe)
    parts = sized.parts()
    if source.image_shape is None:
        parts = parts._replace(train=parts.train.replaced(stated=parts.train.stated - {"image_shape"}))
    if isinstance(model, Original):
        return model, parts
    start_tensorflow()
    return name, parts  # a Keras file says more of its classes than the model in it does


def source_for(explainer: Path, source: "Source") -> "Source":
    """Read data as the saved explainer's own was read. This needs no TensorFlow."""
    from ...data.sources import BUILT_IN
    from ...logic.justify.justifier import Justifier
    from ...manifest import read_manifest

    manifest = read_manifest(explainer)
    source = dataclasses.replace(source, image_shape=tuple(manifest["image_shape"]))
    if source.data in BUILT_IN:
        return source
    return dataclasses.replace(
        source,
        ontology=source.ontology or (None if source.aliases else Justifier.from_manifest(explainer, manifest).ontology),
        aliases=manifest["aliases"] | dict(source.aliases),
        classes=manifest["listed_classes"],
        resize=manifest["resize"],
        white_level=manifest["white_level"],
        masks=source.masks or manifest["cropped_to"],
        crop_to_masks=source.crop_to_masks or bool(manifest["cropped_to"]),
        held_out=True,
    )
