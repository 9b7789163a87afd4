"""Can the concept be read from the network, and better than from the class, the pixels or an untrained network?"""

import math
from typing import Any

import numpy as np
import tensorflow as tf

from ..backends.keras.batching import in_batches, on_images
from ..backends.keras.tapping import Tapped, as_features, is_pooled
from ..causes.sample import Sample, patterns, standardiser, varies_within_a_class
from ..data.dataset import ConceptDataset
from ..estimates import Estimate, auc, balanced_accuracy, calibration_error, share
from ..explainer.explainer import Explainer
from ..explainer.network import Network
from ..fitting.likelihood import Likelihood, as_choices
from ..fitting.linear import fit_linear
from ..io.progress import track
from ..observations import THRESHOLD
from ..scores import Group, Schema
from .results import Decodable, Separation

_MOST_PIXEL_VALUES = 4_096
_MOST_PROBE_IMAGES = 3_000
_USEFUL_AUC = 0.75


def _probe(read: Any, fit: ConceptDataset, test: Sample, schema: Schema) -> np.ndarray:
    """The linear layer that `map` fits, on any features."""
    fitted, tested = (np.nan_to_num(in_batches(read, data.images)) for data in (fit, test.data))
    centre, scale = standardiser(fitted)
    count, groups = len(schema.concepts), [Group(columns, False) for columns in schema.group_columns]
    likelihood = Likelihood(fit.labels(schema.concepts), as_choices(count, groups))
    kernel, bias, _ = fit_linear((fitted - centre) / scale, likelihood, count)
    return likelihood.probabilities(kernel @ ((tested - centre) / scale).T + bias[:, None]).T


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


def _layer_reader(network: Network, tapped: Tapped) -> Any:
    def read(images: tf.Tensor) -> tf.Tensor:
        seen = tapped.run(network.prepared(images))[1]
        return tf.concat([as_features(seen[p], is_pooled(tapped.shapes[p], "auto")) for p in network.read_layers], 1)

    return on_images(read, network.image_shape)


def _scores(
    probabilities: np.ndarray, present: np.ndarray, labels: np.ndarray, groups: np.ndarray, clusters: np.ndarray
) -> Separation:
    return {
        "balanced_accuracy": balanced_accuracy(present, labels, clusters),
        "auc": auc(probabilities, labels, None, clusters),
        "auc_within_class": auc(probabilities, labels, groups, clusters),
    }


def _at_chance(area: Estimate) -> bool:
    """A wide interval holds 0.5 too, and says only that the images are few."""
    return area["low"] <= 0.5 and area["high"] < _USEFUL_AUC


def _verdict(own: Separation, probe: Separation, controls: dict[str, Separation], varies: bool) -> str | None:
    if own["auc"] is None:
        return None
    if own["auc_within_class"] is None or probe["auc_within_class"] is None:
        return "no" if _at_chance(own["auc"]) else None if varies else "same as class"
    if own["auc_within_class"]["low"] <= 0.5:
        return "no" if _at_chance(own["auc_within_class"]) else None
    best = max(area["value"] for control in controls.values() if (area := control["auc_within_class"]))
    return "yes" if min(own["auc_within_class"]["low"], probe["auc_within_class"]["low"]) > best else "as controls"


def decodable(explainer: Explainer, untrained: Tapped, fit: Sample, test: Sample, seed: int) -> list[Decodable]:
    """For each concept: its scores, those of three controls fitted on `fit`, its calibration and a verdict.

    The explainer may have had more labels or a stronger reader than the controls. So their probe is also fitted on the
    trained layers, with the same images, and it must beat them too.
    """
    network, images = explainer.network, fit.data.at_most(_MOST_PROBE_IMAGES, seed)
    readers = {
        "probe": _layer_reader(network, network.tapped),
        "pixels": _pixel_reader(explainer.image_shape),
        "untrained": _layer_reader(network, untrained),
    }
    controls = {"class_only": _class_only(fit, test)}
    for name, read in track(readers.items(), "Fitting controls"):
        controls[name] = _probe(read, images, test, explainer.schema)
    groups, varies = patterns(test.class_labels), varies_within_a_class(fit, test)
    findings: list[Decodable] = []
    for column in track(range(len(explainer.concepts)), "Scoring concepts"):
        labels, probabilities = test.concept_labels[:, column], test.outputs["concepts"][:, column]
        known = ~np.isnan(labels)
        own = _scores(probabilities, test.observed[:, column], labels, groups, test.clusters)
        others = {
            name: _scores(found[:, column], found[:, column] >= THRESHOLD, labels, groups, test.clusters)
            for name, found in controls.items()
        }
        probe = others.pop("probe")
        findings.append(
            {
                **own,
                "ece": calibration_error(probabilities[known], labels[known]),
                "brier": share((probabilities - labels)[known] ** 2, test.clusters[known]),
                "probe": probe,
                "controls": others,
                "verdict": _verdict(own, probe, others, varies[column]),
            }
        )
    return findings
