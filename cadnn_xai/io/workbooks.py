"""The cells of an xlsx workbook, as text."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError

_FORMULA = re.compile(rb"<(\w+:)?f[ >/]")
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
        self.titles: list[str] = [sheet.title for sheet in self._book.worksheets]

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
