"""Read a user's text, and write results so that an interruption never damages what was there."""

import errno
import glob
import hashlib
import json
import os
import shutil
import sys
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import charset_normalizer

from ..errors import InputError, listing

PathLike = str | os.PathLike[str]
_FULL_DISK, _TOO_LARGE = (errno.ENOSPC, errno.EDQUOT), errno.EFBIG


def read_bytes(path: Path, most_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error
    if len(data) > most_bytes:
        raise InputError(f"{path}: is larger than the limit of {most_bytes >> 20} MB. Split it, or give a part of it.")
    return data


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def decode(data: bytes, path: object) -> str:
    matches = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10)
    # Windows-1252 fits almost any bytes, and can score better on a short text. UTF-8 never fits by chance.
    match = max(matches, key=lambda match: "utf_8" in match.could_be_from_charset, default=None)
    if match is None:
        raise InputError(f"{path}: is not text. Save it as UTF-8.")
    return str(match).lstrip("\ufeff")


def _remove(draft: Path) -> None:
    shutil.rmtree(draft, ignore_errors=True)
    with suppress(OSError):
        draft.unlink()


def _clear_abandoned(home: Path, name: str) -> None:
    """Remove the drafts of `name` that a killed run left. A live writer holds its draft's lock."""
    from filelock import FileLock  # slow to import

    for leftover in sorted(home.glob(f".{glob.escape(name)}.{'[0-9a-f]' * 8}*.draft")):
        lock = home / f"{leftover.name[: len(name) + 10]}.lock.draft"
        with suppress(OSError, NotImplementedError):
            with FileLock(lock, timeout=0):
                _remove(leftover)
            _remove(lock)


@contextmanager
def _draft_of(path: PathLike, home: Path, name: str) -> Iterator[Path]:
    """A free name in `home`, which is gone afterwards."""
    from filelock import FileLock

    draft = home / f".{name}.{uuid.uuid4().hex[:8]}.draft"
    lock = FileLock(draft.with_suffix(".lock.draft"))
    try:
        with naming_failed_writes(path):
            with suppress(NotImplementedError):  # some network file systems cannot lock
                lock.acquire()
            yield draft
    finally:
        _remove(draft)
        lock.release()
        _remove(Path(lock.lock_file))


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """Yield a name beside the file to write to, then rename."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with _draft_of(path, path.parent, path.name) as draft:
        yield draft
        draft.replace(path)
    _clear_abandoned(path.parent, path.name)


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
    if file.is_dir() or file.resolve() in [kept.resolve() for kept in keep]:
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


class WriteFailed(OSError):
    def __str__(self) -> str:
        return str(self.strerror)


@contextmanager
def naming_failed_writes(path: PathLike) -> Iterator[None]:
    """The system names no file when a write fails. TensorFlow and HDF5 raise errors of their own, which quote it."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        if isinstance(error, WriteFailed) and ".draft" not in str(error):
            raise
        number = getattr(error, "errno", None) if isinstance(error, OSError) else None
        number = next((known for known in (*_FULL_DISK, _TOO_LARGE) if os.strerror(known) in str(error)), number)
        if number in _FULL_DISK:
            cause = "the disk is full. Free some space, or write elsewhere."
        elif number == _TOO_LARGE or (number and not getattr(error, "filename", None)):
            cause = f"cannot be written ({os.strerror(number)}). Write elsewhere."
        else:
            raise
        raise WriteFailed(number, f"{path}: {cause} What was there is unchanged.") from error


def _renamed(draft: Path, folder: Path) -> bool:
    if folder.exists():
        return False
    try:
        draft.rename(folder)
    except OSError:
        if folder.exists():  # another writer got there first
            return False
        raise
    return True


@contextmanager
def staged(path: PathLike, force: bool) -> Iterator[Path]:
    """Yield a draft folder, and put it in place once it is whole. Files of other names in the destination stay.

    Of two writers at once, the later replaces the earlier whole or, without `force`, is refused.
    """
    folder = check_destination(path, force)
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Inside an existing folder, which may be a mount point, so that each rename stays on one file system.
    with _draft_of(path, folder if folder.exists() else folder.parent, folder.name) as draft:
        draft.mkdir()
        yield draft
        if not _renamed(draft, folder):
            # In another thread, which Ctrl-C does not reach, so that old and new files are never left mixed.
            with locked(folder), ThreadPoolExecutor(1) as executor:
                executor.submit(_swap_files, draft, check_destination(path, force)).result()
    for home in (folder, folder.parent):  # only now, since an abandoned draft may have been the one whole version
        _clear_abandoned(home, folder.name)
