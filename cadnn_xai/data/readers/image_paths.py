"""Find the file that a table's cell names, however the cell was typed."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from ...errors import InputError, listing, warn
from ...io.progress import log, track
from ...io.tables import IMAGE_SUFFIXES, Table
from .cells import image_headings
from .images import images_below, is_image_file
from .layout import Layout

_CELLS_TRIED = 20
_DEEPEST, _MOST_SEARCHED = 3, 2_000_000
_ADDRESS = re.compile(
    r"(?:(?:\w+://[^/]*)?(?:/?data)?/?(?:local-files/\?d=|(?=upload/))|\w+://[^/]*/)(?P<path>[^?]*)(?:\?.*)?"
)
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class ImageFinder:
    """Tries the path as written, then the one file that differs only in letter case or by an image suffix."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._listings: dict[Path, dict[str, list[Path]]] = {}
        self._below: dict[str, list[str]] | None = None
        self._namesakes: dict[str, list[Path]] = {}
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
            path = self._loosely(self.folder / cell.replace("\\", "/")) if cell else None
            return path.resolve() if path and path.is_file() else None
        except (OSError, ValueError, RecursionError):  # a name that no file could have
            return None

    def _further_down(self, cell: str) -> list[Path]:
        """The files whose path ends with the cell, in the folders below."""
        if self._below is None:
            self._below = defaultdict(list)
            for path in islice(images_below(self.folder, _DEEPEST), _MOST_SEARCHED):
                name = _folded(os.path.basename(path))
                for key in (name, os.path.splitext(name)[0]):
                    self._below[key].append(path)
        *folders, name = _folded(cell).replace("\\", "/").removeprefix("./").split("/")
        ending = os.sep + os.sep.join(folders) if folders else ""
        paths = (path for path in self._below.get(name, ()) if _folded(os.sep + os.path.dirname(path)).endswith(ending))
        return list(dict.fromkeys(Path(path).resolve() for path in paths))

    def _spelt(self, cell: str, way: int) -> str:
        """An address in Label Studio stands for a path, then for a file's name, then for that without its prefix."""
        if not (address := _ADDRESS.fullmatch(cell)):
            return cell
        path = unquote(address["path"])
        return (path, name := path.rpartition("/")[2], _UPLOAD_PREFIX.sub("", name))[way]

    def find_all(self, cells: Sequence[str]) -> list[Path | None]:
        """Folders further down are searched only if no image is where the table says: a stray namesake is no match."""
        ways = range(3 if any(map(_ADDRESS.fullmatch, cells)) else 1)
        spellings = [[self._spelt(cell, way) for cell in cells] for way in ways]
        for spelt in spellings:
            if any(paths := [self.find(cell) for cell in track(spelt, "Finding images")]):
                return paths
        for spelt in spellings:
            if any(matches := list(map(self._further_down, spelt))):
                self._namesakes = {cell: several for cell, several in zip(cells, matches, strict=True) if several[1:]}
                paths = [several[0] if len(several) == 1 else None for several in matches]
                if folders := {path.parent for path in paths if path}:
                    log.info("The images are in %s", os.path.commonpath(folders))
                break
        return paths

    def describe_missing(self, table: Table, cells: Sequence[str], paths: Sequence[Path | None]) -> list[str]:
        if not (missing := [row for row, path in enumerate(paths) if not path]):
            return []
        if cell := next((cells[row] for row in missing if cells[row] in self._namesakes), None):
            return [f"{cell!r} could be {listing(self._namesakes[cell])}. Say which folder, with --images DIR."]
        shown = [repr(cells[row]) + f" (line {table.rows[row][0]})" * (not table.row_names) for row in missing]
        elsewhere = self._further_down(cells[missing[0]])
        remedy = f"There is a {elsewhere[0]}: give its path." if elsewhere else "Add them, or use --images DIR."
        return [f"{len(missing):,} images are not in {self.folder}: {listing(shown)}. {remedy}"]


def _bare_name(path: str) -> str:
    name = _folded(re.split(r"[/\\=]", unquote(path))[-1])
    return _UPLOAD_PREFIX.sub("", os.path.splitext(name)[0] if name.endswith(IMAGE_SUFFIXES) else name)


def warn_of_unlisted(folder: Path, parts: Sequence[Layout]) -> None:
    """Count the images of a folder that its labels never mention."""
    columns = [(part.table, h) for part in parts for h in image_headings(part.table, lambda _: False, None)[1]]
    listed = {_bare_name(cell) for table, heading in columns for cell in table.column(heading)}
    listed |= {_bare_name(name) for part in parts for masks in part.masks.values() for _, name in masks}
    if columns and (
        strays := [os.path.relpath(p, folder) for p in images_below(folder) if _bare_name(p) not in listed]
    ):
        warn(f"{folder}: {len(strays):,} images are not in the labels, and are skipped: {listing(strays)}.")


def image_column(table: Table, candidates: Sequence[str], finder: ImageFinder) -> str:
    """Of several columns that name the images, such as a file name and a path, the one that leads to them."""
    if len(candidates) == 1:
        return candidates[0]
    sample = Table(table.path, table.headings, table.rows[:: max(1, len(table.rows) // _CELLS_TRIED)])
    files = {heading: list(map(finder.find, sample.column(heading))) for heading in candidates}
    if not any(map(any, files.values())):
        files = {heading: finder.find_all(sample.column(heading)) for heading in candidates}
    leading = [heading for heading in candidates if any(files[heading])]
    if not candidates or any(
        a and b and a != b for h in leading for a, b in zip(files[h], files[leading[0]], strict=True)
    ):
        cause = f"could be any of {listing(leading)}" if candidates else f"is none of {listing(table.headings)}"
        remedy = "Skip the others with --ignore." if candidates else "Head exactly one column 'image'."
        raise InputError(f"{table.path}: the column of image files {cause}. {remedy}")
    return max(candidates, key=lambda heading: sum(map(bool, files[heading])))
