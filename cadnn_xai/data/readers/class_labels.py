"""Images that have a class and nothing else. There is no ontology to consult, so any text names a class."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...errors import InputError, listing, raise_all, suggest, warn
from ...io.tables import Table
from ...logic.justify.ontology import Ontology
from ...logic.names import loosely
from ..dataset import ConceptDataset
from .assembly import groups_in, marked_images, other_columns
from .bare_classes import ontology_of_classes
from .cells import CLASS_HEADINGS, folded, image_headings, is_blank, plain_code
from .class_folders import class_depth
from .corrections import Corrections
from .image_paths import ImageFinder, image_column
from .images import read_set, wanted_shape
from .label_columns import Labels
from .layout import Layout
from .numbered_classes import numbers_in, with_class_names


def _class_heading(layout: Layout, class_column: str | None) -> str:
    table = layout.table
    if layout.from_folders and class_column not in table.headings:
        if not table.headings[1:]:
            raise InputError(f"{table.path}: has no folder for each class. Put each class's images in one.")
        return class_depth(table)
    if class_column:
        return table.heading(class_column, "--class-column")
    if len(usual := [heading for heading in table.headings if folded(heading) in CLASS_HEADINGS]) != 1:
        raise InputError(
            f"{table.path}: name the column of the classes, with --class-column. It has: {listing(table.headings)}."
        )
    return usual[0]


def _class_cells(layout: Layout, heading: str, stated: Sequence[str], is_first: bool) -> tuple[list[str], list[str]]:
    """Each row's class, or "" for none, and the classes in order if a list names them. A number may be a name too."""
    table, listed = layout.table, list(layout.class_order)
    numbers = numbers_in(table, heading, lambda _: False)
    if numbers and (layout.class_list or (stated and set(stated).isdisjoint(map(plain_code, numbers)))):
        table, listed = with_class_names(table, heading, lambda _: False, stated, layout.class_list, not is_first)
    if layout.from_folders:
        return table.column(heading), listed
    return [plain_code(cell) if cell in stated or not is_blank(cell) else "" for cell in table.column(heading)], listed


def _spellings(cells: Sequence[str], preferred: Sequence[str], are_typed: bool) -> dict[str, str]:
    """The one name for each cell. What people type varies in case and spacing, and the commonest spelling stands."""
    counts, names = Counter(filter(None, cells)), {}
    usual = {loosely(name): name for name in reversed(preferred)}
    commonest: dict[str, str] = {}
    for cell, _ in counts.most_common():
        spelling = commonest.setdefault(folded(cell) if are_typed else " ".join(cell.split()), " ".join(cell.split()))
        names[cell] = cell if cell in preferred else usual.get(loosely(cell), spelling)
    return names


def _in_order(names: set[str]) -> list[str]:
    return sorted(names, key=int) if all(name.isdecimal() and len(name) < 20 for name in names) else sorted(names)


