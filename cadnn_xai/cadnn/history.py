"""The accuracies in a CADNN's history, from its layers as they train or from the finished explainer."""

from collections.abc import Sequence

import numpy as np

from ..backends.keras.levels import CadnnLayers
from ..data.dataset import ConceptDataset
from ..explainer.explainer import Explainer
from ..observations import THRESHOLD
from ..scores import Group, best_is_true


def _accuracy(probabilities: np.ndarray, labels: np.ndarray, exclusive: bool) -> float | None:
    if exclusive:
        right = best_is_true(probabilities, labels)
    else:
        right = ((probabilities >= THRESHOLD) == labels)[~np.isnan(labels)]
    return float(right.mean()) if right.size else None


def _accuracies(outputs: Sequence[tuple[np.ndarray, np.ndarray, bool]]) -> dict[str, float]:
    """Of the classes, which come last, and of the first level. Each has the arguments of `_accuracy`."""
    scores = {
        "class_accuracy": _accuracy(*outputs[-1]),
        "concept_accuracy": _accuracy(*outputs[0]) if outputs[1:] else None,
    }
    return {name: score for name, score in scores.items() if score is not None}


def validation_scores(head: CadnnLayers, features: np.ndarray, labels: np.ndarray) -> dict[str, float]:
    pairs = zip(head(features)[1], head.outputs, strict=True)
    return _accuracies(
        [(np.asarray(values), labels[:, level.columns], level.choices.exclusive) for values, level in pairs]
    )


def scores_on(explainer: Explainer, data: ConceptDataset) -> dict[str, float]:
    """What a CADNN's history gives for its validation images, but for these."""
    data, network = explainer.as_read(data).select(concepts=explainer.concepts), explainer.network
    scores, outputs = explainer.predict(data.images), []
    labels = np.where(np.isnan(scores["concepts"]), np.nan, data.concept_labels)
    for level in network.levels[:1]:
        is_one_choice = Group(tuple(range(level.stop)), True) in network.groups
        outputs.append((scores["concepts"][:, level], labels[:, level], is_one_choice))
    return _accuracies([*outputs, (scores["classes"], data.class_labels, explainer.schema.exclusive)])
