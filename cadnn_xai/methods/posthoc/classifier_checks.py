"""Check a user's classifier before probing it, since a wrong pixel scale or class order gives no error by itself."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from scipy.optimize import linear_sum_assignment

from ...data.dataset import ConceptDataset
from ...errors import InputError, listing, warn
from ...io.files import PathLike
from ...io.progress import log
from ...nets.activations import Tapped
from ...nets.adapting import with_one_output, with_own_inputs
from ...nets.batching import in_batches, on_images
from ...nets.classifiers import PREPROCESSINGS, declared_shape, fits, model_input, single_output, tap
from ...nets.model_files import load_model, private_copy
from ...scores import Schema, kind_of_scores
from .mapping import balanced_weights

_SAMPLE = 256
_CLEAR_GAIN = 0.1
_FOR_RGB = ("imagenet", "caffe")


def _check_input(model: keras.Model, image_shape: tuple[int, ...], preprocessing: str) -> None:
    if preprocessing in _FOR_RGB and image_shape[2] != 3:
        raise InputError(f"The preprocessing {preprocessing!r} is for RGB, but the images have shape {image_shape}.")
    shape = declared_shape(model)
    accepted = [image_shape, (int(np.prod(image_shape)),), *([image_shape[:2]] if image_shape[2] == 1 else [])]
    if shape and not any(fits(shape, option) for option in accepted):
        raise InputError(f"The model takes inputs of shape {shape}, but the images are {image_shape}. Resize them.")


def open_classifier(
    model: "keras.Model | PathLike",
    image_shape: tuple[int, ...],
    preprocessing: str,
    custom_objects: Mapping[str, Any] | None,
    safe_mode: bool,
    model_output: str | None,
) -> Tapped:
    """A copy of the user's model, whose layers can be read."""
    if isinstance(model, str | os.PathLike):
        classifier = load_model(Path(model), custom_objects, safe_mode)
    else:
        classifier = private_copy(model, custom_objects)
    classifier = with_own_inputs(classifier, image_shape, preprocessing)
    _check_input(classifier, image_shape, preprocessing)
    return tap(with_one_output(classifier, image_shape, model_output), image_shape, preprocessing)


def _check_deterministic(tapped: Tapped, batch: tf.Tensor) -> None:
    first, second = (tapped.run(batch)[1] for _ in range(2))
    for path in tapped.shapes:
        once, again = (tf.cast(seen[path], tf.float32) for seen in (first, second))
        if not np.allclose(once, again, atol=1e-6, equal_nan=True):
            raise InputError(
                f"The model gives different results for the same images, from its layer {path!r} on. A layer called "
                "with training=True stays random. Build the model without that, and load the same weights."
            )


def _agreement(scores: np.ndarray, labels: np.ndarray, schema: Schema) -> np.ndarray:
    """[i, j] is the balanced accuracy of output i as a predictor of class j."""
    predicted = schema.predicted(scores)
    weights = balanced_weights(labels)
    return predicted.T @ (weights * (labels == 1)) + (~predicted).T @ (weights * (labels == 0))


def check_classifier(tapped: Tapped, data: ConceptDataset, preprocessing: str, kind: str | None) -> str:
    """Refuse a model that cannot be explained, warn if it disagrees with its labels, and return its kind of scores."""
    sample = data.subset(np.sort(np.random.default_rng(0).permutation(len(data))[:_SAMPLE]))
    shape = tuple(sample.images.shape[1:])
    _check_deterministic(tapped, model_input(tapped.model, tf.constant(sample.images[:8], tf.float32), preprocessing))

    def scores_with(name: str) -> np.ndarray:
        run = on_images(lambda x: single_output(tapped.run(model_input(tapped.model, x, name))[0]), shape)
        return np.asarray(in_batches(run, sample.images))

    scores, labels = scores_with(preprocessing), sample.class_labels
    if scores.shape[1] != len(data.classes):
        hint = "the one class that a high output means" if scores.shape[1] == 1 else "a class for each, in their order"
        raise InputError(
            f"The model has {scores.shape[1]} outputs, but the classes are {listing(data.classes)}. Name {hint}."
        )
    if not np.isfinite(scores).all():
        raise InputError("The model's outputs are not finite numbers. Check its weights, and its preprocessing.")
    kind = kind or kind_of_scores(scores, labels)
    schema = Schema(data.classes, class_scores=kind)
    judged = (labels == 1).any(axis=0) & (labels == 0).any(axis=0)
    if not judged.any():
        warn("The data has no class labels to check the model against, so a wrong pixel scale would go unnoticed.")
        return kind
    agreement = _agreement(scores, labels, schema)
    accuracy = float(agreement.diagonal()[judged].mean())
    log.info(
        "The model's outputs are %s, with %.1f%% balanced accuracy on %d images", kind, 100 * accuracy, len(sample)
    )
    if accuracy >= 1 - _CLEAR_GAIN / 2:
        return kind

    order = linear_sum_assignment(agreement, maximize=True)[1]
    reordered = (
        f"the classes in the order {listing(data.classes[j] for j in order)}. As it is, its outputs get the wrong "
        "names. Give --classes in the order that it was trained with, or --classes @FILE with a name on each line"
    )
    remedies = {reordered: agreement[np.arange(len(order)), order][judged[order]].mean()}
    if len(order) == 1:
        remedies[f"its output read as the absence of {data.classes[0]}"] = 1 - accuracy
    others = [name for name in PREPROCESSINGS if name != preprocessing and (shape[2] == 3 or name not in _FOR_RGB)]
    scales = {name: _agreement(scores_with(name), labels, schema).diagonal()[judged].mean() for name in others}
    # Similar scales score alike, so the labels cannot say which of them the model was trained with.
    close = [name for name in others if scales[name] >= max(scales.values()) - _CLEAR_GAIN / 2]
    close.sort(key=lambda name: -scales[name])
    remedies[f"another pixel scale, --preprocessing {' or '.join(close)}"] = scales[close[0]]
    remedy = max(remedies, key=lambda text: remedies[text])
    if remedies[remedy] >= accuracy + _CLEAR_GAIN / 2:
        warn(
            f"The model has {accuracy:.0%} balanced accuracy on these labels, but {remedies[remedy]:.0%} with {remedy}."
        )
    elif accuracy < 0.5 + 2 * _CLEAR_GAIN:
        warn(
            f"The model has only {accuracy:.0%} balanced accuracy on these labels, where 50% is chance. "
            "Check its pixel scale, its resize method and the order of its classes."
        )
    return kind
