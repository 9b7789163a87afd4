"""Read a table as people save it, in text, xlsx or Parquet, and the truth values and probabilities in its cells."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError, listing, raise_all, suggest, warn
from .files import decode, read_bytes
from .progress import log
from .records import Record, as_rows, json_lines, parquet_records
from .workbooks import Workbook

IMAGE_SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif", ".jp2"),
    *(".ppm", ".pgm", ".pbm", ".pnm"),
)
MOST_BYTES = 256 << 20
MOST_COLUMNS = 5_000
_ROWS_ABOVE_HEADER = 50
_CELLS_TRIED = 200
_IMAGE_HEADING = re.compile(r"(image|img|file|picture|photo)?(s|name|path|file|filename|id|index)?")
_IMAGE_FILE = re.compile(rf"\S({'|'.join(map(re.escape, IMAGE_SUFFIXES))})\b", re.IGNORECASE)
_WORDS = dict.fromkeys(("true", "yes", "y", "t"), 1.0) | dict.fromkeys(("false", "no", "n", "f"), 0.0)
_UNKNOWN = {"", "?", "na", "n/a", "#n/a", "nan", "<na>", "null", "none", "unknown"} | {
    f"not {word}" for word in ("available", "applicable", "known", "recorded", "reported", "assessed")
}
_NUMBER = re.compile(r"(\d++[.,]?\d*|[.,]\d+)(e[-+]?\d+)?\s*(%?)")

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Table:
    """Stripped cells under their headings. Each row keeps its line number, for messages.

    A table that was not read line by line has `row_names` for that, or `origins`: the first line of a heading and cell.
    """

    path: Path
    headings: list[str]
    rows: list[Row]
    row_names: Sequence[str] = ()
    origins: Mapping[tuple[str, str], int] = field(default_factory=dict)

    def place(self, rows: Iterable[int]) -> str:
        """Where the rows at these positions are, for a message."""
        if self.row_names:
            return listing(self.row_names[row] for row in rows)
        lines = dict.fromkeys(self.rows[row][0] for row in rows)
        return f"line{'s' * (len(lines) > 1)} {listing(lines)}"

    def place_of(self, heading: str, cell: str) -> str:
        line = self.origins.get((heading, cell))
        return f"{f'line {line}' if line else self.place([self.column(heading).index(cell)])}, column {heading!r}"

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

    def at(self, rows: Sequence[int]) -> "Table":
        """The rows at these positions."""
        names = [self.row_names[row] for row in rows] if self.row_names else ()
        return replace(self, rows=[self.rows[row] for row in rows], row_names=names)

    def replacing(self, cells: Mapping[str, Mapping[str, str]]) -> "Table":
        """With some cells replaced, in the columns under these headings."""
        if not cells:
            return self
        rows = [(line, list(row_cells)) for line, row_cells in self.rows]
        for heading, swaps in cells.items():
            index = self.headings.index(heading)
            for _, row_cells in rows:
                row_cells[index] = swaps.get(row_cells[index], row_cells[index])
        return replace(self, rows=rows)

    def without_remarks(self, means_something: Callable[[str], bool]) -> "Table":
        """Skip each column of free text: one in which neither the heading nor any cell is a name or a value."""

        def is_remark(heading: str) -> bool:
            cells = {cell for cell in self.column(heading) if not is_unknown(cell)}
            return not any(means_something(text) or is_value(text) for text in (heading, *sorted(cells)[:_CELLS_TRIED]))

        if remarks := [heading for heading in self.headings if is_remark(heading)]:
            warn(f"{self.path}: these columns hold no labels, and are skipped: {listing(remarks)}.")
        return self.without(remarks)

    def without(self, headings: Sequence[str]) -> "Table":
        lowered = [heading.casefold() for heading in self.headings]
        skipped = {heading.strip().casefold() for heading in headings}
        if unknown := sorted(skipped.difference(lowered)):
            raise InputError(
                f"{self.path}: has no column {listing(unknown)} to ignore. It has: {listing(self.headings)}."
            )
        kept = [index for index, heading in enumerate(lowered) if heading not in skipped]
        rows = [(line, [cells[index] for index in kept]) for line, cells in self.rows] if skipped else self.rows
        return replace(self, headings=[self.headings[index] for index in kept], rows=rows)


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
        stripped = list(map(str.strip, cells))
        if any(stripped):
            yield line, stripped


def _lines(text: str, separator: str) -> Iterator[str]:
    lines = (line[0] for line in re.finditer(r"[^\r\n]*(\r\n?|\n|\Z)", text))
    return (" ".join(line.split()) for line in lines) if separator == " " else lines


def _runaway_quote(cells: list[str], line: int, separator: str, unclosed: bool) -> int | None:
    """The line of a quote that swallows rows. A second stray quote may close it, so what it encloses is looked at."""
    for index, cell in enumerate(cells):
        _, *inside = re.split(r"\r\n?|\n", cell)
        row_like = [text for text in inside if text.count(separator) >= max(1, index)]
        if (unclosed and index == len(cells) - 1) or _names_files(row_like):
            return line
        if len(cells) > 2 and any(sum(map(is_value, text.split(separator))) > 1 for text in row_like):
            return line
        line += len(inside)
    return None


def _text_rows(text: str, separator: str, runaways: list[int]) -> Iterator[Row]:
    """The line of each quote that swallows rows is added to `runaways`."""
    csv.field_size_limit(max(csv.field_size_limit(), MOST_BYTES))
    ended: list[bool] = []
    lines = chain(_lines(text, separator), iter(lambda: ended.append(True), None))
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    for cells in reader:
        if (ended or reader.line_num > start) and (line := _runaway_quote(cells, start, separator, bool(ended))):
            runaways.append(line)
        yield reader.line_num, cells
        start = reader.line_num + 1


class _Header(NamedTuple):
    """Compared as a tuple, the best reading of a file is the greatest. `fits` says that the rows below are as wide."""

    exists: bool
    is_known: bool
    fits: bool
    known: int
    width: int
    position: int


def _names_files(cells: Sequence[str]) -> bool:
    return any(map(_IMAGE_FILE.search, cells))


def _is_data(rows: list[list[str]], index: int) -> bool:
    """Headings are not numbers, and do not come again further down their columns."""
    cells = rows[index]
    below = [row for row in rows[index + 1 :] if row != cells]
    again = any(cell and cell == other for row in below for cell, other in zip(cells, row, strict=False))
    return again or _names_files(cells) or any(map(_NUMBER.fullmatch, cells))


def _find_header(top: list[Row], is_heading: Callable[[str], bool]) -> _Header:
    """A title is told apart by naming no column, or by standing alone.

    A row of data may name a class too. If the first row that names something is data, the header is above it.
    """
    rows = [cells[: MOST_COLUMNS + 1] for _, cells in top]
    widths = [sum(map(bool, cells)) for cells in rows]
    wide = [index for index, width in enumerate(widths) if width >= min(2, max(widths))]
    if not wide:
        return _Header(False, False, False, 0, 0, 0)
    naming = (i for i in wide if _names_files(rows[i]) or any(map(is_heading, filter(None, rows[i][:_CELLS_TRIED]))))
    index = next(naming, widths.index(max(widths)))
    above = [row for row in wide if row <= index and widths[row] >= widths[index] - 1 and not _is_data(rows, row)]
    index = above[-1] if above else index
    known = sum(map(is_heading, filter(None, rows[index][:_CELLS_TRIED])))
    fitting = [0 <= len(cells) - len(rows[index]) <= 1 for cells in rows[index + 1 :]]
    fits = widths[index] > 1 and sum(fitting) > len(fitting) / 2
    return _Header(not _names_files(rows[index]), known > 0, fits, known, widths[index], index)


def _account_for_sheets(path: Path, chosen: str, tops: Mapping[str, list[Row]]) -> None:
    """Warn of another sheet that lists images or has the same headings. Notes and dictionaries are only named."""

    def has_labels(top: list[Row]) -> bool:
        headings = set(filter(None, tops[chosen][0][1]))
        lists_images = sum(_names_files(cells) for _, cells in top[1:]) > len(top[1:]) / 2
        return lists_images or len(headings.intersection(top[0][1])) > len(headings) / 2

    others = [title for title in tops if title != chosen] if chosen in tops else []
    if tables := [title for title in others if has_labels(tops[title])]:
        warn(f"{path}: only the sheet {chosen!r} is read, and not {listing(tables)}. Save another as CSV to use it.")
    elif others:
        log.info("%s: reading the sheet %r, and not %s", path, chosen, listing(others))


def records_table(records: Iterable[Record], path: Path) -> Table:
    headings, rows = as_rows(records, path, MOST_BYTES)
    if not any(headings):
        raise InputError(f"{path}: has no records. Give one for each image.")
    return _aligned(path, headings, rows, False)


def read_table(path: Path, is_heading: Callable[[str], bool]) -> Table:
    """Read a table whose header is, as a rule, the first row with a cell that `is_heading` accepts."""
    data = read_bytes(path, MOST_BYTES)
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or path.suffix.lower() == ".parquet"):
        return records_table(parquet_records(data, path), path)
    if path.suffix.lower() in (".jsonl", ".ndjson"):
        return records_table(json_lines(decode(data, path), path), path)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path}: is an old or password-protected Excel file. Save it as xlsx or CSV.")
    book = Workbook(data, path, 4 * MOST_BYTES) if data.startswith(b"PK\x03\x04") else None
    runaways: dict[str, list[int]] = defaultdict(list)
    if book:
        readings = {title: _filled(book.rows(title)) for title in book.titles}
    else:
        text = decode(data, path)
        readings = {separator: _filled(_text_rows(text, separator, runaways[separator])) for separator in ",;\t| "}
    tops: dict[str, list[Row]] = {}
    headers: dict[str, _Header] = {}
    for name, reading in readings.items():
        if book or name != " " or not any(header.fits or header.known > 1 for header in headers.values()):
            tops[name] = list(islice(reading, _ROWS_ABOVE_HEADER))
            header = _find_header(tops[name], is_heading)
            if book or name != " " or header.fits:  # spaces part the cells only where nothing else does
                headers[name] = header
    if not headers:
        raise InputError(f"{path}: has no sheet of cells. Save it again, as xlsx or CSV.")
    best = max(headers, key=lambda name: headers[name][:2] + headers[name][2 + bool(book) : -1])
    if book:
        if book.hidden:
            warn(f"{path}: these sheets are hidden, and are not read: {listing(book.hidden)}.")
        book.require_calculated(best)
        _account_for_sheets(path, best, {title: top[headers[title].position :] for title, top in tops.items() if top})
    rows = [*tops[best][headers[best].position :], *readings[best]]
    if runaways[best]:
        raise InputError(
            f'{path}, line {runaways[best][0]}: a quote (") opens here and is not closed on its line, so it swallows '
            "the rows below. Close it, or remove it."
        )
    if rows and not headers[best].exists:
        raise InputError(f"{path}: line {rows[0][0]} is data, and no header is above it. Add a row of column names.")
    if len(rows) < 2:
        raise InputError(f"{path}: has no rows under a header. Give a row of column names, then a row per image.")
    if book:
        book.fill_merged(best, rows[1:], len(rows[0][1]))
    return _aligned(path, _with_image_heading(rows), rows[1:], bool(book))


def read_names(path: Path) -> list[str]:
    """A name on each line or, in a table of several columns, the first column under its heading."""
    lines = [] if path.suffix.lower() == ".xlsx" else decode(read_bytes(path, MOST_BYTES), path).splitlines()
    names = [line.strip() for line in lines if line.strip()]
    if path.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        table = read_table(path, lambda _: False)
        columns = [table.column(heading) for heading in table.headings]
        names = next((cells for cells in columns if not all(map(str.isdecimal, cells))), columns[0])
        names = names if len(columns) > 1 else [*table.headings, *names]
    if not names or not all(names):
        raise InputError(f"{path}: has {'a blank in place of a name' if names else 'no names'}. Put one on each line.")
    return names


def _with_image_heading(rows: list[Row]) -> list[str]:
    """CelebA, R and pandas leave the file names in the first column without a heading."""
    (_, headings), (_, first) = rows[:2]
    if not _names_files(first[:1]) or _names_files(first[1:]) or any(map(is_image_heading, headings)):
        return headings
    if not headings[0]:
        return ["image", *headings[1:]]
    longer = [any(cells[len(headings) :]) for _, cells in rows[1:_ROWS_ABOVE_HEADER]]
    return ["image", *headings] if sum(longer) > len(longer) / 2 else headings


def _aligned(path: Path, headings: list[str], rows: list[Row], is_workbook: bool) -> Table:
    kept = [index for index, heading in enumerate(headings) if heading]
    if len(kept) > MOST_COLUMNS:
        raise InputError(f"{path}: has {len(kept):,} columns; the limit is {MOST_COLUMNS:,}. Remove those not needed.")
    names = [headings[index] for index in kept]
    problems = [f"two columns are headed {name!r}. Remove one." for name, n in Counter(names).items() if n > 1]
    # An unnamed first column is the row index that pandas and R write.
    named = {0, *kept}
    aligned = []
    for line, cells in rows:
        if cells == headings:
            continue
        if len(cells) == len(kept) == len(headings):
            aligned.append((line, cells))
        elif len(cells) <= kept[-1] and not is_workbook:
            problems.append(
                f"line {line} has {len(cells)} cells, but the header has {kept[-1] + 1}. Mend or remove it."
            )
        elif stray := [cell for index, cell in enumerate(cells) if cell and index not in named]:
            problems.append(f"line {line} has {stray[0]!r} under no heading. Add a heading, or quote the cell.")
        else:
            aligned.append((line, [cells[index] if index < len(cells) else "" for index in kept]))
    raise_all(path, problems[:20] or ([] if aligned else ["has no rows under its header. Give a row per image."]))
    return Table(path, names, aligned)
