"""Read a CSV, TSV or xlsx table as people save it, and the truth values and probabilities in its cells."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from ..errors import InputError, listing, raise_all, suggest, warn
from .files import decode, read_bytes

MOST_BYTES = 256 << 20
MOST_COLUMNS = 5_000
_ROWS_ABOVE_HEADER = 50
_CELLS_TRIED = 200
_IMAGE_HEADING = re.compile(r"(image|img|file|picture|photo)?(s|name|path|file|filename|id)?")
_WORDS = dict.fromkeys(("true", "yes", "y", "t"), 1.0) | dict.fromkeys(("false", "no", "n", "f"), 0.0)
_UNKNOWN = {"", "?", "na", "n/a", "#n/a", "nan", "null", "none", "unknown"}
_NUMBER = re.compile(r"(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?\s*(%?)")

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Table:
    """Stripped cells under their headings. Each row keeps its line number, for messages."""

    path: Path
    headings: list[str]
    rows: list[Row]

    def column(self, heading: str) -> list[str]:
        index = self.headings.index(heading)
        return [cells[index] for _, cells in self.rows]

    def heading(self, name: str, purpose: str) -> str:
        """The heading that a user means by `name`, whatever its letter case."""
        for heading in sorted(self.headings, key=lambda heading: heading != name):
            if heading.casefold().split() == name.casefold().split():
                return heading
        raise InputError(
            f"{self.path}: has no column {name!r} for {purpose}.{suggest(name, self.headings)} "
            f"It has: {listing(self.headings)}."
        )

    def replacing(self, cells: Mapping[str, Mapping[str, str]]) -> "Table":
        """With some cells replaced, in the columns under these headings."""
        if not cells:
            return self
        swaps = [cells.get(heading, {}) for heading in self.headings]
        rows = [(line, list(map(lambda swap, cell: swap.get(cell, cell), swaps, own))) for line, own in self.rows]
        return Table(self.path, self.headings, rows)

    def without_remarks(self, means_something: Callable[[str], bool]) -> "Table":
        """Skip each column of free text: one in which neither the heading nor any cell is a name or a value."""

        def is_remark(heading: str) -> bool:
            cells = {cell for cell in self.column(heading) if not is_unknown(cell)}
            return not any(means_something(text) or is_value(text) for text in (heading, *sorted(cells)[:_CELLS_TRIED]))

        if remarks := [heading for heading in self.headings if is_remark(heading)]:
            warn(f"{self.path}: these columns hold no labels, and are skipped: {listing(remarks)}.")
        return self.without(remarks)

    def without(self, headings: Sequence[str]) -> "Table":
        own = [heading.casefold() for heading in self.headings]
        skipped = {heading.strip().casefold() for heading in headings}
        if unknown := sorted(skipped.difference(own)):
            raise InputError(
                f"{self.path}: has no column {listing(unknown)} to ignore. It has: {listing(self.headings)}."
            )
        kept = [index for index, heading in enumerate(own) if heading not in skipped]
        rows = [(line, [cells[index] for index in kept]) for line, cells in self.rows] if skipped else self.rows
        return Table(self.path, [self.headings[index] for index in kept], rows)


def is_image_heading(heading: str) -> bool:
    letters = re.sub(r"[\s_-]", "", heading.casefold())
    return bool(letters) and letters != "s" and _IMAGE_HEADING.fullmatch(letters) is not None


def is_unknown(cell: str) -> bool:
    return cell.casefold() in _UNKNOWN


def probability_in(cell: str) -> float | None:
    """A cell's value from 0 to 1, or None if it is unknown. Anything else raises ValueError."""
    text = cell.strip().casefold()
    if text in _UNKNOWN:
        return None
    if text in _WORDS:
        return _WORDS[text]
    if number := _NUMBER.fullmatch(text):
        value = float(number[1].replace(",", ".") + (number[2] or "")) / (100 if number[3] else 1)
        if value <= 1:
            return value
    raise ValueError(cell)


def is_value(cell: str) -> bool:
    try:
        probability_in(cell)
    except ValueError:
        return False
    return True


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    for line, cells in rows:
        stripped = [cell.strip() for cell in cells]
        if any(stripped):
            yield line, stripped


def _text_rows(text: str, separator: str, path: Path) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}. Look for a quote that is never closed.") from error


