"""The by-design method: train a CADNN. A plain classifier is the same training with no levels."""

import copy
import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Unpack, cast

import keras
import numpy as np

from ..backends.batching import in_batches
from ..backends.classifier import Classifier
from ..backends.keras.choices import Choices
from ..backends.keras.graphs import on_arrays, on_images
from ..backends.keras.hints import require_plain_pixels
from ..backends.keras.levels import CadnnLayers
from ..backends.keras.model_files import private_copy
from ..backends.keras.networks import CadnnNetwork
from ..backends.keras.settings import keras_defaults
from ..backends.network import Network
from ..causes.on_fitting import tested_explainer
from ..causes.reserve import RISK, hold_back
from ..concepts.located import wants_places, with_scarce_marks
from ..data.dataset import ConceptDataset
from ..data.edits.edit import Edits
from ..data.edits.pairs import Editing
from ..data.fingerprint import fingerprint
from ..data.groups import are_exclusive_classes, exclusive_groups
from ..data.partly_labelled import without_lopsided_labels
from ..data.requirements import check_datasets, require_both_sides, warn_of_doubts
from ..errors import InputError, require_choice, require_seed, warn
from ..explainer.explainer import Explainer
from ..explainer.familiarity import Familiarity
from ..explainer.provenance import Provenance
from ..explainer.thresholds import Sensitivities, wanted_sensitivities, with_thresholds
from ..io.files import PathLike, check_destination
from ..logic.constraints import forbidden
from ..manifest import LevelSettings, Settings
from ..scores import Schema, could_be_one_of, named_groups
from ..training.backbones import Backbone, split_at_fixed_features
from ..training.checkpoints import Checkpoint
from ..training.loop import Schedule, log_device
from ..training.options import TrainingOptions, takes_training_options
from .architectures import levels_for
from .balance import logit_offsets
from .counterfactuals import counterfactuals_for
from .frozen import FrozenStart, is_frozen
from .history import scores_on, validation_scores
from .located import LocatedStart, backbone_of, obstacle_to_places, under_the_ontology
from .model import Level, assemble
from .procedures import PROCEDURES, Loss, calibrate, require_epochs, train_cadnn

VALIDATION_SHARE = 0.1
_DEFAULT_EPOCHS = 8
_FEWEST_DEFAULT_STEPS = 600


def _labels(data: ConceptDataset) -> np.ndarray:
    return np.hstack([data.concept_labels, data.class_labels])


def _settled(level: Level, parts: Sequence[ConceptDataset]) -> tuple[Level, Choices]:
    """The level, with its activation if it has only one, and its exclusive groups."""
    if not level.concepts:
        return level, Choices(0)
    labels = np.vstack([part.labels(level.concepts) for part in parts])
    if level.activation == "softmax" and not could_be_one_of(labels):
        raise InputError(f"A softmax level needs exactly one of {level.concepts} true in each image. Use 'sigmoid'.")
    if level.activation:
        return level, Choices.plain(len(level.concepts), level.activation == "softmax")
    groups = exclusive_groups(parts[0].ontology, level.concepts, labels)
    choices = Choices(len(level.concepts), tuple(groups))
    return replace(level, activation="softmax" if choices.exclusive else None if groups else "sigmoid"), choices


def _checked_levels(levels: Sequence[Level] | None, data: ConceptDataset) -> Sequence[Level]:
    levels = levels_for(data, "cadnn") if levels is None else levels
    if not isinstance(levels, Sequence) or not all(isinstance(level, Level) for level in levels):
        raise InputError(f"levels is a list such as [Level(data.concepts, free=10)], but it is {levels!r}.")
    return levels


def _settled_levels(levels: Sequence[Level], parts: Sequence[ConceptDataset]) -> tuple[list[Level], list[Choices]]:
    settled = [_settled(level, parts) for level in levels]
    return [level for level, _ in settled], [choices for _, choices in settled]


def _parts(
    data: ConceptDataset, validation: ConceptDataset | None, concepts: Sequence[str], seed: int
) -> tuple[ConceptDataset, ConceptDataset]:
    """The training and validation images, labelled with these concepts."""
    parts = data.split(VALIDATION_SHARE, seed=seed) if validation is None else (data, validation)
    train, held = (part.select(concepts=concepts) for part in parts)
    require_both_sides(train.classes, train.class_labels)
    warn_of_doubts(train)
    return train, held


