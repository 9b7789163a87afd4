"""The tables that we write, and the apostrophe that keeps a spreadsheet from running a cell of one as a formula."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path


def guarded(cell: str) -> str:
    return "'" * cell.startswith(("=", "+", "-", "@", "\t", "\r")) + cell


def unguarded(cell: str) -> str:
    """A cell of a report's download, as it was before the page guarded it."""
    return re.sub(r"^'(?='*[=+\-@])", "", cell) if cell.startswith("'") else cell


def write_table(path: Path, rows: Iterable[Sequence[object]], *, for_excel: bool = False) -> None:
    """Excel needs a byte order mark to read UTF-8. A cell may hold a file's name, which need not be text."""
    encoding, ending = ("utf-8-sig", "\r\n") if for_excel else ("utf-8", "\n")
    with path.open("w", newline="", encoding=encoding, errors="backslashreplace") as file:
        csv.writer(file, lineterminator=ending).writerows(rows)
