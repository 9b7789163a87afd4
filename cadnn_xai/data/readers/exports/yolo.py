"""YOLO: a text file for each image, with a line for each object, and a YAML file or a list that names the classes."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ....errors import InputError, listing, warn
from ....io.progress import log
from .. import shapes
from ..images import walk_images
from ..marks import SHARES, Mark
from ..numbered_classes import listed_classes
from ..splits import split_folders, split_named
from .annotations import Annotations
from .documents import read_lines, read_yaml

NAME_LISTS = ("classes.txt", "obj.names")
_FARTHEST_SHARE = 1.5  # tools let a box overhang a little


def _names(content: Any, path: Path) -> dict[str, str]:
    names = content.get("names") if isinstance(content, dict) else None
    names = {str(number): name for number, name in enumerate(names)} if isinstance(names, list) else names
    if not isinstance(names, dict) or not names or not all(isinstance(name, str) for name in names.values()):
        raise InputError(f"{path}: has no list of 'names', so it is not YOLO's data.yaml. Add the classes' names.")
    return {number: name.strip() for number, name in names.items()}


def _images_at(entry: str, base: Any, export: Annotations) -> list[str]:
    """`path:` is usually the exporting machine's, and Roboflow writes `../` before folders that are beside the file.

    Only the export's folder is searched, so that a file cannot start a walk over the whole disk.
    """
    root, entry = export.folder, entry.replace("\\", "/")
    tried = [root / entry, root / entry.removeprefix("../"), root / str(base or "") / entry]
    inside = (place for place in tried if entry and Path(os.path.abspath(place)).is_relative_to(os.path.abspath(root)))
    if (place := next(filter(os.path.exists, inside), None)) is None:
        raise InputError(
            f"{export.path}: {entry!r} is not in {root}. Give the folder that holds it, with --images DIR."
        )
    if place.is_dir():
        return list(walk_images([place]))
    lines = [line.replace("\\", "/") for _, line in read_lines(place)]
    return [str(place.parent / (n if os.path.exists(place.parent / n) else n.removeprefix("data/"))) for n in lines]


def _label_file(image: str, root: Path) -> Path:
    """In `labels` in place of the last folder called `images`, or else beside the image."""
    beside = os.path.splitext(image)[0] + ".txt"
    before, marker, after = (os.sep + os.path.relpath(beside, root)).rpartition(f"{os.sep}images{os.sep}")
    apart = Path(os.path.normpath(os.path.join(root, before.lstrip(os.sep), "labels", after)))
    return apart if marker and not os.path.isfile(beside) else Path(beside)


def _marks(fields: list[str], point_width: int, place: str) -> Iterator[Mark]:
    values = shapes.numbers(fields, f"{place}: has the coordinates", max(4, len(fields)))
    is_box = len(values) == 4 or point_width > 0
    if len(values[4:]) % (point_width or 2):
        raise InputError(
            f"{place}: has {len(values)} numbers after the class. Give 4 for a box, or pairs for an outline."
        )
    if max(values[:4] if is_box else values) > _FARTHEST_SHARE:
        raise InputError(f"{place}: seems to be in pixels. Give shares of the image's width and height, from 0 to 1.")
    if not is_box:
        yield shapes.outline(values)
        yield Mark((), "box", values)
        return
    x, y, width, height = values[:4]
    yield shapes.box_of_size(x - width / 2, y - height / 2, width, height)
    for start in range(4, len(values), point_width or 2):
        if any((point := values[start : start + point_width])[2:] or point):  # zeros are for a point not placed
            yield shapes.points(point[:2])


def _read(images: Mapping[str, list[str]], names: dict[str, str], point_width: int, export: Annotations) -> None:
    root, used, without = export.folder, set(), 0
    export.declare(names.values())
    for split, files in images.items():
        labels = {file: _label_file(file, root) for file in files}
        present = set(filter(os.path.isfile, labels.values()))
        if not present and split == "train":
            raise InputError(
                f"{export.path}: its images have no label files, such as {listing(labels.values())}. Add them."
            )
        if not present:
            warn(f"{export.path}: the {len(files):,} {split} images have no label files, and are skipped.")
            continue
        used |= present
        without += len(labels) - len(present)
        for file, label_file in labels.items():
            image = export.add_image(Path(os.path.relpath(file, root)).as_posix(), SHARES, split)
            for place, line in read_lines(label_file) if label_file in present else ():
                number, *fields = line.split()
                if (name := names.get(number.removesuffix(".0"))) is None:
                    raise InputError(
                        f"{place}: the class {number!r} is none of {listing(names)} in {export.path}. Add it."
                    )
                export.add_object(image, name, _marks(fields, point_width, place))
    if without:
        log.info("%s: %s images have no label file, which in YOLO means no objects", export.path, f"{without:,}")
    beside = {file for folder in {file.parent for file in used} for file in folder.glob("[!.]*.txt")}
    if strays := sorted(file.name for file in beside - used if file.name not in NAME_LISTS):
        warn(f"{export.path}: {len(strays):,} label files have no image, and are skipped: {listing(strays)}.")


def read_yolo(export: Annotations) -> None:
    path = export.path
    content = read_yaml(path)
    names = _names(content, path)
    images: dict[str, list[str]] = {}
    for key in ("train", "val", "valid", "validation", "test"):
        entries = content.get(key) or []
        entries = [str(entry) for entry in (entries if isinstance(entries, list) else [entries]) if entry != "null"]
        files = [file for entry in entries for file in _images_at(entry, content.get("path"), export)]
        if files and files not in images.values():  # small sets give the training folder as `val` too
            images[str(split_named(key))] = files
    if not images:
        raise InputError(f"{path}: names no images. Add a line such as `train: images/train`.")
    point_shape = content.get("kpt_shape")
    _read(images, names, 0 if not point_shape else 3 if "3" in list(point_shape)[1:] else 2, export)


def read_yolo_folder(name_list: Path, export: Annotations) -> None:
    """Without a YAML file, as labelImg, Label Studio and Darknet leave it."""
    export.folder = root = name_list.parent
    folders = split_folders(root / "images") or split_folders(root) or {"train": root}
    names = {str(number): name for number, name in enumerate(listed_classes(name_list).values())}
    _read({split: list(walk_images([folder])) for split, folder in folders.items()}, names, 0, export)
