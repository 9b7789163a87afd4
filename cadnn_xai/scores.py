"""What a network's output columns are, and the one place where scores become probabilities and observations."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from .errors import InputError, listing, require_choice
from .observations import THRESHOLD, require_thresholds
from .places import PlaceMaps

CLASS_SCORES = ("softmax", "sigmoid", "softmax-logits", "sigmoid-logits")
UNFAMILIARITY = "unfamiliarity"
# Nothing is quite certain, or clashing certainties would leave no reading. A float32 sum is only so precise.
LEAST_PROBABILITY, LEAST_REMAINDER = 1e-12, 1e-7
FEWEST_TO_PROVE = 30  # among fewer rows, columns can take turns by chance
_LEAST_SCORE = 1e-38
_ROUNDING = 1e-3


class Group(NamedTuple):
    """Columns of which at most one holds. Unless it is `exhaustive`, "none of these" is one more outcome."""

    columns: tuple[int, ...]
    exhaustive: bool


def named_groups(names: Sequence[str], groups: Iterable[Group]) -> tuple[tuple[str, ...], ...]:
    """As a `Schema` takes them."""
    return tuple(tuple(names[column] for column in group.columns) for group in groups)


def log_odds(probabilities: np.ndarray, groups: Iterable[Sequence[int]]) -> np.ndarray:
    """(N, M): each concept against its absence or, in a group, against "none of these". NaN stays NaN."""
    present = np.asarray(probabilities, float)
    absent = np.maximum(1 - present, LEAST_PROBABILITY)
    for columns in map(list, groups):
        absent[:, columns] = np.maximum(1 - np.nansum(present[:, columns], axis=1, keepdims=True), LEAST_REMAINDER)
    return np.log(np.maximum(present, LEAST_PROBABILITY)) - np.log(absent)


def own_best(probabilities: np.ndarray, groups: Sequence[Sequence[int]]) -> np.ndarray:
    """(N, M) booleans: each concept that is the likeliest outcome of its group."""
    odds, best = np.nan_to_num(log_odds(probabilities, groups), nan=-np.inf), np.zeros(probabilities.shape, bool)
    for columns in map(list, groups):
        best[:, columns] = odds[:, columns] >= odds[:, columns].max(axis=1, keepdims=True, initial=0)
    return best


def could_be_one_of(labels: np.ndarray) -> bool:
    """Whether no row has two labels true, and none has them all false."""
    return labels.shape[1] > 1 and not ((labels == 1).sum(axis=1) > 1).any() and not (labels == 0).all(axis=1).any()


def is_one_of(labels: np.ndarray) -> bool:
    """Whether exactly one label is true in each row. A few whole rows among partly labelled ones do not show that."""
    known = ~np.isnan(labels)
    needed = np.clip(known.any(axis=1).sum(), 1, FEWEST_TO_PROVE)
    return could_be_one_of(labels) and bool(known.all(axis=1).sum() >= needed)


def best_is_true(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each row of one exclusive group that has a true label, whether that scores highest."""
    return np.asarray(scores.argmax(axis=1) == np.nan_to_num(labels).argmax(axis=1))[(labels == 1).any(axis=1)]


def are_probabilities(scores: np.ndarray) -> bool:
    return bool(((scores >= -_ROUNDING) & (scores <= 1 + _ROUNDING)).all())