@dataclass(frozen=True)
class ClassReader:
    """The options of `load_dataset` that bear on classes."""

    classes: Sequence[str] | None = None
    class_column: str | None = None
    group: str | None = None
    image_shape: Sequence[int | None] | None = None
    resize: str | None = None
    white_level: int | None = None
    corrections: Sequence[str | Path] = ()

    def datasets(self, layouts: Mapping[str, Layout]) -> dict[str, ConceptDataset]:
        """For each split. All have the same classes, and the first settles the size of the images."""
        stated, cells, listed = list(self.classes or ()), {}, []
        for number, (split, layout) in enumerate(layouts.items()):
            cells[split], names = _class_cells(layout, _class_heading(layout, self.class_column), stated, not number)
            listed += names
        first = next(iter(layouts.values()))
        are_typed = not all(layout.from_folders for layout in layouts.values())
        spelt = _spellings([cell for part in cells.values() for cell in part], [*stated, *listed], are_typed)
        classes = stated or list(dict.fromkeys([*listed, *_in_order(set(spelt.values()))]))
        self._require_classes(first.table, classes, set(spelt.values()))
        ontology = ontology_of_classes(classes, first.table.path.resolve().name)
        corrections, parts = Corrections(self.corrections, ontology), dict[str, ConceptDataset]()
        for split, layout in layouts.items():
            names = [spelt.get(cell, "") for cell in cells[split]]
            parts[split] = self._dataset(
                layout, names, classes, ontology, corrections, next(iter(parts.values()), None)
            )
        corrections.require_used([layout.table.path for layout in layouts.values()])
        return parts

    def _require_classes(self, table: Table, classes: Sequence[str], present: set[str]) -> None:
        if not present:
            raise InputError(f"{table.path}: no row has a class. Name the column that does, with --class-column.")
        if present.isdisjoint(classes):
            raise InputError(
                f"{table.path}: no image is of {listing(classes)}.{suggest(classes[0], present)} It has "
                f"{listing(sorted(present))}. Name those in --classes."
            )
        if len(present) < 2 and not self.classes and len(classes) < 2:
            raise InputError(
                f"{table.path}: every image is of {classes[0]!r}. Give images of the model's other classes too."
            )

    def _dataset(
        self,
        layout: Layout,
        names: Sequence[str],
        classes: Sequence[str],
        ontology: Ontology,
        corrections: Corrections,
        first: ConceptDataset | None,
    ) -> ConceptDataset:
        """Beside a single class, the other images are its negative examples."""
        position = {name: column for column, name in enumerate(classes)}
        kept = [row for row, name in enumerate(names) if not name or name in position or len(classes) == 1]
        if strays := Counter(name for name in names if name and name not in position and classes[1:]):
            described = listing(f"{name} ({count:,})" for name, count in strays.items())
            warn(f"{layout.table.path}: these images are of none of the classes, and are left out: {described}.")
        table, heading, problems = layout.table.at(kept), _class_heading(layout, self.class_column), list[str]()
        columns = np.array([position.get(names[row], -1) if names[row] else np.nan for row in kept])
        values = np.where(np.isnan(columns)[:, None], np.nan, columns[:, None] == np.arange(len(classes)))
        if blank := np.flatnonzero(np.isnan(columns)).tolist():
            warn(f"{table.path}: these images have no class, so their answers are not judged: {table.place(blank)}.")

        finder, (candidates, unlabelled) = ImageFinder(layout.folder), image_headings(table, lambda _: False, heading)
        cells = table.column(image_column(table, candidates, finder))
        problems += finder.describe_missing(table, cells, paths := finder.find_all(cells))
        labels = corrections.applied(Labels(list(classes), values, {heading: list(classes)}, []), paths)
        group = self.group and table.heading(self.group, "--group")
        groups, resize = groups_in(table, group, problems) if group else None, self.resize or "bilinear"
        raise_all(table.path, problems)
        files = list(filter(None, paths))
        shape, level = (first.images.shape[1:], first.white_level) if first else (self.image_shape, self.white_level)
        pixels, problems, white_level = read_set(files, shape, resize, level)
        marked = marked_images(layout, table, paths, problems)
        raise_all(table.path, problems)
        chosen = {
            "classes": self.classes,
            "image_shape": all(wanted_shape(self.image_shape)[:2]),
            "resize": self.resize,
        }
        if numbers_in(table, heading, lambda _: False) and set(classes).isdisjoint(
            map(plain_code, table.column(heading))
        ):
            chosen["classes"] = bool(self.classes and layout.class_list)  # else they only say what the numbers mean
        return ConceptDataset(
            pixels,
            ontology=ontology,
            classes=classes,
            class_labels=labels.values[:, : len(classes)],
            concepts=(),
            concept_labels=np.empty((len(files), 0)),
            group=groups,
        ).replaced(
            resize=resize,
            white_level=white_level,
            stated=frozenset(filter(chosen.get, chosen)),
            files=np.array(list(map(str, files)), object),
            lines=None if table.row_names else np.array([line for line, _ in table.rows]),
            marked=marked,
            columns=other_columns(table, [heading, *unlabelled]),
        )