def _default_epochs(images: int, batch_size: int) -> int:
    steps = max(1, images // batch_size)
    return max(_DEFAULT_EPOCHS, min(100, math.ceil(_FEWEST_DEFAULT_STEPS / steps)))


def _conflicts(data: ConceptDataset) -> list[tuple[int, ...]]:
    conflicts, complete = forbidden(data.ontology, [*data.concepts, *data.classes])
    if not complete:
        warn(f"The ontology loss uses the first {len(conflicts):,} forbidden combinations found; there may be more.")
    return conflicts


def _features(backbone: keras.Model) -> Any:
    run = on_images(lambda images: backbone(images, training=False), backbone.input_shape[1:])
    return lambda images, title="Predicting": in_batches(on_arrays(run), images, title=title)


def _past_fixed_layers(
    head: CadnnLayers, images: Sequence[Any], augment: Sequence[str]
) -> tuple[CadnnLayers, Sequence[Any]]:
    """A frozen backbone gives an image the same features in every epoch, so those take the images' place."""
    parts = None if augment else split_at_fixed_features(head.backbone)
    if parts is None:
        return head, images
    rest, read = copy.copy(head), _features(parts[0])
    rest.backbone = parts[1]
    return rest, [read(part, "Running the frozen backbone") for part in images]


@takes_training_options
@keras_defaults()
def fit_cadnn(
    data: ConceptDataset,
    *,
    levels: Sequence[Level] | None = None,
    faithful: bool = False,
    validation: ConceptDataset | None = None,
    edit: Edits = None,
    pairs: PathLike | None = None,
    located: bool | None = None,
    sensitivity: Sensitivities = None,
    risk: float | None = RISK,
    procedure: str = "joint",
    ontology_weight: float = 0.0,
    weight_decay: float = 0.0,
    checkpoints: PathLike | None = None,
    seed: int = 0,
    **training: Unpack[TrainingOptions],
) -> Explainer:
    """Train a network whose hidden layers hold conceptual neurons (Dai, Wang and Li, 2018).

    A Keras model that is given as the backbone is copied, and its frozen layers stay frozen.

    Args:
        levels: the hidden layers after the backbone. A concept that the data lacks gets the labels that the ontology
            entails. By default the data's concepts, in levels by the ontology, each level with ten free neurons.
        faithful: add the counterfactual loss, which makes the classes obey the concepts.
        training: the options of `TrainingOptions`.
        validation: images for the history and for calibration. By default a tenth of `data`.
        edit, pairs, located, sensitivity, risk: as in `fit_mappings`.
        procedure: `joint`, or `pretrain`: level by level, then the classes, then fine-tuning.
        ontology_weight: the weight of a loss on concept outputs that the ontology forbids. It needs no concept labels.
        weight_decay: the weight of half the sum of the squared kernels.
        checkpoints: a folder in which training saves itself once a minute. The same call then goes on from there.
        seed: also seeds Python's, NumPy's and TensorFlow's global generators, as Keras does.

    >>> import cadnn_xai as cx
    >>> train, test = cx.load_fashion_mnist()
    >>> cx.fit_cadnn(train, faithful=True, backbone="mlp", epochs=1)
    <Explainer (cadnn): Top, Bottom, Shoe, Bag; 10 concepts>
    """
    require_choice("procedure", procedure, PROCEDURES)
    require_seed(seed)
    if not (ontology_weight >= 0 and weight_decay >= 0):
        raise InputError(f"Weights cannot be negative, but they are {ontology_weight} and {weight_decay}.")
    if checkpoints is not None:
        check_destination(checkpoints, force=True)
    check_datasets(data, validation)
    data = without_lopsided_labels(data, seed)
    wanted = wanted_sensitivities(sensitivity, data)
    backbone, augment, balance = training["backbone"], training["augment"], training["balance"]
    source = private_copy(backbone, None) if isinstance(backbone, keras.Model) else backbone
    levels = _checked_levels(levels, data)
    risk = risk if any(level.concepts for level in levels) else None
    data, validation, reserve = hold_back(data, validation, risk, seed, isinstance(backbone, keras.Model))
    if frozen := FrozenStart(training, levels, data) if is_frozen(backbone) else None:
        data, validation = frozen.as_read(data), validation and frozen.as_read(validation)
    base = frozen.stand_in if frozen else Backbone(source, training["stages"], training["freeze"], training["crop"])
    if isinstance(backbone, keras.Model):
        require_plain_pixels(backbone, data.images[:32])
    concepts = tuple(name for level in levels for name in level.concepts)
    weights = [*(level.weight for level in levels if level.concepts), 1.0]
    unedited = _parts(data, validation, concepts, seed)
    train, held, edit_tests = Editing(unedited[0], edit, pairs).to_learn(*unedited, seed)
    levels, choices = _settled_levels(levels, (train, held))
    epochs = training["epochs"] or _default_epochs(len(train), training["batch_size"])
    schedule = Schedule(epochs, training["batch_size"], training["learning_rate"])
    require_epochs(schedule, weights, procedure)

    shape = frozen.shape if frozen else tuple(data.images.shape[1:])
    exclusive = are_exclusive_classes(data.ontology, data.classes, data.class_labels)
    log_device()
    keras.utils.set_random_seed(seed)
    head = CadnnLayers(assemble(shape, len(data.classes), levels, choices, base, exclusive))
    settings = Settings(
        seed=seed,
        backbone=frozen.name if frozen else base.name(shape),
        crop=training["crop"],
        augment=list(augment),
        balance=balance,
        levels=[cast(LevelSettings, asdict(level)) for level in levels],
        faithful=faithful,
        procedure=procedure,
        ontology_weight=ontology_weight,
        weight_decay=weight_decay,
        epochs=schedule.epochs,
        batch_size=schedule.batch_size,
        learning_rate=schedule.learning_rate,
    )
    if base.checksum:
        settings.update({"stages": base.stages, "freeze": base.freeze, "weights_sha256": base.checksum})
    if frozen:
        settings["weights_sha256"] = frozen.checksum

    conflicts = _conflicts(train) if ontology_weight and concepts else []

    def loss_for(head: CadnnLayers, weights: Sequence[float]) -> Loss:
        counterfactuals = counterfactuals_for(train, head.outputs, seed) if faithful else None
        offsets = logit_offsets(head.outputs, _labels(train), balance)
        return Loss(weights, offsets, weight_decay, counterfactuals, conflicts, ontology_weight)

    def learn(head: CadnnLayers, images: Sequence[Any], loss: Loss, is_located: bool = False) -> None:
        changes, saves = (() if is_located else augment), checkpoints and not is_located
        trained, (inputs, held_inputs) = _past_fixed_layers(head, images, changes)
        features, job = _features(trained.backbone), (settings, fingerprint((train, held))) if saves else None
        settings["history"] = train_cadnn(
            trained,
            inputs,
            _labels(train),
            loss,
            schedule,
            procedure="joint" if is_located else procedure,
            augment=changes,
            checkpoint=Checkpoint.of(Path(checkpoints), job, head.model) if checkpoints and job else None,
            seed=seed,
            title="Faithful CADNN" if faithful else "CADNN" if concepts else "Classifier",
            validate=lambda: validation_scores(head, features(held_inputs), _labels(held)),
        )
        calibrate(head, features(held_inputs), _labels(held), loss)

    def bare_backbone() -> Classifier:
        return frozen.extractor(train.images) if frozen else backbone_of(head)

    is_located = bool(concepts) and wants_places(
        unedited[0], levels[0].concepts or concepts, located, lambda: obstacle_to_places(levels, train, bare_backbone())
    )
    fixed = frozen.features([train.images, held.images]) if frozen and not is_located else []
    if fixed or not frozen:
        learn(head, frozen.inputs(fixed) if frozen else (train.images, held.images), loss_for(head, weights))
    if is_located:  # the backbone now stays as it is, and the levels start afresh
        marked = with_scarce_marks(*unedited) if validation is None else unedited[0]
        start = LocatedStart(bare_backbone(), marked, (train, held), levels[0], choices[0], augment, seed)
        choices[0], fixed = start.choices, start.descriptions
        head = CadnnLayers(assemble(start.shape, len(data.classes), levels, choices, start.stand_in, exclusive))
        start.wire(head, (loss := loss_for(head, [0.0, *weights[1:]])).offsets)
        learn(head, start.inputs(), loss, is_located=True)
        network: Network = start.network(head)
    else:
        network = frozen.network(head, fixed[0]) if frozen else CadnnNetwork(head.model, shape)

    groups = named_groups(concepts, head.groups)
    schema = Schema(data.classes, concepts, "softmax" if exclusive else "sigmoid", groups=groups)
    if is_located and faithful:
        network = under_the_ontology(network, data.ontology, schema)
    if wanted:
        schema, settings["sensitivity"] = with_thresholds(schema, network, unedited[1], wanted), wanted
    provenance, known = Provenance.of((train, held), data.classes), [] if edit or pairs else fixed
    familiarity = Familiarity.of(network, *unedited, seed, known) if concepts else None
    explainer = tested_explainer(network, schema, settings, provenance, familiarity, *unedited, edit_tests, reserve)
    if is_located:  # training knew neither what is not seen, nor what the ontology overrules
        settings["history"][-1] |= scores_on(explainer, unedited[1])
    return explainer


def classifier_of(explainer: Explainer) -> keras.Model:
    """A plain Keras model, of its own, from pixels to the classes of a CADNN."""
    assert isinstance(explainer.network, CadnnNetwork)
    model = private_copy(explainer.network.models["cadnn"], None)
    return keras.Model(model.inputs[0], model.get_layer("classes").output)


@takes_training_options
def fit_classifier(
    data: ConceptDataset,
    *,
    validation: ConceptDataset | None = None,
    checkpoints: PathLike | None = None,
    seed: int = 0,
    **training: Unpack[TrainingOptions],
) -> keras.Model:
    """A plain Keras classifier, trained on the class labels alone, exactly as `fit_cadnn` would train it.

    Args:
        training: the options of `TrainingOptions`.
        validation, checkpoints, seed: as in `fit_cadnn`.

    >>> import cadnn_xai as cx
    >>> train, test = cx.load_fashion_mnist()
    >>> cx.fit_classifier(train, backbone="mlp", epochs=1).output_shape
    (None, 4)
    """
    if is_frozen(training["backbone"]):
        raise InputError(f"{training['backbone']}: is no Keras model. Use fit_cadnn(data, levels=[]), and export that.")
    return classifier_of(
        fit_cadnn(data, levels=[], validation=validation, checkpoints=checkpoints, seed=seed, **training)
    )
