"""Tell the training, validation and test images apart, by the names of folders or by a column."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path

from ...errors import InputError, listing, warn
from ...io.tables import Table
from ...logic.names import loosely
from .cells import is_blank
from .images import images_below

SPLITS = ("train", "validation", "test")
SPLIT_HEADING = "split"
_HEADINGS = {"split", "splits", "set", "subset", "dataset", "datasets", "datasplit", "partition", "phase", "usage"}
_NAME = re.compile(
    r"(?:seg|images?)?(?:(train(?:ing)?)|(val|valid|validation|dev)|(test(?:ing)?|holdout))(?:set|data|images|20\d\d)?"
)


def split_named(name: str) -> str | None:
    """Which of `SPLITS` a name such as `Valid`, `test_set` or `train2017` stands for."""
    match = _NAME.fullmatch(loosely(name))
    return SPLITS[match.lastindex - 1] if match and match.lastindex else None


def split_folders(folder: Path) -> dict[str, Path]:
    """Nothing if the folder is not divided so: `train` among `bus` and `car` is a class."""
    inside = sorted(entry for entry in folder.glob("*/") if not entry.name.startswith((".", "__MACOSX")))
    splits: dict[str, Path] = {}
    for entry in inside:
        if (split := split_named(entry.name)) and splits.setdefault(split, entry) != entry:
            raise InputError(f"{folder}: {splits[split].name} and {entry.name} name the same split. Rename one.")
    return splits if len(splits) > 1 or len(splits) == len(inside) else {}


def warn_of_images_outside(folder: Path, splits: Mapping[str, Path]) -> None:
    outside = [e for e in sorted(folder.glob("[!.]*")) if e not in splits.values() and e.name != "__MACOSX"]
    if strays := [path for entry in outside for path in images_below(entry)]:
        warn(f"{folder}: {len(strays):,} images are in no split's folder, and are skipped: {listing(strays)}.")


def _parted(table: Table, splits: Sequence[str | None]) -> dict[str, Table]:
    rows = {split: [row for row, given in enumerate(splits) if given == split] for split in SPLITS}
    return {split: table.at(positions) for split, positions in rows.items() if positions}


def by_column(table: Table, is_label: Callable[[str], bool]) -> dict[str, Table] | None:
    """The rows of each split, without the column that says so."""
    for heading in table.headings:
        if loosely(heading) not in _HEADINGS or is_label(heading):
            continue
        cells = table.column(heading)
        splits = {cell: split_named(cell) for cell in dict.fromkeys(cells)}
        if not any(splits.values()):
            continue
        if others := [cell for cell, split in splits.items() if not split]:
            given = "a blank" if is_blank(others[0]) else repr(others[0])
            raise InputError(
                f"{table.path}: {table.place_of(heading, others[0])}: {given} is none of {listing(SPLITS)}. Correct "
                f"it, or use every row with --ignore {heading}."
            )
        return _parted(table.without([heading]), [splits[cell] for cell in cells])
    return None


def by_depth(table: Table) -> dict[str, Table] | None:
    """For a table of folders whose splits are further down, as in `download/train/cat` or `cat/train`."""
    for heading in table.headings[1:]:
        splits = list(map(cache(split_named), table.column(heading)))
        if all(splits) and len(set(splits)) > 1:
            return _parted(table.without([heading]), splits)
    return None


def by_folder(table: Table, image_heading: str) -> dict[str, Table] | None:
    """The rows of each split, if every image's path starts with a split's folder."""
    folders = [re.split(r"[/\\]", cell.removeprefix("./"))[:-1] for cell in table.column(image_heading)]
    splits = [next(filter(None, map(split_named, parts[:2])), None) for parts in folders]
    return _parted(table, splits) if all(splits) and len(set(splits)) > 1 else None
