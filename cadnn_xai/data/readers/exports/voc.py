"""Pascal VOC, as labelImg also writes it: an XML file for each image."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

from ....errors import InputError
from .. import shapes
from ..image_paths import ImageFinder
from ..marks import Mark
from ..masks import mask_in_file, mask_of_colour
from .annotations import Annotations
from .documents import read_lines, read_xml

# Each list overrides those before it.
_LISTS = {"trainval": "train", "train": "train", "val": "validation", "valid": "validation", "test": "test"}


def _splits(root: Path) -> dict[str, str]:
    lists = {root / "ImageSets" / "Main" / f"{name}.txt": split for name, split in _LISTS.items()}
    return {stem: split for path, split in lists.items() if path.is_file() for _, stem in read_lines(path)}


def _colours(root: Path) -> dict[str, list[float]]:
    """CVAT lists each label's colour in the masks, as `name:red,green,blue::`."""
    lines = read_lines(root / "labelmap.txt") if (root / "labelmap.txt").is_file() else ()
    fields = ((place, *f"{line}:".split(":")) for place, line in lines if not line.startswith("#"))
    return {
        name: shapes.numbers(colour.split(","), f"{place} has the colour", 3)
        for place, name, colour, *_ in fields
        if colour and name != "background"
    }


def _boxes(element: Element, path: Path) -> Iterator[Mark]:
    for corners in element.iterfind("bndbox"):
        values = [corners.findtext(key) for key in ("xmin", "ymin", "xmax", "ymax")]
        yield shapes.box(shapes.numbers(values, f"{path}: has a box at", 4))


def read_voc(files: Sequence[Path], export: Annotations) -> None:
    folder = files[0].parent
    root = folder.parent if folder.name.casefold() in ("annotations", "xmls", "labels") else folder
    export.look_in(root / "JPEGImages", root / "images", root)
    finder, splits, colours = ImageFinder(export.folder), _splits(root), _colours(root)
    for path in files:
        annotation = read_xml(path)
        if annotation.tag != "annotation":
            raise InputError(f"{path}: is no Pascal VOC annotation, unlike the files beside it. Move it away.")
        # The name inside is often stale, since renaming the files does not change it.
        beside = finder.find(path.stem)
        name = path.stem + beside.suffix if beside else annotation.findtext("filename") or path.stem
        size = shapes.drawn_size(annotation.findtext("size/width"), annotation.findtext("size/height"), f"{path}:")
        image = export.add_image(name, size, splits.get(path.stem))
        for element in annotation.iterfind("object"):
            attributes = {
                item.findtext("name", "").strip(): item.findtext("value", "").strip()
                for item in element.iterfind("attributes/attribute")
            }
            export.add_object(image, element.findtext("name", "").strip(), _boxes(element, path), attributes)
            for part in element.iterfind("part"):
                names = (part.findtext("name", "").strip(),)
                image.drawing.marks += [mark._replace(names=names) for mark in _boxes(part, path)]
        if (mask := root / "SegmentationClass" / f"{path.stem}.png").is_file():
            pictures = {label: partial(mask_of_colour, mask, colour) for label, colour in colours.items()}
            for label, picture in (pictures or {mask.parent.name: partial(mask_in_file, mask)}).items():
                image.drawing.marks.append(Mark((label,), "mask", picture=picture))
