"""Fit the head that reads each concept at its place. Mapping networks, grafts and CADNNs all use it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..backends.batching import in_shards
from ..backends.classifier import Classifier
from ..backends.features import LayerFeatures, feature_count
from ..data.dataset import ConceptDataset
from ..data.regions import places_of
from ..errors import InputError, listing, warn
from ..explainer.located import PlaceFeatures
from ..fitting.likelihood import Likelihood, as_choices
from ..fitting.mappings import MappingNetwork, stacked_logits
from ..fitting.place_mappings import PlaceMappings, PlaceReader
from ..fitting.prototypes import fit_prototypes
from ..fitting.standardising import centre_and_scale
from ..io.progress import log, track
from ..io.storage import Array, allocate
from ..places import Place
from ..scores import Group
from .features import MOST_FEATURES
from .finding_places import taught_finder
from .mapping import Examples

_CLEAR_GAIN, _SCARCE = 0.9, 0.25
Fitter = Callable[[Examples, Examples, Sequence[Group]], Sequence[MappingNetwork]]


class Read(NamedTuple):
    """Some images, as a `PlaceFeatures` reads them."""

    features: Array
    seen: np.ndarray
    description: np.ndarray


class LocatedFit(NamedTuple):
    """`parts` are the training and the validation images."""

    reading: PlaceFeatures
    mappings: PlaceMappings
    parts: list[Read]


def wants_places(
    data: ConceptDataset, concepts: Sequence[str], located: bool | None, find_obstacle: Callable[[], str | None]
) -> bool:
    """By default yes, where the user's own labels give places.

    An obstacle says why this fit cannot. It is an error if places were asked for, and otherwise a warning.
    """
    is_asked = bool(located or data.concept_parts or data.masks or "parts" in data.stated)
    if located is False or not (is_asked or data.marked is not None):
        return False
    if not places_of(data, concepts):
        if is_asked:
            raise InputError(
                f"Nothing says where {listing(concepts)} are. Say which parts each concept is about with "
                "--concept-parts, or name a column of masks with --masks."
            )
        return False
    if (obstacle := find_obstacle()) and is_asked:
        raise InputError(f"Concepts cannot be read at their places: {obstacle} Or add --no-located.")
    if obstacle:
        warn(f"The labels say where the concepts are, but they are read from the whole picture: {obstacle}")
    return not obstacle


def with_scarce_marks(train: ConceptDataset, others: ConceptDataset) -> ConceptDataset:
    """Where few images have parts or masks, those among the `others` teach places too. Their labels stay unused."""
    if train.marked is None or others.marked is None or not (train.concept_parts or train.masks):
        return train
    if train.marked.astype(bool).mean() >= _SCARCE or not len(rows := np.flatnonzero(others.marked.astype(bool))):
        return train
    marked = others.subset(rows).select(concepts=train.concepts)
    return train.followed_by(marked.replaced(concept_labels=np.full_like(marked.concept_labels, np.nan)))


def _shared_places(
    data: ConceptDataset, concepts: Sequence[str], groups: Sequence[Group]
) -> tuple[list[Place | None], list[Group]]:
    """A group is read at one place, so concepts that are about different parts are no group."""
    stated = places_of(data, concepts)
    places, kept = [stated.get(name) for name in concepts], []
    for group in groups:
        members = [places[column] or Place() for column in group.columns]
        if len({member.parts for member in members}) == 1:
            kept.append(group)
            shared = Place(members[0].parts, tuple(name for member in members for name in member.concepts))
            for column in group.columns:
                places[column] = shared if any(shared) else None
    return places, kept


def _read(
    classifier: Classifier, reading: PlaceFeatures, parts: Sequence[ConceptDataset], width: int, ray: str | None
) -> list[Read]:
    features, filled = [allocate((len(part), width), np.float32) for part in parts], [0] * len(parts)
    rest: list[list[tuple[np.ndarray, np.ndarray]]] = [[] for _ in parts]
    images = [part.images for part in parts]
    for part, shard in in_shards(partial(reading.read, classifier), images, ray):
        features[part][filled[part] : filled[part] + len(shard["seen"])] = shard["features"]
        filled[part] += len(shard["seen"])
        rest[part].append((shard["seen"], shard["description"]))
    return [
        Read(matrix, *map(np.concatenate, zip(*shards, strict=True)))
        for matrix, shards in zip(features, rest, strict=True)
    ]


def _reader(
    columns: list[int], span: slice, groups: Sequence[Group], sides: Sequence[Examples], fitter: Fitter
) -> PlaceReader:
    """`sides` have this place's features, and the labels of all the concepts."""
    own = [Group(tuple(map(columns.index, g.columns)), g.exhaustive) for g in groups if g.columns[0] in columns]
    train, held = (Examples(side.features, side.labels[:, columns]) for side in sides)
    networks, choices = fitter(train, held, own), as_choices(len(columns), own)
    likelihood = Likelihood(held.labels, choices)
    mixture = fit_prototypes(train.features, sides[0].labels, columns, choices, (held.features, likelihood))
    if mixture and mixture[1] < _CLEAR_GAIN * likelihood(stacked_logits(networks, held.features))[0].sum():
        return PlaceReader(columns, span.start, span.stop, (), mixture[0])
    return PlaceReader(columns, span.start, span.stop, networks, None)


