"""Gather what an export says of each image into a table, with a yes-or-no column for each category of object."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ....errors import InputError, listing, warn
from ....io.progress import log
from ....io.tables import MOST_BYTES, MOST_COLUMNS, Table
from ..cells import as_one_cell, folded, truth, value_name
from ..layout import Layout
from ..marks import Drawing, Mark, Size
from ..splits import SPLIT_HEADING

_IMAGE_HEADING = "file_name"
# These describe an annotation rather than what is pictured.
_TOOL_ATTRIBUTES = {"occluded", "rotation", "track_id", "keyframe", "outside", "truncated", "difficult", "pose"}


@dataclass
class AnnotatedImage:
    """A category that it has no object of is false, unless it was never `labelled` or the category is `disputed`."""

    drawing: Drawing
    split: str | None = None
    labelled: bool = True
    categories: set[str] = field(default_factory=set)
    values: dict[str, list[str]] = field(default_factory=dict)
    disputed: set[str] = field(default_factory=set)

    def cell(self, heading: str, is_category: bool) -> str:
        if heading in self.disputed:
            return ""
        if heading in self.categories:
            return "1"
        return as_one_cell(self.values.get(heading, ())) or ("0" if is_category and self.labelled else "")


class Annotations:
    """A reader fills this in. `images` is the folder of images that the user gave, if any."""

    def __init__(self, path: Path, knows: Callable[[str], bool], images: Path | None = None) -> None:
        self.path, self._knows, self._given_folder = path, knows, images
        self.folder = images or (path if path.is_dir() else path.parent)
        self.images: dict[str, AnnotatedImage] = {}
        self._categories: dict[str, None] = {}
        self._spellings: dict[str, str] = {}
        self._tool_attributes: set[str] = set()
        self.shapes_not_kept: Counter[str] = Counter()

    def look_in(self, *folders: Path) -> None:
        """The images are in the first of these that exists, unless the user said where."""
        self.folder = self._given_folder or next((folder for folder in folders if folder.is_dir()), self.folder)

    def spelling(self, name: str) -> str:
        """A name that was typed as `Dog` here and `dog` there is one."""
        return self._spellings.setdefault(folded(name), name)

    def declare(self, categories: Iterable[str]) -> None:
        self._categories.update(dict.fromkeys(map(self.spelling, categories)))

    def add_image(self, file: str, size: Size | None = None, split: str | None = None) -> AnnotatedImage:
        if not file.strip() or file.strip() in self.images:
            fault = f"several images have the name {file}" if file.strip() else "an image has no name"
            raise InputError(f"{self.path}: {fault}. Give each its own.")
        return self.images.setdefault(file.strip(), AnnotatedImage(Drawing(size), split))

    def add_object(
        self, image: AnnotatedImage, category: str, marks: Iterable[Mark] = (), attributes: Mapping[str, str] = {}
    ) -> None:
        """Its marks show its category, and each of its attributes that holds."""
        self._categories[category := self.spelling(category)] = None
        image.categories.add(category)
        names = [category]
        for heading, value in attributes.items():
            if heading.casefold() in _TOOL_ATTRIBUTES and not self._knows(heading):
                self._tool_attributes.add(heading)
                continue
            image.values.setdefault(self.spelling(heading), []).append(value)
            holds = truth(value)
            names += [value_name(heading, value), value] if holds is None else [heading] if holds == 1 else []
        image.drawing.marks += [mark._replace(names=(*names, *mark.names)) for mark in marks]

    def _headings(self) -> list[str]:
        headings = list(self._categories | {h: None for image in self.images.values() for h in image.values})
        if not self.images:
            raise InputError(f"{self.path}: has no images. Export it again.")
        if len(headings) > MOST_COLUMNS or len(headings) * len(self.images) > MOST_BYTES // 2:
            raise InputError(
                f"{self.path}: has {len(headings):,} labels for {len(self.images):,} images. The limits are "
                f"{MOST_COLUMNS:,} labels and {MOST_BYTES // 2:,} cells. Remove some."
            )
        if {"", _IMAGE_HEADING} & set(headings):
            raise InputError(f"{self.path}: a label has no name, or is called {_IMAGE_HEADING}. Name it.")
        return headings

    def layout(self) -> Layout:
        headings = self._headings()
        if self._tool_attributes:
            log.info(
                "%s: %s describe the annotations, and are no labels", self.path, listing(sorted(self._tool_attributes))
            )
        if self.shapes_not_kept:
            kinds = listing(f"{kind} ({count:,})" for kind, count in self.shapes_not_kept.items())
            warn(f"{self.path}: these kinds of mark are not kept: {kinds}.")
        divided = any(image.split for image in self.images.values()) and SPLIT_HEADING not in headings
        if divided and (strays := [file for file, image in self.images.items() if not image.split]):
            warn(f"{self.path}: {len(strays):,} images are in no split, and are skipped: {listing(strays)}.")
        images = {file: image for file, image in self.images.items() if image.split or not divided}
        rows = [
            (n, [file, *(image.cell(h, h in self._categories) for h in headings), *[image.split or ""] * divided])
            for n, (file, image) in enumerate(images.items(), 1)
        ]
        table = Table(self.path, [_IMAGE_HEADING, *headings, *[SPLIT_HEADING] * divided], rows, row_names=list(images))
        drawings = {n: image.drawing for n, image in enumerate(images.values(), 1) if image.drawing.marks}
        return Layout(table, self.folder, drawings, categories=list(self._categories))
