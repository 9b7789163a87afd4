"""Find a classifier's patterns, and test them on images that they were not fitted on."""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ...backends.batching import in_batches
from ...backends.classifier import Classifier
from ...backends.cuts import Cut
from ...backends.features import as_features, whole_layer
from ...data.sampling import kinds_of
from ...errors import InputError
from ...fitting.teaching_order import MOST_CANDIDATES, even_sample, teaching_order
from ...io.progress import log, track
from ...io.storage import Array, take
from ...scores import Schema
from . import whereabouts
from .patterns import Patterns, telling_places
from .site import Site, last_map, layer_to_read, pooled

USUAL_COUNT, MOST_PATTERNS, TO_LABEL = 16, 64, 100
_MOST_VALUES, _FEWEST_IMAGES, _MOST_IMAGES = 30_000_000, 200, 1_500  # of the activations that are held in memory
_ENOUGH_TO_KEEP, _NEGLIGIBLE = 0.9, 0.003
_STEADY = 0.9
_VALUES_FOR_REMOVALS, _MOST_REMOVALS = 5_000_000, 600


class Removals(NamedTuple):
    """For some `rows`, each class's log odds `before` (N, K), and `after` (patterns, N, K) a pattern is weakened."""

    rows: np.ndarray
    before: np.ndarray
    after: np.ndarray


@dataclass(frozen=True)
class Found:
    """`scores`, `predicted` and `kept` have a row for each image. `to_label` are rows, the most instructive first.

    `recurrence` is each pattern's likeness to one that a second search found, with other images and another seed.
    Unless it `is_exact`, a linear layer stood in for the network after `layer`.
    """

    layer: str
    is_exact: bool
    has_places: bool
    scores: np.ndarray
    predicted: np.ndarray
    kept: np.ndarray
    recurrence: np.ndarray
    removals: Removals
    where: list[whereabouts.Whereabouts]
    to_label: np.ndarray


def _chosen_patterns(
    site: Site, activations: np.ndarray, places: np.ndarray, count: int | None, rng: np.random.Generator
) -> tuple[Patterns, int]:
    """And how many were sought. By default they are the steady ones, and as many others as the predictions need."""
    blank = Patterns.none_yet(places, site.sensitivities(activations))
    predicted = site.schema.predicted(site.finish(activations))

    def kept(patterns: Patterns) -> float:
        return float((site.predicted(patterns.rebuilt, activations) == predicted).all(axis=1).mean())

    if count:
        return blank.fitted(places, count, rng)[0], count
    for sought in (USUAL_COUNT, 2 * USUAL_COUNT):
        patterns, steadiness = blank.fitted(places, sought, rng)
        if (most_kept := kept(patterns)) >= _ENOUGH_TO_KEEP or len(patterns) < sought:
            break
    fewer = (patterns.only(np.arange(n), places) for n in range(max(1, (steadiness >= _STEADY).sum()), len(patterns)))
    return next((some for some in fewer if kept(some) >= most_kept - _NEGLIGIBLE), patterns), sought


