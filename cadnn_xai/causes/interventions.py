"""Whether a CADNN's classes obey its conceptual neurons when those are set."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from ..backends.batching import in_batches
from ..backends.overriding import evened
from ..estimates import Estimate, share
from ..explainer.explainer import Explainer
from ..io.storage import take
from ..logic.entailment import entailed_labels
from ..scores import Schema
from .sample import Sample

_DONORS_TRIED = 50
_MOST_CURVE_POINTS = 11
_MOST_FLIPPED = 500


class CurvePoint(TypedDict):
    corrected: int
    accuracy: Estimate | None


class Obedience(TypedDict):
    follow_rate: Estimate | None
    follow_rate_by_level: list[Estimate | None] | None
    intervention_curve: list[CurvePoint] | None


def possible_donors(
    entailed: np.ndarray, schema: Schema, predicted: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """(tries, N): other images drawn for each image, and whether their concepts entail other classes than it has."""
    decided = (entailed == 1).any(axis=1) | (not schema.exclusive)
    candidates = np.random.default_rng(seed).integers(len(entailed), size=(_DONORS_TRIED, len(entailed)))
    return candidates, np.stack([(entailed[drawn] == ~predicted).any(axis=1) & decided[drawn] for drawn in candidates])


def followed(
    entailed: np.ndarray, moved: np.ndarray, donors: np.ndarray, tried: np.ndarray, clusters: np.ndarray
) -> Estimate | None:
    """Results go together by the image that gives and by the one that takes. The wider interval counts."""
    hits = ~(entailed[donors] == ~moved).any(axis=1)[tried]
    estimates = filter(None, (share(hits, grouping[tried]) for grouping in (clusters[donors], clusters)))
    return max(estimates, key=lambda estimate: estimate["high"] - estimate["low"], default=None)


def follow_rate(explainer: Explainer, test: Sample, seed: int, columns: slice = slice(None)) -> Estimate | None:
    """The share of images that, given the neurons of another whose concepts entail other classes, move to those."""
    entailed = entailed_labels(
        explainer.ontology, explainer.concepts[columns], test.readings[:, columns], explainer.classes
    )[0]
    candidates, fit = possible_donors(entailed, explainer.schema, test.predicted, seed)
    donors, tried = candidates[fit.argmax(axis=0), np.arange(len(entailed))], np.asarray(fit.any(axis=0))
    overrides = np.full(test.concept_labels.shape, np.nan, np.float32)
    overrides[:, columns] = evened(test.outputs["concepts"], explainer.network.groups)[donors, columns]
    moved = explainer.schema.predicted(
        in_batches(explainer.network.outputs, test.data.images, overrides[:, None])["classes"]
    )
    return followed(entailed, moved, donors, tried, test.clusters)


def flip_rates(explainer: Explainer, test: Sample, columns: Sequence[int]) -> list[Estimate | None]:
    """For each of these concepts, the share of predictions that change when its neuron alone is set the other way."""
    rows = np.arange(len(test.data))[:: -(-len(test.data) // _MOST_FLIPPED)]
    overrides = np.full((len(rows), len(columns), len(explainer.concepts)), np.nan, np.float32)
    overrides[:, range(len(columns)), columns] = ~test.observed[rows][:, columns]
    scores = in_batches(explainer.network.outputs, take(test.data.images, rows), overrides)["classes"]
    predicted = explainer.schema.predicted(scores).reshape(len(rows), len(columns), -1)
    return [share(changed, test.clusters[rows]) for changed in (predicted != test.predicted[rows, None]).any(axis=2).T]


def intervention_curve(explainer: Explainer, test: Sample, seed: int) -> list[CurvePoint]:
    """Class accuracy as more and more of each image's concepts, in random order, are set to their labels."""
    count = len(explainer.concepts)
    ranks = np.random.default_rng(seed).random(test.concept_labels.shape).argsort(axis=1)
    steps = np.unique(np.linspace(0, count, _MOST_CURVE_POINTS).round().astype(int)).tolist()
    overrides = np.stack([np.where(ranks < step, test.concept_labels, np.nan) for step in steps], axis=1)
    scores = in_batches(explainer.network.outputs, test.data.images, overrides, title="Correcting concepts")
    predicted = explainer.schema.predicted(scores["classes"]).reshape(len(overrides), len(steps), -1)
    right = (predicted == test.class_labels[:, None]).all(axis=2)[test.judged]
    return [
        {"corrected": step, "accuracy": share(hits, test.clusters[test.judged])}
        for step, hits in zip(steps, right.T, strict=True)
    ]


def obedience(explainer: Explainer, test: Sample, seed: int) -> Obedience:
    levels = explainer.network.levels
    if not levels:  # a post-hoc classifier cannot respond, which is not the same as a rate of zero
        return {"follow_rate": None, "follow_rate_by_level": None, "intervention_curve": None}
    whole = follow_rate(explainer, test, seed)
    return {
        "follow_rate": whole,
        "follow_rate_by_level": [follow_rate(explainer, test, seed, level) for level in levels]
        if levels[1:]
        else [whole],
        "intervention_curve": intervention_curve(explainer, test, seed),
    }
