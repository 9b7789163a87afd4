"""The audit of one explainer: is each concept decodable, aligned and used, and do the justifications hold up?"""

import numpy as np

from ..data.dataset import ConceptDataset
from ..errors import InputError, require_seed
from ..estimates import average, balanced_accuracy, share
from ..explainer.explainer import Explainer
from ..io.progress import log, track
from ..scores import best_is_true, is_one_of
from .alignment import aligned
from .decodable import decodable
from .free_neurons import free_neurons
from .interventions import obedience
from .justifications import error_detection, justification_shares
from .results import Accuracies, Audit
from .sample import Sample
from .sufficiency import sufficiency
from .used import used

_MOST_CONTROL_IMAGES = 10_000
_FEWEST_IMAGES = 8


def accuracies(explainer: Explainer, test: Sample) -> Accuracies:
    """`concept_choice_accuracy` is for a first level in which exactly one concept holds, such as the ten garments."""
    first = (explainer.network.levels or [slice(None)])[0]
    labels, concepts = test.concept_labels[:, first], test.outputs["concepts"][:, first]
    choice = best_is_true(concepts, labels) if is_one_of(labels) else np.empty(0)
    return {
        "class_accuracy": share(test.right),
        "class_balanced_accuracy": average(list(map(balanced_accuracy, test.predicted.T, test.class_labels.T))),
        "concept_balanced_accuracy": average(list(map(balanced_accuracy, test.observed.T, test.concept_labels.T))),
        "concept_choice_accuracy": share(choice),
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
) -> Audit:
    """Audit an explainer on images that it was not trained on. `docs/audit.md` defines every key of the result.

    Args:
        train: labelled images to fit the controls on. Without them, half of `data` does that and half is scored.
        control: the same CADNN trained with concept weights of 0, to show what free neurons find by chance.

    >>> import cadnn_xai as cx
    >>> train, test = cx.load_fashion_mnist()
    >>> explainer = cx.fit_cadnn(train, backbone="mlp", epochs=1)
    >>> audit = cx.evaluate(explainer, test.subset(slice(400)))
    >>> audit["images"], audit["class_accuracy"]["low"] > 0.9
    (200, True)
    """
    require_seed(seed)
    if control is not None and "free" not in control.forward(np.zeros((1, *control.image_shape), np.float32)):
        raise InputError("The control has no free neurons. Give a CADNN trained with a concept weight of 0.")
    fit, test = (Sample.of(explainer, part) for part in audit_parts(data, train, seed))
    log.info("Auditing on %s images", f"{len(test.data):,}")
    explanations = list(
        track(explainer.justifier.stream(test.outputs, explainer.justifier.rules()), "Justifying", len(test.data))
    )
    decodings = decodable(explainer, fit, test, seed) if explainer.concepts else []
    layer, uses = used(explainer, fit, test, seed)
    alignments, class_follows = aligned(explainer, test.data, seed)
    return {
        "images": len(test.data),
        **accuracies(explainer, test),
        "concept_auc_within_class": average([found["auc_within_class"] for found in decodings]),
        "concept_brier": average([found["brier"] for found in decodings]),
        **sufficiency(fit, test),
        **obedience(explainer, test, seed),
        "class_follows_picture": class_follows,
        **justification_shares(explanations, explainer.concepts, test.concept_labels),
        "error_detection": error_detection(explanations, test, explainer.schema.exclusive),
        "tested_layer": layer,
        "concepts": {
            name: {"decodable": decoding, "aligned": alignment, "used": use}
            for name, decoding, alignment, use in zip(explainer.concepts, decodings, alignments, uses, strict=True)
        },
        "free_neurons": free_neurons(explainer, fit, test, control),
    }
