"""Read a user's text, and write results so that an interruption never damages what was there."""

import errno
import json
import os
import shutil
import sys
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import charset_normalizer

from ..errors import InputError, listing

PathLike = str | os.PathLike[str]
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp")


def read_bytes(path: Path, most_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
    if len(data) > most_bytes:
        raise InputError(f"{path}: is larger than the limit of {most_bytes >> 20} MB. Split it, or give a part of it.")
    return data


def decode(data: bytes, path: object) -> str:
    matches = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10)
    # Windows-1252 fits almost any bytes, and can score better on a short text. UTF-8 never fits by chance.
    match = max(matches, key=lambda match: "utf_8" in match.could_be_from_charset, default=None)
    if match is None:
        raise InputError(f"{path}: is not text. Save it as UTF-8.")
    return str(match).lstrip("\ufeff")


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """Yield a name beside the file to write to, then rename."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.draft")
    try:
        with naming_a_full_disk(path):
            yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with drafted(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def check_destination(path: PathLike, force: bool) -> Path:
    """Refuse, before any long work, a folder that cannot be written or that holds other files."""
    folder = Path(path).resolve()
    existing = next(part for part in (folder, *folder.parents) if part.exists())
    if not existing.is_dir():
        raise InputError(f"{path}: {existing} is a file. Name a folder to write to.")
    if not os.access(existing, os.W_OK):
        raise InputError(f"{path}: {existing} cannot be written to. Name another folder.")
    present = sorted(entry.name for entry in folder.glob("*") if entry.suffix != ".draft")
    if present and not force:
        raise InputError(
            f"{path}: already holds {listing(present)}. Name another folder, or replace files of the same name with "
            "--force (force=True in Python)."
        )
    return folder


def check_file_destination(path: PathLike, force: bool, keep: Sequence[Path] = ()) -> None:
    """As `check_destination`, for one file. Not even `force` replaces one of `keep`."""
    file = Path(path)
    check_destination(file.parent, force=True)
    if file.is_dir() or file.resolve() in [own.resolve() for own in keep]:
        raise InputError(f"{path}: is {'a folder' if file.is_dir() else 'an input'}. Name a new file to write.")
    if file.exists() and not force:
        raise InputError(
            f"{path}: already exists. Name another file, or replace it with --force (force=True in Python)."
        )


def _swap_files(new: Path, folder: Path) -> None:
    """Every old file moves aside before a new one moves in, so a kill leaves one version whole in a draft folder."""
    old = new.with_suffix(".old.draft")
    names = [file.relative_to(new) for file in sorted(new.rglob("*")) if file.is_file()]
    moves = [(folder / name, old / name) for name in names if (folder / name).is_file()]
    moves += [(new / name, folder / name) for name in names]
    done = []
    try:
        for source, destination in moves:
            destination.parent.mkdir(parents=True, exist_ok=True)
            source.replace(destination)
            done.append((source, destination))
    except OSError:
        for source, destination in reversed(done):
            destination.replace(source)
        shutil.rmtree(old, ignore_errors=True)
        raise
    shutil.rmtree(old, ignore_errors=True)


@contextmanager
def locked(folder: Path, wait: bool = True) -> Iterator[None]:
    """Keep out other threads and processes. The lock ends with its process, and leaves no file behind."""
    if sys.platform == "win32":  # it cannot lock a folder
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            raise InputError(f"{folder}: another run is writing there. Wait for it, or name another folder.") from None
        except OSError:
            pass  # some network file systems cannot either
        yield
    finally:
        os.close(handle)


@contextmanager
def naming_a_full_disk(path: PathLike) -> Iterator[None]:
    """TensorFlow and HDF5 each raise errors of their own, which only quote the system's."""
    try:
        yield
    except Exception as error:
        if any(os.strerror(number) in str(error) for number in (errno.ENOSPC, errno.EDQUOT)):
            message = f"{path}: the disk is full. What was there is unchanged. Free some space, or write elsewhere."
            raise OSError(errno.ENOSPC, message) from error
        raise


@contextmanager
def staged(path: PathLike, force: bool) -> Iterator[Path]:
    """Yield a draft folder, and put it in place once it is whole. Files of other names in the destination stay.

    Of two writers at once, the later replaces the earlier whole or, without `force`, is refused.
    """
    folder = check_destination(path, force)
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Inside an existing folder, which may be a mount point, so that each rename stays on one file system.
    draft = (folder if folder.exists() else folder.parent) / f".{folder.name}.{uuid.uuid4().hex[:8]}.draft"
    try:
        with naming_a_full_disk(path):
            draft.mkdir()
            yield draft
        if not folder.exists():
            try:
                draft.rename(folder)
                return
            except OSError:
                if not folder.exists():  # if it does, another writer got there first
                    raise
        # In another thread, which Ctrl-C does not reach, so that old and new files are never left mixed.
        with locked(folder), ThreadPoolExecutor(1) as executor:
            executor.submit(_swap_files, draft, check_destination(path, force)).result()
    finally:
        shutil.rmtree(draft, ignore_errors=True)
