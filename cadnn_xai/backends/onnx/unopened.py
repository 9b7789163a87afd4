"""A model that will run on ONNX Runtime, before we know how it takes its images."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, Self

import numpy as np

from ...errors import InputError, listing
from ...io.progress import log
from ...logic.names import loosely
from ..classifier import Classifier
from ..opening.unopened import Unopened, wrong_shape
from ..original import Original
from ..pixel_scales import scaled
from . import arrays
from .classifier import OnnxClassifier
from .graph import Tensor
from .sessions import Arrays
from .wrapping import Converted, published_scale, require_same

_USUAL_NAMES = ("logits", "scores", "probabilities", "probs", "classes", "predictions")


def _class_output(name: str, outputs: Arrays, wanted: str | None) -> str:
    shapes = {key: np.shape(array)[1:] for key, array in outputs.items() if isinstance(array, np.ndarray)}
    described = listing(f"{key} {shape}" for key, shape in shapes.items())
    rows = [
        key
        for key, shape in shapes.items()
        if np.prod(shape) == max(shape, default=1) and outputs[key].dtype.kind == "f" and outputs[key].ndim
    ]
    if wanted is not None:
        key = list(outputs)[int(wanted)] if str(wanted).isdecimal() and int(wanted) < len(outputs) else wanted
        if key not in rows:
            raise InputError(f"{name}: has no output {wanted!r} of class scores. For one image it gives: {described}.")
        return key
    if not rows and any(isinstance(output, list) for output in outputs.values()):
        raise InputError(f"{name}: gives its scores as a list of dicts. Export it as an array, with zipmap=False.")
    if not rows or any("box" in key.lower() or shape[1:] == (4,) for key, shape in shapes.items()):
        raise InputError(
            f"{name}: gives no single row of class scores for an image, but {described}. It looks like a detector or "
            "a segmenter, and only classifiers can be explained. Crop the objects, and give a classifier of those."
        )
    if len(rows) > 1 and len(rows := [key for key in rows if key.lower() in _USUAL_NAMES]) != 1:
        raise InputError(f"{name}: has several outputs: {described}. Name the one with the classes, by --model-output.")
    return rows[0]


class UnopenedOnnx(Unopened):
    """A stated `preprocessing` takes the place of a published one. `columns` are the outputs to keep, if not all."""

    def __init__(
        self, original: Original, preprocessing: str, output: str | None, columns: Sequence[int] | None = None
    ) -> None:
        self._original, self._stated, self._output, self._columns = original, preprocessing, output, columns
        self.image_shape, self.is_exclusive = original.image_shape, original.is_exclusive
        self.takes_any_size = None in self.image_shape[:2]
        names = original.class_names
        self.class_names = names if columns is None else [names[column] for column in columns]
        if original.published and preprocessing == "none":
            self.published_resize = original.published.resize
        self._converted: Callable[[tuple[int, ...]], Converted] = cache(partial(Converted, original))

    def for_classes(self, classes: Sequence[str]) -> Self:
        """An ImageNet model calls one class "goldfinch, Carduelis carduelis", and either name will do."""
        names = self._original.class_names
        spellings = [{loosely(name), *map(loosely, name.split(","))} for name in names]
        matches = [[column for column, known in enumerate(spellings) if loosely(name) in known] for name in classes]
        if len(names) <= len(classes) or not any(matches):
            return self
        for name, columns in zip(classes, matches, strict=True):
            if len(columns) != 1:
                options = f" It could be: {listing(repr(names[column]) for column in columns)}." * bool(columns)
                raise InputError(
                    f"{self._original.name}: {'several' if columns else 'none'} of its {len(names):,} classes "
                    f"{'are' if columns else 'is'} called {name!r}. Name each class as its config.json "
                    f"does.{options}"
                )
        log.info(
            "Keeping %d of the model's %s classes, which then compete only with each other", len(classes), len(names)
        )
        return type(self)(self._original, self._stated, self._output, [column for (column,) in matches])

    def _scaled(self, images: Any, preprocessing: str, xp: Any = np) -> Any:
        return published_scale(self._original, images, xp) if self.published_resize else scaled(images, preprocessing)

    def _kept(self, scores: Any, xp: Any = np) -> Any:
        rows = xp.reshape(scores, (-1, int(np.prod(scores.shape[1:]))))
        return rows if self._columns is None else xp.take(rows, self._columns, 1)

    def _require_shape(self, image_shape: Sequence[int]) -> None:
        if any(side not in (None, given) for side, given in zip(self.image_shape, image_shape, strict=True)):
            raise wrong_shape(self.image_shape, image_shape)

    def scores(self, images: np.ndarray, preprocessing: str) -> np.ndarray | None:
        self._require_shape(images.shape[1:])
        outputs = self._original.outputs(self._original.inputs(self._scaled(images.astype(np.float32), preprocessing)))
        if outputs is None:
            return None
        scores = outputs[_class_output(self._original.name, outputs, self._output)]
        return np.asarray(self._kept(scores), np.float32) if len(scores) == len(images) else None

    def classifier(self, image_shape: tuple[int, ...], preprocessing: str) -> OnnxClassifier:
        def after(output: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
            return self._kept(output, arrays), {}

        converted = self._converted(image_shape)
        output = _class_output(self._original.name, converted.examples, self._output)
        return converted.classifier(
            image_shape, lambda images: self._scaled(images, preprocessing, arrays), output, after
        )

    def verify(self, classifier: Classifier, images: np.ndarray, preprocessing: str) -> None:
        require_same(self._original, np.asarray(self.scores(images, preprocessing)), classifier, images)
