"""The parts in a folder of answers. Beside each is an index, which says that it is ours and which files it answers."""

import hashlib
import json
import os
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..io.files import drafted, write_json
from ..io.progress import track

FORMATS = ("jsonl", "parquet")
PARTS = "answers-" + "[0-9]" * 6
_CHANGED = "changed"


def _encoded(image: str) -> bytes:
    return image.encode(errors="backslashreplace")  # a file's name need not be text


def _write_lines(path: Path, lines: Sequence[str]) -> None:
    with drafted(path) as draft:
        if path.suffix == ".jsonl":
            draft.write_bytes("".join(f"{line}\n" for line in lines).encode())
            return
        import pyarrow as pa
        import pyarrow.parquet as pq

        text, number, truth = pa.string(), pa.float64(), pa.bool_()
        columns = {"image": text, "error": text, "target": text, "status": text, "support": number, "unfamiliar": truth}
        columns |= dict.fromkeys(("classes", "probabilities"), pa.map_(text, number))
        columns |= {"observations": pa.map_(text, truth), "review": pa.list_(text), "json": text}
        rows = []
        for line in lines:
            row = json.loads(line) | {"json": line}
            row |= {key: _encoded(row[key]) for key in ("image", "error") if key in row}
            rows.append({key: row.get(key) for key in columns})
        pq.write_table(pa.Table.from_pylist(rows, pa.schema(columns)), draft, compression="zstd")


def _damaged(part: Path) -> InputError:
    return InputError(f"{part}: is damaged. Delete it, and its images will be explained again.")


def _lines_in(part: Path) -> list[tuple[str, str]]:
    """Each answer's image, and its JSON."""
    try:
        if part.suffix == ".jsonl":
            lines = part.read_text(encoding="utf-8").splitlines()
        else:
            import pyarrow.parquet as pq

            lines = pq.read_table(part, columns=["json"])["json"].to_pylist()
        return [(json.loads(line)["image"], line) for line in lines]
    except (ValueError, KeyError, TypeError, OSError) as error:
        raise _damaged(part) from error


def _index_of(part: Path) -> Path:
    return part.with_name(f"_{part.name}.index")  # readers of Parquet folders skip a name that starts so


def _stamp(path: str, before: int | None = None) -> str | None:
    """What changes when a file does. One that changed after the time `before` may have been read half way."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    if before is not None and status.st_ctime_ns > before:
        return _CHANGED
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _all_parts(folder: Path) -> list[Path]:
    return sorted(part for format in FORMATS for part in folder.glob(f"{PARTS}.{format}"))


class AnswerParts:
    """The answers that a folder holds. An image is its real folder and its name, however its path was spelt."""

    def __init__(self, folder: Path, format: str) -> None:
        self._folder, self._format, self._started = folder, format, time.time_ns()
        self._real_folder = lru_cache(1_024)(os.path.realpath)
        self._outdated: dict[str, tuple[Path, str]] = {}
        self._done = np.empty(0, "S16")

    @property
    def written(self) -> list[Path]:
        return [part for part in _all_parts(self._folder) if _index_of(part).is_file()]

    def identity(self, image: str) -> str:
        folder, name = os.path.split(image)
        return os.path.normcase(os.path.join(self._real_folder(folder), name))

    def _digest(self, identity: str) -> bytes:
        return hashlib.blake2b(_encoded(identity), digest_size=16).digest()

    def adopt(self, working_directory: str) -> None:
        """Index the parts of a folder that was written without indexes."""
        for part in _all_parts(self._folder):
            try:
                lines = _lines_in(part)
            except InputError:
                continue  # someone else's file
            if all({"status", "error"} & set(json.loads(line)) for _, line in lines):
                files = {image: self.identity(os.path.join(working_directory, image)) for image, _ in lines}
                written = part.stat().st_mtime_ns
                write_json(_index_of(part), {image: [file, _stamp(file, written)] for image, file in files.items()})

    def remove(self) -> None:
        for part in self.written:
            part.unlink()
            _index_of(part).unlink()

    def resume(self) -> None:
        """Find what is done. Sorted digests take 16 bytes an image, where a set of paths takes hundreds."""

        def current() -> Iterator[bytes]:
            for part in track(self.written, "Resuming"):
                images = [image for image, _ in _lines_in(part)]
                try:
                    index = json.loads(_index_of(part).read_bytes())
                    entries = [(image, *index[image]) for image in images]
                except (ValueError, KeyError, TypeError) as error:
                    raise _damaged(part) from error
                for image, identity, stamp in entries:
                    if stamp == _stamp(identity):
                        yield self._digest(identity)
                    else:
                        self._outdated[identity] = part, image

        self._done = np.sort(np.fromiter(current(), "S16"))

    def is_done(self, identity: str) -> bool:
        digest = np.array(self._digest(identity), self._done.dtype)
        return bool(self._done.searchsorted(digest) != self._done.searchsorted(digest, "right"))

    def add(self, answers: Sequence[tuple[str, str]]) -> None:
        """Write each image's JSON as a new part. The old answers of files that have changed go first."""
        files, replaced = {image: self.identity(image) for image, _ in answers}, defaultdict(set)
        for identity in self._outdated.keys() & files.values():
            part, image = self._outdated.pop(identity)
            replaced[part].add(image)
        for part, images in replaced.items():
            _write_lines(part, [line for image, line in _lines_in(part) if image not in images])
        written = self.written
        last = int(written[-1].stem[-6:]) if written else 0
        names = (self._folder / f"answers-{number:06}.{self._format}" for number in count(last + 1))
        part = next(name for name in names if not name.exists())
        write_json(_index_of(part), {image: [file, _stamp(file, self._started)] for image, file in files.items()})
        _write_lines(part, [line for _, line in answers])
