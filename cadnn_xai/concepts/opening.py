"""Open a user's classifier, and settle how it takes its images and what its outputs mean."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from ..backends.keras.adapting import with_one_output, with_own_inputs
from ..backends.keras.classifiers import (
    PREPROCESSINGS,
    declared_shape,
    fits,
    image_shape_of,
    model_input,
    preprocessings_for,
    single_output,
    tap,
)
from ..backends.keras.hints import (
    gives_logits,
    hinted_size,
    loss_is_exclusive,
    named_classes,
    scales_itself,
    statistics_misfit,
)
from ..backends.keras.model_files import load_model, private_copy
from ..backends.keras.tapping import Tapped
from ..data.dataset import ConceptDataset
from ..data.readers.images import typical_shape
from ..data.readers.rereading import read_again
from ..errors import InputError, listing, require_choice, warn
from ..io.files import PathLike
from ..io.progress import log
from ..logic.names import loosely
from ..scores import CLASS_SCORES, are_probabilities
from .agreement import Agreement, Order, logits_are_exclusive
from .conventions import Convention, Trials

_LARGEST_SIDE = 384
_IMAGES_FOR_STATISTICS = 96


@dataclass(frozen=True)
class Frozen:
    """A copy of a classifier whose layers can be read, with the scale of its pixels and the kind of its scores.

    `listed_classes` are the classes as the data had them, before they were put in the order of the outputs.
    """

    tapped: Tapped
    preprocessing: str
    class_scores: str
    listed_classes: tuple[str, ...]


def _check_input(model: keras.Model, image_shape: tuple[int, ...]) -> None:
    shape = declared_shape(model)
    accepted = [image_shape, (int(np.prod(image_shape)),), *([image_shape[:2]] if image_shape[2] == 1 else [])]
    if shape and not any(fits(shape, option) for option in accepted):
        raise InputError(f"The model takes inputs of shape {shape}, but the images are {image_shape}. Resize them.")


def _check_outputs(count: int, data: ConceptDataset) -> None:
    lone_output_of_two = (count, len(data.classes)) == (1, 2) and "classes" not in data.stated
    if count != len(data.classes) and not lone_output_of_two:
        hint = "the one class that a high output means" if count == 1 else "a class for each, in their order"
        raise InputError(
            f"The model has {count} outputs, but the classes are {listing(data.classes)}. With --classes, name {hint}."
        )


def _check_deterministic(tapped: Tapped, batch: tf.Tensor) -> None:
    first, second = (tapped.run(batch)[1] for _ in range(2))
    for path in tapped.shapes:
        once, again = (tf.cast(seen[path], tf.float32) for seen in (first, second))
        if not np.allclose(once, again, atol=1e-6, equal_nan=True):
            raise InputError(
                f"The model gives different results for the same images, from its layer {path!r} on. A layer called "
                "with training=True stays random. Build the model without that, and load the same weights."
            )


def _first_shape(model: keras.Model, data: ConceptDataset) -> tuple[int, ...]:
    """The shape to try first: the stated one, or else the model's own, or else that of the files."""
    if data.files is None:
        return tuple(data.images.shape[1:])
    *size, channels = image_shape_of(model)
    if "image_shape" in data.stated:
        size = list(data.images.shape[1:3])
    elif None in size:
        usual = hinted_size(model) or typical_shape(list(map(Path, data.files)), data.resize, _LARGEST_SIDE)[:2]
        size = [side or other for side, other in zip(size, usual, strict=True)]
    return tuple(int(side) for side in (*size, channels or data.images.shape[3]))  # type: ignore[arg-type]


def _expected_orders(data: ConceptDataset, named: list[str]) -> list[Order]:
    """As stated. Or as the model names them, as the data has them, or as Keras sorts folders, with 10 before 2."""
    classes = data.classes
    if "classes" in data.stated or len(classes) == 1:
        return [tuple(range(max(2, len(classes))))]
    numbered = [classes[number] for number in sorted(range(len(classes)), key=str)]
    lists = [named, sorted(classes), classes, numbered]
    return [tuple(map(list(names).index, classes)) for names in lists if sorted(names) == sorted(classes)]


