"""The post-hoc method: fit mapping networks to a frozen classifier's activations."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import keras
import numpy as np

from ...data.dataset import ConceptDataset
from ...data.edits.edit import Edits
from ...data.edits.pairs import Editing
from ...data.groups import exclusive_groups
from ...data.requirements import check_datasets, require_both_sides, warn_of_doubts
from ...errors import InputError, listing, require_choice, require_positive, require_seed, warn
from ...estimates import balanced_accuracy
from ...explainer.explainer import Explainer
from ...io.files import PathLike
from ...manifest import MappingSettings, Settings
from ...nets.activations import POOLINGS
from ...nets.classifiers import PREPROCESSINGS
from ...observations import THRESHOLD
from ...scores import CLASS_SCORES, Schema
from .classifier_checks import check_classifier, open_classifier
from .features import FeatureSpace
from .mapping import PAPER_SHAPES, Examples, MappingNetwork, keras_mappings
from .network import PostHocNetwork
from .procedures import PROCEDURES, fast, paper, probabilities

_MOST_VALIDATION_VALUES = 50_000_000
_CHOOSING_SHARE = 0.2
_WIDEST_USEFUL_INTERVAL = 0.25


def _labelled(data: ConceptDataset) -> ConceptDataset:
    rows = ~np.isnan(data.concept_labels).all(axis=1)
    return data if rows.all() else data.subset(np.flatnonzero(rows))


def _check_search(shapes: Sequence[Sequence[int]], reduce: bool, max_features: int | None) -> None:
    require_positive(max_features=max_features)
    if max_features and not reduce:
        raise InputError("max_features limits what Input Reduce keeps. Add --reduce (reduce=True in Python).")
    if not shapes or not all(isinstance(shape, Sequence) and all(size > 0 for size in shape) for shape in shapes):
        raise InputError(f"shapes lists hidden layer sizes, such as [(), (10, 5)], but it is {shapes}.")


def _labelled_parts(
    data: ConceptDataset, validation: ConceptDataset | None, seed: int
) -> tuple[ConceptDataset, ConceptDataset]:
    """The images with concept labels, for training and for validation."""
    check_datasets(data, validation)
    if not data.concepts:
        raise InputError("The data has no concepts to map. Add a column of labels for each.")
    require_both_sides(data.concepts, data.concept_labels)
    warn_of_doubts(data)
    labelled = _labelled(data)
    train, held = labelled.split(0.2, seed=seed) if validation is None else (labelled, _labelled(validation))
    require_both_sides(train.concepts, train.concept_labels)
    if (blank := np.isnan(held.concept_labels).all(axis=0)).any():
        raise InputError(f"No validation image has a label for {listing(np.array(data.concepts)[blank])}. Label more.")

    return train, held


def _described(
    mapping: MappingNetwork,
    present: np.ndarray,
    labels: np.ndarray,
    group: np.ndarray | None,
    count: int,
    neurons: dict[str, list[int]] | None,
) -> MappingSettings:
    """`present` is where the saved, calibrated network finds the concept among the validation images."""
    found = balanced_accuracy(present, labels, group)
    plain = float(np.mean((present == labels)[~np.isnan(labels)]))
    return {
        "hidden": mapping.hidden,
        "epochs": mapping.epochs,
        "validation_balanced_accuracy": found["value"] if found else plain,
        "validation_interval": (found["low"], found["high"]) if found else (0.0, 1.0),
        "feature_count": count,
        "neurons": neurons,
    }


def _warn_if_unsure(mappings: Mapping[str, MappingSettings], held: ConceptDataset) -> None:
    unsure = [name for name, own in mappings.items() if np.ptp(own["validation_interval"]) > _WIDEST_USEFUL_INTERVAL]
    if unsure:
        groups = "" if held.group is None else f" in {len(np.unique(held.group)):,} groups"
        warn(
            f"{len(held):,} validation images{groups} are too few to tell how well these are read, or to calibrate "
            f"them: {listing(unsure)}. Label more images that show them."
        )


def fit_mappings(
    model: "keras.Model | PathLike",
    data: ConceptDataset,
    *,
    validation: ConceptDataset | None = None,
    edit: Edits = None,
    pairs: PathLike | None = None,
    layers: Sequence[str] | None = None,
    pooling: str = "auto",
    shapes: Sequence[Sequence[int]] = PAPER_SHAPES,
    procedure: str = "fast",
    reduce: bool = False,
    max_features: int | None = None,
    preprocessing: str = "none",
    class_scores: str | None = None,
    model_output: str | None = None,
    custom_objects: Mapping[str, Any] | None = None,
    safe_mode: bool = True,
    ray: str | None = None,
    seed: int = 0,
) -> Explainer:
    """Explain a trained classifier by mapping its activations to concepts (de Sousa Ribeiro and Leite, 2021).

    Args:
        model: a Keras model, or its file. It is copied, and never modified. Its outputs are `data.classes`, in order.
        validation: images for early stopping, choices and calibration. By default a fifth of the labelled ones.
        edit, pairs: as in `evaluate`. The edited copies are learnt from, and a concept that still does not respond
            to them is refuted.
        layers: the paths of the layers to read. By default the last few feature maps and dense layers.
        pooling: `global` reduces a feature map to each channel's maximum and mean; `auto` does so above 4,096 values;
            `none` flattens it.
        shapes: the hidden layer sizes to try.
        procedure: `fast` fits single neurons all at once, with a softmax for each exclusive group, and tries the other
            shapes only where those read poorly. `paper` trains every shape for every concept apart, by Adam.
        reduce: run the paper's procedure with Input Reduce, so that each concept reads only a few neurons, and at most
            `max_features`.
        preprocessing: what the model needs done to 0..255 pixels: `none`, `unit` (0..1), `symmetric` (-1..1),
            `imagenet` (PyTorch's mean and deviation) or `caffe` (BGR, mean removed).
        class_scores: as in `Justifier`. By default it is told from the outputs.
        model_output: for a model with several outputs, the key, layer name or position of the one with the classes.
        custom_objects, safe_mode: as in `keras.saving.load_model`.
        ray: `local` or a cluster's address, to read the activations on Ray.

    >>> import cadnn_xai as cx
    >>> train, test = cx.load_fashion_mnist()
    >>> model = cx.fit_classifier(train, backbone="mlp", epochs=1)
    >>> cx.fit_mappings(model, train.with_label_budget(200), shapes=[()])
    <Explainer (post-hoc): Top, Bottom, Shoe, Bag; 10 concepts>
    """
    require_choice("pooling", pooling, POOLINGS)
    require_choice("preprocessing", preprocessing, PREPROCESSINGS)
    require_choice("kind of class scores", class_scores or "softmax", CLASS_SCORES)
    require_choice("procedure", procedure, PROCEDURES)
    require_seed(seed)
    _check_search(shapes, reduce, max_features)
    train, held = _labelled_parts(data, validation, seed)
    editing = Editing(data, edit, pairs)

    tapped = open_classifier(model, data.images.shape[1:], preprocessing, custom_objects, safe_mode, model_output)
    space = FeatureSpace(tapped, layers, pooling)
    schema = Schema(data.classes, data.concepts, check_classifier(tapped, data, preprocessing, class_scores))

    unedited = train, held.at_most(_MOST_VALIDATION_VALUES // space.width, seed)
    train, held, edit_tests = editing.to_learn(unedited[0], editing.linked(unedited[1]), seed)
    # Input Reduce tries many sets of features, so the images that it chooses on would flatter the winner.
    parts = [*train.split(_CHOOSING_SHARE, seed=seed), held] if reduce else [train, held]
    require_both_sides(data.concepts, parts[0].concept_labels)
    features, mean, scale = space.read([part.images for part in parts], preprocessing, ray)
    fitting, *choosing, scoring = (
        Examples(own, part.concept_labels) for own, part in zip(features, parts, strict=True)
    )
    if procedure == "paper" or reduce:
        reduction = (choosing[0], list(space.sizes.values()), max_features or space.width) if reduce else None
        groups, chosen = [], paper(fitting, scoring, shapes, reduction, seed)
    else:
        groups = exclusive_groups(data.ontology, data.concepts, np.vstack([train.concept_labels, held.concept_labels]))
        chosen = [(np.arange(space.width), own) for own in fast(fitting, scoring, groups, shapes, seed)]

    networks, kept = [mapping for _, mapping in chosen], np.unique(np.concatenate([columns for columns, _ in chosen]))
    network = PostHocNetwork(
        data.images.shape[1:],
        classifier=tapped,
        mappings=keras_mappings(networks, groups, kept, mean, scale),
        preprocessing=preprocessing,
        readings=space.narrowed(kept) if reduce else space.layers,
    )
    present = probabilities(networks, groups, scoring.features) >= THRESHOLD
    mappings = {
        name: _described(mapping, own, labels, held.group, len(columns), space.by_layer(columns) if reduce else None)
        for name, (columns, mapping), own, labels in zip(
            data.concepts, chosen, present.T, scoring.labels.T, strict=True
        )
    }
    _warn_if_unsure(mappings, unedited[1])
    schema = replace(schema, groups=tuple(tuple(data.concepts[column] for column in own.columns) for own in groups))
    settings = Settings(seed=seed, preprocessing=preprocessing, layers=space.sizes, mappings=mappings)
    settings["procedure"] = "paper" if reduce else procedure
    references, last = unedited[0] if validation is None else data, network.last_layer
    # Where the images and the layer that familiarity needs were read above, the classifier need not run again.
    known = features if last in space.layers and len(references) == len(unedited[0]) and not reduce else []
    described = [space.of_layer(last, own, mean, scale) for own in known]
    return Explainer.fitted(network, schema, settings, references, unedited[1], edit_tests, described)