def _where_seen(part: Read, labels: np.ndarray, columns: list[int]) -> np.ndarray:
    """The rows in which the place is seen, unless those lack a value that the others have."""
    seen = part.seen[:, columns[0]]
    kept = [[(rows == side).any(axis=0) for side in (0, 1)] for rows in (labels[seen][:, columns], labels[:, columns])]
    return seen if seen.any() and np.array_equal(kept[0], kept[1]) else np.ones(len(seen), bool)


def fit_located(
    classifier: Classifier,
    layers: tuple[str, Sequence[LayerFeatures], LayerFeatures],
    marked: ConceptDataset,
    parts: Sequence[ConceptDataset],
    groups: Sequence[Group],
    fitter: Fitter,
    *,
    augment: Sequence[str] = (),
    ray: str | None = None,
    seed: int = 0,
) -> LocatedFit:
    """For the concepts of `parts`, which are the training and the validation images. `marked` teaches the places.

    `layers` are the grid to find places in, what concepts with no place read, and what describes an image.
    """
    (grid, whole, describing), concepts = layers, parts[0].concepts
    wanted, groups = _shared_places(marked, concepts, groups)
    widths = [sum(feature_count(classifier.layers[part["layer"]], part["pooled"]) for part in whole)]
    if widths[0] + (count := len(set(wanted) - {None})) * classifier.layers[grid][2] > MOST_FEATURES:
        raise InputError(
            f"{count:,} places in layer {grid} give over {MOST_FEATURES:,} features. Let concepts share parts with "
            "--concept-parts, or add --no-located."
        )
    if (finder := taught_finder(classifier, grid, marked, wanted, augment, seed)) is None:
        raise InputError("No training image shows the place of any concept. Mark some, or add --no-located.")
    if lost := [
        name for name, place, owner in zip(concepts, wanted, finder.owners, strict=True) if place and owner < 0
    ]:
        warn(f"No training image shows where these are, so they are read from the whole picture: {listing(lost)}.")
    widths += [classifier.layers[grid][2]] * len(finder.places)
    reading = PlaceFeatures(finder, whole, describing)
    read = _read(classifier, reading, parts, sum(widths), ray)
    mean, scale = centre_and_scale(read[0].features, widths)
    readers, ends = [], np.cumsum([0, *widths]).tolist()
    for owner in track(sorted(set(finder.owners)), "Reading each place"):
        columns, span = np.flatnonzero(np.equal(finder.owners, owner)).tolist(), slice(*ends[owner + 1 : owner + 3])
        sides = []
        for part, labels in zip(read, (data.concept_labels for data in parts), strict=True):
            rows = np.flatnonzero(_where_seen(part, labels, columns))
            features = np.vstack([part.features[some][:, span] for some in np.array_split(rows, len(rows) // 512 + 1)])
            sides.append(Examples((features - mean[span]) / scale[span], labels[rows]))
        readers.append(_reader(columns, span, groups, sides, fitter))
    placed = sum(owner >= 0 for owner in finder.owners)
    log.info("%d of %d concepts are read at their places", placed, len(concepts))
    return LocatedFit(reading, PlaceMappings((), groups, mean, scale, None, readers, widths[0]), read)
