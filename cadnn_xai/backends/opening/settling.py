"""Open a user's classifier, and settle how it takes its images and what its outputs mean."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ...data.dataset import ConceptDataset
from ...data.readers.images import typical_shape
from ...data.readers.rereading import read_again
from ...errors import InputError, require_choice, warn
from ...io.progress import log
from ...logic.names import loosely
from ...scores import CLASS_SCORES
from ..classifier import Classifier, resolve_layer
from ..doors import unopened
from ..pixel_scales import PREPROCESSINGS, preprocessings_for
from .agreement import Agreement
from .conventions import Convention, Trials
from .outputs import check_kind, check_outputs, expected_orders, in_order, kind_of_scores, ordered_classes
from .unopened import Unopened

_LARGEST_SIDE = 384
_IMAGES_FOR_STATISTICS, _IMAGES_FOR_A_LOOK, _EVERY_VERIFIED = 96, 4, 6


@dataclass(frozen=True)
class Opened:
    """A classifier, with the pixel scale that it applies and the kind of its scores.

    `listed_classes` are the classes as the data had them, before they were put in the order of the outputs.
    """

    classifier: Classifier
    preprocessing: str
    class_scores: str
    listed_classes: tuple[str, ...]


def _check_deterministic(classifier: Classifier, images: np.ndarray) -> None:
    def first_to_vary(layers: Sequence[str]) -> str | None:
        first, second = (classifier.run(images, layers)[1] for _ in range(2))
        return next((n for n in layers if not np.allclose(first[n], second[n], atol=1e-6, equal_nan=True)), None)

    if first_to_vary([*classifier.default_layers(), list(classifier.layers)[-1]]):
        raise InputError(
            "The model gives different results for the same images, from its layer "
            f"{first_to_vary(list(classifier.layers))!r} on. A Keras layer called with training=True stays random, and "
            "so does a PyTorch model that was exported without eval(). Build the model without that, and load the "
            "same weights."
        )


def _first_shape(model: Unopened, data: ConceptDataset) -> tuple[int, ...]:
    """The shape to try first: the stated one, or else the model's own, or else that of the files."""
    if data.files is None:
        return tuple(data.images.shape[1:])
    *size, channels = model.image_shape
    if "image_shape" in data.stated:
        size = list(data.images.shape[1:3])
    elif None in size:
        usual = model.usual_size or typical_shape(list(map(Path, data.files)), data.resize, _LARGEST_SIDE)[:2]
        size = [side or other for side, other in zip(size, usual, strict=True)]
    return tuple(int(side) for side in (*size, channels or data.images.shape[3]))  # type: ignore[arg-type]


def _as_settled(data: ConceptDataset, convention: Convention, classes: list[str]) -> ConceptDataset:
    if (convention.image_shape, convention.resize) != (data.images.shape[1:], data.resize):
        if data.files is None:
            raise InputError(
                f"The model needs images of shape {convention.image_shape}, but the validation images are arrays of "
                f"shape {data.images.shape[1:]}. Resize them, or load them from their files."
            )
        data = read_again(data, convention.image_shape, convention.resize)
    return data.select(classes=classes)


def _settled_inputs(
    model: Unopened,
    build: Callable[[tuple[int, ...], str], Classifier],
    trials: Trials,
    data: ConceptDataset,
    preprocessing: str | None,
    layers: Sequence[str],
) -> Convention:
    is_open = data.files is not None and "resize" not in data.stated
    resize = model.published_resize if is_open and model.published_resize else data.resize
    current = Convention(preprocessing or "none", _first_shape(model, data), resize)
    if current.preprocessing not in preprocessings_for(current.image_shape[2]):
        raise InputError(f"The preprocessing {preprocessing!r} is for RGB, but the images are {current.image_shape}.")
    if data.files is not None and model.takes_any_size:
        current = trials.size(current, "image_shape" in data.stated)
    if not trials.takes(current.image_shape):
        raise InputError(f"The model cannot take images of shape {current.image_shape}. Give its size as --image-size.")
    classifier = build(current.image_shape, current.preprocessing)
    for name in layers:
        resolve_layer(classifier.layers, name)  # a wrong name is refused before the trials

    def misfit(convention: Convention) -> float:
        return model.statistics_misfit(_sampled(trials, convention), convention.preprocessing)

    _check_deterministic(classifier, _sampled(trials, current)[:_IMAGES_FOR_A_LOOK])
    if model.published_resize:
        return current
    if data.files is not None:
        current = trials.reading(current, "resize" in data.stated)
    if preprocessing or model.scales_itself(current.image_shape):
        current = trials.checked_scale(current, stated=bool(preprocessing))
    else:
        current = trials.scale(current, misfit)
    if "classes" in data.stated and not preprocessing and (order := trials.order_in_rgb(current, misfit)):
        other = ",".join(in_order(data.classes, order)) if data.classes[1:] else f"'not {data.classes[0]}'"
        raise InputError(
            f"The labels refute this order of the classes, unless the model takes BGR pixels. If it does, give "
            f"{current.flag('preprocessing')}. If it takes RGB, give --classes {other}."
        )
    return current


