"""Explain image files into a folder, and go on from what it already holds."""

import hashlib
import json
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypedDict

from ..data.readers.decoding import FULL_WHITE
from ..data.readers.images import as_places, walk_images
from ..errors import InputError, require_choice
from ..io.files import PathLike, locked
from ..io.progress import track
from ..io.resuming import JobFolder
from .answer_parts import FORMATS, PARTS, AnswerParts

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


def check_answers_folder(output: PathLike, format: str, force: bool) -> JobFolder:
    require_choice("format", format, FORMATS)
    if format == "parquet" and not find_spec("pyarrow"):
        raise InputError(
            "Parquet needs pyarrow. Install it, or the extra that has it: pip install 'cadnn-xai[parquet]'"
        )
    return JobFolder(output, _JOB, force)


def _fingerprint(explainer: "Explainer") -> str:
    ontology, network = explainer.ontology, explainer.network
    described = (asdict(explainer.schema), ontology.axiom_texts(), ontology.aliases, network.describe())
    rest = explainer.image_shape, explainer.provenance.resize, explainer.justifier.evidence
    digest = hashlib.sha256(json.dumps([described, rest], sort_keys=True).encode())
    if explainer.proof:
        digest.update(json.dumps([asdict(explainer.justifier.review_rule), explainer.promise]).encode())
    for weights in network.weights():
        digest.update(weights.tobytes())
    return digest.hexdigest()


def _begin(folder: JobFolder, parts: AnswerParts, job: dict[str, Any], force: bool) -> str:
    """Check that the folder's answers are this job's. Returns the directory that its relative paths start from."""
    earlier = folder.earlier() or {}
    started_in = str(earlier.get(_STARTED_IN, os.getcwd()))
    if earlier and "indexed" not in earlier:
        parts.adopt(started_in)
        earlier |= {"indexed": True, "white level": FULL_WHITE}
    resumes = bool(parts.written) and not force
    place = {_STARTED_IN: started_in if resumes else os.getcwd()}
    folder.begin(job | place, earlier | place if resumes else None, "answers that were", parts.remove)
    for stale in [*folder.path.glob(f".{PARTS}.*.draft"), *folder.path.glob(f"._{PARTS}.*.draft")]:
        stale.unlink()
    parts.resume()
    return place[_STARTED_IN]


def _write_parts(answers: Iterable[tuple[str, str]], parts: AnswerParts) -> None:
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

    parts = AnswerParts(folder.path, format)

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
    folder.path.mkdir(parents=True, exist_ok=True)
    with locked(folder.path, wait=False), closing(answers):
        started_in = _begin(folder, parts, job, force)
        _write_parts(lines(), parts)
    return written
