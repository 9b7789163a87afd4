"""The audit of one explainer: is each concept decodable, aligned and used, and do the justifications hold up?"""

from typing import Any

import numpy as np

from ..datasets.dataset import ConceptDataset, is_one_of
from ..errors import InputError, require_seed
from ..explainer.explainer import Explainer
from ..justification.ontology import TIME_LIMIT
from ..progress import log, track
from .aligned import aligned
from .decodable import decodable
from .estimates import average, balanced_accuracy, share
from .free_neurons import free_neurons
from .interventions import follow_rate, intervention_curve
from .justifications import error_detection, justification_shares
from .sample import Sample
from .sufficiency import sufficiency
from .used import used

_MOST_CONTROL_IMAGES = 10_000
_FEWEST_IMAGES = 8


def accuracies(explainer: Explainer, test: Sample) -> dict[str, Any]:
    """`concept_choice_accuracy` is for a first level in which exactly one concept holds, such as the ten garments."""
    first = (explainer.network.levels or [slice(None)])[0]
    labels, concepts = test.concept_labels[:, first], test.outputs["concepts"][:, first]
    choice = (concepts.argmax(1) == np.nan_to_num(labels).argmax(1))[(labels == 1).any(1)] if is_one_of(labels) else []
    return {
        "class_accuracy": share(test.right),
        "class_balanced_accuracy": average(list(map(balanced_accuracy, test.predicted.T, test.class_labels.T))),
        "concept_balanced_accuracy": average(list(map(balanced_accuracy, test.observed.T, test.concept_labels.T))),
        "concept_choice_accuracy": share(np.array(choice)),
    }


def _interventions(explainer: Explainer, test: Sample, seed: int) -> dict[str, Any]:
    levels = explainer.network.levels
    if not levels:  # a post-hoc classifier cannot respond, which is not the same as a rate of zero
        return dict.fromkeys(("follow_rate", "follow_rate_by_level", "intervention_curve"))
    whole = follow_rate(explainer, test, seed)
    return {
        "follow_rate": whole,
        "follow_rate_by_level": [follow_rate(explainer, test, seed, level) for level in levels]
        if levels[1:]
        else [whole],
        "intervention_curve": intervention_curve(explainer, test, seed),
    }


def audit_parts(data: ConceptDataset, train: ConceptDataset | None, seed: int) -> tuple[ConceptDataset, ConceptDataset]:
    """The images that controls are fitted on, and those that are scored."""
    if not all(isinstance(part, ConceptDataset) for part in (data, data if train is None else train)):
        raise InputError("The data to evaluate on, and any training data, must each be a ConceptDataset.")
    if len(data) < _FEWEST_IMAGES:
        raise InputError(f"An audit needs at least {_FEWEST_IMAGES} images, but there are {len(data)}. Give more.")
    fit, test = data.split(0.5, seed=seed) if train is None else (train, data)
    labelled = ~np.isnan(fit.concept_labels).all(axis=1)
    return (fit.subset(np.flatnonzero(labelled)) if labelled.any() else fit).at_most(_MOST_CONTROL_IMAGES, seed), test


def evaluate(
    explainer: Explainer,
    data: ConceptDataset,
    *,
    train: ConceptDataset | None = None,
    control: Explainer | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """Audit an explainer on images that it was not trained on. `docs/audit.md` defines every key of the result.

    Args:
        train: labelled images to fit the controls on. Without them, half of `data` does that and half is scored.
        control: the same CADNN trained with concept weights of 0, to show what free neurons find by chance.
    """
    require_seed(seed)
    if control is not None and "free" not in control.forward(np.zeros((1, *control.image_shape), np.float32)):
        raise InputError("The control has no free neurons. Give a CADNN trained with a concept weight of 0.")
    fit, test = (Sample.of(explainer, part) for part in audit_parts(data, train, seed))
    log.info("Auditing on %s images", f"{len(test.data):,}")
    explanations = list(track(explainer.justifier.stream(test.outputs, None, TIME_LIMIT), "Justifying", len(test.data)))
    readings = decodable(explainer, fit, test, seed) if explainer.concepts else []
    layer, uses = used(explainer, fit, test, seed)
    alignments, class_follows = aligned(explainer, test.data, seed)
    return {
        "images": len(test.data),
        **accuracies(explainer, test),
        "concept_auc_within_class": average([found["auc_within_class"] for found in readings]),
        "concept_brier": average([found["brier"] for found in readings]),
        **sufficiency(fit, test),
        **_interventions(explainer, test, seed),
        "class_follows_picture": class_follows,
        **justification_shares(explanations, explainer.concepts, test.concept_labels),
        "error_detection": error_detection(explanations, test, explainer.justifier.exclusive),
        "tested_layer": layer,
        "concepts": {
            name: {"decodable": reading, "aligned": alignment, "used": use}
            for name, reading, alignment, use in zip(explainer.concepts, readings, alignments, uses, strict=True)
        },
        "free_neurons": free_neurons(explainer, fit, test, control),
    }
