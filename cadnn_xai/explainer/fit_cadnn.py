"""The by-design method: train a CADNN. A plain classifier is the same training with no levels."""

import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import keras
import numpy as np

from ..datasets.checks import check_datasets, require_both_sides, warn_of_doubts
from ..datasets.dataset import ConceptDataset, is_one_of
from ..errors import InputError, require_choice, require_seed, warn
from ..justification.constraints import forbidden
from ..justification.justifier import Justifier
from ..networks.backbones import default_backbone
from ..networks.cadnn import Head, Level, build_cadnn
from ..networks.model_files import private_copy
from ..networks.procedures import PROCEDURES, Loss, calibrate, stage_count, train_cadnn
from ..networks.training import Schedule
from .aligned import AlignedNetwork
from .architectures import levels_for
from .counterfactuals import counterfactuals_for
from .explainer import Explainer
from .network import in_batches, on_images

VALIDATION_SHARE = 0.1
_DEFAULT_EPOCHS = 8
_FEWEST_DEFAULT_STEPS = 600


def _accuracy(probabilities: np.ndarray, labels: np.ndarray, exclusive: bool) -> float | None:
    if exclusive:
        right = (probabilities.argmax(axis=1) == np.nan_to_num(labels).argmax(axis=1))[(labels == 1).any(axis=1)]
    else:
        right = ((probabilities >= 0.5) == labels)[~np.isnan(labels)]
    return float(right.mean()) if right.size else None


def _with_activation(level: Level, data: ConceptDataset) -> Level:
    if not level.concepts:
        return level
    one_of = is_one_of(data.labels(level.concepts))
    if level.activation == "softmax" and not one_of:
        raise InputError(f"A softmax level needs exactly one of {level.concepts} true in each image. Use 'sigmoid'.")
    return replace(level, activation=level.activation or ("softmax" if one_of else "sigmoid"))