def _in_order(classes: tuple[str, ...], order: Order) -> list[str]:
    return [classes[order.index(output)] for output in range(len(order))]


def _ordered_classes(agreement: Agreement, data: ConceptDataset, named: list[str], count: int) -> list[str]:
    """The class of each of the model's `count` outputs."""

    def names(order: Order) -> list[str]:
        return _in_order(data.classes, order)[-count:]

    if len(data.classes) == 1:
        if agreement.corrected(agreement.as_given) != agreement.as_given:
            raise InputError(
                f"The labels show that a high output of the model means the absence of {data.classes[0]}. With "
                f"--classes, name the class that it means, such as 'not {data.classes[0]}'."
            )
        return list(data.classes)
    if "classes" in data.stated:
        if (order := agreement.corrected(agreement.as_given)) != agreement.as_given:
            stated, fitting = (agreement.credit(option).sum() for option in (agreement.as_given, order))
            raise InputError(
                f"The labels refute this order of the classes: the model gets {stated:.0%} of them right with it, and "
                f"{fitting:.0%} in the order {','.join(names(order))}. Give that as --classes, or leave the option "
                "out. In Python, use data.select(classes=[...])."
            )
        return list(data.classes)
    usual = _expected_orders(data, named)
    order, undecided = agreement.likeliest(usual)
    if undecided or not (agreement.beats_chance(order) or names(order) == named):
        doubtful = [data.classes[column] for column in undecided] or data.classes
        raise InputError(
            f"The class labels cannot tell which of the model's outputs mean {listing(doubtful)}. Name all its "
            f"outputs, in order, with --classes. The order that fits best is {','.join(names(order))}."
        )
    return names(order)


def _kind_of_scores(
    scores: np.ndarray, labels: np.ndarray, data: ConceptDataset, logits: bool, exclusive: bool | None
) -> str:
    """`logits` and `exclusive` are what the model's last layer and its loss say."""
    if are_probabilities(scores) and not logits:
        return "softmax" if scores.shape[1] > 1 and np.allclose(scores.sum(axis=1), 1, atol=0.02) else "sigmoid"
    if exclusive is None or scores.shape[1] == 1:
        exclusive = logits_are_exclusive(scores, labels, data.class_labels)
    return "softmax-logits" if exclusive else "sigmoid-logits"


def _check_kind(stated: str, seen: str) -> None:
    if stated.endswith("-logits") != seen.endswith("-logits") or (stated, seen) == ("softmax", "sigmoid"):
        raise InputError(f"The model's outputs are {seen}, not {stated}. Leave --class-scores out.")


def _as_settled(data: ConceptDataset, convention: Convention, classes: list[str]) -> ConceptDataset:
    if (convention.image_shape, convention.resize) != (data.images.shape[1:], data.resize):
        if data.files is None:
            raise InputError(
                f"The model needs images of shape {convention.image_shape}, but the validation images are arrays of "
                f"shape {data.images.shape[1:]}. Resize them, or load them from their files."
            )
        data = read_again(data, convention.image_shape, convention.resize)
    return data.select(classes=classes)


