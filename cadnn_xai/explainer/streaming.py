"""Explain any number of images in bounded memory, giving each answer as it is ready."""

import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..backends.batching import BATCHES_PER_SHARD, batch_size_for
from ..cluster import map_on_ray
from ..data.dataset import Images
from ..data.readers.images import as_places, read_image, walk_images, with_contents
from ..errors import InputError
from ..io.files import PathLike
from ..io.storage import batches
from ..logic.justify.explanation import Explanation
from ..logic.justify.inquiry import TIME_LIMIT, AnswerRules
from ..scores import Scores

if TYPE_CHECKING:
    from .explainer import Explainer

_BATCHES_AHEAD = 2
_MOST_SHARD_BYTES = 64 << 20

ImageStream = Images | PathLike | Iterable[PathLike | np.ndarray]
# What an image is called, and its path, its file's bytes or its pixels.
_Item = tuple[str | int, Any]


@dataclass(frozen=True)
class Answer:
    """`image` is a file's path, or an array's position. It has an `explanation` or, if it is unreadable, an `error`."""

    image: str | int
    explanation: Explanation | None = None
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return {"image": self.image, **(self.explanation.to_dict() if self.explanation else {"error": self.error})}

    def __str__(self) -> str:
        return f"{self.image}\n{self.explanation or f'Error: {self.error}'}"


class _Batch(NamedTuple):
    """`pixels` has a row for each name that has no error."""

    names: list[str | int]
    errors: list[str | None]
    pixels: np.ndarray


_Scored = tuple[_Batch, Scores, np.ndarray | None]


@dataclass(frozen=True)
class Question:
    """What is asked of each image. It is called with some images, here or on a worker."""

    explainer: "Explainer"
    rules: AnswerRules
    target: str | None
    why_not: str | None
    intervene: Mapping[str, float]

    def __post_init__(self) -> None:
        for name in (self.target, self.why_not):
            if name is not None:
                self.explainer.ontology.expression(name)
        if self.intervene:
            self.explainer.overrides(self.intervene, 1)

    def _decoded(self, items: Sequence[_Item]) -> _Batch:
        shape, rows, errors = self.explainer.image_shape, [], list[str | None]([None] * len(items))
        reading = self.explainer.provenance.resize, self.explainer.provenance.white_level
        for index, (_, image) in enumerate(items):
            try:
                rows.append(image if isinstance(image, np.ndarray) else read_image(image, shape, *reading))
            except InputError as error:
                errors[index] = str(error)
        return _Batch([name for name, _ in items], errors, np.stack(rows) if rows else np.empty((0, *shape), np.uint8))

    def _scored(self, decoding: Future[_Batch]) -> _Scored:
        batch = decoding.result()
        return batch, *self.explainer.observe(batch.pixels, self.intervene)

    def _justified(self, batch: _Batch, scores: Scores, given: np.ndarray | None) -> Iterator[Answer]:
        explanations = self.explainer.justifier.stream(scores, self.rules, self.target, self.why_not, given)
        for name, error in zip(batch.names, batch.errors, strict=True):
            yield Answer(name, None if error else next(explanations), error)

    def answers(self, items: Iterator[_Item]) -> Generator[Answer, None, None]:
        """While one batch is justified, threads decode the next ones and run the network on them.

        Two run the network, since one would leave the cores idle whenever it waited for Python's lock.
        """
        size, ahead = batch_size_for(self.explainer.image_shape), 0
        waiting: deque[Future[_Scored]] = deque()
        with ThreadPoolExecutor(1) as decoder, ThreadPoolExecutor(_BATCHES_AHEAD) as runner:
            try:
                while (batch := list(islice(items, size))) or waiting:
                    if batch:
                        waiting.append(runner.submit(self._scored, decoder.submit(self._decoded, batch)))
                    if len(waiting) > ahead or not batch:
                        yield from self._justified(*waiting.popleft().result())
                        ahead = _BATCHES_AHEAD  # only now, so that nothing delays the first answer
            finally:
                for executor in (decoder, runner):
                    executor.shutdown(wait=False, cancel_futures=True)

    def __call__(self, shard: Sequence[_Item]) -> list[Answer]:
        return list(self.answers(iter(shard)))


def _items(explainer: "Explainer", images: Any) -> Iterator[_Item]:
    if hasattr(images, "shape"):
        yield from enumerate(chain.from_iterable(batches(explainer.pixels(images), 64)))
        return
    for position, image in enumerate(images):
        if isinstance(image, str | os.PathLike):
            yield from ((path, path) for path in walk_images([image]))
        else:
            yield position, explainer.pixels(np.asarray(image)[None])[0]


def _shards(items: Iterator[_Item], most: int) -> Iterator[list[_Item]]:
    shard, size = [], 0
    for item in items:
        shard.append(item)
        with suppress(OSError):  # the worker reports it
            size += os.path.getsize(item[1]) if isinstance(item[1], str) else 0
        if len(shard) == most or size > _MOST_SHARD_BYTES:
            yield shard
            shard, size = [], 0
    if shard:
        yield shard


def _on_ray(question: Question, items: Iterator[_Item], address: str) -> Generator[Answer, None, None]:
    shards = _shards(items, BATCHES_PER_SHARD * batch_size_for(question.explainer.image_shape))
    with closing(map_on_ray(question, shards, address, "Explaining", with_contents)) as results:
        yield from chain.from_iterable(results)


def _stopping_at_errors(answers: Generator[Answer, None, None]) -> Generator[Answer, None, None]:
    with closing(answers):
        for answer in answers:
            if answer.error:
                raise InputError(f"{answer.error} To record such files and go on, add --keep-going (keep_going=True).")
            yield answer


def stream(
    self: "Explainer",
    images: ImageStream,
    *,
    target: str | None = None,
    intervene: Mapping[str, float] | None = None,
    time_limit: float = TIME_LIMIT,
    reading: str | None = None,
    reasons: int | str | None = None,
    why_not: str | None = None,
    keep_going: bool = False,
    ray: str | None = None,
) -> Generator[Answer, None, None]:
    """As `explain`, but gives each image's `Answer` as it is ready, in order and in bounded memory.

    An answer has `image` (a path or a position), `explanation`, `error` and `to_dict`.

    Args:
        images: also any iterable of files, folders or single images, which is read a few batches ahead.
        intervene: one value for each concept that it sets.
        keep_going: give an unreadable file an answer with an `error`, rather than raise `InputError` there.
        ray: `local` to use Ray on this machine's cores, or a cluster's address. All the images are listed first.

    >>> import cadnn_xai as cx
    >>> train, test = cx.load_fashion_mnist()
    >>> explainer = cx.fit_cadnn(train, backbone="mlp", epochs=1)
    >>> for answer in explainer.stream([test.images[0], "lost.png"], keep_going=True):
    ...     print(answer.image, answer.error or len(answer.explanation.observations))
    0 10
    lost.png lost.png: cannot be read as an image (No such file or directory). Replace or remove it.
    """
    question = Question(self, self.justifier.rules(reading, reasons, time_limit), target, why_not, intervene or {})
    if not hasattr(images, "shape"):
        self.provenance.warn_if_cropped()
    items = _items(self, as_places(images, must_exist=not keep_going))
    answers = _on_ray(question, items, ray) if ray else question.answers(items)
    return answers if keep_going else _stopping_at_errors(answers)
