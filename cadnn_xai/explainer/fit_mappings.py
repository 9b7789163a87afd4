"""The post-hoc method: fit mapping networks to a frozen classifier's activations."""

import os
from collections.abc import Mapping as MappingType
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np

from ..datasets.checks import check_datasets, require_both_sides, warn_of_doubts
from ..datasets.dataset import ConceptDataset
from ..errors import InputError, listing, require_choice, require_positive, require_seed
from ..justification.justifier import CLASS_SCORES, Justifier
from ..networks.activations import POOLINGS, feature_count, is_pooled
from ..networks.calibration import platt
from ..networks.input_reduce import input_reduce
from ..networks.mapping import PAPER_SHAPES, Examples, Mapping, build_mapping_network, train_mappings
from ..networks.model_files import load_model, private_copy
from ..progress import log, track
from ..storage import allocate, batches
from .classifier_checks import check_classifier, check_input
from .explainer import Explainer
from .mapped import PREPROCESSINGS, MappedNetwork, Reading, model_input, read_features, tap
from .network import batch_size_for, on_images

MOST_FEATURES = 200_000
_MOST_VALIDATION_VALUES = 50_000_000
_ROWS_PER_PASS = 1_024


def _labelled(data: ConceptDataset) -> ConceptDataset:
    rows = ~np.isnan(data.concept_labels).all(axis=1)
    return data if rows.all() else data.subset(np.flatnonzero(rows))


def _activations(read: Any, images: Any, width: int) -> Any:
    features = allocate((len(images), width), np.float32)
    size = batch_size_for(images.shape[1:])
    for first in track(range(0, len(images), size), "Reading activations"):
        batch = np.asarray(images[first : first + size], np.float32)
        features[first : first + len(batch)] = read(batch).numpy()
    return features


