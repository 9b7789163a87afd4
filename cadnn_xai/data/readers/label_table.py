"""A data set from a user's label table or folders, with every check run before any training."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError, listing, raise_all, require_choice, warn
from ...io.files import PathLike
from ...io.progress import track
from ...io.tables import Table, is_image_heading
from ...justify.ontology import Ontology, OntologySource, as_ontology
from ..dataset import ConceptDataset
from ..entailment import entailed_labels
from ..hierarchy import likely_classes, settled_concepts
from ..requirements import doubts
from .cells import file_columns, folded, is_blank, plain_code, value_name, without_minus_ones
from .class_folders import joined, numbers_as_names
from .coco import Boxes
from .corrections import Corrections
from .image_paths import ImageFinder, image_column
from .images import RESIZE_METHODS, read_images, scaled_boxes, typical_shape, wanted_shape
from .label_columns import Labels, attribute_name, read_labels, shown_name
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
            pair = [table.row_names[own] if table.row_names else table.rows[own][0] for own in (earlier, row)]
            (repeats if same else clashes).append(f"{pair[0]} and {pair[1]}")
    if repeats:
        warn(f"{table.path}: these lines repeat an image and its labels, and count once: {listing(repeats)}.")
    if clashes:
        problems.append(f"these lines give one image different labels: {listing(clashes)}. Keep one of each pair.")
    return np.array(list(first.values()))


def _images(paths: Sequence[Path | None], wanted: Sequence[int | None], resize: str, problems: list[str]) -> Any:
    found = [path for path in paths if path]
    if None in wanted:
        wanted = tuple(own or usual for own, usual in zip(wanted, typical_shape(found, resize), strict=True))
    pixels, unreadable = read_images(found, wanted, resize)  # type: ignore[arg-type]
    problems += unreadable[:_MOST_IMAGE_PROBLEMS]
    if len(unreadable) > _MOST_IMAGE_PROBLEMS:
        problems.append(f"{len(unreadable) - _MOST_IMAGE_PROBLEMS:,} more images cannot be read.")
    return pixels


def _groups(table: Table, heading: str, problems: list[str]) -> np.ndarray:
    cells = table.column(heading)
    if blank := [row for row, cell in enumerate(cells) if is_blank(cell)]:
        problems.append(f"{table.place(blank)}: the column {heading!r} gives no group. Give each row one.")
    return np.array([folded(plain_code(cell)) for cell in cells])


def _completed(ontology: Ontology, labels: Labels, wanted: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """With what the ontology entails, and whether each row is consistent. One that is not keeps its own labels."""
    completed, consistent = entailed_labels(ontology, labels.names, labels.values, wanted)
    position = {ontology.expression(name): index for index, name in enumerate(labels.names)}
    broken = np.flatnonzero(~consistent)
    for column, name in enumerate(wanted):
        if (index := position.get(ontology.expression(name))) is not None:
            completed[broken, column] = labels.values[broken, index]
    return completed, consistent


def _image_headings(table: Table, ontology: Ontology, class_column: str | None) -> tuple[list[str], list[str]]:
    """The columns that could be the one of image files, and all those that name images rather than label them."""
    files = file_columns(table)
    named = [h for h in table.headings if is_image_heading(h) and h != class_column and not ontology.knows(h)]
    return files or named, [*files, *named]


def _class_heading(table: Table, ontology: Ontology, class_column: str) -> str:
    """Folders have no headings, so there the option only says that their names are the classes."""
    if table.path.is_dir() and class_column not in table.headings:
        return next((h for h in table.headings[1:] if ontology.knows(table.column(h)[-1])), table.headings[1])
    return table.heading(class_column, "--class-column")


def _roles(
    ontology: Ontology,
    labels: Labels,
    class_column: str | None,
    classes: Sequence[str] | None,
    concepts: Sequence[str] | None,
) -> tuple[list[str], Sequence[str]]:
    """The classes and the concepts."""
    own = labels.given.get(class_column or "", [])
    if classes is None:
        lists = [labels.given[heading] for heading in labels.of_names]
        classes = own or likely_classes(ontology, labels.names, labels.values, lists)
    classes = [shown_name(ontology, name) for name in classes]
    taken = {*ontology.distinct(classes), *map(ontology.expression, own)}
    if concepts is None:
        concepts = [name for name in labels.names if ontology.expression(name) not in taken]
        if not concepts:
            settled = settled_concepts(ontology, labels.names, labels.values)
            concepts = [attribute_name(ontology, name) for name in settled if ontology.expression(name) not in taken]
    return classes, concepts


def _marked(data: ConceptDataset, cells: Sequence[str], boxes: Boxes, headings: Sequence[str]) -> np.ndarray:
    marked = np.empty(len(data), object)
    for index, (cell, file) in enumerate(zip(cells, data.files, strict=True)):  # type: ignore[arg-type]
        marked[index] = {
            name: list(map(tuple, scaled_boxes(own, Path(file), data.images.shape[1:], data.resize).tolist()))
            for name, own in boxes[cell].items()
            if name in headings
        }
    return marked


def _paths(table: Table, cells: Sequence[str], finder: ImageFinder, problems: list[str]) -> list[Path | None]:
    paths = [finder.find(cell) for cell in track(cells, "Finding images")]
    if missing := [row for row, path in enumerate(paths) if not path]:
        shown = [repr(cells[row]) + f" (line {table.rows[row][0]})" * (not table.row_names) for row in missing]
        remedy = finder.advice(cells[missing[0]]) or "Add them, or use --images DIR."
        problems.append(f"{len(missing):,} images are not in {finder.folder}: {listing(shown)}. {remedy}")
    return paths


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
    corrections: PathLike | Sequence[PathLike] | Corrections = (),
) -> ConceptDataset:
    """Read a label table, a COCO file, or a folder with a folder for each class. `docs/tables.md` has the rules.

    Labels that the ontology entails are filled in. Rows that break it are warned of, and keep their labels. One
    `InputError` reports all that is wrong.

    Args:
        ontology: an `Ontology` (give it aliases for columns with names of their own), or what one is made from.
        classes: by default the highest columns by the ontology, or else the highest classes that they settle.
        concepts: by default, the other columns or, if there are none, the ontology's classes that the classes settle.
        images: the folder that image paths start from. By default, the table's. For a table with a row for each class,
            the folder with a folder for each class.
        image_shape: (H, W) or (H, W, C). What it leaves out is the commonest among the images, up to 192 a side.
        resize: `bilinear`, `antialiased`, `bicubic`, `nearest`, or `crop` to keep proportions. `keras` and `load_img`
            read files wholly as Keras's `image_dataset_from_directory` and `load_img` do.
        ignore: the headings of columns to skip.
        class_column: the heading of the column that holds the class.
        group: the heading of a column, such as the patient, whose rows stay on one side of any split.
        minus_one: `unknown`, `true` or `false`, for a table that has -1 beside 0 and 1.
        means_none: cells that mean none of a column's names, such as `No Finding`.
        corrections: one or more tables downloaded from a report, whose cells replace those of this table.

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
    for names in (classes, concepts, ignore, means_none):
        if isinstance(names, str):
            raise InputError(f"Give a list of names, such as [{names!r}], not one string.")
    table, boxes = read_layout(source, known.knows, class_column, ignore)
    folder = source if source.is_dir() else source.parent if images is None else Path(images)
    if source.is_dir():
        table = numbers_as_names(table, classes or (), known.knows)
    class_column = class_column and _class_heading(table, known, class_column)
    listed: list[str] = []
    if class_column and images and not _image_headings(table, known, class_column)[0]:
        listed, table = table.column(class_column), joined(table, class_column, folder)
    group = group and table.heading(group, "--group")
    finder, (candidates, unlabelled) = ImageFinder(folder), _image_headings(table, known, class_column)
    cells = table.column(image_column(table, candidates, finder))
    labelled = without_minus_ones(table.without([*unlabelled, *([group] if group else [])]), minus_one)
    if classes is None and class_column and listed:
        classes = [name if known.knows(name) else value_name(class_column, name) for name in listed]
        classes = classes if all(map(known.knows, classes)) else listed

    problems: list[str] = []
    labels = read_labels(labelled, known, class_column, classes or (), concepts or (), means_none, problems)
    if not labels.names or (class_column and class_column not in labels.given):
        raise_all(source, problems or ["has no column of labels. Add one for each concept, or one of class names."])
    try:
        classes, concepts = _roles(known, labels, class_column, classes, concepts)
    except InputError as error:
        if classes is not None or not problems:  # a column that could not be read may be why no class is found
            problems.append(str(error))
        classes, concepts = [], []
    paths = _paths(table, cells, finder, problems)
    review = corrections if isinstance(corrections, Corrections) else Corrections(corrections, known)
    labels = review.applied(labels, paths, class_column if listed else None)
    if review is not corrections and not problems:
        review.require_used([source])
    completed, consistent = _completed(known, labels, [*classes, *concepts])
    report_violations(known, labels.names, labels.values, consistent, table, problems)
    groups = _groups(table, group, problems) if group else None
    rows = _without_repeats(table, paths, labels.values, problems)
    pixels = _images([paths[row] for row in rows], image_shape, resize, problems)
    class_labels, concept_labels = np.split(
        completed if len(rows) == len(paths) else completed[rows], [len(classes)], 1
    )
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
    data.lines = None if table.row_names else np.array([table.rows[row][0] for row in rows])
    data.marked = _marked(data, [cells[row] for row in rows], boxes, list(labels.given)) if boxes else None
    return data
