"""Can the concept be read from the network, and better than from the class, the pixels or an untrained network?"""

import math
import warnings
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

from ..estimates import auc, balanced_accuracy, calibration_error, mean
from ..explainer.explainer import Explainer
from ..nets.activations import Tapped, as_features, is_pooled
from ..nets.batching import in_batches, on_images
from ..nets.model_files import all_layers, private_copy, sublayers
from ..scores import THRESHOLD
from .results import Decodable, Separation
from .sample import Sample, patterns

_MOST_PIXEL_VALUES = 4_096
_COMPONENTS = 256


def _probe(fit: np.ndarray, labels: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Logistic regression for each concept, on the features' leading principal components."""
    centre, scale = fit.mean(axis=0), np.sqrt(fit.var(axis=0) + 0.01 * fit.var(axis=0).mean() + 1e-12)
    found = np.full((len(test), labels.shape[1]), 0.5)
    with warnings.catch_warnings(action="ignore"):  # of constant features, and of a fit that is only nearly converged
        components = PCA(min(_COMPONENTS, *fit.shape), svd_solver="randomized", random_state=0)
        fit, test = components.fit_transform((fit - centre) / scale), components.transform((test - centre) / scale)
        size = np.sqrt(fit.var(axis=0).mean()) + 1e-12
        for column, own in enumerate(labels.T):
            if (own == 0).any() and (own == 1).any():
                known = ~np.isnan(own)
                model = LogisticRegression(C=0.3, max_iter=200).fit(fit[known] / size, own[known])
                found[:, column] = model.predict_proba(test / size)[:, 1]
    return found


def _class_only(fit: Sample, test: Sample) -> np.ndarray:
    groups, test_groups = patterns(fit.class_labels), patterns(test.class_labels)
    found = np.zeros(test.concept_labels.shape)
    for group in np.unique(test_groups):
        labels = fit.concept_labels[groups == group]
        found[test_groups == group] = ((labels == 1).sum(axis=0) + 0.5) / ((~np.isnan(labels)).sum(axis=0) + 1)
    return found


def _pixel_reader(shape: tuple[int, ...]) -> Any:
    step = math.ceil(math.sqrt(math.prod(shape) / _MOST_PIXEL_VALUES))
    return on_images(lambda images: as_features(tf.nn.avg_pool2d(images, step, step, "SAME"), False), shape)


def _untrained_reader(explainer: Explainer, seed: int) -> Any:
    """The explainer's own layers, in a copy of its network with weights drawn afresh."""
    network = explainer.network
    copy = private_copy(network.tapped.model, None)
    rng = np.random.default_rng(seed)
    for layer in all_layers(copy):
        if isinstance(layer, keras.layers.Normalization) or sublayers(layer):
            continue  # preprocessing is not learnt, and a container's weights are its parts'
        for weight in layer.weights:
            if len(weight.shape) > 1:
                weight.assign(rng.normal(0, math.sqrt(2 / math.prod(weight.shape[:-1])), weight.shape))
            else:
                weight.assign(np.full(weight.shape, weight.name in ("gamma", "moving_variance"), float))
    tapped = Tapped(copy, network.prepared(tf.zeros((1, *explainer.image_shape))).shape[1:])

    def read(images: tf.Tensor) -> tf.Tensor:
        seen = tapped.run(network.prepared(images))[1]
        return tf.concat([as_features(seen[p], is_pooled(tapped.shapes[p], "auto")) for p in network.read_layers], 1)

    return on_images(read, explainer.image_shape)


def _scores(probabilities: np.ndarray, threshold: float, labels: np.ndarray, groups: np.ndarray) -> Separation:
    return {
        "balanced_accuracy": balanced_accuracy(probabilities >= threshold, labels),
        "auc": auc(probabilities, labels),
        "auc_within_class": auc(probabilities, labels, groups),
    }


def _verdict(own: Separation, controls: dict[str, Separation]) -> str | None:
    if own["auc"] is None:
        return None
    if own["auc_within_class"] is None:
        return "same as class" if own["auc"]["low"] > 0.5 else "no"
    if own["auc_within_class"]["low"] <= 0.5:
        return "no"
    best = max(area["value"] for control in controls.values() if (area := control["auc_within_class"]))
    return "yes" if own["auc_within_class"]["low"] > best else "as controls"


def decodable(explainer: Explainer, fit: Sample, test: Sample, seed: int) -> list[Decodable]:
    """For each concept: its scores, those of three controls fitted on `fit`, its calibration and a verdict."""
    controls = {"class_only": _class_only(fit, test)}
    for name, read in (
        ("pixels", _pixel_reader(explainer.image_shape)),
        ("untrained", _untrained_reader(explainer, seed)),
    ):
        features = [np.nan_to_num(in_batches(read, sample.data.images)) for sample in (fit, test)]
        controls[name] = _probe(features[0], fit.concept_labels, features[1])
    groups = patterns(test.class_labels)
    findings: list[Decodable] = []
    for column, name in enumerate(explainer.concepts):
        labels, probabilities = test.concept_labels[:, column], test.outputs["concepts"][:, column]
        known = ~np.isnan(labels)
        own = _scores(probabilities, explainer.schema.thresholds[name], labels, groups)
        others = {control: _scores(found[:, column], THRESHOLD, labels, groups) for control, found in controls.items()}
        ece, brier = calibration_error(probabilities[known], labels[known]), mean((probabilities - labels)[known] ** 2)
        findings.append({**own, "ece": ece, "brier": brier, "controls": others, "verdict": _verdict(own, others)})
    return findings
