"""Can the concept be read from the network, and better than from the class, the pixels or an untrained network?"""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from ..backends.batching import in_batches
from ..backends.classifier import Classifier
from ..backends.features import read_features, whole_layer
from ..causes.sample import Sample, row_keys, varies_within_a_class
from ..data.dataset import ConceptDataset
from ..data.sampling import kinds_of
from ..estimates import Estimate, auc, balanced_accuracy, calibration_error, share
from ..explainer.explainer import Explainer
from ..fitting.likelihood import Likelihood, as_choices
from ..fitting.linear import fit_linear
from ..fitting.standardising import centre_and_scale
from ..io.progress import track
from ..observations import THRESHOLD
from ..scores import Group, Schema
from .results import Decodable, Separation

_MOST_PIXEL_VALUES = 4_096
_MOST_PROBE_IMAGES = 3_000
_USEFUL_AUC = 0.75


def _probe(read: Callable[[np.ndarray], np.ndarray], fit: ConceptDataset, test: Sample, schema: Schema) -> np.ndarray:
    """The linear layer that `map` fits, on any features."""
    fitted, tested = (np.nan_to_num(in_batches(read, data.images)) for data in (fit, test.data))
    centre, scale = centre_and_scale(fitted)
    count, groups = len(schema.concepts), [Group(columns, False) for columns in schema.group_columns]
    likelihood = Likelihood(fit.labels(schema.concepts), as_choices(count, groups))
    kernel, bias, _ = fit_linear((fitted - centre) / scale, likelihood, count)
    return likelihood.probabilities(kernel @ ((tested - centre) / scale).T + bias[:, None]).T


def _class_only(fit: Sample, test: Sample) -> np.ndarray:
    groups, test_groups = row_keys(fit.class_labels), row_keys(test.class_labels)
    rates = np.zeros(test.concept_labels.shape)
    for group in np.unique(test_groups):
        labels = fit.concept_labels[groups == group]
        rates[test_groups == group] = ((labels == 1).sum(axis=0) + 0.5) / ((~np.isnan(labels)).sum(axis=0) + 1)
    return rates


def _coarse_pixels(images: np.ndarray) -> np.ndarray:
    """The sum of each block of pixels."""
    step = math.ceil(math.sqrt(math.prod(images.shape[1:]) / _MOST_PIXEL_VALUES))
    for axis in (1, 2):
        images = np.add.reduceat(images, range(0, images.shape[axis], step), axis, dtype=np.float32)
    return images.reshape(len(images), -1)


def _layer_reader(classifier: Classifier, layers: Sequence[str]) -> Callable[[np.ndarray], np.ndarray]:
    readings = [whole_layer(classifier, layer, "auto") for layer in layers]
    return lambda images: read_features(classifier, readings, images)["features"]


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


def _verdict(reading: Separation, probe: Separation, controls: dict[str, Separation], varies: bool) -> str | None:
    if reading["auc"] is None:
        return None
    if reading["auc_within_class"] is None or probe["auc_within_class"] is None:
        return "no" if _at_chance(reading["auc"]) else None if varies else "same as class"
    if reading["auc_within_class"]["low"] <= 0.5:
        return "no" if _at_chance(reading["auc_within_class"]) else None
    best = max(area["value"] for control in controls.values() if (area := control["auc_within_class"]))
    return "yes" if min(reading["auc_within_class"]["low"], probe["auc_within_class"]["low"]) > best else "as controls"


def control_guesses(
    explainer: Explainer, untrained: Classifier | None, fit: Sample, test: Sample, seed: int
) -> dict[str, np.ndarray]:
    """The concepts' probabilities on `test`, by each control that is fitted on `fit`.

    The explainer may have had more labels or a stronger reader than the controls. So their `probe` is also fitted on
    the trained layers, with the same images, and it must beat them too.
    """
    network, images = explainer.network, fit.data.at_most(_MOST_PROBE_IMAGES, seed)
    readers = {"probe": _layer_reader(network.classifier, network.read_layers), "pixels": _coarse_pixels}
    if untrained:
        readers["untrained"] = _layer_reader(untrained, network.read_layers)
    controls = {"class_only": _class_only(fit, test)}
    for name, read in track(readers.items(), "Fitting controls"):
        controls[name] = _probe(read, images, test, explainer.schema)
    return controls


def decoded(
    scores: np.ndarray,
    observed: np.ndarray,
    concept_labels: np.ndarray,
    strata: np.ndarray,
    clusters: np.ndarray,
    controls: Mapping[str, np.ndarray],
    varies: np.ndarray,
) -> list[Decodable]:
    """For each concept: its scores, the controls, its calibration and a verdict. `strata` holds the class labels."""
    groups = kinds_of(strata)
    findings: list[Decodable] = []
    for column in track(range(scores.shape[1]), "Scoring concepts"):
        labels, probabilities = concept_labels[:, column], scores[:, column]
        known = ~np.isnan(labels)
        reading = _scores(probabilities, observed[:, column], labels, groups, clusters)
        others = {
            name: _scores(guesses[:, column], guesses[:, column] >= THRESHOLD, labels, groups, clusters)
            for name, guesses in controls.items()
        }
        probe = others.pop("probe")
        findings.append(
            {
                **reading,
                "ece": calibration_error(probabilities[known], labels[known]),
                "brier": share((probabilities - labels)[known] ** 2, clusters[known]),
                "probe": probe,
                "controls": others,
                "verdict": _verdict(reading, probe, others, varies[column]),
            }
        )
    return findings


def decodable(
    explainer: Explainer, untrained: Classifier | None, fit: Sample, test: Sample, seed: int
) -> list[Decodable]:
    controls, varies = control_guesses(explainer, untrained, fit, test, seed), varies_within_a_class(fit, test)
    read = test.outputs["concepts"], test.observed
    return decoded(*read, test.concept_labels, test.class_labels, test.clusters, controls, varies)
