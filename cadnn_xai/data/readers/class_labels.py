"""Data sets that have classes and nothing else: no concepts, and no ontology to hold the labels to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...errors import raise_all, warn
from ...logic.justify.ontology import Ontology
from ..dataset import ConceptDataset
from .assembly import groups_in, marked_images, other_columns
from .bare_classes import ontology_of_classes
from .cells import image_headings
from .class_names import Classed, classed_rows
from .corrections import Corrections
from .image_paths import ImageFinder, image_column
from .images import read_set, wanted_shape
from .label_columns import Labels
from .layout import Layout


@dataclass(frozen=True)
class ClassReader:
    """The options of `load_dataset` that bear on classes."""

    classes: Sequence[str] | None = None
    class_column: str | None = None
    group: str | None = None
    minus_one: str | None = None
    image_shape: Sequence[int | None] | None = None
    resize: str | None = None
    white_level: int | None = None
    corrections: Sequence[str | Path] = ()

    def datasets(self, layouts: Mapping[str, Layout]) -> dict[str, ConceptDataset]:
        """For each split. All have the same classes, and the first settles the size of the images."""
        classes, rows = classed_rows(layouts, self.class_column, self.classes or (), self.minus_one)
        paths = [layout.table.path for layout in layouts.values()]
        ontology = ontology_of_classes(classes, paths[0].resolve().name)
        corrections, parts = Corrections(self.corrections, ontology), dict[str, ConceptDataset]()
        for split, layout in layouts.items():
            first = next(iter(parts.values()), None)
            parts[split] = self._dataset(layout, rows[split], classes, ontology, corrections, first)
        corrections.require_used(paths)
        return parts

    def _dataset(
        self,
        layout: Layout,
        rows: Classed,
        classes: list[str],
        ontology: Ontology,
        corrections: Corrections,
        first: ConceptDataset | None,
    ) -> ConceptDataset:
        table, values, headings, is_ordered = rows
        if blank := np.flatnonzero(np.isnan(values).any(axis=1)).tolist():
            warn(f"{table.path}: these images have no class, so their answers are not judged: {table.place(blank)}.")
        candidates, unlabelled = image_headings(table, headings.__contains__, None)
        finder = ImageFinder(layout.folder)
        cells = table.column(image_column(table, candidates, finder))
        problems = finder.describe_missing(table, cells, paths := finder.find_all(cells))
        labels = corrections.applied(Labels(classes, values, {headings[0]: classes}, []), paths)
        group = self.group and table.heading(self.group, "--group")
        groups, resize = groups_in(table, group, problems) if group else None, self.resize or "bilinear"
        raise_all(table.path, problems)
        files = list(filter(None, paths))
        shape, level = (first.images.shape[1:], first.white_level) if first else (self.image_shape, self.white_level)
        pixels, problems, white_level = read_set(files, shape, resize, level)
        marked = marked_images(layout, table, paths, problems)
        raise_all(table.path, problems)
        chosen = {
            "classes": self.classes and is_ordered,
            "image_shape": all(wanted_shape(self.image_shape)[:2]),
            "resize": self.resize,
        }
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
            columns=other_columns(table, [*headings, *unlabelled]),
        )
