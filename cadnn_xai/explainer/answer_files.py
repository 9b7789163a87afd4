"""Explain image files into a folder, and go on from what it already holds."""

import hashlib
import json
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

import numpy as np

from ..data.readers.decoding import FULL_WHITE
from ..data.readers.images import as_places, walk_images
from ..errors import InputError, listing, require_choice
from ..io.files import PathLike, check_destination, locked, write_json
from ..io.progress import track
from .answer_parts import FORMATS, PARTS, Parts

if TYPE_CHECKING:
    from .explainer import Explainer

_JOB = "_job.json"  # readers of Parquet folders skip a name that starts so
_STARTED_IN = "working directory"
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
        raise InputError(
            "Parquet needs pyarrow. Install it, or the extra that has it: pip install 'cadnn-xai[parquet]'"
        )
    return check_destination(output, force or (Path(output) / _JOB).is_file())


def _fingerprint(explainer: "Explainer") -> str:
    ontology, network = explainer.ontology, explainer.network
    described = (asdict(explainer.schema), ontology.axiom_texts(), ontology.aliases, network.describe())
    rest = explainer.image_shape, explainer.provenance.resize, explainer.justifier.evidence
    digest = hashlib.sha256(json.dumps([described, rest], sort_keys=True).encode())
    for name in sorted(network.models):
        for weights in network.models[name].get_weights():
            digest.update(np.asarray(weights).tobytes())
    return digest.hexdigest()


def _begin(folder: Path, parts: Parts, job: dict[str, Any], force: bool) -> str:
    """Check that the folder's answers are this job's. Returns the directory that its relative paths start from."""
    try:
        earlier = dict(json.loads((folder / _JOB).read_bytes()))
    except (OSError, ValueError, TypeError):
        earlier = {}
    started_in = earlier.pop(_STARTED_IN, os.getcwd())
    if earlier and "indexed" not in earlier:
        parts.adopt(started_in)
        earlier |= {"indexed": True, "white level": FULL_WHITE}
    if force:
        parts.remove()
    if not parts.written:
        started_in = os.getcwd()
    elif other := [key for key in {**earlier, **job} if earlier.get(key) != job.get(key)]:
        raise InputError(
            f"{folder}: holds answers that were made with another {listing(other)}; see {_JOB}. Run it as before, "
            "name another folder, or start afresh with --force (force=True in Python)."
        )
    for stale in [*folder.glob(f".{PARTS}.*.draft"), *folder.glob(f"._{PARTS}.*.draft")]:
        stale.unlink()
    write_json(folder / _JOB, job | {_STARTED_IN: started_in})
    parts.resume()
    return str(started_in)


def _write_parts(answers: Iterable[tuple[str, str]], parts: Parts) -> None:
    waiting, since = list[tuple[str, str]](), time.monotonic()

    def write() -> None:
        nonlocal waiting, since
        # Emptied first: after Ctrl-C in the middle, these may be explained again, but are never written twice.
        full, waiting = waiting, []
        parts.add(full)
        since = time.monotonic()

    try:
        for answer in answers:
            waiting.append(answer)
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

    Called again, it explains only the images that the folder lacks or that have changed. `force` starts afresh.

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

    parts = Parts(folder, format)

    def remaining() -> Iterator[str]:
        may_repeat, listed = not isinstance(places, Sequence) or len(places) > 1, set()
        for image in walk_images(places):
            if (identity := parts.identity(image)) in listed:
                continue
            if may_repeat:
                listed.add(identity)
            if parts.is_done(identity):
                written["earlier"] += 1
            else:  # the relative paths in one folder all start from the same place
                yield image if started_in == os.getcwd() else os.path.abspath(image)

    def lines() -> Iterator[tuple[str, str]]:
        for answer in answers if options.get("ray") else track(answers, "Explaining"):
            written["unreadable" if answer.error else "explained"] += 1
            yield str(answer.image), json.dumps(answer.to_dict())

    answers = self.stream(remaining(), **options)  # this checks the options, and reads nothing yet
    asked = {key: value for key, value in options.items() if key not in _FREE_OPTIONS and value not in (None, {})}
    asked = {"reading": self.justifier.reading, "reasons": self.justifier.reasons} | asked
    job = {"explainer": _fingerprint(self), "white level": self.provenance.white_level, "format": format}
    job |= {"indexed": True, **asked}
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder, wait=False), closing(answers):
        started_in = _begin(folder, parts, json.loads(json.dumps(job, default=float)), force)
        _write_parts(lines(), parts)
    return written
