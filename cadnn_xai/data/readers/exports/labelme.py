"""LabelMe: a JSON file for each image."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

from ....errors import InputError
from ....io.records import as_cell, parse_json
from .. import shapes
from ..marks import Mark
from .annotations import Annotations
from .documents import read_text


def is_labelme(content: Any) -> bool:
    return isinstance(content, dict) and isinstance(content.get("shapes"), list) and "imagePath" in content


def _flags(entry: dict[str, Any]) -> dict[str, str]:
    flags = entry.get("flags")
    return {name.strip(): as_cell(value) for name, value in flags.items()} if isinstance(flags, dict) else {}


def _marks(shape: dict[str, Any], export: Annotations, path: Path) -> Iterator[Mark]:
    kind = as_cell(shape.get("shape_type") or "polygon")
    values = shapes.numbers(shape.get("points"), f"{path}: has a {kind} at")
    if kind == "rectangle" and values:
        yield Mark((), "box", values)
    elif kind == "circle" and len(values) == 4:
        radius = math.dist(values[:2], values[2:])
        yield shapes.ellipse(values[0], values[1], radius, radius)
    elif kind == "polygon":
        yield shapes.outline(values)
    elif kind in ("point", "points", "line", "linestrip"):
        yield shapes.points(values)
    else:
        export.shapes_not_kept[kind] += 1


def read_labelme(files: Sequence[Path], export: Annotations) -> None:
    for path in files:
        content = parse_json(read_text(path), path)
        if not is_labelme(content) or not all(isinstance(shape, dict) for shape in content["shapes"]):
            raise InputError(f"{path}: is no LabelMe annotation, unlike the files beside it. Move it away.")
        size = shapes.drawn_size(content.get("imageWidth"), content.get("imageHeight"), f"{path}:")
        image = export.add_image(PureWindowsPath(as_cell(content["imagePath"])).as_posix(), size)
        image.values.update({name: [value] for name, value in _flags(content).items()})
        for shape in content["shapes"]:
            export.add_object(image, as_cell(shape.get("label")), _marks(shape, export, path), _flags(shape))