@contextmanager
def _reading_workbook(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # damage surfaces as errors of zipfile, zlib, the XML parser or openpyxl
        raise InputError(f"{path}: is not a whole xlsx workbook ({error}). Save it again, as xlsx or CSV.") from error


def _sheet_rows(sheet: Any, path: Path) -> Iterator[Row]:
    with _reading_workbook(path):
        sheet.reset_dimensions()  # some programs record too small a size, and the other rows would be lost
        yield from enumerate((["" if cell is None else str(cell) for cell in row] for row in sheet.values), 1)


def _sheets(data: bytes, path: Path) -> dict[str, Iterator[Row]]:
    import openpyxl

    with _reading_workbook(path):
        size = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
    if size > 4 * MOST_BYTES:
        raise InputError(f"{path}: unpacks to more than the limit of {4 * MOST_BYTES >> 20} MB. Split it.")
    with _reading_workbook(path):
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    return {sheet.title: _sheet_rows(sheet, path) for sheet in book.worksheets}


def _find_header(top: list[Row], is_heading: Callable[[str], bool]) -> tuple[tuple[int, int], int]:
    """How good the header is, and its index. A title is told apart by naming no column, or by standing alone."""
    widths = [sum(map(bool, cells)) for _, cells in top]
    for index, (_, cells) in enumerate(top):
        if widths[index] >= min(2, max(widths)):
            known = sum(is_heading(cell) for cell in cells[:MOST_COLUMNS] if cell)
            if known:
                return (known, widths[index]), index
    return ((0, max(widths)), widths.index(max(widths))) if top else ((0, 0), 0)


def read_table(path: Path, is_heading: Callable[[str], bool]) -> Table:
    """Read a table whose header is the first row with a cell that `is_heading` accepts."""
    data = read_bytes(path, MOST_BYTES)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path}: is an old or password-protected Excel file. Save it as xlsx or CSV.")
    is_workbook = data.startswith(b"PK\x03\x04")
    if is_workbook:
        readings = _sheets(data, path)
    else:
        text = decode(data, path)
        readings = {separator: _text_rows(text, separator, path) for separator in ",;\t|"}
    readings = {name: _filled(rows) for name, rows in readings.items()}
    tops = {name: list(islice(rows, _ROWS_ABOVE_HEADER)) for name, rows in readings.items()}
    headers = {name: _find_header(top, is_heading) for name, top in tops.items()}
    if not headers:
        raise InputError(f"{path}: has no sheet of cells. Save it again, as xlsx or CSV.")
    best = max(headers, key=lambda name: headers[name][0])
    if is_workbook and sum(score[0] > 0 for score, _ in headers.values()) > 1:
        warn(f"{path}: several sheets look like tables. Only {best!r} is read; save another as CSV to use it.")
    rows = [*tops[best][headers[best][1] :], *readings[best]]
    if len(rows) < 2:
        raise InputError(f"{path}: has no rows under a header. Give a row of column names, then a row per image.")
    return _aligned(path, rows[0][1], rows[1:], is_workbook)


def _aligned(path: Path, headings: list[str], rows: list[Row], is_workbook: bool) -> Table:
    kept = [index for index, heading in enumerate(headings) if heading]
    if len(kept) > MOST_COLUMNS:
        raise InputError(f"{path}: has {len(kept):,} columns; the limit is {MOST_COLUMNS:,}. Remove those not needed.")
    names = [headings[index] for index in kept]
    problems = [
        f"two columns are headed {name!r}. Remove one." for name in dict.fromkeys(names) if names.count(name) > 1
    ]
    # An unnamed first column is the row index that pandas and R write.
    named = {0, *kept}
    aligned = []
    for line, cells in rows:
        if cells == headings:
            continue
        if len(cells) <= kept[-1] and not is_workbook:
            problems.append(
                f"line {line} has {len(cells)} cells, but the header has {kept[-1] + 1}. Mend or remove it."
            )
        elif stray := [cell for index, cell in enumerate(cells) if cell and index not in named]:
            problems.append(f"line {line} has {stray[0]!r} under no heading. Add a heading, or quote the cell.")
        else:
            aligned.append((line, [cells[index] if index < len(cells) else "" for index in kept]))
    raise_all(path, problems[:20])
    return Table(path, names, aligned)
