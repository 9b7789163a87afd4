"""From a classifier with no concept labels to the patterns that it decides by, and the images to label first."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..audit.exhibits.patterns import PatternExhibits
from ..audit.patterns import Discovery, judged
from ..audit.shortcuts.patches import targets
from ..concepts.discovery.search import MOST_PATTERNS, find_patterns
from ..data.copies.search import pixel_digests
from ..data.dataset import ConceptDataset
from ..data.readers.cells import is_blank
from ..data.readers.chosen import CHOSEN_BY, score_heading
from ..data.sampling import kinds_of
from ..errors import InputError, require_seed
from ..estimates import share
from ..explainer.plain import plain_explainer, signature
from ..fitting.teaching_order import FIRST_ROUND
from ..io.files import PathLike, check_destination, staged, write_json, write_text
from ..io.written_tables import write_table
from ..report.discovery import Commands, discovery_html
from .check import classes_only

FEWEST_IMAGES = 30
_HELD_SHARE, _ENOUGH_TESTS = 1 / 3, 200
_USUAL_TOP = 0.99


def require_count(patterns: int | None) -> None:
    if patterns is not None and not (isinstance(patterns, int) and 1 <= patterns <= MOST_PATTERNS):
        raise InputError(f"patterns is how many to seek, from 1 to {MOST_PATTERNS}, but it is {patterns!r}.")


def _folder(data: ConceptDataset, flags: Mapping[str, Any]) -> Path | None:
    """Where the paths in the tables start."""
    if data.files is None:
        return None
    if flags["data"] is None:
        return Path(os.path.commonpath([os.path.dirname(file) for file in data.files]))
    given = Path(flags["data"])
    return Path(flags["images"] or (given if given.is_dir() else given.parent))


def _names(data: ConceptDataset, folder: Path | None) -> list[str]:
    if data.files is None or folder is None:
        return [f"image {row}" for row in range(len(data))]
    return _from_folder(data.files, folder)


def _from_folder(files: Iterable[PathLike], folder: Path) -> list[str]:
    start = folder.resolve()
    paths = (Path(os.path.relpath(file, start)).as_posix() for file in files)
    return [f"./{path}" if path[0] in "=+-@' " else path for path in paths]  # which no spreadsheet takes for a formula


def _mask_cells(data: ConceptDataset, folder: Path) -> list[str]:
    marks = (image.drawing.marks if image else () for image in (() if data.marked is None else data.marked))
    return ["; ".join(_from_folder([mark.file for mark in own if mark.file], folder)) for own in marks]


def _readable(name: str) -> str:
    """In a table, a class such as `unknown` or `NA` would pass for a blank."""
    return f"{name} class" if is_blank(name) else name


def _storage_key(data: ConceptDataset, folder: Path | None) -> str:
    """The browser keeps the work under this, so a new search in the same folder finds the labels again."""
    identity = os.fsencode(folder.resolve()) if folder else pixel_digests(data.images[:8]).tobytes()
    return f"discover {hashlib.sha256(identity).hexdigest()[:16]}"


def _class_cells(parts: Sequence[ConceptDataset]) -> list[str]:
    """A name for each image or, if some have several classes, a list."""
    names, labels = np.array(list(map(_readable, parts[0].classes))), np.vstack([part.class_labels for part in parts])
    listed = [None if np.isnan(row).any() else names[row == 1].tolist() for row in labels]
    if ((labels == 1).sum(axis=1) > 1).any():
        return ["" if row is None else json.dumps(row, ensure_ascii=False) for row in listed]
    no_class = "others" if "other" in map(str.casefold, names) else "other"
    return ["" if row is None else (*row, no_class)[0] for row in listed]


def _held(data: ConceptDataset, tests: int, seed: int) -> np.ndarray:
    """The test images follow the others. If they are few, some of the others join them."""
    others = np.zeros(len(data), bool) if tests >= _ENOUGH_TESTS else data.held_rows(_HELD_SHARE, seed)
    return np.append(others, np.ones(tests, bool))


def discovered(
    model: Any,
    data: ConceptDataset,
    test: ConceptDataset | None,
    *,
    named: str,
    flags: Mapping[str, Any],
    output: PathLike | None,
    patterns: int | None,
    title: str,
    force: bool,
    seed: int,
    **opening: Any,
) -> tuple[Discovery, Commands]:
    """`named` is the model's file, and `flags` say how it and the data were opened, for the commands that follow."""
    if len(data) < FEWEST_IMAGES:
        raise InputError(f"Finding patterns needs at least {FEWEST_IMAGES} images, but has {len(data)}. Give more.")
    # Beside a single output, opening the model leaves only one of two classes.
    columns = {"class": _class_cells(list(filter(None, (data, test))))}
    classes = data.classes
    explainer, data, test = plain_explainer(model, data, test, **opening)
    whole, classifier = data.followed_by(test) if test else data, explainer.network.classifier
    held, is_training = _held(data, len(test or ()), seed), np.arange(len(whole)) < len(data)
    found = find_patterns(classifier, explainer.schema, whole.images, held, is_training, patterns, seed)
    by_column = judged(found, targets(explainer), held)
    names = _names(whole, folder := _folder(whole, flags))
    exhibits = PatternExhibits(classifier, found, whole, names)
    views = exhibits.views(by_column, targets(explainer))
    result: Discovery = {
        "images": len(whole),
        "held_out": int(held.sum()),
        "layer": found.layer,
        "exact": found.is_exact,
        "kept": share(found.kept[held], whole.subset(held).clusters),
        "commonest": round(float(np.bincount(kinds_of(found.predicted[held])).max() / held.sum()), 4),
        "patterns": list(by_column.values()),
        "to_label": [names[row] for row in found.to_label],
        "signature": signature(explainer),
    }
    if test:
        columns["split"] = np.where(is_training, "train", "test").tolist()
    if whole.group is not None:
        columns["group"] = whole.group.tolist()
    if folder and flags["crop_to_masks"]:
        columns["mask"] = _mask_cells(whole, folder)
    commands = Commands(named, flags, folder, output, list(columns), list(map(_readable, flags["classes"] or ())))
    if output:
        scores = found.scores[:, list(by_column)]
        scores = scores / np.maximum(np.quantile(scores, _USUAL_TOP, axis=0), 1e-3 * scores.max(axis=0) + 1e-12)
        content = exhibits.to_label(scores) | {
            "key": _storage_key(whole, folder),
            "names": classes,
            "patterns": views,
            "hasPlaces": found.has_places,
            "table": {"image": names, **columns},
            "first": FIRST_ROUND,
            "chosenBy": CHOSEN_BY,
        }
        headings = ["image", *(score_heading(pattern["number"]) for pattern in result["patterns"])]
        with staged(output, force) as draft:
            write_json(draft / "results.json", result)
            rows = ([name, *(f"{score:.4f}" for score in row)] for name, row in zip(names, scores, strict=True))
            write_table(draft / "concepts.csv", [headings, *rows])
            write_table(draft / "to-label.csv", ([name] for name in ("image", *result["to_label"])))
            write_text(draft / "report.html", discovery_html(title, result, content, commands))
    return result, commands