def _sampled(trials: Trials, convention: Convention) -> np.ndarray:
    return trials.images(convention.image_shape, convention.resize, min(_IMAGES_FOR_STATISTICS, len(trials.labels)))


def _as_spelt(name: str, spellings: Mapping[str, str]) -> str:
    """A model's name for a class may be a list of synonyms."""
    return next((spellings[key] for key in map(loosely, (name, *name.split(","))) if key in spellings), name)


def open_classifier(
    model: Any,
    data: ConceptDataset,
    validation: ConceptDataset | None,
    *,
    layers: Sequence[str] | None = None,
    preprocessing: str | None = None,
    class_scores: str | None = None,
    model_output: str | None = None,
    custom_objects: Mapping[str, Any] | None = None,
    safe_mode: bool = True,
) -> tuple[Opened, ConceptDataset, ConceptDataset | None]:
    """The classifier, and the data as it takes them: at its size, and with the classes in the order of its outputs.

    What the user has not stated is worked out from the model and the labels. What the labels refute is refused.
    """
    if isinstance(model, Opened):
        return model, data, validation
    require_choice("preprocessing", preprocessing or "none", PREPROCESSINGS)
    require_choice("kind of class scores", class_scores or "softmax", CLASS_SCORES)
    source = unopened(model, preprocessing or "none", model_output, custom_objects, safe_mode).for_classes(data.classes)

    def run(images: np.ndarray, scale: str) -> np.ndarray | None:
        if (scores := source.scores(images, scale)) is not None:
            check_outputs(scores.shape[1], data)
        return scores

    spellings = {loosely(name): name for name in data.classes}
    named = [_as_spelt(name, spellings) for name in source.class_names]
    trials = Trials(run, data, expected_orders(data, named))
    build = lru_cache(1)(source.classifier)  # the first guess is often right, and a large graph is slow to build
    wanted = [layers] if isinstance(layers, str) else layers or ()
    inputs = _settled_inputs(source, build, trials, data, preprocessing, wanted)
    if (scores := trials.scores(inputs, len(trials.labels))) is None:
        raise InputError("The model's outputs are not finite numbers. Check its weights, and its preprocessing.")

    classes = ordered_classes(Agreement(scores, trials.labels), data, named, scores.shape[1])
    labels = trials.labels[:, list(map(data.classes.index, classes))]
    gives_logits = source.gives_logits(_sampled(trials, inputs)[:_IMAGES_FOR_A_LOOK], inputs.preprocessing)
    kind = kind_of_scores(scores, labels, data, gives_logits, source.is_exclusive)
    check_kind(class_scores or kind, kind)
    flags = [inputs.flag(aspect) for aspect in Convention._fields[: 1 if data.files is None else 3]]
    if source.published_resize:
        flags[0] = "its published pixel scale,"
    log.info("Running the model with %s", " ".join(flags))
    log.info("Its outputs are %s scores of, in order: %s", class_scores or kind, ", ".join(classes))
    if not (settled := Agreement(scores, labels)).beats_chance(settled.as_given):
        warn("The class labels do not show that the model does better than chance, or confirm those settings.")
    classifier = build(inputs.image_shape, inputs.preprocessing)
    source.verify(classifier, _sampled(trials, inputs)[::_EVERY_VERIFIED], inputs.preprocessing)
    opened = Opened(classifier, inputs.preprocessing, class_scores or kind, data.classes)
    return opened, _as_settled(data, inputs, classes), validation and _as_settled(validation, inputs, classes)
