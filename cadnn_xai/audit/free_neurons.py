"""Which free neuron, if any, has learnt a concept that the network was never told about."""

import numpy as np

from ..causes.sample import Sample, row_keys
from ..data.dataset import ConceptDataset
from ..estimates import auc
from ..explainer.explainer import Explainer
from .results import BestNeuron, FreeNeuron

_TOP_IMAGES = 8


def _best_neuron(fit: Sample, test: Sample, concept: str) -> BestNeuron:
    """Chosen on `fit` and scored on `test`, within classes: or a shoe detector would pass for a boot detector."""
    labels, test_labels = (sample.data.labels([concept])[:, 0] for sample in (fit, test))
    groups, test_groups = row_keys(fit.class_labels), row_keys(test.class_labels)
    within = auc(labels, labels, groups) is not None
    areas = [auc(values, labels, groups if within else None) for values in fit.outputs["free"].T]
    leanings = np.array([area["value"] - 0.5 if area else 0 for area in areas])
    neuron = int(np.abs(leanings).argmax())
    sign = 1 if leanings[neuron] >= 0 else -1
    values = sign * test.outputs["free"][:, neuron]
    return {
        "neuron": neuron,
        "sign": sign,
        "auc": auc(values, test_labels, None, test.clusters),
        "auc_within_class": auc(values, test_labels, test_groups, test.clusters),
        "top_images": np.argsort(-values, kind="stable")[:_TOP_IMAGES].tolist(),
    }


def _quartiles(values: np.ndarray, data: ConceptDataset) -> dict[str, list[float]]:
    return {
        name: np.percentile(values[labels == 1], (5, 25, 50, 75, 95)).round(4).tolist()
        for name, labels in zip(data.concepts, data.concept_labels.T, strict=True)
        if (labels == 1).any()
    }


def free_neurons(explainer: Explainer, fit: Sample, test: Sample, control: Explainer | None) -> dict[str, FreeNeuron]:
    """For each concept of the data that the explainer lacks: its best free neuron, and that of `control`."""
    if "free" not in test.outputs:
        return {}
    told = set(map(test.data.ontology.expression, explainer.concepts))
    held_back = [
        name
        for name, labels in zip(test.data.concepts, test.data.concept_labels.T, strict=True)
        if test.data.ontology.expression(name) not in told and (labels == 1).any()
    ]
    controls = (
        [Sample.of(control, sample.data, "threshold") for sample in (fit, test)] if control and held_back else None
    )
    findings: dict[str, FreeNeuron] = {}
    for name in held_back:
        best = _best_neuron(fit, test, name)
        findings[name] = {
            **best,
            "percentiles": _quartiles(test.outputs["free"][:, best["neuron"]], test.data),
            "control": _best_neuron(controls[0], controls[1], name) if controls else None,
        }
    return findings
