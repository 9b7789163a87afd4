"""Move a frozen network's activations to other concepts, and see whether the class goes where the ontology says.

After Laguna et al. (2024) and de Sousa Ribeiro and Leite (2023). The activations are regressed on the concepts and the
class, and moved along the concepts' coefficients alone. Without the class, a shortcut's feature would move with them.
The edit is linear, since freer ones succeed even on untrained networks (Sutter et al., 2025).
"""

import math
from typing import NamedTuple, TypedDict

import numpy as np

from ..backends.classifier import Classifier
from ..backends.cuts import Cut, find_cut
from ..data.dataset import ConceptDataset
from ..estimates import Estimate, share
from ..explainer.explainer import Explainer
from ..fitting.linear import least_squares
from ..io.progress import track
from ..io.storage import take
from ..logic.entailment import entailed_labels
from ..scores import Schema
from .interventions import followed, possible_donors
from .sample import Sample, row_keys

_MOST_VALUES = 100_000_000
_MOST_IMAGES, _MOST_CONCEPT_IMAGES = 1_000, 200
_FEWEST_PAIRS = 30
# What the regression leaves of an image is partly its own strong evidence for the very concepts that are to go.
_RESIDUAL_KEPT = 1 / 3
# The least share of a concept's variance that lies within classes, and of a class's that concepts do not give linearly.
_LEAST_FREEDOM = 0.05
_AGREEMENT = 0.1
_FIXED = "The class fixes every concept. Only edits of the pictures can tell them apart (--edit)."
_UNCUT = "No hidden layer carries all that the classes depend on."
_UNPAIRED = (
    "Too few images have a partner whose concepts entail another class, and differ only in ones that also vary within "
    "a class. Give more images, or edits of the pictures (--edit)."
)
_TANGLED = (
    "A class is all but a sum of concepts here, so a network that reads them looks like one that takes a shortcut. "
    "Give edits of the pictures (--edit), or look for suspects with `shortcuts`."
)


class Erasure(TypedDict):
    effect: Estimate | None
    control: Estimate | None


class ActivationEdits(TypedDict):
    """Beside `edited_follow_rate`. `advice` says why that is None."""

    layer: str | None
    random_directions: Estimate | None
    untrained: Estimate | None
    without_class: Estimate | None
    advice: str | None


class Edited(NamedTuple):
    follow_rate: Estimate | None
    controls: ActivationEdits | None
    concepts: list[Erasure | None]


class _Images(NamedTuple):
    """`concepts` starts with the explainer's own."""

    rows: np.ndarray
    concepts: np.ndarray
    classes: np.ndarray
    clusters: np.ndarray

    @property
    def causes(self) -> np.ndarray:
        return np.hstack([self.concepts, self.classes])


def _coefficients(causes: np.ndarray, effects: np.ndarray) -> np.ndarray:
    return np.asarray(least_squares(causes).astype(np.float32) @ effects)


def _freedom(values: np.ndarray, given: np.ndarray) -> np.ndarray:
    """For each column, the share of its variance that a linear function of `given` leaves."""
    left = values - given @ _coefficients(given, values)
    return np.asarray(left.var(axis=0) / np.maximum(values.var(axis=0), 1e-6))


def _varies_within_classes(concepts: np.ndarray, classes: np.ndarray) -> np.ndarray:
    kinds = row_keys(classes)
    return _freedom(concepts, kinds[:, None] == np.unique(kinds)) >= _LEAST_FREEDOM


def _other_concepts(explainer: Explainer, fit: Sample, test: Sample) -> list[str]:
    """Labelled concepts that the explainer lacks. Left out of the regression, their effects would go to the class."""
    meaning = fit.data.ontology.expression
    explained = set(map(meaning, (*explainer.concepts, *explainer.classes)))
    names = [name for name in fit.data.concepts if name in test.data.concepts and meaning(name) not in explained]
    names = [name for name in names if not any(np.isnan(part.data.labels([name])).any() for part in (fit, test))]
    free = _varies_within_classes(fit.data.labels(names), fit.class_labels) if names else ()
    return [name for name, varies in zip(names, free, strict=True) if varies]


def _known(sample: Sample, others: list[str], most: int, rng: np.random.Generator) -> _Images:
    """The labels, and the explainer's own answers where there are none."""
    pairs = (sample.concept_labels, sample.observed), (sample.class_labels, sample.predicted)
    concepts, classes = (np.where(np.isnan(labels), answers, labels) for labels, answers in pairs)
    rows = np.sort(rng.permutation(len(concepts))[:most])
    return _Images(rows, np.hstack([concepts, sample.data.labels(others)])[rows], classes[rows], sample.clusters[rows])


