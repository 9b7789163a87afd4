"""The graft: fit mapping networks to a few labels, then let the classifier teach them through the ontology."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, cast

import keras
import numpy as np
import tensorflow as tf

from ...backends.keras.batching import in_batches, in_shards, joined
from ...backends.keras.choices import Choices
from ...backends.keras.settings import keras_defaults
from ...causes.on_fitting import with_follow_rate
from ...data.dataset import ConceptDataset
from ...data.edits.pairs import Editing
from ...data.sampling import stratified, whole_groups
from ...errors import warn
from ...estimates import balanced_accuracy, share
from ...explainer.explainer import Explainer
from ...explainer.provenance import Provenance
from ...fitting.calibration import scaling
from ...fitting.likelihood import Likelihood, as_choices
from ...fitting.linear import fit_linear
from ...io.files import PathLike
from ...logic.outcome_diagram import compile_rules
from ...manifest import GraftSettings, MappingSettings
from ...observations import THRESHOLD
from ...scores import Schema
from ..features import LayerFeatures, read_features
from ..fit import MappingOptions, check_mappable, map_concepts
from ..mapping import LOGITS, STANDARDISED, corrected
from ..network import PostHocNetwork
from ..opening import open_classifier
from .head import Head
from .network import GraftNetwork
from .teaching import Lessons, Taught

_HELD_SHARE = 0.2
_MOST_IMAGES, _MOST_VALUES = 10_000, 100_000_000
_TEACHER_WEIGHT = 1.0
_WORRYING_DISAGREEMENT = 0.05


def _labelled(data: ConceptDataset) -> np.ndarray:
    return np.asarray(~np.isnan(data.concept_labels).all(axis=1))


def _split(data: ConceptDataset, seed: int) -> tuple[ConceptDataset, ConceptDataset]:
    """Holds out a share of the labelled images and of the others, since a plain split could miss the few labels."""
    labelled, labels = _labelled(data), np.hstack([data.class_labels, data.concept_labels])
    if data.group is None:
        held = np.zeros(len(data), bool)
        for rows in (own for own in (labelled, ~labelled) if own.sum() > 1):
            held[rows] = stratified(labels[rows], max(1, round(_HELD_SHARE * rows.sum())), seed)
    else:
        groups = data.group[labelled]
        chosen = groups[whole_groups(data.class_labels[labelled], groups, _HELD_SHARE, seed)]
        others = np.random.default_rng(seed).permutation(np.setdiff1d(data.group, groups))
        held = np.isin(data.group, [*chosen, *others[: round(_HELD_SHARE * len(others))]])
    return data.subset(np.flatnonzero(~held)), data.subset(np.flatnonzero(held))


def _labelled_first(data: ConceptDataset, count: int, seed: int) -> ConceptDataset:
    """Up to `count` images, which include all the labelled ones that fit."""
    rows = np.random.default_rng(seed).permutation(len(data))
    chosen = rows[np.argsort(~_labelled(data)[rows], kind="stable")][:count]
    return data if len(data) <= count else data.subset(np.sort(chosen))


def _reader(network: PostHocNetwork) -> Any:
    """From images to the classifier's scores, and the standardised features and logits of the mapping networks."""
    mappings = network.models["mappings"]
    inside = keras.Model(mappings.inputs[0], {name: mappings.get_layer(name).output for name in (STANDARDISED, LOGITS)})

    def read(images: tf.Tensor) -> dict[str, tf.Tensor]:
        output, seen = network.tapped.run(network.prepared(images))
        return {**inside(read_features(seen, network.describe()["readings"])), "scores": network.class_scores(output)}

    return read


def _opinions(schema: Schema, scores: np.ndarray) -> np.ndarray:
    """The classifier's probability of each outcome, in the order of `compile_rules`."""
    present = schema.class_probabilities(scores)
    return present if schema.exclusive else np.stack([1 - present, present], axis=2).reshape(len(scores), -1)


def _reads(mappings: Mapping[str, MappingSettings], readings: Sequence[LayerFeatures]) -> np.ndarray | None:
    """After Input Reduce, which features each concept has kept."""
    kept = [(own["layer"], position) for own in readings for position in own["features"] or ()]
    rows = [
        [position in (own["neurons"] or {}).get(layer, ()) for layer, position in kept] for own in mappings.values()
    ]
    return np.array(rows) if kept else None


def _examples(read: Any, parts: Sequence[ConceptDataset], ray: str | None) -> Iterator[dict[str, np.ndarray]]:
    """What is read of each two parts: some images, then edited copies. The copies get no scores."""
    shards = list(in_shards(read, [own.images for own in parts], ray, "Reading activations"))
    for first in range(0, len(parts), 2):
        scores = joined([found["scores"] for part, found in shards if part == first])
        labels = np.vstack([own.concept_labels for own in parts[first : first + 2]])
        yield joined([found for part, found in shards if part - first in (0, 1)]) | {"scores": scores, "labels": labels}


def _of_probabilities(schema: Schema) -> Schema:
    return replace(schema, class_scores=schema.class_scores.removesuffix("-logits"))


