"""A data set from one table of labels and its images, with every check run before any training."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from ...errors import InputError, listing, raise_all, warn
from ...io.progress import log
from ...io.tables import Table
from ...logic.entailment import entailed_labels
from ...logic.justify.ontology import Ontology
from ..dataset import ConceptDataset
from ..requirements import doubts
from .cells import folded, image_headings, is_blank, plain_code, without_minus_ones
from .corrections import Corrections
from .decoding import require_readable, stored_frame
from .held_out import without_new_values
from .image_paths import ImageFinder, image_column
from .images import read_set, wanted_shape
from .label_columns import Labels, read_labels
from .layout import Layout
from .marks import Drawing, Mark, MarkedImage
from .masks import mask_in_file
from .roles import named_classes, roles, rows_of_other_classes
from .violations import report_violations


def _without_repeats(table: Table, paths: Sequence[Path | None], labels: np.ndarray, problems: list[str]) -> np.ndarray:
    """The rows to keep. An image listed twice alike is kept once, so that it cannot fall on both sides of a split."""
    first: dict[object, int] = {}
    repeats: list[str] = []
    clashes: list[str] = []
    for row, path in enumerate(paths):
        if (earlier := first.setdefault(path or row, row)) != row:
            same = np.array_equal(labels[earlier], labels[row], equal_nan=True)
            pair = [table.row_names[place] if table.row_names else table.rows[place][0] for place in (earlier, row)]
            (repeats if same else clashes).append(f"{pair[0]} and {pair[1]}")
    if repeats:
        warn(f"{table.path}: these lines repeat an image and its labels, and count once: {listing(repeats)}.")
    if clashes:
        problems.append(f"these lines give one image different labels: {listing(clashes)}. Keep one of each pair.")
    return np.array(list(first.values()))


def groups_in(table: Table, heading: str, problems: list[str]) -> np.ndarray:
    cells = table.column(heading)
    if blank := [row for row, cell in enumerate(cells) if is_blank(cell)]:
        problems.append(f"{table.place(blank)}: the column {heading!r} gives no group. Give each row one.")
    return np.array([folded(plain_code(cell)) for cell in cells])


def other_columns(table: Table, used: Collection[str]) -> dict[str, np.ndarray]:
    return {heading: np.array(table.column(heading), object) for heading in table.headings if heading not in used}


def _completed(ontology: Ontology, labels: Labels, wanted: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """With what the ontology entails, and whether each row is consistent. One that is not keeps its own labels."""
    completed, consistent = entailed_labels(ontology, labels.names, labels.values, wanted)
    position = {ontology.expression(name): index for index, name in enumerate(labels.names)}
    broken = np.flatnonzero(~consistent)
    for column, name in enumerate(wanted):
        if (index := position.get(ontology.expression(name))) is not None:
            completed[broken, column] = labels.values[broken, index]
    return completed, consistent


def _misfit(mask: Path, image: Path) -> str | None:
    """Their sizes, if the mask would have to be stretched by more than rounding explains."""
    frames = stored_frame(mask), stored_frame(image)
    (width, height), size = (sides[::-1] if turn in (5, 6, 7, 8) else sides for sides, turn in frames)
    if abs(width * size[1] - height * size[0]) <= max(width, height, *size):
        return None
    return f"{width}x{height} for an image of {size[0]}x{size[1]}"


def marked_images(layout: Layout, table: Table, paths: Sequence[Path | None], problems: list[str]) -> np.ndarray | None:
    if not layout.drawings and not layout.masks:
        return None
    marked, missing, finder = np.full(len(paths), None, object), [], cache(ImageFinder)
    misshapen = []
    for row, ((line, _), path) in enumerate(zip(table.rows, paths, strict=True)):
        drawing = layout.drawings.get(line) or Drawing()
        for heading, name in layout.masks.get(line, ()) if path else ():
            folders = layout.folder, table.path.parent, layout.folder / "masks", table.path.parent / "masks"
            if file := next(filter(None, (finder(folder).find(name) for folder in folders)), None):
                require_readable(file)
                if path and not problems and (misfit := _misfit(file, path)):
                    misshapen.append(f"{name!r} (line {line}) is {misfit}")
                mask = Mark((heading,), "mask", picture=partial(mask_in_file, file), file=file)
                drawing = replace(drawing, marks=[*drawing.marks, mask])
            else:
                missing.append(f"{name!r} (line {line}, column {heading!r})")
        if drawing.marks and path and not problems:
            marked[row] = MarkedImage(drawing, *stored_frame(path))
    if rescaled := sum(image.is_rescaled() for image in marked if image):
        log.info("%s images were annotated at another size, so their marks are scaled to the files", f"{rescaled:,}")
    if misshapen:
        problems.append(f"masks must have their images' proportions, but {listing(misshapen)}. Check which is whose.")
    if missing:
        problems.append(
            f"{len(missing):,} masks are not in {layout.folder}: {listing(missing)}. Add them, or --ignore the column."
        )
    return marked


@dataclass(frozen=True)
class Assembly:
    """The options of `load_dataset`. For images that are `held_out`, `training` has the labels that were fitted on."""

    ontology: Ontology
    corrections: Corrections
    classes: Sequence[str] | None = None
    concepts: Sequence[str] | None = None
    image_shape: Sequence[int | None] | None = None
    resize: str | None = None
    white_level: int | None = None
    class_column: str | None = None
    group: str | None = None
    minus_one: str | None = None
    means_none: Sequence[str] = ()
    held_out: bool = False
    training: Layout | None = None
    stated: frozenset[str] | None = None

    def like(self, data: ConceptDataset, layout: Layout) -> "Assembly":
        """For the validation and test images of these training images."""
        return replace(
            self,
            classes=data.classes,
            concepts=data.concepts,
            image_shape=data.images.shape[1:],
            white_level=data.white_level,
            held_out=True,
            training=layout,
            stated=data.stated,
        )

    def _stated(self, class_order: bool) -> frozenset[str]:
        chosen = {"classes": class_order, "image_shape": all(wanted_shape(self.image_shape)[:2]), "resize": self.resize}
        return frozenset(filter(chosen.get, chosen)) if self.stated is None else self.stated

    def _labels(self, table: Table, class_column: str | None, classes: Sequence[str], problems: list[str]) -> Labels:
        table, concepts = without_minus_ones(table, self.minus_one), self.concepts or ()
        training = self.training.table if self.training else None
        if self.held_out:
            table = without_new_values(table, training, self.ontology, classes, concepts, self.means_none)
        labels = read_labels(table, self.ontology, class_column, classes, concepts, self.means_none, problems, training)
        if not labels.names or (class_column and class_column not in labels.given):
            lacking = "has no column of labels. Add one for each concept, or one of class names."
            raise_all(table.path, problems or [lacking])
        return labels

    def dataset(self, layout: Layout) -> ConceptDataset:
        known, resize = self.ontology, self.resize or "bilinear"
        layout = layout.with_categories(self.training.categories) if self.training else layout
        table, class_column, classes, order_is_stated = named_classes(
            layout, known, self.class_column, self.classes, self.held_out
        )
        group = self.group and table.heading(self.group, "--group")
        finder, (candidates, unlabelled) = ImageFinder(layout.folder), image_headings(table, known.knows, class_column)
        cells = table.column(image_column(table, candidates, finder))

        problems: list[str] = []
        labelled = table.without([*unlabelled, *([group] if group else [])])
        labels = self._labels(labelled, class_column, classes or (), problems)
        paths = finder.find_all(cells)
        labels = self.corrections.applied(labels, paths, class_column if layout.class_order else None)
        if self.classes and not problems:
            kept, labels = rows_of_other_classes(table, known, labels, class_column, self.classes)
            table, cells, paths = table.at(kept), [cells[row] for row in kept], [paths[row] for row in kept]
        try:
            classes, concepts = roles(known, labels, class_column, classes, self.concepts)
        except InputError as error:
            if classes is not None or not problems:  # a column that could not be read may be why no class is found
                problems.append(str(error))
            classes, concepts = [], []
        problems += finder.describe_missing(table, cells, paths)
        completed, consistent = _completed(known, labels, [*classes, *concepts])
        report_violations(known, labels.names, labels.values, consistent, table, problems)
        groups = groups_in(table, group, problems) if group else None
        rows = _without_repeats(table, paths, labels.values, problems)
        files = [path for row in rows if (path := paths[row])]
        pixels, unreadable, white_level = read_set(files, self.image_shape, resize, self.white_level)
        problems += unreadable
        marked = marked_images(layout, table, paths, problems)
        class_labels, concept_labels = np.split(
            completed if len(rows) == len(paths) else completed[rows], [len(classes)], 1
        )
        if problems and classes and self.concepts is None and not self.held_out:
            problems += doubts(known, classes, concepts, class_labels, concept_labels)
        raise_all(table.path, problems)
        chosen = np.array([line in layout.chosen for line, _ in table.rows])
        chosen[self.corrections.chosen(paths)] = True

        return ConceptDataset(
            pixels,
            ontology=known,
            classes=classes,
            class_labels=class_labels,
            concepts=concepts,
            concept_labels=concept_labels,
            group=None if groups is None else groups[rows],
        ).replaced(
            resize=resize,
            white_level=white_level,
            stated=self._stated(order_is_stated),
            files=np.array(list(map(str, files)), object),
            lines=None if table.row_names else np.array([table.rows[row][0] for row in rows]),
            marked=None if marked is None else marked[rows],
            chosen=chosen[rows] if chosen.any() else None,
            columns={h: cells[rows] for h, cells in other_columns(table, [*unlabelled, *labels.given]).items()},
        )
