"""A folder with a folder for each class as a label table, alone or joined to a table with a row for each class."""

from pathlib import Path

from ...errors import InputError, listing, suggest
from ...io.tables import Table
from ...logic.names import loosely
from .images import walk_images
from .numbered_classes import with_class_names


def folder_table(folder: Path) -> Table:
    """A row for each image, with a column for each depth of folder."""
    if not folder.is_dir():
        raise InputError(f"{folder}: is not a folder. Give one with a folder for each class.")
    paths = [Path(path).parts[len(folder.parts) :] for path in walk_images([folder], in_classes=True)]
    depth = max(map(len, paths)) - 1
    if not depth:
        raise InputError(f"{folder}: has no labels.csv, and no folder for each class. Give a label table.")
    rows = [(n, ["/".join(parts), *parts[:-1], *[""] * (depth + 1 - len(parts))]) for n, parts in enumerate(paths, 1)]
    headings = ["image", *(f"folder {number + 1}" for number in range(depth))]
    return Table(folder, headings, rows, row_names=[cells[0] for _, cells in rows])


def class_depth(table: Table) -> str:
    """The heading of the first depth that has several folders. Above it is only what the data was packed in."""
    several = (heading for heading in table.headings[1:] if len(set(table.column(heading))) > 1)
    return next(several, table.headings[-1])


def joined(classes: Table, class_column: str, folder: Path, class_list: Path | None, may_lack_some: bool) -> Table:
    """A row for each image, with the cells of its class's row."""
    names = classes.column(class_column)
    if len(set(names)) < len(names):
        raise InputError(
            f"{classes.path}: has neither a column of image files nor just one row for each class. Head exactly one "
            "column 'image'."
        )
    rows = dict(zip(map(loosely, names), classes.rows, strict=True)) | dict(zip(names, classes.rows, strict=True))
    table, _ = with_class_names(
        folder_table(folder), "folder 1", lambda name: loosely(name) in rows, names, class_list, may_lack_some
    )
    row_of = {name: rows.get(name) or rows.get(loosely(name)) for name in dict.fromkeys(table.column("folder 1"))}
    if unknown := [name or "." for name, row in row_of.items() if not row]:
        raise InputError(
            f"{folder}: these folders hold images, but have no row in {classes.path}: {listing(unknown)}."
            f"{suggest(unknown[0], names)} Rename them, or add their rows."
        )
    images = [(row[0], [file, *row[1]]) for _, (file, name, *_) in table.rows if (row := row_of[name])]
    return Table(classes.path, ["image", *classes.headings], images)