def _removals(site: Site, patterns: Patterns, rows: np.ndarray, activations: np.ndarray) -> Removals:
    count = int(np.clip(_VALUES_FOR_REMOVALS // activations[0].size, _FEWEST_IMAGES, _MOST_REMOVALS))
    activations, odds = activations[:count], site.schema.class_log_odds
    amounts = patterns.amounts(activations)
    # It is cut to its lower quartile, and not to 0: no image has none of a background, so that would show nothing.
    excess = np.maximum(1 - np.quantile(pooled(amounts), 0.25, axis=0) / np.maximum(pooled(amounts), 1e-12), 0)
    amounts *= np.expand_dims(excess, tuple(range(1, amounts.ndim - 1)))
    numbers = track(range(len(patterns)), "Removing each pattern")
    after = [odds(site.finish(patterns.without(number, activations, amounts))) for number in numbers]
    return Removals(rows[:count], odds(site.finish(activations)), np.array(after))


def _survey(classifier: Classifier, schema: Schema, images: Array, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every image's class logits, and for `rows` the features that `fit_mappings` would read, pooled."""
    readings = [whole_layer(classifier, layer, "global") for layer in classifier.default_layers()]

    def read(batch: np.ndarray, wanted: np.ndarray) -> dict[str, np.ndarray]:
        scores, activations = classifier.run(batch, classifier.default_layers())
        return {"logits": schema.class_logits(scores), "features": as_features(activations, readings)[wanted]}

    surveyed = in_batches(read, images, np.isin(np.arange(len(images)), rows), title="Predicting")
    return surveyed["logits"], surveyed["features"]


def find_patterns(
    classifier: Classifier, schema: Schema, images: Array, held: np.ndarray, open_to_labels: np.ndarray,
    count: int | None, seed: int,
) -> Found:  # fmt: skip
    """The patterns are fitted to the images that are not `held`. Both that and `open_to_labels` are masks."""
    rng = np.random.default_rng(seed)
    layer, is_exact = layer_to_read(classifier, schema, np.asarray(images[:2]))
    shape = classifier.layers[layer]
    has_places = len(shape) == 3 and math.prod(shape[:2]) > 1
    log.info("Seeking patterns in the layer %s, of %s", layer, "x".join(map(str, shape)))
    candidates = np.sort(rng.permutation(np.flatnonzero(open_to_labels))[: 3 * MOST_CANDIDATES])
    logits, features = _survey(classifier, schema, images, candidates)
    predicted = schema.of_logits.predicted(logits)
    kinds, most = kinds_of(predicted), int(np.clip(_MOST_VALUES // math.prod(shape), _FEWEST_IMAGES, _MOST_IMAGES))
    fit_rows, held_rows = (even_sample(np.flatnonzero(side), kinds, most, rng) for side in (~held, held))
    fit, unseen = (Cut(classifier, layer).activations(take(images, rows)) for rows in (fit_rows, held_rows))
    if not np.isfinite(fit).all() or not np.ptp(fit, axis=0).any():
        raise InputError(
            f"The model's layer {layer!r} gives the same values for every image, or no finite ones. Check its weights, "
            "and its preprocessing."
        )
    site = Site.exact(classifier, layer, schema) if is_exact else Site.imitated(layer, fit, logits[fit_rows], schema)

    places = telling_places(fit, rng)
    patterns, sought = _chosen_patterns(site, fit, places, count, rng)
    log.info("Searching again with other images, to see which of the %d patterns recur", len(patterns))
    again = patterns.fitted(telling_places(unseen, rng), sought, rng)[0]

    def scored(batch: np.ndarray) -> dict[str, np.ndarray]:
        activations = classifier.run(batch, [layer])[1][layer]
        return {"scores": pooled(patterns.amounts(activations)), "kept": site.predicted(patterns.rebuilt, activations)}

    everywhere = in_batches(scored, images, title="Scoring the patterns")
    beside = layer if has_places else last_map(classifier)
    shift = whereabouts.shift_of(classifier, beside, np.asarray(images[fit_rows[: whereabouts.IMAGES_FOR_SHIFT]]), rng)
    if has_places:
        where = whereabouts.from_places(layer, shift, places, patterns.amounts(places))
    else:
        rows = fit_rows[: max(_FEWEST_IMAGES, _MOST_VALUES // math.prod(classifier.layers[beside or layer]))]
        grid = in_batches(partial(whereabouts.grids, classifier, beside), take(images, rows), title="Locating")
        where = whereabouts.from_images(beside, shift, grid, everywhere["scores"][rows])
    among = even_sample(np.arange(len(candidates)), kinds[candidates], MOST_CANDIDATES, rng)
    return Found(
        layer,
        is_exact,
        has_places,
        everywhere["scores"],
        predicted,
        (everywhere["kept"] == predicted).all(axis=1),
        patterns.likeness(again, unseen[:_MOST_REMOVALS]),
        _removals(site, patterns, held_rows, unseen),
        where,
        candidates[among[teaching_order(features[among], kinds[candidates[among]], TO_LABEL)]],
    )
