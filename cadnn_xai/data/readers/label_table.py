"""A data set from a user's label table or folders, with every check run before any training."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError, listing, raise_all, require_choice, warn
from ...io.files import PathLike
from ...io.tables import Table, is_image_heading
from ...justify.ontology import Ontology, OntologySource, as_ontology
from ..dataset import ConceptDataset
from ..entailment import entailed_labels
from ..hierarchy import likely_classes
from ..requirements import doubts
from .cells import file_columns, folded, is_blank, without_minus_ones
from .image_paths import ImageFinder, image_column
from .images import RESIZE_METHODS, read_images, typical_shape, wanted_shape
from .label_columns import Labels, read_labels, shown_name
from .layouts import read_layout
from .violations import report_violations

_MOST_IMAGE_PROBLEMS = 10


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


def _groups(table: Table, heading: str, problems: list[str]) -> np.ndarray:
    cells = table.column(heading)
    if blank := [line for (line, _), cell in zip(table.rows, cells, strict=True) if is_blank(cell)]:
        problems.append(f"column {heading!r} gives no group on these lines: {listing(blank)}. Give each row one.")
    return np.array(list(map(folded, cells)))


def _completed(ontology: Ontology, labels: Labels, wanted: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """With what the ontology entails, and whether each row is consistent. One that is not keeps its own labels."""
    completed, consistent = entailed_labels(ontology, labels.names, labels.values, wanted)
    position = {ontology.expression(name): index for index, name in enumerate(labels.names)}
    broken = np.flatnonzero(~consistent)
    for column, name in enumerate(wanted):
        if (index := position.get(ontology.expression(name))) is not None:
            completed[broken, column] = labels.values[broken, index]
    return completed, consistent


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
    class_column: str | None = None,
    group: str | None = None,
    minus_one: str | None = None,
    means_none: Sequence[str] = (),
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
        class_column: the heading of the column that holds the class.
        group: the heading of a column, such as the patient, whose rows stay on one side of any split.
        minus_one: `unknown`, `true` or `false`, for a table that has -1 beside 0 and 1.
        means_none: cells that mean none of a column's names, such as `No Finding`.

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
    table = read_layout(
        source, lambda cell: folded(cell) == folded(class_column or "") or known.knows(cell), ignore
    ).table
    folder = source if source.is_dir() else source.parent if images is None else Path(images)
    class_column = class_column and table.heading(class_column, "--class-column")
    group = group and table.heading(group, "--group")
    finder, files = ImageFinder(folder), file_columns(table)
    named = [
        h for h in table.headings if is_image_heading(h) and h != class_column and (h in files or not known.knows(h))
    ]
    heading = image_column(table, [h for h in files if h in named] or files or named, finder)
    labelled = without_minus_ones(table.without([*files, *named, *([group] if group else [])]), minus_one)
    problems: list[str] = []
    own_classes, own_concepts = [[name for name in own or () if known.knows(name)] for own in (classes, concepts)]
    labels = read_labels(labelled, known, class_column, own_classes, own_concepts, means_none, problems)
    if not labels.names or (class_column and class_column not in labels.given):
        raise_all(source, problems or ["has no column of labels. Add one for each concept, or one of class names."])
    in_class_column = labels.given[class_column] if class_column else []
    try:
        if classes is None:
            classes = in_class_column or likely_classes(known, labels.names, labels.values)
        classes = [shown_name(known, name) for name in classes]
        known.distinct(classes)
    except InputError as error:
        problems.append(str(error))
        classes = []
    if concepts is None:
        taken = set(map(known.expression, [*classes, *in_class_column]))
        concepts = [name for name in labels.names if known.expression(name) not in taken]
    completed, consistent = _completed(known, labels, [*classes, *concepts])
    report_violations(known, labels.names, labels.values, consistent, table, problems)

    cells, lines = table.column(heading), [line for line, _ in table.rows]
    paths = [finder.find(cell) for cell in cells]
    if missing := [f"{cell!r} (line {line})" for cell, line, path in zip(cells, lines, paths, strict=True) if not path]:
        problems.append(
            f"{len(missing):,} images are not in {folder}: {listing(missing)}. Add them, or use --images DIR."
        )
    groups = _groups(table, group, problems) if group else None
    rows = _without_repeats(table, paths, labels.values, problems)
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
        group=None if groups is None else groups[rows],
    )
    data.resize, data.files = resize, np.array([str(paths[row]) for row in rows], object)
    return data