def _beside_classifier(
    head: Head, schema: Schema, concepts: np.ndarray, scores: np.ndarray, group: np.ndarray | None, training_images: int
) -> GraftSettings:
    predicted = _of_probabilities(schema).predicted(in_batches(head, concepts, scores))
    disagreement = share((predicted != schema.predicted(scores)).any(axis=1), group)
    if disagreement and disagreement["low"] > _WORRYING_DISAGREEMENT:
        warn(
            f"The graft and the classifier disagree on {disagreement['value']:.0%} of the validation images. Add "
            "images, which need no labels, or read other --layers. If that fails, these concepts may not be what the "
            "classifier goes by."
        )
    return {
        "training_images": training_images,
        "validation_images": len(scores),
        "disagreement": disagreement,
        "left_to_classifier": share(in_batches(head.left_open, concepts, scores), group),
    }


@keras_defaults()
def fit_graft(
    model: "keras.Model | PathLike",
    data: ConceptDataset,
    *,
    validation: ConceptDataset | None = None,
    seed: int = 0,
    **options: Any,
) -> Explainer:
    """Turn a trained classifier into a faithful CADNN, with a few images that have concept labels and many without.

    Where the ontology settles the class, the concepts decide it, and elsewhere the classifier does. So its predictions
    can differ from the model's: `settings["graft"]` says how often they did on the validation images.

    Args:
        model: a Keras model, or its file. It is copied, and never modified.
        data: images with no label at all are used too, up to 10,000 in all.
        validation: images for choices, calibration and `settings["graft"]`. By default a fifth of `data`.
        options: any of those of `fit_mappings`.

    >>> import cadnn_xai as cx
    >>> train, test = cx.load_fashion_mnist()
    >>> model = cx.fit_classifier(train, backbone="mlp", epochs=1)
    >>> graft = cx.fit_graft(model, train.with_label_budget(200))
    >>> graft.explain(test.images[:1], intervene={"Trouser": True})[0].target
    'Bottom'
    """
    mapping = {field.name: options.pop(field.name) for field in fields(MappingOptions) if field.name in options}
    asked = MappingOptions(**mapping, seed=seed)
    check_mappable(data, validation)
    classifier, data, validation = open_classifier(model, data, validation, layers=asked.layers, **options)
    halves = _split(data, seed) if validation is None else (data, validation)
    frozen, schema, settings, *_ = map_concepts(classifier, *halves, asked)
    data, *parts = (part.select(concepts=schema.concepts) for part in (data, *halves))
    steps, mappings, count = compile_rules(data.ontology, schema), frozen.models["mappings"], len(data.concepts)
    groups = Choices.read({layer.name: layer for layer in mappings.layers}, "concepts", count).groups
    choices = as_choices(count, groups)

    most, read = min(_MOST_IMAGES, _MOST_VALUES // mappings.input_shape[1]), _reader(frozen)
    train, held = (_labelled_first(part, most, seed) for part in parts)
    editing = Editing(data, asked.edit, asked.pairs)
    held = editing.linked(held)
    labelled = [part.subset(np.flatnonzero(_labelled(part))) for part in (train, held)]
    *edited, edit_tests = editing.to_learn(labelled[0], labelled[1], seed)
    copies = [own.subset(slice(len(unedited), None)) for own, unedited in zip(edited, labelled, strict=True)]
    seen, unseen = _examples(read, [train, copies[0], held, copies[1]], asked.ray)

    # Edited copies need not obey the ontology, so the classifier teaches only on the images before them.
    lessons = Lessons(steps, _opinions(schema, seen["scores"]), choices)
    loss = Taught(seen[LOGITS].T, Likelihood(seen["labels"], choices), lessons, _TEACHER_WEIGHT)
    reads = _reads(settings["mappings"], frozen.describe()["readings"])
    kernel, bias, _ = fit_linear(seen[STANDARDISED], loss, count, reads, "Learning from the classifier")

    logits = (unseen[LOGITS] + unseen[STANDARDISED] @ kernel.T + bias).T
    likelihood = Likelihood(unseen["labels"], choices)
    slopes, shifts = scaling(logits, likelihood, np.zeros(count))
    network = GraftNetwork(
        frozen.image_shape,
        classifier=frozen.tapped,
        mappings=corrected(mappings, groups, kernel, bias, slopes, shifts),
        steps=steps,
        class_scores=schema.class_scores,
        **frozen.describe(),
    )
    concepts = likelihood.probabilities(slopes[:, None] * logits + shifts[:, None]).T
    group = None if held.group is None else np.append(held.group, cast(np.ndarray, copies[1].group))
    for own, found, labels in zip(settings["mappings"].values(), concepts.T, unseen["labels"].T, strict=True):
        if score := balanced_accuracy(found >= THRESHOLD, labels, group):
            own["validation_balanced_accuracy"] = score["value"]
            own["validation_interval"] = score["low"], score["high"]
    settings["graft"] = _beside_classifier(
        network.head, schema, concepts[: len(held)], unseen["scores"], held.group, len(train)
    )
    provenance = Provenance.of((*edited, train, held), classifier.listed_classes)
    graft = Explainer.fitted(network, _of_probabilities(schema), settings, provenance, train, held, edit_tests)
    return with_follow_rate(graft, train, held)
