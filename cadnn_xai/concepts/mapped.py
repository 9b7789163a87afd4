"""Map concepts in the way that the labels allow: from the whole picture, at their places, or from a few images."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np

from ..backends.classifier import Classifier
from ..backends.doors import post_hoc_network
from ..backends.features import POOLINGS, LayerFeatures, read_features
from ..backends.network import Network, describing_layer
from ..backends.opening.settling import Opened
from ..data.dataset import ConceptDataset
from ..data.edits.edit import Edits
from ..data.edits.pairs import Editing, EditTests
from ..data.groups import exclusive_groups
from ..data.partly_labelled import has_labels, without_lopsided_labels
from ..data.requirements import check_datasets, learnable_concepts, require_both_sides, warn_of_doubts
from ..errors import InputError, listing, require_choice, require_positive, require_seed, warn
from ..estimates import balanced_accuracy
from ..explainer.located import LocatedNetwork, PlaceFeatures
from ..explainer.provenance import Provenance
from ..fitting.mappings import MappingNetwork, Mappings
from ..fitting.place_mappings import PlaceMappings
from ..io.files import PathLike
from ..io.progress import log
from ..manifest import MappingSettings, Settings
from ..observations import THRESHOLD
from ..scores import Group, Schema, named_groups
from .features import FeatureSpace
from .few_labels import are_few, cross_validated, unlabelled_held
from .finding_places import grid_layer
from .located import LocatedFit, fit_located, wants_places, with_scarce_marks
from .mapping import PAPER_SHAPES, Examples
from .procedures import PROCEDURES, fast, paper, present

_MOST_VALIDATION_VALUES = 50_000_000
_CHOOSING_SHARE = 0.2
_WIDEST_USEFUL_INTERVAL = 0.25


def _labelled(data: ConceptDataset) -> ConceptDataset:
    rows = has_labels(data)
    return data if rows.all() else data.subset(np.flatnonzero(rows))


@dataclass(frozen=True)
class MappingOptions:
    """Each field is the argument of `fit_mappings` with that name."""

    edit: Edits = None
    pairs: PathLike | None = None
    layers: Sequence[str] | None = None
    pooling: str = "auto"
    shapes: Sequence[Sequence[int]] = PAPER_SHAPES
    procedure: str = "fast"
    reduce: bool = False
    max_features: int | None = None
    ray: str | None = None
    seed: int = 0
    located: bool | None = None

    def __post_init__(self) -> None:
        require_choice("pooling", self.pooling, POOLINGS)
        require_choice("procedure", self.procedure, PROCEDURES)
        require_seed(self.seed)
        require_positive(max_features=self.max_features)
        if self.max_features and not self.reduce:
            raise InputError("max_features limits what Input Reduce keeps. Add --reduce (reduce=True in Python).")
        if not self.shapes or not all(
            isinstance(shape, Sequence) and min(shape, default=1) > 0 for shape in self.shapes
        ):
            raise InputError(f"shapes lists hidden layer sizes, such as [(), (10, 5)], but it is {self.shapes}.")


class Mapped(NamedTuple):
    """Fitted mapping networks. `features` describes the images of the two parts, if that layer was read."""

    mappings: Mappings
    readings: list[LayerFeatures]
    schema: Schema
    settings: Settings
    provenance: Provenance
    train: ConceptDataset
    held: ConceptDataset
    edit_tests: EditTests
    features: list[np.ndarray]
    at_places: PlaceFeatures | None = None

    def read(self, classifier: Classifier) -> Callable[[np.ndarray], dict[str, Any]]:
        """From a batch of images to the `features` that the mappings take, and the class `scores`."""
        if self.at_places:
            return partial(self.at_places.read, classifier)
        return partial(read_features, classifier, self.readings)

    def network(self, classifier: Classifier) -> Network:
        if self.at_places:
            assert isinstance(self.mappings, PlaceMappings)
            return LocatedNetwork(classifier, self.at_places, self.mappings)
        return post_hoc_network(classifier, self.mappings, self.readings)


def mappable(data: ConceptDataset, validation: ConceptDataset | None, seed: int) -> ConceptDataset:
    """The data, with the concepts and the labels that can be learnt from."""
    check_datasets(data, validation)
    if not data.concepts:
        raise InputError("The data has no concepts to map. Add a column of labels for each.")
    if picked := int((validation or data).is_chosen.sum()):
        warn(
            f"{picked:,} images were picked for labelling, and are no random sample. The accuracies that they give are "
            "biased, and no promise rests on them. To measure the explainer, label others at random and `evaluate` it."
        )
    data = without_lopsided_labels(data, seed)
    return data.select(concepts=learnable_concepts(data))


def _labelled_parts(
    data: ConceptDataset, validation: ConceptDataset | None, seed: int
) -> tuple[ConceptDataset, ConceptDataset]:
    """The images with concept labels, for training and for validation, with the concepts that can be learnt."""
    labelled = _labelled(data)
    warn_of_doubts(labelled)
    train, held = labelled.split(0.2, seed=seed) if validation is None else (labelled, _labelled(validation))
    concepts = learnable_concepts(train)  # a concept's only example may have gone to the other part
    train, held = train.select(concepts=concepts), held.select(concepts=concepts)
    if (blank := np.isnan(held.concept_labels).all(axis=0)).any():
        raise InputError(f"No validation image has a label for {listing(np.array(concepts)[blank])}. Label more.")
    return train, held


def _described(
    mapping: MappingNetwork | None,
    seen: np.ndarray,
    labels: np.ndarray,
    group: np.ndarray | None,
    count: int,
    neurons: dict[str, list[int]] | None,
) -> MappingSettings:
    """`seen` is where the saved, calibrated network finds the concept among the validation images."""
    balanced = balanced_accuracy(seen, labels, group)
    plain = float(np.mean((seen == labels)[~np.isnan(labels)]))
    return {
        "hidden": mapping.hidden if mapping else (),
        "epochs": mapping.epochs if mapping else 0,
        "validation_balanced_accuracy": balanced["value"] if balanced else plain,
        "validation_interval": (balanced["low"], balanced["high"]) if balanced else (0.0, 1.0),
        "feature_count": count,
        "neurons": neurons,
    }


def _warn_if_unsure(mappings: Mapping[str, MappingSettings], held: ConceptDataset) -> None:
    unsure = [
        name for name, mapping in mappings.items() if np.ptp(mapping["validation_interval"]) > _WIDEST_USEFUL_INTERVAL
    ]
    if unsure:
        groups = "" if held.group is None else f" in {len(np.unique(held.group)):,} groups"
        warn(
            f"{len(held):,} validation images{groups} are too few to tell how well these are read, or to calibrate "
            f"them: {listing(unsure)}. Label more images that show them."
        )


def _at_places(
    opened: Opened,
    space: FeatureSpace,
    grid: str,
    marked: ConceptDataset,
    parts: Sequence[ConceptDataset],
    options: MappingOptions,
) -> tuple[LocatedFit, dict[str, MappingSettings]]:
    def fitter(fitting: Examples, scoring: Examples, groups: Sequence[Group]) -> list[MappingNetwork]:
        if options.procedure == "paper":
            return [network for _, network in paper(fitting, scoring, options.shapes, None, options.seed)]
        return fast(fitting, scoring, groups, options.shapes, options.seed)

    held, labels = parts[1], np.vstack([part.concept_labels for part in parts])
    groups = [] if options.procedure == "paper" else exclusive_groups(held.ontology, held.concepts, labels)
    layers = grid, space.readings, describing_layer(opened.classifier)
    located = fit_located(opened.classifier, layers, marked, parts, groups, fitter, ray=options.ray, seed=options.seed)
    (features, seen, _), finder, clusters = located.parts[1], located.reading.finder, held.clusters
    found, described = located.mappings.probabilities(np.asarray(features)) >= THRESHOLD, {}
    for reader in located.mappings.readers:
        for column, network in zip_longest(reader.columns, reader.networks):
            judged = held.concept_labels[:, column]
            if not np.isnan(judged[seen[:, column]]).all():
                judged = np.where(seen[:, column], judged, np.nan)
            mapping = _described(network, found[:, column], judged, clusters, reader.stop - reader.start, None)
            if (owner := finder.owners[column]) >= 0:
                mapping["place"] = str(finder.places[owner])
            described[held.concepts[column]] = mapping
    return located, {name: described[name] for name in held.concepts}


def _with_marked(train: ConceptDataset, data: ConceptDataset) -> ConceptDataset:
    """Parts and masks teach places even in images that have no concept labels."""
    if data.marked is None or not (data.concept_parts or data.masks):
        return train
    rows = np.flatnonzero(~has_labels(data) & data.marked.astype(bool))
    return train.followed_by(data.subset(rows).select(concepts=train.concepts)) if len(rows) else train


def _obstacle(grid: str | None, reduce: bool) -> str | None:
    if grid is None:
        return "none of the layers that are read is a feature map. Name one with --layers."
    return "Input Reduce chooses among the neurons of whole layers. Leave out --reduce." if reduce else None


def spares_no_labels(data: ConceptDataset, validation: ConceptDataset | None, options: MappingOptions) -> bool:
    """Whether the labels are so few that all are learnt from. Only the plain linear fit is then cross-validated."""
    needs_validation = (
        options.procedure == "paper" or options.reduce or options.edit or options.pairs or all(options.shapes)
    )
    may_be_located = options.located or (options.located is None and data.marked is not None)
    return validation is None and not needs_validation and not may_be_located and are_few(data)


def _from_few_labels(opened: Opened, data: ConceptDataset, options: MappingOptions) -> Mapped:
    labelled, concepts, seed = _labelled(data).knowing_copies(), data.concepts, options.seed
    warn_of_doubts(labelled)
    groups = exclusive_groups(data.ontology, concepts, labelled.concept_labels)
    space, mappings, unseen, _ = cross_validated(
        opened.classifier, labelled, groups, options.layers, options.pooling, seed
    )
    log.info("All %d labelled images are learnt from, so the accuracies come from cross-validation", len(labelled))
    settings = Settings(seed=seed, preprocessing=opened.preprocessing, layers=space.sizes, procedure=options.procedure)
    settings["mappings"] = {
        name: _described(network, found >= THRESHOLD, labels, labelled.clusters, space.width, None)
        for name, network, found, labels in zip(
            concepts, mappings.networks, unseen.T, labelled.concept_labels.T, strict=True
        )
    }
    schema = Schema(data.classes, concepts, opened.class_scores, groups=named_groups(concepts, groups))
    train, held = unlabelled_held(data, seed)
    provenance, no_edits = Provenance.of((labelled, held), opened.listed_classes), EditTests([], list)
    return Mapped(mappings, space.readings, schema, settings, provenance, train, held, no_edits, [])


def map_concepts(
    opened: Opened, data: ConceptDataset, validation: ConceptDataset | None, options: MappingOptions
) -> Mapped:
    """The data must have been through `mappable` and `open_classifier`."""
    if spares_no_labels(data, validation, options):
        return _from_few_labels(opened, data, options)
    seed, reduce = options.seed, options.reduce
    train, held = _labelled_parts(data, validation, seed)
    editing, concepts = Editing(train, options.edit, options.pairs), train.concepts
    space = FeatureSpace(opened.classifier, options.layers, options.pooling)
    unedited = train, held.at_most(_MOST_VALIDATION_VALUES // space.width, seed)
    train, held, edit_tests = editing.to_learn(unedited[0], editing.linked(unedited[1]), seed)
    # Input Reduce tries many sets of features, so the images that it chooses on would flatter the winner.
    parts = [*train.split(_CHOOSING_SHARE, seed=seed), held] if reduce else [train, held]
    require_both_sides(concepts, parts[0].concept_labels)
    settings = Settings(seed=seed, preprocessing=opened.preprocessing, layers=space.sizes)
    settings["procedure"] = "paper" if reduce else options.procedure
    grid = grid_layer(opened.classifier.layers, list(space.sizes))
    if wants_places(unedited[0], concepts, options.located, partial(_obstacle, grid, reduce)) and grid:
        marked = _with_marked(with_scarce_marks(*unedited) if validation is None else unedited[0], data)
        located, settings["mappings"] = _at_places(opened, space, grid, marked, parts, options)
        _warn_if_unsure(settings["mappings"], unedited[1])
        named = named_groups(concepts, located.mappings.groups)
        schema = Schema(data.classes, concepts, opened.class_scores, groups=named)
        provenance = Provenance.of((train, held, marked), opened.listed_classes)
        vectors = [part.description for part in located.parts]
        fitted = located.mappings, space.readings, schema, settings, provenance
        return Mapped(*fitted, *unedited, edit_tests, vectors, located.reading)
    features, mean, scale = space.read([part.images for part in parts], options.ray)
    fitting, *choosing, scoring = (
        Examples(vectors_of_part, part.concept_labels) for vectors_of_part, part in zip(features, parts, strict=True)
    )
    if options.procedure == "paper" or reduce:
        reduction = (choosing[0], list(space.sizes.values()), options.max_features or space.width) if reduce else None
        groups, chosen = [], paper(fitting, scoring, options.shapes, reduction, seed)
    else:
        groups = exclusive_groups(data.ontology, concepts, np.vstack([train.concept_labels, held.concept_labels]))
        chosen = [(np.arange(space.width), network) for network in fast(fitting, scoring, groups, options.shapes, seed)]

    networks, kept = [mapping for _, mapping in chosen], np.unique(np.concatenate([columns for columns, _ in chosen]))
    mappings = Mappings([network.narrowed(kept) for network in networks], groups, mean[kept], scale[kept])
    clusters = held.clusters
    seen, described = present(networks, groups, scoring.features), {}
    for column, (columns, network) in enumerate(chosen):
        neurons = space.by_layer(columns) if reduce else None
        described[concepts[column]] = _described(
            network, seen[:, column], scoring.labels[:, column], clusters, len(columns), neurons
        )
    _warn_if_unsure(described, unedited[1])
    schema = Schema(data.classes, concepts, opened.class_scores, groups=named_groups(concepts, groups))
    settings["mappings"] = described
    # Where the layer that familiarity needs was read above, the classifier need not run again.
    describing = describing_layer(opened.classifier)
    known = features if describing in space.readings and not reduce else []
    vectors = [space.of_layer(describing, part, mean, scale) for part in known]
    readings = space.narrowed(kept) if reduce else space.readings
    provenance = Provenance.of((train, held), opened.listed_classes)
    return Mapped(mappings, readings, schema, settings, provenance, *unedited, edit_tests, vectors)
