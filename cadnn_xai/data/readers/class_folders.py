"""A folder with a folder for each class as a label table, alone or joined to a table with a row for each class."""

from collections.abc import Callable, Sequence
from pathlib import Path

from ...errors import InputError, listing, suggest
from ...io.progress import log
from ...io.tables import Table
from ...ontology.names import loosely
from .images import find_images


def folder_table(folder: Path) -> Table:
    """A row for each image, with a column for each depth of folder."""
    parts = [path.parts[len(folder.parts) :] for path in find_images([folder])]
    parts = [own for own in parts if not any(part.startswith(".") or part == "__MACOSX" for part in own)]
    depth = max(map(len, parts), default=1) - 1
    if not depth:
        raise InputError(f"{folder}: has no labels.csv, and no folder for each class. Give a label table.")
    rows = [(line, ["/".join(own), *own[:-1], *[""] * (depth + 1 - len(own))]) for line, own in enumerate(parts, 1)]
    headings = ["image", *(f"folder {number + 1}" for number in range(depth))]
    return Table(folder, headings, rows, row_names=[cells[0] for _, cells in rows])


def numbers_as_names(table: Table, classes: Sequence[str], knows: Callable[[str], bool]) -> Table:
    """Folders that are numbered from 0, as many published sets have them, are positions among the classes."""
    heading = table.headings[1]
    folders = set(table.column(heading)) - {""}
    if not classes or not all(name.isdecimal() for name in folders) or any(map(knows, folders)):
        return table
    if min(map(int, folders)) or max(map(int, folders)) >= len(classes):
        raise InputError(
            f"{table.path}: its folders are numbered, but not from 0 to at most {len(classes) - 1}, so they cannot be "
            f"matched to the {len(classes)} classes. Name each folder after its class."
        )
    log.info("Taking the folders' numbers as positions among the classes, so 0 is %s", classes[0])
    return table.replacing({heading: {name: classes[int(name)] for name in folders}})


def joined(classes: Table, class_column: str, folder: Path) -> Table:
    """A row for each image, with the cells of its class's row."""
    names = classes.column(class_column)
    if len(set(names)) < len(names):
        raise InputError(
            f"{classes.path}: has neither a column of image files nor just one row for each class. Head exactly one "
            "column 'image'."
        )
    rows = dict(zip(map(loosely, names), classes.rows, strict=True)) | dict(zip(names, classes.rows, strict=True))
    table = numbers_as_names(folder_table(folder), names, lambda name: loosely(name) in rows)
    row_of = {name: rows.get(name) or rows.get(loosely(name)) for name in dict.fromkeys(table.column("folder 1"))}
    if unknown := [name or "." for name, row in row_of.items() if not row]:
        raise InputError(
            f"{folder}: these folders hold images, but have no row in {classes.path}: {listing(unknown)}."
            f"{suggest(unknown[0], names)} Rename them, or add their rows."
        )
    found = [(row[0], [file, *row[1]]) for _, (file, name, *_) in table.rows if (row := row_of[name])]
    return Table(classes.path, ["image", *classes.headings], found)
