"""Find the file that a table's cell names, however the cell was typed."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ...errors import InputError, listing
from ...io.tables import Table
from .images import is_image_file

_CELLS_TRIED = 20


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class ImageFinder:
    """Tries the path as written, then the one file that differs only in letter case or by an image suffix."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._listings: dict[Path, dict[str, list[Path]]] = {}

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
        try:
            found = self._loosely(self._folder / cell.replace("\\", "/")) if cell else None
        except (OSError, ValueError):  # a name that no file could have
            return None
        return found.resolve() if found and found.is_file() else None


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
