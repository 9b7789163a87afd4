"""A data set from a user's label table or folders, with every check run before any training."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError, listing, raise_all, require_choice, warn
from ...io.files import PathLike
from ...io.tables import Table, is_image_heading, read_table
from ...justify.ontology import OntologySource, as_ontology
from ..dataset import ConceptDataset, entailed_labels
from ..hierarchy import likely_classes
from ..requirements import doubts
from .image_paths import ImageFinder
from .images import RESIZE_METHODS, find_images, read_images, typical_shape, wanted_shape
from .label_columns import image_column, read_labels
from .violations import violations

_HEADINGS_OF_NAMES = {"class", "label", "category", "type", "concept"}
_MOST_IMAGE_PROBLEMS = 10


def _folder_table(folder: Path) -> Table:
    """A row for each image, with a column for each depth of folder."""
    parts = [path.relative_to(folder).parts for path in find_images([folder])]
    depth = max(map(len, parts)) - 1
    if not depth:
        raise InputError(f"{folder}: has no labels.csv, and no folder for each class. Give a label table.")
    rows = [(line, ["/".join(own), *own[:-1], *[""] * (depth + 1 - len(own))]) for line, own in enumerate(parts, 1)]
    return Table(folder, ["image", *(f"folder {number + 1}" for number in range(depth))], rows)


def _without_repeats(table: Table, paths: Sequence[Path | None], labels: np.ndarray, problems: list[str]) -> np.ndarray:
    """The rows to keep. An image listed twice alike is kept once, so that it cannot fall on both sides of a split."""
    first: dict[object, int] = {}
    repeats: list[str] = []
    clashes: list[str] = []
    for row, path in enumerate(paths):
        if (earlier := first.setdefault(path or row, row)) != row:
            same = np.array_equal(labels[earlier], labels[row], equal_nan=True)
            (repeats if same else clashes).append(f"{table.rows[earlier][0]} and {table.rows[row][0]}")
    if repeats:
        warn(f"{table.path}: these lines repeat an image and its labels, and count once: {listing(repeats)}.")
    if clashes:
        problems.append(f"these lines give one image different labels: {listing(clashes)}. Keep one of each pair.")
    return np.array(list(first.values()))


def _images(paths: Sequence[Path | None], wanted: Sequence[int | None], resize: str, problems: list[str]) -> Any:
    found = [path for path in paths if path]
    if None in wanted:
        wanted = tuple(own or usual for own, usual in zip(wanted, typical_shape(found), strict=True))
    pixels, unreadable = read_images(found, wanted, resize)  # type: ignore[arg-type]
    problems += unreadable[:_MOST_IMAGE_PROBLEMS]
    if len(unreadable) > _MOST_IMAGE_PROBLEMS:
        problems.append(f"{len(unreadable) - _MOST_IMAGE_PROBLEMS:,} more images cannot be read.")
    return pixels


def load_dataset(
    path: PathLike,
    *,
    ontology: OntologySource,
    classes: Sequence[str] | None = None,
    concepts: Sequence[str] | None = None,
    images: PathLike | None = None,
    image_shape: Sequence[int | None] | None = None,
    resize: str = "bilinear",
    ignore: Sequence[str] = (),
) -> ConceptDataset:
    """Read a CSV, TSV or xlsx label table, or a folder with a folder for each class. `docs/tables.md` has the rules.

    Labels that the ontology entails are filled in. One `InputError` reports all that is wrong.

    Args:
        ontology: an `Ontology` (give it aliases for columns with names of their own), or what one is made from.
        classes: by default the highest columns by the ontology, or else the highest classes that they settle.
        concepts: by default, the other columns.
        images: the folder that image paths start from. By default, the table's.
        image_shape: (H, W) or (H, W, C). What it leaves out is the commonest among the images, up to 192 a side.
        resize: `bilinear` (as Keras's loaders), `antialiased`, `bicubic`, `nearest`, or `crop` to keep proportions.
        ignore: the headings of columns to skip.

    >>> import cadnn_xai as cx
    >>> from pathlib import Path
    >>> from PIL import Image
    >>> for name in ("a.png", "b.png"):
    ...     Image.new("RGB", (16, 8)).save(name)
    >>> _ = Path("labels.csv").write_text("image,WarTrain,EmptyTrain\\na.png,yes,no\\nb.png,no,no")
    >>> cx.load_dataset("labels.csv", ontology=cx.make_trains(1).ontology, classes=["TypeA"])
    <ConceptDataset: 2 images of 8x16x3; TypeA; 2 concepts>
    """
    require_choice("resize method", resize, RESIZE_METHODS)
    image_shape = wanted_shape(image_shape)
    known = as_ontology(ontology)
    source = Path(path) / "labels.csv" if (Path(path) / "labels.csv").is_file() else Path(path)
    if source.is_dir():
        table, folder = _folder_table(source), source
    else:
        table = read_table(
            source, lambda c: is_image_heading(c) or c.casefold() in _HEADINGS_OF_NAMES or known.knows(c)
        )
        folder = source.parent if images is None else Path(images)
    table = table.without(ignore)
    heading = image_column(table, known)
    labelled = table.without(
        [h for h in table.headings if h == heading or (is_image_heading(h) and not known.knows(h))]
    )
    columns, problems = read_labels(labelled, known)
    if not columns:
        raise_all(source, problems or ["has no column of labels. Add one for each concept, or one of class names."])
    names, labels = list(columns), np.stack(list(columns.values()), axis=1)
    try:
        classes = likely_classes(known, names, labels) if classes is None else [known.canonical(c) for c in classes]
        known.distinct(classes)
    except InputError as error:
        problems.append(str(error))
        classes = []
    if concepts is None:
        concepts = [name for name in names if known.expression(name) not in known.distinct(classes)]
    completed, consistent = entailed_labels(known, names, labels, [*classes, *concepts])
    lines = [line for line, _ in table.rows]
    problems += violations(known, names, labels, consistent, lines)

    finder, cells = ImageFinder(folder), table.column(heading)
    paths = [finder.find(cell) for cell in cells]
    if missing := [f"{cell!r} (line {line})" for cell, line, path in zip(cells, lines, paths, strict=True) if not path]:
        problems.append(
            f"{len(missing):,} images are not in {folder}: {listing(missing)}. Add them, or use --images DIR."
        )
    rows = _without_repeats(table, paths, labels, problems)
    pixels = _images([paths[row] for row in rows], image_shape, resize, problems)
    class_labels, concept_labels = np.split(completed[rows], [len(classes)], axis=1)
    if problems and classes:
        problems += doubts(known, classes, concepts, concept_labels)
    raise_all(source, problems)
    data = ConceptDataset(
        pixels,
        ontology=known,
        classes=classes,
        class_labels=class_labels,
        concepts=concepts,
        concept_labels=concept_labels,
    )
    data.resize = resize
    return data
