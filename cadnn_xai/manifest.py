"""`manifest.json`: what a saved explainer or an export says about itself, with a checksum for each of its files."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, NotRequired, TypedDict, cast

from .errors import InputError
from .io.embedded import EXPORTED_FILE, ONNX_SUFFIX, extracted
from .io.files import file_checksum, read_bytes, write_json

FORMAT_VERSION = 3
MANIFEST = "manifest.json"


class LevelSettings(TypedDict):
    concepts: Sequence[str]
    free: int
    weight: float
    activation: str | None
    free_activation: str


class MappingSettings(TypedDict):
    hidden: Sequence[int]
    epochs: int
    validation_balanced_accuracy: float
    validation_interval: NotRequired[Sequence[float]]
    feature_count: int
    neurons: dict[str, list[int]] | None
    place: NotRequired[str]


class GraftSettings(TypedDict):
    """Each share of the validation images has a `value`, and the `low` and `high` of its 95% interval."""

    training_images: int
    validation_images: int
    disagreement: Any
    left_to_classifier: Any


class Settings(TypedDict, total=False):
    """How an explainer was fitted. Every method gives `seed`, and the other keys that apply to it."""

    seed: int
    procedure: str
    sensitivity: dict[str, float]
    # Post-hoc
    preprocessing: str
    layers: dict[str, int]
    mappings: dict[str, MappingSettings]
    graft: GraftSettings
    # CADNN
    backbone: str
    levels: list[LevelSettings]
    faithful: bool
    ontology_weight: float
    weight_decay: float
    epochs: int
    batch_size: int
    learning_rate: float
    stages: int | None
    freeze: int | None
    weights_sha256: str
    augment: Sequence[str]
    balance: float
    crop: float
    history: list[dict[str, float]]


class SavedNetwork(TypedDict):
    """`kind` picks the class, which is given each of `models` and `arguments` by name."""

    kind: str
    models: list[str]
    arguments: dict[str, Any]


class Evidence(TypedDict):
    """`follow_rate` is None if no test has given one. `refuted` has the test that each of some concepts failed.

    `trust` and `findings` are those of the last audit that was kept, if any was.
    """

    follow_rate: float | None
    refuted: dict[str, str]
    trust: NotRequired[str]
    findings: NotRequired[list[Any]]


class FollowTest(TypedDict):
    """How the concepts were changed to measure the follow rate, and its 95% interval."""

    method: str
    low: float
    high: float


class Promise(TypedDict):
    """With this `confidence`, at most `risk` of the answers that need no review are bad. `risk` is None for no promise.

    It rests on so many independent `images`, and on what it `assumes`. `advice` says how to get a better one.
    """

    risk: float | None
    confidence: float
    images: int
    assumes: str | None
    text: str
    advice: str | None


class SavedProvenance(TypedDict):
    cropped_to: str | None
    resize: str
    white_level: int | None
    listed_classes: Sequence[str]


class SavedJustifier(TypedDict):
    classes: Sequence[str]
    concepts: Sequence[str]
    class_scores: str
    thresholds: dict[str, float]
    defers: bool
    aliases: dict[str, str]
    groups: Sequence[Sequence[str]]
    reading: str
    reasons: int | str
    evidence: Evidence | None
    follow_test: FollowTest | None
    promise: Promise | None


class SavedExplainer(SavedJustifier, SavedProvenance):
    """An export has no `network`."""

    network: NotRequired[SavedNetwork]
    image_shape: Sequence[int]
    seed: int
    settings: Settings
    versions: dict[str, str]


class Manifest(SavedExplainer):
    format_version: int
    files: dict[str, str]


def _content_checksum(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def write_manifest(folder: Path, content: SavedExplainer) -> None:
    """Call this last, once the other files are in the folder."""
    files = {
        path.relative_to(folder).as_posix(): file_checksum(path) for path in sorted(folder.rglob("*")) if path.is_file()
    }
    whole = json.loads(json.dumps({"format_version": FORMAT_VERSION, **content, "files": files}))
    write_json(folder / MANIFEST, {**whole, "checksum": _content_checksum(whole)})


def _from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    """It thresholded each concept and listed every justification, and only a whole level could be a group."""
    levels = content["settings"].get("levels", ())
    groups = [level["concepts"] for level in levels if level["activation"] == "softmax"]
    return content | {"groups": groups, "reading": "threshold", "reasons": "all", "evidence": None, "defers": False}


def _from_format_2(content: dict[str, Any]) -> dict[str, Any]:
    """It made no promise, kept no interval of the follow rate, and read every deep image as 16 bits."""
    return content | {
        "follow_test": None,
        "promise": None,
        "white_level": 65_535,
        "cropped_to": None,
        "listed_classes": content["classes"],
    }


def _migrated(content: dict[str, Any]) -> Manifest:
    """With every key of today's format, so that no other code need ask which one was saved."""
    for version, migration in enumerate((_from_format_1, _from_format_2), 1):
        if content["format_version"] <= version:
            content = migration(content)
    return cast(Manifest, content)


def described_by(path: Path, *others: str) -> AbstractContextManager[Path]:
    """The folder with the manifest and these other files. An ONNX export carries them inside it."""
    if not (path / MANIFEST).is_file() and (path / EXPORTED_FILE).is_file():
        path /= EXPORTED_FILE
    is_onnx = path.suffix.lower() == ONNX_SUFFIX and path.is_file()
    return extracted(path, (MANIFEST, *others)) if is_onnx else nullcontext(path)


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not path.is_file():
        inside = sorted(str(file.parent) for file in folder.glob(f"*/{MANIFEST}"))
        hint = f"Try {' or '.join(inside)}." if inside else "Give a folder that `map`, `graft` or `train` wrote."
        fault = f"is not a saved explainer, as it has no {MANIFEST}" if folder.exists() else "does not exist"
        raise InputError(f"{folder}: {fault}. {hint}")
    remedy = "Copy the folder again, or make it anew."
    if drafts := sorted(str(file.parent) for file in folder.glob(f".*.draft/{MANIFEST}")):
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
        if file_checksum(folder / name) != checksum:
            raise InputError(f"{folder / name}: is cut short, or has been altered since it was saved. {remedy}")
    return _migrated(content)
