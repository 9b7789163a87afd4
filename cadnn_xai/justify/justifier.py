"""From a network's scores to explanations. It needs no TensorFlow, so it can run beside any model server."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from ..io.files import PathLike
from ..manifest import Manifest, SavedJustifier, read_manifest
from ..scores import Schema
from .explanation import Explanation
from .ontology import TIME_LIMIT, Ontology, OntologySource, as_ontology

_ONTOLOGY_FILE = "ontology.owl"


class Justifier:
    """Names for a network's outputs, their thresholds, and the ontology that relates them.

    Args:
        ontology: an `Ontology`, or what one is made from.
        classes, concepts: names in column order.
        class_scores: `softmax` for exclusive classes or `sigmoid` for independent ones, with `-logits` added if the
            scores are logits.
        thresholds: by name, the probability from which a concept or an independent class holds. By default 0.5.

    >>> import cadnn_xai as cx
    >>> justifier = cx.Justifier(
    ...     cx.make_trains(1).ontology, classes=["TypeA"], concepts=["WarTrain", "EmptyTrain"], class_scores="sigmoid"
    ... )
    >>> found = justifier.explain({"classes": [[0.97], [0.02]], "concepts": [[0.9, 0.1], [0.2, 0.1]]})
    >>> [(explanation.target, explanation.status) for explanation in found]
    [('TypeA', 'justified'), ('not TypeA', 'justified')]
    """

    def __init__(
        self,
        ontology: OntologySource,
        *,
        classes: Sequence[str],
        concepts: Sequence[str],
        class_scores: str = "softmax",
        thresholds: Mapping[str, float] | None = None,
    ) -> None:
        self.schema = Schema(tuple(classes), tuple(concepts), class_scores, dict(thresholds or {}))
        self.ontology = as_ontology(ontology)
        self.ontology.distinct([*classes, *concepts])
        self.classes, self.concepts, self.thresholds = self.schema.classes, self.schema.concepts, self.schema.thresholds

    @classmethod
    def of(cls, ontology: Ontology, schema: Schema) -> Self:
        justifier = cls(ontology, classes=schema.classes, concepts=schema.concepts)
        justifier.schema, justifier.thresholds = schema, schema.thresholds
        return justifier

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """From a saved explainer, or from an exported SavedModel's folder."""
        return cls.from_manifest(Path(path), read_manifest(Path(path)))

    @classmethod
    def from_manifest(cls, folder: Path, manifest: Manifest) -> Self:
        levels = manifest["settings"].get("levels", ())
        schema = Schema(
            tuple(manifest["classes"]),
            tuple(manifest["concepts"]),
            manifest["class_scores"],
            manifest["thresholds"],
            tuple(tuple(level["concepts"]) for level in levels if level["activation"] == "softmax"),
        )
        return cls.of(Ontology(folder / _ONTOLOGY_FILE, aliases=manifest["aliases"]), schema)

    def write(self, folder: Path) -> SavedJustifier:
        """Write the ontology, and return the rest for the manifest."""
        self.ontology.write(folder / _ONTOLOGY_FILE)
        return {
            "classes": self.classes,
            "concepts": self.concepts,
            "class_scores": self.schema.class_scores,
            "thresholds": self.thresholds,
            "aliases": self.ontology.aliases,
        }

    def _none_of_the_classes(self) -> str:
        if len(self.classes) == 1 and " " not in self.classes[0]:
            return f"not {self.classes[0]}"
        names = [self.ontology.render(self.ontology.expression(name)) for name in self.classes]
        return f"not ({' or '.join(names)})"

    def explain(
        self, scores: Mapping[str, ArrayLike], *, target: str | None = None, time_limit: float = TIME_LIMIT
    ) -> list[Explanation]:
        """An explanation for each row of `scores["classes"]` (N, K) and `scores["concepts"]` (N, M).

        The target is the best class. If classes are independent and none reaches its threshold, it is that the image
        is in none of them. `target` names another, for every row.
        """
        return list(self.stream(scores, target, time_limit))

    def stream(self, scores: Mapping[str, ArrayLike], target: str | None, time_limit: float) -> Iterator[Explanation]:
        checked = self.schema.checked(scores)
        probabilities, predicted, concepts = checked.class_probabilities, checked.predicted, checked["concepts"]
        options = [*self.classes, *([] if self.schema.exclusive else [self._none_of_the_classes()])]
        choices = np.where(predicted.any(axis=1), (probabilities * predicted).argmax(axis=1), -1)
        self.ontology.prepare(self.concepts, options if target is None else [target])
        cases = (
            (options[choice] if target is None else target, dict(zip(self.concepts, row.tolist(), strict=True)))
            for choice, row in zip(choices, concepts, strict=True)
        )
        answers = self.ontology.justify_all(cases, threshold=self.thresholds, time_limit=time_limit)
        for answer, row in zip(answers, probabilities, strict=True):
            yield replace(answer, classes=dict(zip(self.classes, row.tolist(), strict=True)))
