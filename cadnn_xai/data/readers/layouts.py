"""Choose the reader for a file or a folder, and give the labels of each split."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...errors import InputError, listing, warn
from ...io.progress import log
from ...io.tables import Table, is_image_heading, read_table
from .cells import CLASS_HEADINGS, folded, image_headings
from .class_folders import folder_table, joined
from .coco import read_coco
from .images import images_below
from .layout import Layout
from .long_tables import widened
from .numbered_classes import CLASS_LIST
from .splits import SPLITS, by_column, by_folder, split_folders


def _labels_in(folder: Path) -> Path | None:
    return folder / "labels.csv" if (folder / "labels.csv").is_file() else None


def _class_list(*folders: Path) -> Path | None:
    return next((folder / CLASS_LIST for folder in folders if (folder / CLASS_LIST).is_file()), None)


def _warn_of_images_outside(folder: Path, splits: Sequence[Path]) -> None:
    outside = [entry for entry in sorted(folder.glob("[!.]*")) if entry not in splits and entry.name != "__MACOSX"]
    if strays := [path for entry in outside for path in images_below(entry)]:
        warn(f"{folder}: {len(strays):,} images are in no split's folder, and are skipped: {listing(strays)}.")


@dataclass(frozen=True)
class LayoutReader:
    """`knows` says whether some text names a concept or a class. The rest are options of `load_dataset`."""

    knows: Callable[[str], bool]
    class_column: str | None = None
    ignore: Sequence[str] = ()
    images: Path | None = None

    def splits(self, path: Path) -> dict[str, Layout]:
        """The parts that the data has, under their names in `SPLITS`. Undivided data is all for training."""
        parts = self._folder(path) if path.is_dir() else self._file(path)
        return {split: parts[split] for split in SPLITS if split in parts}

    def _folder(self, folder: Path) -> dict[str, Layout]:
        if labels := _labels_in(folder):
            parts = self._file(labels)
            if len(parts) == 1:
                (whole,) = parts.values()
                tables = by_folder(whole.table, next(iter(self._image_headings(whole.table)), whole.table.headings[0]))
                parts = {split: whole._replace(table=table) for split, table in tables.items()} if tables else parts
            return parts
        if not (folders := split_folders(folder)):
            return {"train": Layout(folder_table(folder).without(self.ignore), folder, class_list=_class_list(folder))}
        _warn_of_images_outside(folder, list(folders.values()))
        parts = {}
        for split, inside in folders.items():
            if split != "train" and not _labels_in(inside) and not any(inside.glob("[!.]*/")):
                warn(f"{inside}: has no labels, so its {sum(1 for _ in images_below(inside)):,} images are skipped.")
                continue
            part = only_part(replace(self, images=None)._folder(inside), inside, split)
            parts[split] = part._replace(class_list=part.class_list or _class_list(folder))
        return parts

    def _image_headings(self, table: Table) -> list[str]:
        return image_headings(table, self.knows, self.class_column)[0]

    def _table(self, path: Path) -> Layout:
        usual = {*CLASS_HEADINGS, folded(self.class_column or "")}
        table = read_table(path, lambda cell: is_image_heading(cell) or folded(cell) in usual or self.knows(cell))
        # A long table's concepts become columns, and may be ignored too.
        headings = set(map(str.casefold, table.headings))
        first = [name for name in self.ignore if name.strip().casefold() in headings]
        table = widened(table.without(first), self.knows).without([name for name in self.ignore if name not in first])
        return Layout(table, path.parent)

    def _file(self, path: Path) -> dict[str, Layout]:
        if path.suffix.lower() == ".json":
            table, drawings = read_coco(path)
            whole = Layout(table.without(self.ignore), path.parent, drawings)
        else:
            whole = self._table(path)
        whole = whole._replace(folder=self.images or whole.folder, class_list=_class_list(path.parent))
        if self.class_column and self.images and not self._image_headings(whole.table):
            return self._by_class(whole.table, whole.table.heading(self.class_column, "--class-column"), self.images)
        tables = by_column(whole.table, lambda heading: self.knows(heading) or heading == self.class_column)
        return {split: whole._replace(table=table) for split, table in (tables or {"train": whole.table}).items()}

    def _by_class(self, classes: Table, heading: str, images: Path) -> dict[str, Layout]:
        if folders := split_folders(images):
            _warn_of_images_outside(images, list(folders.values()))
        return {
            split: Layout(
                joined(classes, heading, folder, _class_list(folder, images), split != "train"),
                folder,
                class_order=classes.column(heading),
            )
            for split, folder in (folders or {"train": images}).items()
        }


def only_part(parts: dict[str, Layout], path: Path, split: str) -> Layout:
    """One split of divided data, or the whole of any other."""
    if len(parts) != 1 and split not in parts:
        raise InputError(f"{path}: has labels for {listing(parts) or 'no split'}, but none for {split}. Give one part.")
    return parts.get(split) or next(iter(parts.values()))


def describe_others(parts: dict[str, Layout], taken: Layout) -> str:
    return " and ".join(f"{len(part.table.rows):,} {split}" for split, part in parts.items() if part is not taken)


def read_layout(path: Path, knows: Callable[[str], bool], class_column: str | None, ignore: Sequence[str]) -> Layout:
    """The labels of the training images."""
    parts = LayoutReader(knows, class_column, ignore).splits(path)
    training = only_part(parts, path, "train")
    if others := describe_others(parts, training):
        log.info("%s: using the %s training rows, and not the %s rows", path, f"{len(training.table.rows):,}", others)
    return training
