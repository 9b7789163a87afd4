"""Label Studio's JSON, and its flat forms, CSV and JSON-MIN."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from ....errors import InputError, listing, warn
from ....io.records import as_cell
from ....io.tables import IMAGE_SUFFIXES, Table, is_image_heading
from .. import shapes
from ..cells import folded
from ..marks import PERCENT, Mark
from ..masks import brush_mask
from .annotations import Annotations

_BOOKKEEPING = {"id", "annotation id", "annotator", "created at", "updated at", "lead time", "agreement"}
_ANSWERS = ("choices", "taxonomy", "rating", "number", "text", "datetime")


class _Opinion(NamedTuple):
    """One person's annotation of one image."""

    answers: dict[str, list[str]]
    regions: list[tuple[str, list[Mark]]]


def is_tasks(content: Any) -> bool:
    return isinstance(content, list) and any(isinstance(t, dict) and isinstance(t.get("data"), dict) for t in content)


def is_flat_export(table: Table) -> bool:
    return {"annotation id", "annotator"} <= set(map(folded, table.headings))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _marks(value: dict[str, Any], place: str) -> Iterator[Mark]:
    """In percent of the image's sides. A rotation is in pixels, where those differ."""

    def numbers(*keys: str) -> list[float]:
        return shapes.numbers([value.get(key) for key in keys], f"{place} has a region at", len(keys))

    size = shapes.drawn_size(value.get("original_width"), value.get("original_height"), place)
    stretch = size[1] / size[0] if size else 1
    (degrees,) = shapes.numbers([value.get("rotation") or 0], f"{place} has the rotation", 1)
    if "rle" in value:
        yield Mark((), "mask", picture=partial(brush_mask, value["rle"], size, place))
    elif "points" in value:
        yield shapes.outline(shapes.numbers(value["points"], f"{place} has a region at"))
    elif "radiusX" in value or "height" in value:
        x, y, across, down = numbers("x", "y", *(("width", "height") if "height" in value else ("radiusX", "radiusY")))
        y, down = y * stretch, down * stretch
        corners = x, y, x + across, y + down
        mark = (
            shapes.box(corners, degrees, (x, y)) if "height" in value else shapes.ellipse(x, y, across, down, degrees)
        )
        yield mark._replace(coordinates=[n / stretch if i % 2 else n for i, n in enumerate(mark.coordinates)])
    elif "x" in value:
        yield shapes.points(numbers("x", "y"))


def _opinion(results: list[tuple[str, Any]], export: Annotations, place: str) -> _Opinion:
    """`results` has the name of each control, with what was entered in it."""
    opinion = _Opinion({}, [])
    for control, value in results:
        heading = export.spelling(control)
        if not isinstance(value, dict):
            opinion.answers.setdefault(heading, []).append(as_cell(value))
            continue
        answers = [item for key in _ANSWERS for item in _listed(value.get(key))]
        labels = [
            export.spelling(as_cell(item)) for key in value if key.endswith("labels") for item in _listed(value[key])
        ]
        if answers:  # of a path through a taxonomy, the last step
            opinion.answers.setdefault(heading, []).extend(as_cell(s) for a in answers for s in _listed(a)[-1:])
        opinion.regions.extend((label, list(_marks(value, place))) for label in labels)
        if not answers and not labels:
            export.shapes_not_kept[f"unlabelled {heading}"] += 1
    return opinion


def _image_key(data: dict[str, Any], place: str) -> str:
    files = [key for key, value in data.items() if as_cell(value).split("?X-")[0].lower().endswith(IMAGE_SUFFIXES)]
    keys = [key for key in files if is_image_heading(key)] or files or list(filter(is_image_heading, data))
    if len(keys) != 1:
        raise InputError(f"{place} has {len(keys)} images. Export tasks that have one each.")
    return keys[0]


def _add(opinions: dict[str, list[_Opinion]], facts: dict[str, dict[str, str]], export: Annotations) -> None:
    """Where people disagree, the label is unknown."""
    for file, several in opinions.items():
        image = export.add_image(file, PERCENT)
        image.labelled = bool(several)
        stated = [{(h, a) for h, answers in o.answers.items() for a in answers} for o in several]
        stated = [said | {(label, "") for label, _ in o.regions} for said, o in zip(stated, several, strict=True)]
        image.disputed = {heading for said in stated for heading, _ in said ^ stated[0]}
        image.values = {heading: [value] for heading, value in facts.get(file, {}).items()}
        for opinion in several:
            export.declare(label for label, _ in opinion.regions)
            image.values |= opinion.answers
        for label, marks in several[0].regions if several else ():
            export.add_object(image, label, () if label in image.disputed else marks)
    if disputed := [file for file, image in export.images.items() if image.disputed]:
        warn(
            f"{export.path}: annotations of {len(disputed):,} images disagree, so those labels are "
            f"unknown: {listing(disputed)}."
        )
    if bare := [file for file, image in export.images.items() if not image.labelled]:
        warn(f"{export.path}: {len(bare):,} images have no annotation, so their labels are unknown: {listing(bare)}.")


def _mappings(value: Any, what: str, place: str) -> list[dict[str, Any]]:
    if not all(isinstance(item, dict) for item in _listed(value)):
        raise InputError(f"{place} has {what} that Label Studio would not write. Export it again.")
    return _listed(value)


def read_tasks(tasks: list[Any], export: Annotations) -> None:
    """Cancelled annotations and a model's predictions are no labels. An annotation marked as ground truth wins."""
    opinions: dict[str, list[_Opinion]] = {}
    facts = {}
    for number, task in enumerate(_mappings(tasks, "tasks", f"{export.path}:"), 1):
        place = f"{export.path}: task {number}"
        data = task["data"] if isinstance(task.get("data"), dict) else {}
        file = as_cell(data[image_key := _image_key(data, place)])
        facts[file] = {key: as_cell(value) for key, value in data.items() if key != image_key}
        annotations = _mappings(task.get("annotations", task.get("completions")), "annotations", place)
        annotations = [annotation for annotation in annotations if not annotation.get("was_cancelled")]
        several = opinions.setdefault(file, [])
        for annotation in [a for a in annotations if a.get("ground_truth")] or annotations:
            results = [
                (
                    as_cell(result.get("from_name") or result.get("type")),
                    {k: result[k] for k in result if k.startswith("original_")} | value,
                )
                for result in _mappings(annotation.get("result"), "results", place)
                for value in _mappings(result.get("value", {}), "values", place)
            ]
            several.append(_opinion(results, export, place))
    _add(opinions, facts, export)


def _entered(cell: str) -> list[Any]:
    """A cell is one choice as plain text, or else JSON."""
    try:
        return _listed(json.loads(cell)) if cell.startswith(("{", "[")) else [cell] * bool(cell)
    except (ValueError, RecursionError):
        return [cell]


def read_flat_export(table: Table, export: Annotations) -> None:
    """It has a row for each annotation."""
    opinions: dict[str, list[_Opinion]] = {}
    for line, cells in table.rows:
        place, row = f"{export.path}: line {line}", dict(zip(table.headings, cells, strict=True))
        entered = {heading: cell for heading, cell in row.items() if folded(heading) not in _BOOKKEEPING}
        if not (file := entered.pop(_image_key(entered, place))):
            raise InputError(f"{place} names no image. Remove it.")
        several = opinions.setdefault(file, [])
        if any(cell for heading, cell in row.items() if folded(heading) == "annotation id"):
            several.append(
                _opinion([(h, value) for h, cell in entered.items() for value in _entered(cell)], export, place)
            )
    _add(opinions, {}, export)
