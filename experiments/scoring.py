"""The audit's main figures alone, for experiments that need none of its tests of single concepts."""

from typing import Any

import cadnn_xai as cx
from cadnn_xai.audit.accuracy import accuracies
from cadnn_xai.audit.justifications import error_detection, justification_shares
from cadnn_xai.causes.interventions import follow_rate
from cadnn_xai.causes.sample import Sample


def main_figures(explainer: cx.Explainer, sample: Sample, seed: int) -> dict[str, Any]:
    estimates: dict[str, Any] = {**accuracies(explainer, sample)}
    explanations = explainer.justifier.explain(sample.outputs)
    shares = justification_shares(explanations, explainer.concepts, sample.concept_labels)
    errors = error_detection(explanations, sample, explainer.schema.exclusive)
    attributes = {name: estimate and estimate["value"] for name, estimate in estimates.pop("macro_f1").items()}
    del estimates["by_class"]
    estimates |= {
        "follow_rate": follow_rate(explainer, sample, seed) if explainer.network.levels else None,
        "justified": shares["statuses"]["justified"],
        "all_correct": shares["categories"]["all_correct"],
        "errors_not_justified": errors["caught"],
        "errors_of_low_confidence": errors["caught_by_confidence"],
    }
    return {key: estimate and estimate["value"] for key, estimate in estimates.items()} | {"macro_f1": attributes}