@dataclass(frozen=True)
class Schema:
    """The name of each output column, its kind of score, its threshold and its exclusive group.

    Concept scores are always probabilities. Those in one of `groups` exclude each other, and what their sum leaves
    of 1 is the probability of none of them.

    Of exclusive classes the best is predicted. But one with a threshold other than a half is predicted if it reaches
    that, and otherwise gives way.
    """

    classes: tuple[str, ...]
    concepts: tuple[str, ...] = ()
    class_scores: str = "softmax"
    thresholds: dict[str, float] = field(default_factory=dict)
    groups: tuple[tuple[str, ...], ...] = ()

    def __post_init__(self) -> None:
        require_choice("kind of class scores", self.class_scores, CLASS_SCORES)
        names = (*self.classes, *self.concepts)
        for name in self.thresholds:
            require_choice("name in thresholds", name, names)
        require_thresholds(self.thresholds.values())
        grouped = [name for group in self.groups for name in group]
        for name in grouped:
            require_choice("concept in groups", name, self.concepts)
        if len(set(grouped)) < len(grouped):
            raise InputError(f"A concept can be in one group only, but the groups are {self.groups}.")
        object.__setattr__(self, "thresholds", dict.fromkeys(names, THRESHOLD) | self.thresholds)

    @property
    def exclusive(self) -> bool:
        """Whether the classes are one choice."""
        return self.class_scores.startswith("softmax") and len(self.classes) > 1

    @property
    def group_columns(self) -> tuple[tuple[int, ...], ...]:
        return tuple(tuple(map(self.concepts.index, group)) for group in self.groups)

    @property
    def logits(self) -> bool:
        return self.class_scores.endswith("-logits")

    def class_probabilities(self, scores: np.ndarray) -> np.ndarray:
        if not self.logits:
            return scores
        scores = np.asarray(scores, float)  # in float32, a confident sigmoid rounds to certainty
        if self.exclusive:
            return np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))
        return np.exp(-np.logaddexp(0, -scores))

    @property
    def of_logits(self) -> Self:
        """For the scores that `class_logits` gives."""
        return replace(self, class_scores="softmax-logits" if self.exclusive else "sigmoid-logits")

    @property
    def of_probabilities(self) -> Self:
        """For those that `class_probabilities` gives."""
        return replace(self, class_scores=self.class_scores.removesuffix("-logits"))

    def class_logits(self, scores: np.ndarray) -> np.ndarray:
        """Those behind a softmax, up to a constant in each row, or behind each sigmoid."""
        scores = np.asarray(scores, float)
        if self.logits:
            return scores
        logs = np.log(np.maximum(scores, _LEAST_SCORE))
        return np.asarray(logs if self.exclusive else logs - np.log(np.maximum(1 - scores, LEAST_REMAINDER)))

    def class_log_odds(self, scores: np.ndarray) -> np.ndarray:
        """Each class against the best of the others if they are exclusive, or else against its absence.

        Unlike a probability, this still moves where the network is all but certain.
        """
        logs = self.class_logits(scores)
        if not self.exclusive:
            return logs
        second, best = np.sort(logs, axis=1)[:, -2:].T[:, :, None]
        return logs - np.where(logs == best, second, best)

    @cached_property
    def _class_thresholds(self) -> np.ndarray:
        return np.array([self.thresholds[name] for name in self.classes])

    def _ranks(self, scores: np.ndarray) -> np.ndarray:
        """Of exclusive classes, the one that is highest by these is predicted."""
        if not (has_own := self._class_thresholds != THRESHOLD).any():
            return scores
        chances = np.asarray(self.class_probabilities(scores), float)
        return np.asarray(chances + has_own * np.where(chances >= self._class_thresholds, 2, -2))

    def predicted(self, scores: np.ndarray) -> np.ndarray:
        """(N, K) booleans: one class if they are exclusive, and otherwise each that reaches its threshold."""
        if self.exclusive:
            return self._ranks(scores).argmax(axis=1)[:, None] == np.arange(len(self.classes))
        return self.class_probabilities(scores) >= self._class_thresholds

    def choices(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's best predicted class, or -1 for none, and the best of the others, or -1 if there is no other."""
        predicted = self.predicted(scores)
        best = np.where(predicted.any(axis=1), np.where(predicted, scores, -np.inf).argmax(axis=1), -1)
        others = np.where(np.arange(len(self.classes)) == best[:, None], -np.inf, scores).argmax(axis=1)
        return best, others if self.exclusive else np.full(len(scores), -1)

    def scores(self, arrays: Mapping[str, np.ndarray]) -> "Scores":
        scores = Scores({key: value for key, value in arrays.items() if key != UNFAMILIARITY})
        scores.schema, scores.unfamiliarity = self, arrays.get(UNFAMILIARITY)
        return scores

    def checked(self, arrays: Mapping[str, ArrayLike]) -> "Scores":
        """Scores that came from elsewhere, such as a model server."""
        matrices = {}
        for key, names in (("classes", self.classes), ("concepts", self.concepts)):
            if key not in arrays:
                raise InputError(f"The scores have no {key!r}. Give a dict with 'classes' and 'concepts'.")
            matrices[key] = matrix = np.atleast_2d(np.asarray(arrays[key], float))
            if matrix.shape[1:] != (len(names),):
                raise InputError(f"scores[{key!r}] must have shape (N, {len(names)}), but it has {matrix.shape}.")
        if len(matrices["classes"]) != len(matrices["concepts"]) or not np.isfinite(matrices["classes"]).all():
            raise InputError("The class scores must be finite numbers, with as many rows as the concept scores.")
        if not self.logits and not are_probabilities(matrices["classes"]):
            raise InputError(
                f"The class scores run from {matrices['classes'].min():g} to {matrices['classes'].max():g}, so they "
                f"are no probabilities. If they are logits, give class_scores='{self.class_scores}-logits'."
            )
        if self.class_scores == "softmax" and ((matrices["classes"] > 0.5 + _ROUNDING).sum(axis=1) > 1).any():
            raise InputError(
                "Two classes of one image score over a half, so they are not one choice. Give class_scores='sigmoid'."
            )
        for group, columns in zip(self.groups, self.group_columns, strict=True):
            if (np.nansum(matrices["concepts"][:, columns], axis=1) > 1.02).any():
                raise InputError(
                    f"The scores of {listing(group)} are one choice, but sum to more than 1. Check their order."
                )
        if (distances := arrays.get(UNFAMILIARITY, getattr(arrays, UNFAMILIARITY, None))) is not None:
            matrices[UNFAMILIARITY] = np.asarray(distances, float).ravel()
            if len(matrices[UNFAMILIARITY]) != len(matrices["classes"]):
                raise InputError(f"scores[{UNFAMILIARITY!r}] must have one value for each row of the class scores.")
        return self.scores(matrices)


class Scores(dict[str, np.ndarray]):
    """A dict of `classes` (N, K) and `concepts` (N, M), with the `Schema` that says what they are.

    `unfamiliarity` (N,) is above 1 for an image unlike the training images. It is None if that is not known.
    A concept whose place is out of sight scores NaN, and `maps` says where each was read, if it is read at a place.
    """

    schema: Schema
    unfamiliarity: np.ndarray | None
    maps: PlaceMaps | None = None

    @property
    def class_probabilities(self) -> np.ndarray:
        return self.schema.class_probabilities(self["classes"])

    def subset(self, rows: np.ndarray | Sequence[int]) -> "Scores":
        chosen = self.schema.scores({key: values[rows] for key, values in self.items()})
        chosen.unfamiliarity = None if self.unfamiliarity is None else self.unfamiliarity[rows]
        chosen.maps = self.maps and self.maps._replace(weights=self.maps.weights[rows])
        return chosen

    @property
    def predicted(self) -> np.ndarray:
        return self.schema.predicted(self["classes"])

    @property
    def thresholded(self) -> np.ndarray:
        """(N, M) booleans: each concept against its own threshold."""
        return self["concepts"] >= [self.schema.thresholds[name] for name in self.schema.concepts]
