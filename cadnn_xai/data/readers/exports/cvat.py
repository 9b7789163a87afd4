"""CVAT's own XML, in the form "CVAT for images"."""

from collections.abc import Iterator
from functools import partial
from xml.etree.ElementTree import Element

from ....errors import InputError
from .. import shapes
from ..marks import Mark, Size
from ..masks import cvat_mask
from ..splits import split_named
from .annotations import Annotations
from .documents import read_xml


def _marks(shape: Element, size: Size | None, export: Annotations, place: str) -> Iterator[Mark]:
    def numbers(*keys: str) -> list[float]:
        values = [shape.get(key, "0" if key == "rotation" else None) for key in keys]
        return shapes.numbers(values, f"{place} has a {shape.tag} at", len(keys))

    def corners(element: Element) -> list[float]:
        pairs = [pair.split(",") for pair in element.get("points", "").split(";")]
        return shapes.numbers(pairs, f"{place} has a {shape.tag} at")

    match shape.tag:
        case "box":
            yield shapes.box(numbers("xtl", "ytl", "xbr", "ybr"), *numbers("rotation"))  # type: ignore[arg-type]
        case "ellipse":
            yield shapes.ellipse(*numbers("cx", "cy", "rx", "ry", "rotation"))
        case "polygon":
            yield shapes.outline(corners(shape))
        case "points" | "polyline":
            yield shapes.points(corners(shape))
        case "skeleton":
            placed = (point for point in shape.iterfind("points") if point.get("outside") != "1")
            yield from (shapes.points(corners(point), point.get("label", "")) for point in placed)
        case "mask":
            frame = numbers("left", "top", "width", "height")
            yield Mark((), "mask", picture=partial(cvat_mask, shape.get("rle", ""), frame, size, place))
        case other if other != "tag":
            export.shapes_not_kept[other] += 1


def read_cvat(export: Annotations) -> None:
    root = read_xml(export.path)
    if root.find("track") is not None:
        raise InputError(f"{export.path}: has the tracks of a video. Export it as 'CVAT for images'.")
    labels = (label for label in root.iterfind("meta/*/labels/label") if not label.findtext("parent"))
    export.declare(label.findtext("name", "").strip() for label in labels)
    export.look_in(export.path.parent / "images")
    subsets = {element.get("subset", "") for element in root.iterfind("image")}
    for element in root.iterfind("image"):
        name, subset = element.get("name", ""), element.get("subset", "")
        place = f"{export.path}: {name}"
        size = shapes.drawn_size(element.get("width"), element.get("height"), place)
        has_folder = subset.isidentifier() and len(subset) < 100 and (export.folder / subset).is_dir()
        split = split_named(subset) if len(subsets) > 1 else None
        image = export.add_image(f"{subset}/{name}" if has_folder else name, size, split)
        for shape in element:
            attributes = {
                item.get("name", "").strip(): (item.text or "").strip() for item in shape.iterfind("attribute")
            }
            stated = {heading: value for heading, value in attributes.items() if value != "__undefined__"}
            export.add_object(image, shape.get("label", "").strip(), _marks(shape, size, export, place), stated)
