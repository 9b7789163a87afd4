"""A reviewer's corrections, as the report downloads them, laid over the labels of the original table."""

import os
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import InputError, listing, raise_all, warn
from ...io.files import PathLike
from ...io.progress import log
from ...io.tables import is_image_heading, read_table
from ...io.written_tables import unguarded
from ...logic.justify.ontology import Ontology
from ...scores import is_one_of
from .cells import folded, truth
from .chosen import gathered_chosen
from .label_columns import Labels

CHECKSUM = "checksum"
_MOST_PROBLEMS = 20


def checksum(path: PathLike) -> str:
    """Tells apart files of one name, such as train/1.png and test/1.png. The prefix keeps it text in a spreadsheet."""
    return f"crc-{zlib.crc32(Path(path).read_bytes()):08x}"


def short_names(files: Sequence[PathLike]) -> list[str]:
    """Each path from the last folder that they share, so that it holds on another machine."""
    paths = [Path(file).absolute().parts for file in files]
    shared = len(
        list(takewhile(lambda folders: len(set(folders)) == 1, zip(*(parts[:-1] for parts in paths), strict=False)))
    )
    return ["/".join(parts[max(1, shared - 1) :]) for parts in paths]


def _parts(name: str) -> tuple[str, ...]:
    return tuple(unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./").split("/"))


class _Row(NamedTuple):
    place: str
    image: str
    checksum: str
    values: dict[str, float]
    is_chosen: bool


def _read(path: Path, ontology: Ontology, ignored: set[str]) -> list[_Row]:
    table = read_table(path, lambda cell: is_image_heading(cell) or ontology.knows(unguarded(cell)))
    table, chosen = gathered_chosen(table, is_guarded=True)
    images, sums = (table.column(table.heading("image", "the corrected images")), [""] * len(table.rows))
    rows: list[dict[str, float]] = [{} for _ in table.rows]
    problems = []
    for heading in table.headings:
        if heading.casefold() == CHECKSUM:
            sums = table.column(heading)
        elif heading.casefold() != "image" and folded(heading.partition(": ")[0]) not in ignored:
            try:
                ontology.expression(heading)
            except InputError as error:
                problems.append(f"column {heading!r}: {error}")
                continue
            for row, cell in enumerate(table.column(heading)):
                if (value := truth(cell)) is None:
                    problems.append(
                        f"{table.place([row])}, column {heading!r}: {cell!r} is not a correction. "
                        "Give 1, 0, ? for unknown, or nothing to keep the label."
                    )
                elif cell:
                    rows[row][heading] = value
    raise_all(path, problems[:_MOST_PROBLEMS])
    return [
        _Row(f"{path}, {table.place([row])}", images[row], sums[row].casefold(), values, table.rows[row][0] in chosen)
        for row, values in enumerate(rows)
    ]


class Corrections:
    """Read once, and applied to each table of a data set. `require_used` then accounts for the rows that fit none.

    `ignore` has the headings of attributes that are left out, with all their values.
    """

    def __init__(self, files: PathLike | Sequence[PathLike], ontology: Ontology, ignore: Sequence[str] = ()) -> None:
        self._files = [Path(files)] if isinstance(files, str | os.PathLike) else list(map(Path, files))
        self._ontology, self._used = ontology, set[int]()
        self._rows = [row for path in self._files for row in _read(path, ontology, set(map(folded, ignore)))]

    def _matches(self, paths: Sequence[Path | None]) -> list[tuple[int, _Row]]:
        """Each correction, with the position of each row of the table that has its image."""
        by_name = defaultdict(list)
        for position, path in enumerate(paths if self._rows else ()):
            if path:
                by_name[_parts(path.name)[-1]].append((position, path))
        matches = []
        for number, row in enumerate(self._rows):
            ending = _parts(row.image)
            alike = by_name[ending[-1]]
            if row.checksum:
                alike = [(position, path) for position, path in alike if checksum(path) == row.checksum]
            exact = [(position, path) for position, path in alike if _parts(str(path))[-len(ending) :] == ending]
            # A checksum vouches for a file whose folder was renamed.
            meant = exact or (alike if row.checksum else [])
            if len(files := {path for _, path in meant}) > 1:
                raise InputError(
                    f"{row.place}: {row.image!r} could be {listing(sorted(files))}. Give more of its path."
                )
            self._used |= {number} if meant else set()
            matches += [(position, row) for position, _ in meant]
        return matches

    def chosen(self, paths: Sequence[Path | None]) -> list[int]:
        """The positions of the images that a report offered for labelling."""
        any_chosen = any(row.is_chosen for row in self._rows)
        return [position for position, row in self._matches(paths) if row.is_chosen] if any_chosen else []

    def applied(self, labels: Labels, paths: Sequence[Path | None], class_table: str | None = None) -> Labels:
        """`class_table` is the heading of the classes, if the table gave every image of a class the same labels."""
        meaning, names = self._ontology.expression, list(labels.names)
        column_of = {meaning(name): column for column, name in enumerate(names)}
        stated: dict[int, dict[int, float]] = defaultdict(dict)
        for position, row in self._matches(paths):
            for name, value in row.values.items():
                if (column := column_of.setdefault(meaning(name), len(names))) == len(names):
                    names.append(name)
                if not np.array_equal(stated[position].setdefault(column, value), value, equal_nan=True):
                    raise InputError(f"{row.place}: another row corrects {name!r} of {row.image} otherwise. Keep one.")
        if not stated:
            return labels
        before = np.pad(labels.values, ((0, 0), (0, len(names) - len(labels.names))), constant_values=np.nan)
        values = before.copy()
        columns = {heading: [column_of[meaning(name)] for name in listed] for heading, listed in labels.given.items()}
        choices = {heading: options for heading, options in columns.items() if is_one_of(before[:, options])}
        for position, corrected in stated.items():
            for heading in sorted(choices, key=lambda heading: heading != class_table):
                for chosen in (column for column in choices[heading] if corrected.get(column) == 1):
                    if heading == class_table and (before[:, chosen] == 1).any():
                        values[position] = before[np.argmax(before[:, chosen] == 1)]
                    values[position, choices[heading]] = 0
            values[position, list(corrected)] = list(corrected.values())
        log.info("Corrected the labels of %s images", f"{len(stated):,}")
        return labels._replace(names=names, values=values)

    def require_used(self, tables: Sequence[PathLike]) -> None:
        strays = [row.image for number, row in enumerate(self._rows) if number not in self._used]
        if strays and not self._used:
            raise InputError(
                f"{listing(self._files)}: none of its images is in {listing(tables)}: {listing(strays)}. Give the "
                "table that the report was made from, with the same image files. To correct this table instead, give "
                "it to `cadnn-xai evaluate` as --show TABLE."
            )
        if strays:
            warn(f"These corrected images are not in {listing(tables)}, and are skipped: {listing(strays)}.")
