"""Choose the reader for a file or a folder, and give the labels of each split."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...errors import InputError, listing, warn
from ...io.progress import log
from ...io.records import parse_json
from ...io.tables import Table, is_image_heading, read_table, records_table
from .cells import CLASS_HEADINGS, folded, image_headings
from .chosen import gathered_chosen, require_no_scores
from .class_folders import folder_table, joined
from .exports import label_studio
from .exports.annotations import Annotations
from .exports.coco import read_coco
from .exports.cub import cub_folder, read_cub
from .exports.cvat import read_cvat
from .exports.documents import read_text, xml_root
from .exports.labelme import is_labelme, read_labelme
from .exports.voc import read_voc
from .exports.yolo import NAME_LISTS, read_yolo, read_yolo_folder
from .image_paths import warn_of_unlisted
from .images import images_below
from .label_files import coco_files, files_in, has_labelme_keys, has_only_images, has_yolo_labels, labels_in, sole_table
from .layout import Layout
from .long_tables import widened
from .marked_tables import gathered_boxes, gathered_masks, with_a_row_for_each_object
from .marks import Drawing
from .numbered_classes import class_list_in
from .splits import SPLITS, by_column, by_depth, by_folder, split_folders, warn_of_images_outside

LayoutsBySplit = dict[str, Layout]


@dataclass(frozen=True)
class LayoutReader:
    """`knows` says whether some text names a concept or a class. The rest are options of `load_dataset`."""

    knows: Callable[[str], bool]
    class_column: str | None = None
    ignore: Sequence[str] = ()
    images: Path | None = None
    masks: str | None = None

    def splits(self, path: Path) -> LayoutsBySplit:
        """The parts that the data has, under their names in `SPLITS`. Undivided data is all for training."""
        if folder := cub_folder(path):
            whole = read_cub(folder)
            parts = self._divided(whole._replace(folder=self.images or whole.folder).without(self.ignore))
        else:
            parts = self._folder(path) if path.is_dir() else self._divided(self._file(path))
        return {split: parts[split] for split in SPLITS if split in parts}

    def _file(self, path: Path) -> Layout:
        export, suffix = Annotations(path, self.knows, self.images), path.suffix.lower()
        if suffix in (".yaml", ".yml"):
            read_yolo(export)
        elif suffix == ".xml":
            if xml_root(path) == "annotation":
                read_voc([path], export)
            elif xml_root(path) == "annotations" or not path.is_file():
                read_cvat(export)
            else:
                raise InputError(f"{path}: is neither CVAT's XML nor Pascal VOC's. Export one of those, COCO or CSV.")
        elif suffix == ".json":
            content = parse_json(read_text(path), path)
            if label_studio.is_tasks(content):
                label_studio.read_tasks(content, export)
            elif isinstance(content, list):
                return self._table(records_table(enumerate(content, 1), path))
            elif is_labelme(content):
                read_labelme([path], export)
            else:
                read_coco(content, export)
        else:
            usual = {*CLASS_HEADINGS, folded(self.class_column or "")}
            return self._table(read_table(path, lambda c: is_image_heading(c) or folded(c) in usual or self.knows(c)))
        return export.layout().without(self.ignore)

    def _table(self, table: Table) -> Layout:
        path, class_list = table.path, class_list_in(table.path.parent)
        if label_studio.is_flat_export(table):
            label_studio.read_flat_export(table, export := Annotations(path, self.knows, self.images))
            return export.layout().without(self.ignore)
        # A long table's concepts become columns, and may be ignored too.
        headings = set(map(str.casefold, table.headings))
        first = [name for name in self.ignore if name.strip().casefold() in headings]
        table, chosen = gathered_chosen(table.without(first))
        require_no_scores(table)
        table, masks = gathered_masks(table, self.masks)
        table = with_a_row_for_each_object(table)
        drawings: dict[int, Drawing] = {}
        if image := self._image_heading(table):
            table, drawings = gathered_boxes(table, image, self.knows, self.class_column, class_list)
        table = widened(table, self.knows).without([name for name in self.ignore if name not in first])
        return Layout(table, self.images or path.parent, drawings, masks, class_list, chosen=chosen)

    def _file_for_each_image(self, folder: Path) -> Layout | None:
        export = Annotations(folder, self.knows, self.images)
        places = [folder, *(entry for entry in folder.glob("*/") if entry.name.casefold() == "annotations")]
        xml = next(filter(None, (files_in(place, ".xml") for place in places)), [])
        name_list = next((folder / name for name in NAME_LISTS if (folder / name).is_file()), None)
        if xml and xml_root(xml[0]) == "annotation":
            read_voc(xml, export)
        elif name_list and has_yolo_labels(folder):
            read_yolo_folder(name_list, export)
        elif (json := files_in(folder, ".json")) and has_labelme_keys(json[0]):
            read_labelme(json, export)
        else:
            return None
        return export.layout().without(self.ignore)

    def _labelled(self, folder: Path) -> LayoutsBySplit | None:
        """The parts of a folder that holds files of labels."""
        if (file := labels_in(folder, self.knows)) is None and (files := coco_files(folder)):
            return {split: self._file(file) for split, file in files.items()}
        whole = self._file(file) if file else self._file_for_each_image(folder)
        if whole is None and not split_folders(folder) and (file := sole_table(folder)):
            whole = self._file(file)
        if whole is None:
            return None
        parts = self._divided(whole)
        image = self._image_heading(whole.table)
        if image and list(parts) == ["train"] and (tables := by_folder(parts["train"].table, image)):
            return {split: whole._replace(table=table) for split, table in tables.items()}
        return parts

    def _folder(self, folder: Path) -> LayoutsBySplit:
        if parts := self._labelled(folder):
            for place in dict.fromkeys(part.folder for part in parts.values()):
                warn_of_unlisted(place, [part for part in parts.values() if part.folder == place])
            return parts
        if not (folders := split_folders(folder)):
            table = folder_table(folder).without(self.ignore)
            whole = Layout(table, folder, class_list=class_list_in(folder), from_folders=True)
            return {split: whole._replace(table=rows) for split, rows in (by_depth(table) or {"train": table}).items()}
        warn_of_images_outside(folder, folders)
        parts = {}
        for split, inside in folders.items():
            if split != "train" and has_only_images(inside):
                warn(f"{inside}: has no labels, so its {sum(1 for _ in images_below(inside)):,} images are skipped.")
                continue
            part = only_part(replace(self, images=None)._folder(inside), inside, split)
            parts[split] = part._replace(class_list=part.class_list or class_list_in(folder))
        return parts

    def _image_heading(self, table: Table) -> str | None:
        return next(iter(image_headings(table, self.knows, self.class_column)[0]), None)

    def _divided(self, whole: Layout) -> LayoutsBySplit:
        if self.class_column and self.images and not self._image_heading(whole.table):
            return self._by_class(whole.table, whole.table.heading(self.class_column, "--class-column"), self.images)
        tables = by_column(whole.table, lambda heading: self.knows(heading) or heading == self.class_column)
        return {split: whole._replace(table=table) for split, table in (tables or {"train": whole.table}).items()}

    def _by_class(self, classes: Table, heading: str, images: Path) -> LayoutsBySplit:
        if folders := split_folders(images):
            warn_of_images_outside(images, folders)
        return {
            split: Layout(
                joined(classes, heading, folder, class_list_in(folder, images), split != "train"),
                folder,
                class_order=classes.column(heading),
            )
            for split, folder in (folders or {"train": images}).items()
        }


def only_part(parts: LayoutsBySplit, path: Path, split: str) -> Layout:
    """One split of divided data, or the whole of any other."""
    if len(parts) != 1 and split not in parts:
        raise InputError(f"{path}: has labels for {listing(parts) or 'no split'}, but none for {split}. Give one part.")
    return parts.get(split) or next(iter(parts.values()))


def describe_others(parts: LayoutsBySplit, taken: Layout) -> str:
    return " and ".join(f"{len(part.table.rows):,} {split}" for split, part in parts.items() if part is not taken)


def read_layout(path: Path, knows: Callable[[str], bool], class_column: str | None, ignore: Sequence[str]) -> Layout:
    """The labels of the training images."""
    parts = LayoutReader(knows, class_column, ignore).splits(path)
    training = only_part(parts, path, "train")
    if others := describe_others(parts, training):
        log.info("%s: using the %s training rows, and not the %s rows", path, f"{len(training.table.rows):,}", others)
    return training