def _at_random(moves: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The same steps, given to other neurons with random signs."""
    return np.asarray(rng.permuted(moves, axis=1) * rng.choice(np.array([-1, 1], np.float32), moves.shape))


class _Editor:
    """One network's activations, on the images that the regression is fitted on and on those that are moved."""

    def __init__(self, cut: Cut, schema: Schema, samples: tuple[Sample, Sample], fit: _Images, test: _Images) -> None:
        self._cut, self._schema, self._fit, self._test = cut, schema, fit, test
        self._fitted, self._hidden = (
            cut.activations(take(sample.data.images, part.rows)).reshape(len(part.rows), -1)
            for sample, part in zip(samples, (fit, test), strict=True)
        )
        self._steps = _coefficients(fit.causes, self._fitted)

    def effects(self, free: np.ndarray, rng: np.random.Generator) -> list[Erasure | None]:
        """How far the classes move when each concept alone is flipped."""
        rows = rng.permutation(len(self._hidden))[:_MOST_CONCEPT_IMAGES]
        erasures: list[Erasure | None] = [None] * len(free)

        def probabilities(moves: np.ndarray | float) -> np.ndarray:
            return self._schema.class_probabilities(self._cut.scores(self._hidden[rows] + moves))

        before = probabilities(0.0)
        for column in track(np.flatnonzero(free).tolist(), "Editing concepts"):
            moves = np.outer(1 - 2 * self._test.concepts[rows, column], self._steps[column])
            effect, control = (
                share(np.abs(probabilities(option) - before).max(axis=1), self._test.clusters[rows])
                for option in (moves, _at_random(moves, rng))
            )
            erasures[column] = {"effect": effect, "control": control}
        return erasures

    def _donors(self, entailed: np.ndarray, free: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
        """The most alike of those drawn, since the changes that tell most are those of a detail."""
        concepts, predicted = self._test.concepts, self._schema.predicted(self._cut.scores(self._hidden))
        candidates, fit = possible_donors(entailed, self._schema, predicted, seed)
        fixed = row_keys(concepts[:, np.flatnonzero(~free)])
        fit &= fixed[candidates] == fixed
        distances = np.stack([(concepts[donors] != concepts).sum(axis=1) for donors in candidates])
        nearest = np.where(fit, distances, np.inf).argmin(axis=0)
        return candidates[nearest, np.arange(len(concepts))], np.asarray(fit.any(axis=0))

    def follow_rates(self, entailed: np.ndarray, free: np.ndarray, seed: int) -> list[Estimate | None]:
        """With the edit, with random directions, and with the class left out of the regression."""
        donors, tried = self._donors(entailed, free, seed)
        if tried.sum() < _FEWEST_PAIRS:
            return [None] * 3
        expected = self._fitted.mean(axis=0) + (self._test.causes - self._fit.causes.mean(axis=0)) @ self._steps
        start = expected + _RESIDUAL_KEPT * (self._hidden - expected)
        changes = self._test.concepts[donors] - self._test.concepts
        moves = changes @ self._steps[: changes.shape[1]]
        options = (
            moves,
            _at_random(moves, np.random.default_rng(seed)),
            changes @ _coefficients(self._fit.concepts, self._fitted),
        )
        return [
            followed(
                entailed, self._schema.predicted(self._cut.scores(start + option)), donors, tried, self._test.clusters
            )
            for option in options
        ]


def class_fixes_concepts(explainer: Explainer, data: ConceptDataset) -> bool:
    """Whether the labels alone show that there is nothing to edit, so that no image need be read."""
    labels = data.labels(explainer.concepts), data.labels(explainer.classes)
    return not (any(np.isnan(part).any() for part in labels) or _varies_within_classes(*labels).any())


def edited_follow_rate(explainer: Explainer, fit: Sample, test: Sample, seed: int) -> Estimate | None:
    """The rate alone, without the controls that take longest."""
    return activation_edits(explainer, None, fit, test, seed, each_concept=False).follow_rate


def activation_edits(
    explainer: Explainer, untrained: Classifier | None, fit: Sample, test: Sample, seed: int, each_concept: bool = True
) -> Edited:
    """Only for a classifier that has no conceptual neurons to set.

    The regression is on all the concepts that the data labels, whether or not the explainer has them.
    """
    network, count, rng = explainer.network, len(explainer.concepts), np.random.default_rng(seed)
    controls = ActivationEdits(layer=None, random_directions=None, untrained=None, without_class=None, advice=None)
    effects: list[Erasure | None] = [None] * count
    if network.levels or not count:
        return Edited(None, None, effects)
    if not (free := _varies_within_classes(*_known(fit, [], len(fit.data), rng)[1:3])).any():
        return Edited(None, controls | {"advice": _FIXED}, effects)
    if (cut := find_cut(network.classifier, explainer.schema, test.data.images[:2])) is None:
        return Edited(None, controls | {"advice": _UNCUT}, effects)

    others, most = _other_concepts(explainer, fit, test), _MOST_VALUES // math.prod(cut.shape)
    fitting, moved = _known(fit, others, most, rng), _known(test, others, min(most, _MOST_IMAGES), rng)
    entailed = entailed_labels(explainer.ontology, explainer.concepts, moved.concepts[:, :count], explainer.classes)[0]

    def editor(classifier: Classifier) -> _Editor:
        return _Editor(Cut(classifier, cut.layer), explainer.schema, (fit, test), fitting, moved)

    trained = editor(network.classifier)
    rate, at_random, generous = trained.follow_rates(entailed, free, seed)
    effects = trained.effects(free, rng) if each_concept else effects
    controls.update({"layer": cut.layer, "random_directions": at_random, "without_class": generous})
    if rate is None or generous is None:
        return Edited(None, controls | {"advice": _UNPAIRED}, effects)
    controls["untrained"] = editor(untrained).follow_rates(entailed, free, seed)[0] if untrained else None
    # Where a class is a sum of concepts, the regression can only guess which moves the activations. A shortcut then
    # gets a third of the move at most, so a high rate still counts. A low one might be the guess's fault.
    classes = fitting.classes[:, fitting.classes.var(axis=0) > 0]
    tangled = (_freedom(classes, fitting.concepts) < _LEAST_FREEDOM).any()
    if tangled and generous["value"] - rate["value"] > _AGREEMENT:
        return Edited(None, controls | {"advice": _TANGLED}, [None] * count)
    return Edited(rate, controls, effects)