def open_classifier(
    model: "keras.Model | PathLike | Frozen",
    data: ConceptDataset,
    validation: ConceptDataset | None,
    *,
    layers: Sequence[str] | None = None,
    preprocessing: str | None = None,
    class_scores: str | None = None,
    model_output: str | None = None,
    custom_objects: Mapping[str, Any] | None = None,
    safe_mode: bool = True,
) -> tuple[Frozen, ConceptDataset, ConceptDataset | None]:
    """The classifier, and the data as it takes them: at its size, and with the classes in the order of its outputs.

    What the user has not stated is worked out from the model and the labels. What the labels refute is refused.
    """
    if isinstance(model, Frozen):
        return model, data, validation
    require_choice("preprocessing", preprocessing or "none", PREPROCESSINGS)
    require_choice("kind of class scores", class_scores or "softmax", CLASS_SCORES)
    is_file = isinstance(model, str | os.PathLike)
    copy = load_model(Path(model), custom_objects, safe_mode) if is_file else private_copy(model, custom_objects)
    current = Convention(preprocessing or "none", _first_shape(copy, data), data.resize)
    if current.preprocessing not in preprocessings_for(current.image_shape[2]):
        raise InputError(f"The preprocessing {preprocessing!r} is for RGB, but the images are {current.image_shape}.")

    @cache
    def adapted(image_shape: tuple[int, ...]) -> keras.Model | None:
        classifier = with_own_inputs(copy, image_shape, preprocessing or "none")
        _check_input(classifier, image_shape)
        try:
            classifier = with_one_output(classifier, image_shape, model_output)
            scores = classifier(model_input(classifier, tf.zeros((1, *image_shape)), "none"), training=False)
        except (ValueError, tf.errors.InvalidArgumentError) as error:
            if isinstance(error, InputError):
                raise
            return None  # a model that states no size may still take only some
        _check_outputs(single_output(scores).shape[1], data)
        return classifier

    spellings, has_files = {loosely(name): name for name in data.classes}, data.files is not None
    named = [spellings.get(loosely(name), name) for name in named_classes(model)]
    trials = Trials(adapted, data, _expected_orders(data, named))
    if has_files and None in image_shape_of(copy)[:2] and len(declared_shape(copy) or "HW") > 1:
        current = trials.size(current, "image_shape" in data.stated)
    if (classifier := adapted(current.image_shape)) is None:
        raise InputError(f"The model cannot take images of shape {current.image_shape}. Give its size as --image-size.")
    tapped = tap(classifier, current.image_shape, "none")
    for name in [layers] if isinstance(layers, str) else layers or ():
        tapped.resolve(name)  # a wrong name is refused before the trials

    def inputs(convention: Convention, count: int) -> tf.Tensor:
        images = trials.images(
            convention.image_shape, convention.resize, min(_IMAGES_FOR_STATISTICS, len(trials.labels))
        )
        return model_input(classifier, tf.constant(images[:count], tf.float32), convention.preprocessing)

    def misfit(convention: Convention) -> float:
        return statistics_misfit(tapped, inputs(convention, _IMAGES_FOR_STATISTICS))

    _check_deterministic(tapped, inputs(current, 8))
    if has_files:
        current = trials.reading(current, "resize" in data.stated)
    if preprocessing or scales_itself(tapped):
        current = trials.checked_scale(current, stated=bool(preprocessing))
    else:
        current = trials.scale(current, misfit)
    if "classes" in data.stated and not preprocessing and (order := trials.order_in_rgb(current, misfit)):
        other = ",".join(_in_order(data.classes, order)) if data.classes[1:] else f"'not {data.classes[0]}'"
        raise InputError(
            f"The labels refute this order of the classes, unless the model takes BGR pixels. If it does, give "
            f"{current.flag('preprocessing')}. If it takes RGB, give --classes {other}."
        )
    if (scores := trials.scores(current, len(trials.labels))) is None:
        raise InputError("The model's outputs are not finite numbers. Check its weights, and its preprocessing.")

    agreement = Agreement(scores, trials.labels)
    classes = _ordered_classes(agreement, data, named, scores.shape[1])
    labels = trials.labels[:, list(map(data.classes.index, classes))]
    kind = _kind_of_scores(scores, labels, data, gives_logits(tapped, inputs(current, 8)), loss_is_exclusive(model))
    _check_kind(class_scores or kind, kind)
    flags = [current.flag(aspect) for aspect in Convention._fields[: 3 if has_files else 1]]
    log.info("Running the model with %s", " ".join(flags))
    log.info("Its outputs are %s scores of, in order: %s", class_scores or kind, ", ".join(classes))
    if not (settled := Agreement(scores, labels)).beats_chance(settled.as_given):
        warn("The class labels do not show that the model does better than chance, or confirm those settings.")
    frozen = Frozen(tapped, current.preprocessing, class_scores or kind, data.classes)
    return frozen, _as_settled(data, current, classes), validation and _as_settled(validation, current, classes)