def _statistics(features: Any, sizes: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's mean and scale. The layer's variance sets a floor, or a seldom-firing neuron would shout."""
    mean = sum(part.sum(axis=0, dtype=np.float64) for part in batches(features, _ROWS_PER_PASS)) / len(features)
    variance = sum(((part - mean) ** 2).sum(axis=0) for part in batches(features, _ROWS_PER_PASS)) / len(features)
    if not np.isfinite(variance).all():
        raise InputError("The model's activations are not finite numbers. Check its weights, and its preprocessing.")
    floors = np.repeat([0.01 * part.mean() + 1e-12 for part in np.split(variance, np.cumsum(sizes)[:-1])], sizes)
    return np.asarray(mean, np.float32), np.sqrt(variance + floors).astype(np.float32)


def _standardise(features: Any, mean: np.ndarray, scale: np.ndarray) -> Any:
    for first in range(0, len(features), _ROWS_PER_PASS):
        rows = slice(first, min(first + _ROWS_PER_PASS, len(features)))
        features[rows] = (features[rows] - mean) / scale
    return features


def _keras_mappings(mappings: Sequence[Mapping], kept: np.ndarray, mean: np.ndarray, scale: np.ndarray) -> keras.Model:
    policy = keras.config.dtype_policy()
    keras.config.set_dtype_policy("float32")  # whatever the classifier's precision
    try:
        features = keras.Input((len(kept),))
        standard = keras.layers.Normalization(mean=mean[kept], variance=scale[kept] ** 2)(features)
        outputs = []
        for mapping in mappings:
            network = build_mapping_network(len(kept), hidden=mapping.hidden)
            network.set_weights([mapping.weights[0][kept], *mapping.weights[1:]])
            outputs.append(network(standard))
        return keras.Model(features, keras.layers.Concatenate()(outputs))
    finally:
        keras.config.set_dtype_policy(policy)


def _calibrated(mapping: Mapping, features: np.ndarray, labels: np.ndarray, prior: float) -> Mapping:
    slope, shift = platt(mapping.logits(features), labels, prior)
    weights = [*mapping.weights[:-2], slope * mapping.weights[-2], slope * mapping.weights[-1] + shift]
    return Mapping(weights, mapping.loss, mapping.accuracy, mapping.epochs)


def _by_layer(columns: np.ndarray, readings: Sequence[Reading], sizes: Sequence[int]) -> dict[str, list[int]]:
    starts = np.cumsum([0, *sizes])
    own = [
        columns[(columns >= start) & (columns < start + size)] - start
        for start, size in zip(starts, sizes, strict=False)
    ]
    return {reading["layer"]: found.tolist() for reading, found in zip(readings, own, strict=True) if len(found)}


def fit_mappings(
    model: Any,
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
    custom_objects: MappingType[str, Any] | None = None,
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
    """
    require_choice("pooling", pooling, POOLINGS)
    require_choice("preprocessing", preprocessing, PREPROCESSINGS)
    require_choice("kind of class scores", class_scores or "softmax", CLASS_SCORES)
    require_positive(max_features=max_features)
    require_seed(seed)
    if max_features and not reduce:
        raise InputError("max_features limits what Input Reduce keeps. Add --reduce (reduce=True in Python).")
    if not shapes or not all(isinstance(shape, Sequence) and all(size > 0 for size in shape) for shape in shapes):
        raise InputError(f"shapes lists hidden layer sizes, such as [(), (10, 5)], but it is {shapes}.")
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

    if isinstance(model, str | os.PathLike):
        classifier = load_model(Path(model), custom_objects, safe_mode)
    else:
        classifier = private_copy(model, custom_objects)
    image_shape = tuple(data.images.shape[1:])
    check_input(classifier, image_shape, preprocessing)
    tapped = tap(classifier, image_shape, preprocessing)
    named = (
        tapped.default_layers()
        if layers is None
        else [tapped.resolve(n) for n in ([layers] if isinstance(layers, str) else layers)]
    )
    readings = [
        Reading(layer=path, pooled=is_pooled(shape, pooling), features=None)
        for path, shape in tapped.shapes.items()
        if path in named
    ]
    sizes = [feature_count(tapped.shapes[reading["layer"]], reading["pooled"]) for reading in readings]
    if not 0 < sum(sizes) <= MOST_FEATURES:
        raise InputError(
            f"The layers give {sum(sizes):,} features, and 1 to {MOST_FEATURES:,} are needed. Name others, or pool."
        )
    class_scores = check_classifier(tapped, data, preprocessing, class_scores)
    for reading, size in zip(readings, sizes, strict=True):
        log.info("Reading layer %s: %d features%s", reading["layer"], size, ", pooled" if reading["pooled"] else "")

    held = held.at_most(_MOST_VALIDATION_VALUES // sum(sizes), seed)
    read = on_images(
        lambda x: read_features(tapped.run(model_input(classifier, x, preprocessing))[1], readings), image_shape
    )
    raw = _activations(read, train.images, sum(sizes))
    mean, scale = _statistics(raw, sizes)
    examples = Examples(_standardise(raw, mean, scale), train.concept_labels)
    held_out = Examples(_standardise(_activations(read, held.images, sum(sizes)), mean, scale), held.concept_labels)

    candidates = []
    for shape in shapes:
        log.info("Training %d mapping networks with hidden layers %s", len(data.concepts), tuple(shape))
        if reduce:
            candidates.append(
                input_reduce(examples, held_out, sizes, shape, most=max_features or sum(sizes), seed=seed)
            )
        else:
            candidates.append(
                [(np.arange(sum(sizes)), found) for found in train_mappings(examples, held_out, shape, seed=seed)]
            )
    chosen = [min(options, key=lambda option: option[1].loss) for options in zip(*candidates, strict=True)]
    mappings = [
        _calibrated(mapping, held_out.features, labels, float(prior))
        for (_, mapping), labels, prior in zip(
            chosen, held_out.labels.T, np.nanmean(examples.labels, axis=0), strict=True
        )
    ]
    kept = np.unique(np.concatenate([columns for columns, _ in chosen]))
    used = _by_layer(kept, readings, sizes)
    network = MappedNetwork(
        image_shape,
        classifier=tapped,
        mappings=_keras_mappings(mappings, kept, mean, scale),
        preprocessing=preprocessing,
        readings=[{**r, "features": used[r["layer"]] if reduce else None} for r in readings if r["layer"] in used],
    )
    settings = {
        "seed": seed,
        "preprocessing": preprocessing,
        "layers": {reading["layer"]: size for reading, size in zip(readings, sizes, strict=True)},
        "mappings": {
            name: {
                "hidden": mapping.hidden,
                "epochs": mapping.epochs,
                "validation_balanced_accuracy": mapping.accuracy,
                "feature_count": len(columns),
                "neurons": _by_layer(columns, readings, sizes) if reduce else None,
            }
            for name, (columns, mapping) in zip(data.concepts, chosen, strict=True)
        },
    }
    justifier = Justifier(data.ontology, classes=data.classes, concepts=data.concepts, class_scores=class_scores)
    return Explainer(network, justifier, settings, data.resize)