def discover(
    model: Any,
    data: ConceptDataset | PathLike,
    test: ConceptDataset | PathLike | None = None,
    *,
    output: PathLike | None = None,
    patterns: int | None = None,
    classes: Sequence[str] | None = None,
    class_column: str | None = None,
    group: str | None = None,
    ignore: Sequence[str] = (),
    minus_one: str | None = None,
    corrections: Sequence[PathLike] = (),
    images: PathLike | None = None,
    image_shape: Sequence[int | None] | None = None,
    resize: str | None = None,
    white_level: int | None = None,
    masks: str | None = None,
    crop_to_masks: bool = False,
    preprocessing: str | None = None,
    class_scores: str | None = None,
    model_output: str | None = None,
    custom_objects: Mapping[str, Any] | None = None,
    safe_mode: bool = True,
    title: str | None = None,
    force: bool = False,
    seed: int = 0,
) -> Discovery:
    """Find the few recurring patterns that a classifier's decisions rest on, and the images to label first.

    It needs no concept labels. `docs/json.md` defines every key of the result.

    Args:
        model, data: as in `check`, which also has the options from `classes` to `title`.
        test: images on which the patterns are tested, and which are not offered to label. Without them, a third of
            `data` tests the patterns.
        output: a folder for `report.html`, in which you name the patterns and label the images, and for `concepts.csv`,
            `to-label.csv` and `results.json`. `force` allows one that already holds files.
        patterns: how many to seek. By default up to 16, or up to 32 if those keep under 90% of the predictions.

    >>> import cadnn_xai as cx
    >>> train = cx.load_fashion_mnist()[0].subset(slice(1_000))
    >>> result = cx.discover(cx.fit_classifier(train, backbone="mlp", epochs=4), train)
    >>> len(result["patterns"]) <= 16, result["kept"]["value"] > 0.95, len(result["to_label"])
    (True, True, 100)
    """
    require_seed(seed)
    require_count(patterns)
    if output:
        check_destination(output, force)
    reading: dict[str, Any] = {"images": images, "class_column": class_column, "group": group, "ignore": ignore}
    reading |= {"minus_one": minus_one, "classes": classes, "image_shape": image_shape, "resize": resize}
    reading |= {"white_level": white_level, "masks": masks, "crop_to_masks": crop_to_masks}
    opening: dict[str, Any] = {
        "preprocessing": preprocessing,
        "class_scores": class_scores,
        "model_output": model_output,
    }
    named, *places = (os.fspath(given) if isinstance(given, str | Path) else None for given in (model, data, test))
    flags = {"data": places[0], "test": places[1], **reading, **opening, "unsafe": not safe_mode}
    return discovered(
        model, *classes_only(data, test, reading | {"corrections": corrections}), named=named or "MODEL", flags=flags,
        output=output, patterns=patterns, title=title or (Path(places[0]).resolve().name if places[0] else "your data"),
        force=force, seed=seed, custom_objects=custom_objects, safe_mode=safe_mode, **opening,
    )[0]  # fmt: skip
