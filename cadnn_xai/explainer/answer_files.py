"""A folder of answers, in parts that are each written whole. The parts are the only record of what is done."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np

from ..data.readers.images import as_places, walk_images
from ..errors import InputError, listing, require_choice
from ..io.files import PathLike, check_destination, drafted, locked, write_json
from ..io.progress import track

if TYPE_CHECKING:
    from .explainer import Explainer

FORMATS = ("jsonl", "parquet")
_JOB = "_job.json"  # readers of Parquet folders skip a name that starts so
_PARTS = "answers-" + "[0-9]" * 6
_MOST_ROWS, _MOST_SECONDS = 5_000, 60
_FREE_OPTIONS = ("keep_going", "ray", "time_limit")  # they may change from one run to the next


class Written(TypedDict):
    """`explained` and `unreadable` count this run's images, and `earlier` those that it found done."""

    output: str
    explained: int
    unreadable: int
    earlier: int


def check_answers_folder(output: PathLike, format: str, force: bool) -> Path:
    require_choice("format", format, FORMATS)
    if format == "parquet" and not find_spec("pyarrow"):
        raise InputError("Parquet needs pyarrow. Install it, or the extra that has it: pip install 'cadnn-xai[ray]'")
    return check_destination(output, force or (Path(output) / _JOB).is_file())


def _encoded(image: str) -> bytes:
    return image.encode(errors="backslashreplace")  # a file's name need not be text


def _write_part(path: Path, lines: Sequence[str]) -> None:
    with drafted(path) as draft:
        if path.suffix == ".jsonl":
            draft.write_bytes("".join(f"{line}\n" for line in lines).encode())
            return
        import pyarrow as pa
        import pyarrow.parquet as pq

        text, number, truth = pa.string(), pa.float64(), pa.bool_()
        columns = {"image": text, "error": text, "target": text, "status": text, "support": number, "unfamiliar": truth}
        columns |= dict.fromkeys(("classes", "probabilities"), pa.map_(text, number))
        columns |= {"observations": pa.map_(text, truth), "json": text}
        rows = []
        for line in lines:
            row = json.loads(line) | {"json": line}
            row |= {key: _encoded(row[key]) for key in ("image", "error") if key in row}
            rows.append({key: row.get(key) for key in columns})
        pq.write_table(pa.Table.from_pylist(rows, pa.schema(columns)), draft, compression="zstd")


def _images_in(part: Path) -> list[str]:
    try:
        if part.suffix == ".jsonl":
            with part.open("rb") as file:
                return [json.loads(line)["image"] for line in file]
        import pyarrow.parquet as pq

        return list(pq.read_table(part, columns=["image"])["image"].to_pylist())
    except (ValueError, KeyError, TypeError, OSError) as error:
        raise InputError(f"{part}: is damaged. Delete it, and its images will be explained again.") from error


def _done_in(parts: Sequence[Path]) -> Callable[[str], bool]:
    """Whether an image is in the parts. Sorted digests take 16 bytes an image, where a set of paths takes hundreds."""

    def digest(image: str) -> bytes:
        return hashlib.blake2b(_encoded(image), digest_size=16).digest()

    done = np.fromiter((digest(image) for part in track(parts, "Resuming") for image in _images_in(part)), "S16")
    done.sort()

    def is_done(image: str) -> bool:
        own = np.array(digest(image), done.dtype)
        return bool(done.searchsorted(own) != done.searchsorted(own, "right"))

    return is_done


def _fingerprint(explainer: "Explainer") -> str:
    ontology, network = explainer.ontology, explainer.network
    described = (asdict(explainer.schema), ontology.axiom_texts(), ontology.aliases, network.describe())
    rest = explainer.image_shape, explainer.resize, explainer.justifier.evidence
    digest = hashlib.sha256(json.dumps([described, rest], sort_keys=True).encode())
    for name in sorted(network.models):
        for weights in network.models[name].get_weights():
            digest.update(np.asarray(weights).tobytes())
    return digest.hexdigest()


def _parts_to_keep(folder: Path, job: dict[str, Any], force: bool) -> list[Path]:
    parts = sorted(part for own in FORMATS for part in folder.glob(f"{_PARTS}.{own}"))
    if parts and not force:
        try:
            earlier = dict(json.loads((folder / _JOB).read_bytes()))
        except (ValueError, TypeError):
            earlier = {}
        if other := [key for key in {**earlier, **job} if earlier.get(key) != job.get(key)]:
            raise InputError(
                f"{folder}: holds answers that were made with another {listing(other)}; see {_JOB}. Run it as before, "
                "name another folder, or start afresh with --force (force=True in Python)."
            )
    for stale in [*(parts if force else ()), *folder.glob(f".{_PARTS}.*.draft")]:
        stale.unlink()
    write_json(folder / _JOB, job)
    return [] if force else parts


def _write_parts(lines: Iterable[str], folder: Path, number: int, format: str) -> None:
    waiting, since = list[str](), time.monotonic()

    def write() -> None:
        nonlocal waiting, since, number
        # Emptied first: after Ctrl-C in the middle, these may be explained again, but are never written twice.
        full, waiting, number = waiting, [], number + 1
        _write_part(folder / f"answers-{number:06}.{format}", full)
        since = time.monotonic()

    try:
        for line in lines:
            waiting.append(line)
            if len(waiting) == _MOST_ROWS or time.monotonic() - since > _MOST_SECONDS:
                write()
    finally:
        if waiting:
            write()


def write_answers(
    self: "Explainer",
    images: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    format: str = "jsonl",
    force: bool = False,
    **options: Any,
) -> Written:
    """Explain image files into a folder of `jsonl` or `parquet` parts. `options` are those of `stream`.

    Called again, it explains only the images that the folder lacks. `force` starts afresh.

    >>> import cadnn_xai as cx
    >>> from PIL import Image
    >>> train, test = cx.load_fashion_mnist()
    >>> explainer = cx.fit_cadnn(train, backbone="mlp", epochs=1)
    >>> Image.fromarray(test.images[0, ..., 0]).save("garment.png")
    >>> [explainer.write_answers("garment.png", "answers")["explained"] for _ in range(2)]
    [1, 0]
    """
    folder = check_answers_folder(output, format, force)
    places = as_places(images, must_exist=not options.get("keep_going"))
    if hasattr(places, "shape"):
        raise InputError("Answers are matched to images by path, so give files or folders. For arrays, use `stream`.")
    written = Written(output=str(output), explained=0, unreadable=0, earlier=0)

    def remaining() -> Iterator[str]:
        for image in walk_images(places):
            if is_done(image):
                written["earlier"] += 1
            else:
                yield image

    def lines() -> Iterator[str]:
        for answer in answers if options.get("ray") else track(answers, "Explaining"):
            written["unreadable" if answer.error else "explained"] += 1
            yield json.dumps(answer.to_dict())

    answers = self.stream(remaining(), **options)  # this checks the options, and reads nothing yet
    asked = {key: value for key, value in options.items() if key not in _FREE_OPTIONS and value not in (None, {})}
    asked = {"reading": self.justifier.reading, "reasons": self.justifier.reasons} | asked
    job = {"explainer": _fingerprint(self), "format": format, "working directory": os.getcwd(), **asked}
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder, wait=False), closing(answers):
        parts = _parts_to_keep(folder, json.loads(json.dumps(job, default=float)), force)
        is_done = _done_in(parts)
        _write_parts(lines(), folder, int(parts[-1].stem[-6:]) if parts else 0, format)
    return written