def fit_cadnn(
    data: ConceptDataset,
    *,
    levels: Sequence[Level] | None = None,
    faithful: bool = False,
    backbone: "str | keras.Model | None" = None,
    validation: ConceptDataset | None = None,
    procedure: str = "joint",
    ontology_weight: float = 0.0,
    weight_decay: float = 0.0,
    epochs: int | None = None,
    batch_size: int = 64,
    learning_rate: float = 3e-3,
    seed: int = 0,
) -> Explainer:
    """Train a network whose hidden layers hold conceptual neurons (Dai, Wang and Li, 2018).

    Args:
        levels: the hidden layers after the backbone. A concept that the data lacks gets the labels that the ontology
            entails. By default the data's concepts, in levels by the ontology, each level with ten free neurons.
        faithful: add the counterfactual loss, which makes the classes obey the concepts.
        backbone: as in `build_classifier`. A Keras model is copied, and its frozen layers stay frozen.
        validation: images for the history and for calibration. By default a tenth of `data`.
        procedure: `joint`, or `pretrain`: level by level, then the classes, then fine-tuning.
        ontology_weight: the weight of a loss on concept outputs that the ontology forbids. It needs no concept labels.
        weight_decay: the weight of half the sum of the squared kernels.
        epochs: by default 8, or as many as make 600 steps.
        seed: also seeds Python's, NumPy's and TensorFlow's global generators, as Keras does.
    """
    require_choice("procedure", procedure, PROCEDURES)
    require_seed(seed)
    if not (ontology_weight >= 0 and weight_decay >= 0):
        raise InputError(f"Weights cannot be negative, but they are {ontology_weight} and {weight_decay}.")
    check_datasets(data, validation)
    levels = levels_for(data, "cadnn") if levels is None else levels
    if not isinstance(levels, Sequence) or not all(isinstance(level, Level) for level in levels):
        raise InputError(f"levels is a list such as [Level(data.concepts, free=10)], but it is {levels!r}.")
    levels = [_with_activation(level, data) for level in levels]
    concepts = [name for level in levels for name in level.concepts]
    weights = [*(level.weight for level in levels if level.concepts), 1.0]
    parts = data.split(VALIDATION_SHARE, seed=seed) if validation is None else (data, validation)
    train, held = (part.select(concepts=concepts) for part in parts)
    require_both_sides(train.classes, train.class_labels)
    warn_of_doubts(train)
    if epochs is None:
        steps = max(1, len(train) // max(batch_size, 1))
        epochs = max(_DEFAULT_EPOCHS, min(100, math.ceil(_FEWEST_DEFAULT_STEPS / steps)))
    schedule = Schedule(epochs, batch_size, learning_rate)
    if epochs < (stages := stage_count(weights, procedure)):
        raise InputError(f"Pre-training these levels has {stages} stages, so it needs {stages} epochs or more.")

    shape, exclusive = tuple(data.images.shape[1:]), is_one_of(data.class_labels)
    backbone_name = backbone.name if isinstance(backbone, keras.Model) else backbone or default_backbone(shape)
    keras.utils.set_random_seed(seed)
    own_backbone = private_copy(backbone, None) if isinstance(backbone, keras.Model) else backbone
    model = build_cadnn(shape, len(data.classes), levels=levels, backbone=own_backbone, exclusive=exclusive)
    head = Head(model)
    conflicts: list[tuple[int, ...]] = []
    if ontology_weight and concepts:
        conflicts, complete = forbidden(data.ontology, [*concepts, *data.classes])
        if not complete:
            warn(
                f"The ontology loss uses the first {len(conflicts):,} forbidden combinations found; there may be more."
            )
    counterfactuals = counterfactuals_for(train, head.outputs, seed) if faithful else None
    loss = Loss(weights, weight_decay, counterfactuals, conflicts, ontology_weight)

    labels, held_labels = (np.hstack([part.concept_labels, part.class_labels]) for part in (train, held))
    features = on_images(lambda images: head.backbone(images, training=False), shape)

    def validate() -> dict[str, float]:
        probabilities = head(in_batches(features, held.images))[1]
        scores = [
            _accuracy(np.asarray(own), held_labels[:, output.columns], output.exclusive)
            for own, output in zip(probabilities, head.outputs, strict=True)
        ]
        found = {"class_accuracy": scores[-1], "concept_accuracy": scores[0] if concepts else None}
        return {name: score for name, score in found.items() if score is not None}

    title = "Faithful CADNN" if faithful else "CADNN" if concepts else "Classifier"
    history = train_cadnn(
        model, train.images, labels, loss, schedule, procedure=procedure, seed=seed, title=title, validate=validate
    )
    calibrate(head, in_batches(features, held.images), held_labels, weights)
    settings: dict[str, Any] = {
        "seed": seed,
        "backbone": backbone_name,
        "levels": [asdict(level) for level in levels],
        "faithful": faithful,
        "procedure": procedure,
        "ontology_weight": ontology_weight,
        "weight_decay": weight_decay,
        **asdict(schedule),
        "history": history,
    }
    kind = "softmax" if exclusive else "sigmoid"
    justifier = Justifier(data.ontology, classes=data.classes, concepts=concepts, class_scores=kind)
    return Explainer(AlignedNetwork(shape, cadnn=model), justifier, settings, data.resize)


def classifier_of(explainer: Explainer) -> keras.Model:
    """A plain Keras model, of its own, from pixels to the classes of a CADNN."""
    model = private_copy(explainer.network.tapped.model, None)
    return keras.Model(model.inputs[0], model.get_layer("classes").output)


def fit_classifier(
    data: ConceptDataset,
    *,
    backbone: "str | keras.Model | None" = None,
    validation: ConceptDataset | None = None,
    epochs: int | None = None,
    batch_size: int = 64,
    learning_rate: float = 3e-3,
    seed: int = 0,
) -> keras.Model:
    """A plain Keras classifier, trained on the class labels alone, exactly as `fit_cadnn` would train it."""
    options: dict[str, Any] = {"epochs": epochs, "batch_size": batch_size, "learning_rate": learning_rate, "seed": seed}
    return classifier_of(fit_cadnn(data, levels=[], backbone=backbone, validation=validation, **options))
