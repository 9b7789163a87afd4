"""From a network's scores to explanations. It needs no TensorFlow, so it can run beside any model server."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..errors import InputError, require_choice
from ..files import PathLike
from .explanation import Explanation
from .loading import owl_xml
from .manifest import read_manifest
from .ontology import TIME_LIMIT, Ontology, as_ontology, require_thresholds

CLASS_SCORES = ("softmax", "sigmoid", "softmax-logits", "sigmoid-logits")
_ONTOLOGY_FILE = "ontology.owl"


class Justifier:
    """Names for a network's outputs, their thresholds, and the ontology that relates them.

    Args:
        ontology: an `Ontology`, or what one is made from.
        classes, concepts: names in column order.
        class_scores: `softmax` for exclusive classes or `sigmoid` for independent ones, with `-logits` added if the
            scores are logits.
        thresholds: by name, the probability from which a concept or an independent class holds. By default 0.5.
    """

    def __init__(
        self,
        ontology: Any,
        *,
        classes: Sequence[str],
        concepts: Sequence[str],
        class_scores: str = "softmax",
        thresholds: Mapping[str, float] | None = None,
    ) -> None:
        require_choice("kind of class scores", class_scores, CLASS_SCORES)
        self.ontology = as_ontology(ontology)
        self.ontology.distinct([*classes, *concepts])
        self.classes, self.concepts, self.class_scores = tuple(classes), tuple(concepts), class_scores
        for name in thresholds or {}:
            require_choice("name in thresholds", name, (*classes, *concepts))
        self.thresholds = dict.fromkeys((*classes, *concepts), 0.5) | dict(thresholds or {})
        require_thresholds(self.thresholds.values())
        self.exclusive = class_scores.startswith("softmax") and len(classes) > 1

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """From a saved explainer, or from an exported SavedModel's folder."""
        return cls.from_manifest(Path(path), read_manifest(Path(path)))

    @classmethod
    def from_manifest(cls, folder: Path, manifest: Mapping[str, Any]) -> Self:
        ontology = Ontology(folder / _ONTOLOGY_FILE, aliases=manifest["aliases"])
        return cls(ontology, **{key: manifest[key] for key in ("classes", "concepts", "class_scores", "thresholds")})

    def write(self, folder: Path) -> dict[str, Any]:
        """Write the ontology, and return the rest for the manifest."""
        with self.ontology.knowledge.lock:
            (folder / _ONTOLOGY_FILE).write_text(owl_xml(self.ontology.knowledge.owl), encoding="utf-8", newline="\n")
        return {
            "classes": self.classes,
            "concepts": self.concepts,
            "class_scores": self.class_scores,
            "thresholds": self.thresholds,
            "aliases": self.ontology.aliases,
        }

    def class_probabilities(self, scores: np.ndarray) -> np.ndarray:
        if not self.class_scores.endswith("-logits"):
            return scores
        if self.exclusive:
            return np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))
        return np.exp(-np.logaddexp(0, -scores))

    def predicted(self, scores: np.ndarray) -> np.ndarray:
        """(N, K) booleans: the best class if they are exclusive, and otherwise each that reaches its threshold."""
        if self.exclusive:
            return scores.argmax(axis=1)[:, None] == np.arange(len(self.classes))
        return self.class_probabilities(scores) >= [self.thresholds[name] for name in self.classes]

    def observed(self, concepts: np.ndarray) -> np.ndarray:
        return concepts >= [self.thresholds[name] for name in self.concepts]

    def _none_of_the_classes(self) -> str:
        if len(self.classes) == 1 and " " not in self.classes[0]:
            return f"not {self.classes[0]}"
        with self.ontology.knowledge.lock:
            names = [self.ontology.knowledge.render(self.ontology.expression(name)) for name in self.classes]
        return f"not ({' or '.join(names)})"

    def _matrix(self, scores: Mapping[str, Any], key: str, names: Sequence[str]) -> np.ndarray:
        if key not in scores:
            raise InputError(f"The scores have no {key!r}. Give a dict with 'classes' and 'concepts'.")
        matrix = np.atleast_2d(np.asarray(scores[key], float))
        if matrix.shape[1:] != (len(names),):
            raise InputError(f"scores[{key!r}] must have shape (N, {len(names)}), but it has {matrix.shape}.")
        return matrix

    def explain(
        self, scores: Mapping[str, Any], *, target: str | None = None, time_limit: float = TIME_LIMIT
    ) -> list[Explanation]:
        """An explanation for each row of `scores["classes"]` (N, K) and `scores["concepts"]` (N, M).

        The target is the best class. If classes are independent and none reaches its threshold, it is that the image
        is in none of them. `target` names another, for every row.
        """
        return list(self.stream(scores, target, time_limit))

    def stream(self, scores: Mapping[str, Any], target: str | None, time_limit: float) -> Iterator[Explanation]:
        classes, concepts = (
            self._matrix(scores, "classes", self.classes),
            self._matrix(scores, "concepts", self.concepts),
        )
        if len(classes) != len(concepts) or not np.isfinite(classes).all():
            raise InputError("The class scores must be finite numbers, with as many rows as the concept scores.")
        probabilities, predicted = self.class_probabilities(classes), self.predicted(classes)
        options = [*self.classes, *([] if self.exclusive else [self._none_of_the_classes()])]
        choices = np.where(predicted.any(axis=1), (probabilities * predicted).argmax(axis=1), -1)
        self.ontology.knowledge.share(self.concepts, options if target is None else [target])
        cases = (
            (options[choice] if target is None else target, dict(zip(self.concepts, row.tolist(), strict=True)))
            for choice, row in zip(choices, concepts, strict=True)
        )
        answers = self.ontology.justify_all(cases, threshold=self.thresholds, time_limit=time_limit)
        for answer, row in zip(answers, probabilities, strict=True):
            yield replace(answer, classes=dict(zip(self.classes, row.tolist(), strict=True)))
