"""Find the file that a table's cell names, however the cell was typed."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import islice
from pathlib import Path

from ...errors import InputError, listing
from ...io.progress import track
from ...io.tables import Table
from .images import is_image_file

_CELLS_TRIED = 20
_FOLDERS_TRIED = 50


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class ImageFinder:
    """Tries the path as written, then the one file that differs only in letter case or by an image suffix."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._listings: dict[Path, dict[str, list[Path]]] = {}
        self._real = cache(os.path.realpath)

    def _listing(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._listings:
            entries = self._listings[folder] = defaultdict(list)
            for entry in folder.glob("*"):
                for name in {entry.name, *([entry.stem] if is_image_file(entry) else [])}:
                    entries[_folded(name)].append(entry)
        return self._listings[folder]

    def _loosely(self, path: Path) -> Path | None:
        if path.exists():
            return path
        parent = self._loosely(path.parent)
        matches = self._listing(parent).get(_folded(path.name), []) if parent else []
        return matches[0] if len(matches) == 1 else None

    def find(self, cell: str) -> Path | None:
        # Most cells are exact, and pathlib's objects would cost more than reading a small image does.
        written = os.path.join(self.folder, cell)
        if os.path.isfile(written) and not os.path.islink(written):
            folder, name = os.path.split(written)
            return Path(os.path.join(self._real(folder), name))
        try:
            found = self._loosely(self.folder / cell.replace("\\", "/")) if cell else None
        except (OSError, ValueError):  # a name that no file could have
            return None
        return found.resolve() if found and found.is_file() else None

    def advice(self, cell: str) -> str | None:
        """For a file that is one folder further down."""
        inside = [own for own in islice(self.folder.glob("*/"), _FOLDERS_TRIED) if ImageFinder(own).find(cell)]
        return f"{cell!r} is in {inside[0]}, so try --images {inside[0]}." if inside else None

    def describe_missing(self, table: Table, cells: Sequence[str], paths: Sequence[Path | None]) -> list[str]:
        if not (missing := [row for row, path in enumerate(paths) if not path]):
            return []
        shown = [repr(cells[row]) + f" (line {table.rows[row][0]})" * (not table.row_names) for row in missing]
        remedy = self.advice(cells[missing[0]]) or "Add them, or use --images DIR."
        return [f"{len(missing):,} images are not in {self.folder}: {listing(shown)}. {remedy}"]


def find_all(cells: Sequence[str], finder: ImageFinder) -> list[Path | None]:
    return [finder.find(cell) for cell in track(cells, "Finding images")]


def image_column(table: Table, candidates: Sequence[str], finder: ImageFinder) -> str:
    """Of several columns that name the images, such as a file name and a path, the one that leads to them."""
    if len(candidates) == 1:
        return candidates[0]
    sample = Table(table.path, table.headings, table.rows[:: max(1, len(table.rows) // _CELLS_TRIED)])
    found = {heading: list(map(finder.find, sample.column(heading))) for heading in candidates}
    leading = [heading for heading in candidates if any(found[heading])]
    if not candidates or any(
        a and b and a != b for h in leading for a, b in zip(found[h], found[leading[0]], strict=True)
    ):
        cause = f"could be any of {listing(leading)}" if candidates else f"is none of {listing(table.headings)}"
        remedy = "Skip the others with --ignore." if candidates else "Head exactly one column 'image'."
        raise InputError(f"{table.path}: the column of image files {cause}. {remedy}")
    return max(candidates, key=lambda heading: sum(map(bool, found[heading])))
