"""COCO's JSON, as CVAT, Roboflow and Label Studio also write it."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ....errors import InputError, listing
from ....io.records import as_cell
from .. import shapes
from ..marks import Mark
from ..masks import coco_mask
from .annotations import Annotations


def _entries(content: Any, part: str, keys: dict[str, Any], path: Path) -> list[dict[str, Any]]:
    entries = content.get(part) if isinstance(content, dict) else None
    if not isinstance(entries, list):
        raise InputError(f"{path}: has no list of {part!r}, so it is not in COCO's layout. Export it as COCO, or CSV.")
    for number, entry in enumerate(entries, 1):
        for key, kind in keys.items():
            if not (isinstance(entry, dict) and isinstance(entry.get(key), kind)):
                raise InputError(f"{path}: entry {number} of {part!r} has no usable {key!r}. Export it again.")
    return entries


def _by_id(entries: list[dict[str, Any]], part: str, name: str, path: Path) -> dict[str, dict[str, Any]]:
    for key in ("id", name):
        if twice := [value for value, n in Counter(str(entry[key]).strip() for entry in entries).items() if n > 1]:
            raise InputError(f"{path}: several {part} have the {key} {listing(twice)}. Give each its own.")
    if not entries:
        raise InputError(f"{path}: has no {part}. Export it again.")
    return {str(entry["id"]): entry for entry in entries}


def _categories(content: Any, used: set[str], path: Path) -> dict[str, dict[str, Any]]:
    """Roboflow lists the parent of the categories among them, sometimes under the name of one, and never uses it."""
    entries = _entries(content, "categories", {"id": int | str, "name": str}, path)
    parents = Counter(str(entry.get("supercategory")) for entry in entries)

    def is_only_a_parent(entry: dict[str, Any]) -> bool:
        return str(entry["id"]) not in used and parents[entry["name"]] > (entry.get("supercategory") == entry["name"])

    return _by_id([entry for entry in entries if not is_only_a_parent(entry)], "categories", "name", path)


def _marks(entry: dict[str, Any], category: dict[str, Any], rotation: Any, place: str) -> Iterator[Mark]:
    if entry.get("bbox"):
        (degrees,) = shapes.numbers([rotation or 0], f"{place} has the rotation", 1)
        yield shapes.box_of_size(*shapes.numbers(entry["bbox"], f"{place} has the bbox", 4), degrees)  # type: ignore[call-arg]
    if isinstance(segmentation := entry.get("segmentation") or [], dict):
        yield Mark((), "mask", picture=partial(coco_mask, segmentation.get("counts"), segmentation.get("size"), place))
    else:
        nested = isinstance(segmentation, list) and all(isinstance(part, list) for part in segmentation)
        for corners in segmentation if nested else [segmentation]:
            yield shapes.outline(shapes.numbers(corners, f"{place} has the segmentation"))
    if keypoints := entry.get("keypoints"):
        count = max(1, len(keypoints) // 3) if isinstance(keypoints, list) else 1
        values = shapes.numbers(keypoints, f"{place} has the keypoints", 3 * count)
        parts = category["keypoints"] if isinstance(category.get("keypoints"), list) else []
        for index in range(count):
            if values[3 * index + 2]:  # 0 is for a point that was not placed
                yield shapes.points(values[3 * index : 3 * index + 2], *map(str, parts[index : index + 1]))


def read_coco(content: Any, export: Annotations) -> None:
    path = export.path
    entries = _entries(content, "images", {"id": int | str, "file_name": str}, path)
    annotations = _entries(content, "annotations", {"image_id": int | str, "category_id": int | str}, path)
    categories = _categories(content, {str(entry["category_id"]) for entry in annotations}, path)
    export.declare(category["name"].strip() for category in categories.values())
    images = {
        key: export.add_image(
            e["file_name"], shapes.drawn_size(e.get("width"), e.get("height"), f"{path}: image {key}")
        )
        for key, e in _by_id(entries, "images", "file_name", path).items()
    }
    for number, entry in enumerate(annotations, 1):
        place = f"{path}: annotation {number}"
        for key, listed in (("image_id", images), ("category_id", categories)):
            if str(entry[key]) not in listed:
                raise InputError(f"{place} has the {key} {entry[key]!r}, which is not listed. Add it.")
        if not isinstance(attributes := entry.get("attributes") or {}, dict):
            raise InputError(f'{place} has attributes that are not like {{"colour": "red"}}. Export it from CVAT.')
        category = categories[str(entry["category_id"])]
        export.add_object(
            images[str(entry["image_id"])],
            category["name"].strip(),
            _marks(entry, category, attributes.get("rotation"), place),
            {heading.strip(): as_cell(value) for heading, value in attributes.items()},
        )
    if path.parent.name.casefold() == "annotations":  # as in annotations/instances_val.json and images/val/
        root, subset = path.parent.parent, path.stem.rpartition("_")[2]
        export.look_in(root / "images" / subset, root / subset, root / "images", root)
