"""What a check is given, and what it gives back."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..backends.classifier import Classifier
from ..causes.activation_edits import Edited, activation_edits
from ..causes.sample import Sample
from ..data.edits.pairs import Editing, Pairs
from ..explainer.explainer import Explainer
from ..explainer.plain import PLAIN
from ..explainer.responses import Responses
from ..io.progress import track
from ..logic.justify.explanation import Explanation
from ..logic.justify.inquiry import TIME_LIMIT
from .accuracy import accuracies
from .alignment import redrawn_pairs
from .decodable import decodable
from .findings import Finding
from .held_out import HeldOut
from .results import Accuracies, Decodable, Suspect
from .shortcuts.search import short_search


class Outcome(NamedTuple):
    """`measures` has keys of the audit. Those of each concept go under `concepts`, and then its name."""

    measures: Mapping[str, Any]
    findings: Iterable[Finding] = ()


@dataclass(frozen=True)
class Subject:
    """An explainer and its images: controls are fitted on `fit`, and `test` is scored.

    A plain classifier is an explainer with no concepts. `left_out` is None if its fitted images are not known.
    Work that several checks draw on is done here, once, when the first of them asks.
    """

    explainer: Explainer
    fit: Sample
    test: Sample
    left_out: int | None
    seed: int
    control: Explainer | None = None
    editing: Editing | None = None
    reading: str | None = None
    time_limit: float = TIME_LIMIT
    given: HeldOut | None = None

    @cached_property
    def held_out(self) -> HeldOut:
        return self.given or HeldOut(self.test.data, np.arange(len(self.test.data)), self.test)

    @property
    def is_plain(self) -> bool:
        """Whether it is a user's classifier as it came, with nothing fitted to it."""
        return self.explainer.network.kind == PLAIN

    @property
    def scored(self) -> Sample:
        """Where no concept needs controls, every image counts."""
        return self.held_out.sample if self.is_plain else self.test

    @cached_property
    def accuracies(self) -> Accuracies:
        return accuracies(self.explainer, self.scored)

    @cached_property
    def explanations(self) -> list[Explanation]:
        justifier = self.explainer.justifier
        rules = justifier.rules(self.reading, "all" if self.reading == "threshold" else None, self.time_limit)
        answers = justifier.stream(self.test.outputs, replace(rules, contrasts=False))
        return list(track(answers, "Justifying", len(self.test.data)))

    @cached_property
    def untrained(self) -> Classifier | None:
        return self.explainer.network.classifier.untrained(self.seed)

    @cached_property
    def decodings(self) -> list[Decodable]:
        return decodable(self.explainer, self.untrained, self.fit, self.test, self.seed)

    @cached_property
    def pairs(self) -> list[Pairs]:
        scored = self.test.data.select(classes=self.explainer.classes, concepts=self.explainer.concepts)
        given = self.editing.to_test(scored, self.seed) if self.editing else []
        return [*redrawn_pairs(self.explainer, self.test.data, self.seed), *given]

    @cached_property
    def responses(self) -> Responses | None:
        return Responses.of(self.explainer.predict, self.pairs)

    @cached_property
    def edited(self) -> Edited:
        return activation_edits(self.explainer, self.untrained, self.fit, self.test, self.seed)

    @cached_property
    def suspects(self) -> list[Suspect]:
        return short_search(self.explainer, self.scored, self.seed)

    def by_concept(self, key: str, results: Iterable[object]) -> dict[str, Any]:
        """As measures, from a result for each concept in turn."""
        return {
            "concepts": {name: {key: result} for name, result in zip(self.explainer.concepts, results, strict=True)}
        }
