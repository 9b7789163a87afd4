"""The graft: fit mapping networks to a few labels, then let the classifier teach them through the ontology."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np

from ...backends.batching import in_batches, in_shards
from ...backends.classifier import Classifier
from ...backends.features import LayerFeatures
from ...backends.opening.settling import open_classifier
from ...causes.on_fitting import tested_explainer
from ...causes.reserve import RISK, hold_back
from ...data.dataset import ConceptDataset
from ...data.edits.pairs import Editing
from ...data.partly_labelled import has_labels
from ...data.sampling import separable, stratified, whole_groups
from ...errors import warn
from ...estimates import balanced_accuracy, share
from ...explainer.explainer import Explainer
from ...explainer.familiarity import Familiarity
from ...explainer.graft import GraftNetwork
from ...explainer.graft_head import GraftHead
from ...explainer.provenance import Provenance
from ...explainer.thresholds import require_fresh_images, wanted_sensitivities, with_thresholds
from ...fitting.calibration import calibration
from ...fitting.likelihood import Likelihood, as_choices
from ...fitting.linear import fit_linear
from ...fitting.mappings import Correction, Mappings
from ...fitting.place_mappings import PlaceMappings
from ...io.files import PathLike
from ...logic.outcome_diagram import compile_rules
from ...manifest import GraftSettings, MappingSettings
from ...observations import THRESHOLD
from ..mapped import Mapped, MappingOptions, map_concepts, mappable, spares_no_labels
from .teaching import Taught, TeacherLoss

if TYPE_CHECKING:
    import keras

_HELD_SHARE = 0.2
_MOST_IMAGES, _MOST_VALUES = 10_000, 100_000_000
_TEACHER_WEIGHT = 1.0
_WORRYING_DISAGREEMENT = 0.05


def _split(data: ConceptDataset, seed: int) -> tuple[ConceptDataset, ConceptDataset]:
    """Holds out a share of the labelled images and of the others, since a plain split could miss the few labels."""
    labelled, labels = has_labels(data), np.hstack([data.class_labels, data.concept_labels])
    data = data.knowing_copies()
    clusters = separable(data.clusters, data.class_labels) if data.group is None else data.clusters
    if data.group is None and clusters.max() + 1 == len(data):
        held = np.zeros(len(data), bool)
        for rows in (side for side in (labelled, ~labelled) if side.sum() > 1):
            held[rows] = stratified(labels[rows], max(1, round(_HELD_SHARE * rows.sum())), seed)
    else:
        groups = clusters[labelled]
        chosen = groups[whole_groups(data.class_labels[labelled], groups, _HELD_SHARE, seed)]
        others = np.random.default_rng(seed).permutation(np.setdiff1d(clusters, groups))
        held = np.isin(clusters, [*chosen, *others[: round(_HELD_SHARE * len(others))]])
    return data.subset(np.flatnonzero(~held)), data.subset(np.flatnonzero(held))


def _labelled_first(data: ConceptDataset, count: int, seed: int) -> ConceptDataset:
    """Up to `count` images, which include all the labelled ones that fit."""
    rows = np.random.default_rng(seed).permutation(len(data))
    chosen = rows[np.argsort(~has_labels(data)[rows], kind="stable")][:count]
    return data if len(data) <= count else data.subset(np.sort(chosen))


def _reads(mappings: Mapping[str, MappingSettings], readings: Sequence[LayerFeatures]) -> np.ndarray | None:
    """After Input Reduce, which features each concept has kept."""
    kept = [(reading["layer"], position) for reading in readings for position in reading["features"] or ()]
    rows = [
        [position in (mapping["neurons"] or {}).get(layer, ()) for layer, position in kept]
        for mapping in mappings.values()
    ]
    return np.array(rows) if kept else None


class _Activations(NamedTuple):
    """Some images and then their edited copies, which have no `scores`. `logits` is (concepts, images)."""

    standardised: np.ndarray
    logits: np.ndarray
    labels: np.ndarray
    scores: np.ndarray


def _activations(
    classifier: Classifier, mapped: Mapped, parts: Sequence[ConceptDataset], ray: str | None
) -> Iterator[_Activations]:
    """For each two parts: some images, then edited copies."""
    read = mapped.read(classifier)
    shards = list(in_shards(read, [part.images for part in parts], ray))
    for first in range(0, len(parts), 2):
        features = [mapped.mappings.standardised(shard["features"]) for part, shard in shards if part - first in (0, 1)]
        yield _Activations(
            standardised := np.vstack(features),
            mapped.mappings.uncorrected(standardised),
            np.vstack([part.concept_labels for part in parts[first : first + 2]]),
            np.vstack([shard["scores"] for part, shard in shards if part == first]),
        )


def _taught(mapped: Mapped, head: GraftHead, train: _Activations, held: _Activations) -> tuple[Mappings, np.ndarray]:
    """The mapping networks with what the classifier teaches them, and their probabilities on `held`."""
    count = len(mapped.schema.concepts)
    choices = as_choices(count, mapped.mappings.groups)
    # Edited copies need not obey the ontology, so the classifier teaches only on the images before them.
    teacher = TeacherLoss(head.rows, head.opinions(train.scores).reshape(len(train.scores), -1), choices)
    loss = Taught(train.logits, Likelihood(train.labels, choices), teacher, _TEACHER_WEIGHT)
    reads = _reads(mapped.settings["mappings"], mapped.readings)
    reads = mapped.mappings.reads if isinstance(mapped.mappings, PlaceMappings) else reads
    kernel, bias, _ = fit_linear(train.standardised, loss, count, reads, "Learning from the classifier")
    logits, likelihood = held.logits + kernel @ held.standardised.T + bias[:, None], Likelihood(held.labels, choices)
    slopes, shifts = calibration(logits, likelihood, np.zeros(count))
    concepts = likelihood.probabilities(slopes[:, None] * logits + shifts[:, None]).T
    return replace(mapped.mappings, correction=Correction(kernel, bias, slopes, shifts)), concepts


def _beside_classifier(
    head: GraftHead, concepts: np.ndarray, scores: np.ndarray, group: np.ndarray | None, training_images: int
) -> GraftSettings:
    schema = head.schema
    predicted = schema.of_probabilities.predicted(in_batches(head, concepts, scores))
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
        "left_to_classifier": share(in_batches(head.left_open, concepts), group),
    }


def fit_graft(
    model: "keras.Model | Classifier | PathLike",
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
        model: as in `fit_mappings`.
        data: images with no label at all are used too, up to 10,000 in all.
        validation: images for choices, calibration and `settings["graft"]`. By default a fifth of `data`.
        options: any of those of `fit_mappings`. The threshold for a `sensitivity` can overrule the concepts.

    >>> import cadnn_xai as cx
    >>> train, test = cx.load_fashion_mnist()
    >>> model = cx.fit_classifier(train, backbone="mlp", epochs=1)
    >>> graft = cx.fit_graft(model, train.with_label_budget(200))
    >>> graft.explain(test.images[:1], intervene={"Trouser": True})[0].target
    'Bottom'
    """
    mapping = {field.name: options.pop(field.name) for field in fields(MappingOptions) if field.name in options}
    asked = MappingOptions(**mapping, seed=seed)
    data = mappable(data, validation, seed)
    wanted = wanted_sensitivities(options.pop("sensitivity", None), data)
    require_fresh_images(wanted, validation)
    data, validation, reserve = hold_back(data, validation, options.pop("risk", RISK), seed, is_trained=True)
    opened, data, validation = open_classifier(model, data, validation, layers=asked.layers, **options)
    if spares_no_labels(data, validation, asked):
        mapped = map_concepts(opened, data, None, asked)
        halves = mapped.train, mapped.held
    else:
        halves = _split(data, seed) if validation is None else (data, validation)
        mapped = map_concepts(opened, *halves, asked)
    schema, settings = mapped.schema, mapped.settings
    data, *parts = (part.select(concepts=schema.concepts) for part in (data, *halves))
    head = GraftHead(compile_rules(data.ontology, schema), schema)

    most = min(_MOST_IMAGES, _MOST_VALUES // len(mapped.mappings.mean))
    train, held = (_labelled_first(part, most, seed) for part in parts)
    editing = Editing(data, asked.edit, asked.pairs)
    held = editing.linked(held)
    labelled = [part.subset(np.flatnonzero(has_labels(part))) for part in (train, held)]
    *edited, edit_tests = editing.to_learn(labelled[0], labelled[1], seed)
    copies = [
        with_copies.subset(slice(len(unedited), None)) for with_copies, unedited in zip(edited, labelled, strict=True)
    ]
    seen, unseen = _activations(opened.classifier, mapped, [train, copies[0], held, copies[1]], asked.ray)
    mappings, concepts = _taught(mapped, head, seen, unseen)

    group = held.clusters if held.group is None else np.append(held.group, cast(np.ndarray, copies[1].group))
    for described, column, labels in zip(settings["mappings"].values(), concepts.T, unseen.labels.T, strict=True):
        if score := balanced_accuracy(column >= THRESHOLD, labels, group):
            described["validation_balanced_accuracy"] = score["value"]
            described["validation_interval"] = score["low"], score["high"]
    settings["graft"] = _beside_classifier(head, concepts[: len(held)], unseen.scores, held.clusters, len(train))
    network = GraftNetwork(mapped._replace(mappings=mappings).network(opened.classifier), head)
    provenance = Provenance.of((*edited, train, held), opened.listed_classes)
    familiarity = Familiarity.of(network, train, held, seed)
    schema = schema.of_probabilities
    if wanted:
        schema, settings["sensitivity"] = with_thresholds(schema, network, held, wanted), wanted
    return tested_explainer(network, schema, settings, provenance, familiarity, train, held, edit_tests, reserve)
