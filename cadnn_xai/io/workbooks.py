"""The cells of an xlsx workbook, as text."""

import io
import re
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError

_FORMULA = re.compile(rb"<(\w+:)?f[ >/]")
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell\s+ref="([A-Z]+\d+:[A-Z]+\d+)"')
_ASKS_FOR_CALCULATION = re.compile(rb'fullCalcOnLoad="(1|true)"')


class Workbook:
    def __init__(self, data: bytes, path: Path, most_bytes: int) -> None:
        import openpyxl

        self._data, self._path = data, path
        with self._reading():
            self._archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(part.file_size for part in self._archive.infolist()) > most_bytes:
            raise InputError(f"{path}: unpacks to more than the limit of {most_bytes >> 20} MB. Split it.")
        with self._reading():
            self._book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        visible = {sheet.title: sheet.sheet_state == "visible" for sheet in self._book.worksheets}
        self.titles: list[str] = [title for title in visible if visible[title]]
        self.hidden: list[str] = [title for title in visible if not visible[title]]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # damage surfaces as errors of zipfile, zlib, the XML parser or openpyxl
            raise InputError(
                f"{self._path}: is not a whole xlsx workbook ({error}). Save it again, as xlsx or CSV."
            ) from error

    def _mentions(self, pattern: re.Pattern[bytes], part: str) -> bool:
        return any(pattern.search(self._archive.read(name)) for name in self._archive.namelist() if part in name)

    def rows(self, title: str) -> Iterator[tuple[int, list[str]]]:
        with self._reading():
            sheet = self._book[title]
            sheet.reset_dimensions()  # some programs record too small a size, and the other rows would be lost
            yield from enumerate((["" if cell is None else str(cell) for cell in row] for row in sheet.values), 1)

    def fill_merged(self, title: str, rows: Sequence[tuple[int, list[str]]], width: int) -> None:
        """Merged cells store their value in the first alone. Copy it to the others, among these numbered rows."""
        from openpyxl.utils import range_boundaries

        lines, filled = [line for line, _ in rows], 0
        with self._reading():
            # openpyxl lists merged cells only if it holds the whole sheet, and then makes an object for each cell.
            for reference in _MERGED.findall(self._archive.read(self._book[title]._worksheet_path)):
                left, top, right, bottom = range_boundaries(reference.decode())
                covered, right = rows[bisect_left(lines, top) : bisect_right(lines, bottom)], min(right, width)
                if covered and covered[0][0] == top and left <= min(right, len(covered[0][1])):
                    if (filled := filled + len(covered) * (right - left + 1)) > len(rows) * width:
                        raise ValueError("its merged cells overlap")
                    for _, cells in covered:
                        cells += [""] * (right - len(cells))
                        cells[left - 1 : right] = [covered[0][1][left - 1]] * (right - left + 1)

    def require_calculated(self, title: str) -> None:
        """A program that writes formulas leaves their values out, or writes 0 and asks for them to be worked out."""
        import openpyxl

        with self._reading():
            if not self._mentions(_FORMULA, "worksheets/"):
                return
            written = openpyxl.load_workbook(io.BytesIO(self._data), read_only=True)[title]
            written.reset_dimensions()
            results = [
                result
                for formulas, values in zip(written.rows, self._book[title].rows, strict=True)
                for formula, result in zip(formulas, values, strict=True)
                if formula.data_type == "f"
            ]
            lacking = [cell for cell in results if cell.value is None and cell.data_type == "n"]
            if all(cell.value == 0 for cell in results) and self._mentions(_ASKS_FOR_CALCULATION, "workbook.xml"):
                lacking = results
        if lacking:
            raise InputError(
                f"{self._path}: cell {lacking[0].coordinate} holds a formula that was never calculated, so it has no "
                "value. Open the workbook in a spreadsheet program and save it."
            )
