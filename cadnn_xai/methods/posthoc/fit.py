"""The post-hoc method: fit mapping networks to a frozen classifier's activations."""

from collections.abc import Mapping, Sequence
from typing import Any

import keras
import numpy as np

from ...data.dataset import ConceptDataset
from ...data.requirements import check_datasets, require_both_sides, warn_of_doubts
from ...errors import InputError, listing, require_choice, require_positive, require_seed
from ...explainer.explainer import Explainer
from ...io.files import PathLike
from ...io.progress import log
from ...justify.justifier import Justifier
from ...manifest import MappingSettings, Settings
from ...nets.activations import POOLINGS
from ...nets.classifiers import PREPROCESSINGS
from ...scores import CLASS_SCORES, Schema
from .calibration import platt
from .classifier_checks import check_classifier, open_classifier
from .features import FeatureSpace
from .input_reduce import input_reduce
from .mapping import PAPER_SHAPES, Examples, MappingNetwork, keras_mappings, train_mappings
from .network import PostHocNetwork

_MOST_VALIDATION_VALUES = 50_000_000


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


def _calibrated(mapping: MappingNetwork, features: np.ndarray, labels: np.ndarray, prior: float) -> MappingNetwork:
    slope, shift = platt(mapping.logits(features), labels, prior)
    weights = [*mapping.weights[:-2], slope * mapping.weights[-2], slope * mapping.weights[-1] + shift]
    return MappingNetwork(weights, mapping.loss, mapping.accuracy, mapping.epochs)


def _train(
    train: Examples,
    held: Examples,
    space: FeatureSpace,
    shapes: Sequence[Sequence[int]],
    most_features: int | None,
    seed: int,
) -> list[tuple[np.ndarray, MappingNetwork]]:
    """For each concept, the columns that it reads and its calibrated network, in the shape that validates best."""
    candidates = []
    for shape in shapes:
        log.info("Training %d mapping networks with hidden layers %s", train.labels.shape[1], tuple(shape))
        if most_features:
            sizes = list(space.sizes.values())
            candidates.append(input_reduce(train, held, sizes, shape, most=most_features, seed=seed))
        else:
            candidates.append([(np.arange(space.width), own) for own in train_mappings(train, held, shape, seed=seed)])
    chosen = [min(options, key=lambda option: option[1].loss) for options in zip(*candidates, strict=True)]
    priors = np.nanmean(train.labels, axis=0)
    return [
        (columns, _calibrated(mapping, held.features, labels, float(prior)))
        for (columns, mapping), labels, prior in zip(chosen, held.labels.T, priors, strict=True)
    ]


def _described(mapping: MappingNetwork, columns: np.ndarray, neurons: dict[str, list[int]] | None) -> MappingSettings:
    return {
        "hidden": mapping.hidden,
        "epochs": mapping.epochs,
        "validation_balanced_accuracy": mapping.accuracy,
        "feature_count": len(columns),
        "neurons": neurons,
    }


def fit_mappings(
    model: "keras.Model | PathLike",
    data: ConceptDataset,
    *,
    validation: ConceptDataset | None = None,
    layers: Sequence[str] | None = None,
    pooling: str = "auto",
    shapes: Sequence[Sequence[int]] = PAPER_SHAPES,
    reduce: bool = False,
    max_features: int | None = None,
    preprocessing: str = "none",
    class_scores: str | None = None,
    custom_objects: Mapping[str, Any] | None = None,
    safe_mode: bool = True,
    seed: int = 0,
) -> Explainer:
    """Explain a trained classifier by mapping its activations to concepts (de Sousa Ribeiro and Leite, 2021).

    Args:
        model: a Keras model, or its file. It is copied, and never modified. Its outputs are `data.classes`, in order.
        validation: images for early stopping, choices and calibration. By default a fifth of the labelled ones.
        layers: the paths of the layers to read. By default the last few feature maps and dense layers.
        pooling: `global` reduces a feature map to each channel's maximum and mean; `auto` does so above 4,096 values;
            `none` flattens it.
        shapes: the hidden layer sizes to try. Each concept gets the shape with the least validation loss.
        reduce: run Input Reduce, so that each concept reads only a few neurons, and at most `max_features`.
        preprocessing: what the model needs done to 0..255 pixels: `none`, `unit` (0..1), `symmetric` (-1..1),
            `imagenet` (PyTorch's mean and deviation) or `caffe` (BGR, mean removed).
        class_scores: as in `Justifier`. By default it is told from the outputs.
        custom_objects, safe_mode: as in `keras.saving.load_model`.

    >>> import cadnn_xai as cx
    >>> train, test = cx.load_fashion_mnist()
    >>> model = cx.fit_classifier(train, backbone="mlp", epochs=1)
    >>> cx.fit_mappings(model, train.with_label_budget(200), shapes=[()])
    <Explainer (post-hoc): Top, Bottom, Shoe, Bag; 10 concepts>
    """
    require_choice("pooling", pooling, POOLINGS)
    require_choice("preprocessing", preprocessing, PREPROCESSINGS)
    require_choice("kind of class scores", class_scores or "softmax", CLASS_SCORES)
    require_seed(seed)
    _check_search(shapes, reduce, max_features)
    train, held = _labelled_parts(data, validation, seed)

    tapped = open_classifier(model, data.images.shape[1:], preprocessing, custom_objects, safe_mode)
    space = FeatureSpace(tapped, layers, pooling)
    schema = Schema(data.classes, data.concepts, check_classifier(tapped, data, preprocessing, class_scores))

    held = held.at_most(_MOST_VALIDATION_VALUES // space.width, seed)
    features, mean, scale = space.read([train.images, held.images], preprocessing)
    examples, held_out = (Examples(own, part.concept_labels) for own, part in zip(features, (train, held), strict=True))
    chosen = _train(examples, held_out, space, shapes, (max_features or space.width) if reduce else None, seed)

    kept = np.unique(np.concatenate([columns for columns, _ in chosen]))
    network = PostHocNetwork(
        data.images.shape[1:],
        classifier=tapped,
        mappings=keras_mappings([mapping for _, mapping in chosen], kept, mean, scale),
        preprocessing=preprocessing,
        readings=space.narrowed(kept) if reduce else space.layers,
    )
    mappings = {
        name: _described(mapping, columns, space.by_layer(columns) if reduce else None)
        for name, (columns, mapping) in zip(data.concepts, chosen, strict=True)
    }
    settings = Settings(seed=seed, preprocessing=preprocessing, layers=space.sizes, mappings=mappings)
    return Explainer(network, Justifier.of(data.ontology, schema), settings, data.resize)
