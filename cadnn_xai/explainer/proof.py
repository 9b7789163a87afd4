"""The scores and labels that an explainer's promise rests on. It keeps them, so that a changed rule is proved anew."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from ..logic.justify.explanation import Explanation
from ..logic.justify.justifier import Justifier
from ..logic.justify.promise import at_most, no_promise, promise_of
from ..logic.justify.review import UNPROVED_CUT
from ..manifest import Promise
from ..scores import UNFAMILIARITY, Schema, Scores
from .risk_control import LEAST_CUT, Certificate, Judged, certify, fewest_passing

FILE = "calibration.npz"
MOST_RISK = 0.5
_ODD_SHARE, _FEWEST_FOR_A_LIMIT = 0.1, 20
_LEAST_LIMIT = 0.05  # so that a network which is sure of every image does not send a tenth of them to review


class LabelledScores(NamedTuple):
    """A network's scores for some images, and their labels. `unfamiliarity` is empty if it is not known."""

    classes: np.ndarray
    concepts: np.ndarray
    unfamiliarity: np.ndarray
    class_labels: np.ndarray
    concept_labels: np.ndarray

    @classmethod
    def of(cls, scores: Scores, class_labels: np.ndarray, concept_labels: np.ndarray) -> "LabelledScores":
        distances = np.empty(0) if scores.unfamiliarity is None else scores.unfamiliarity
        return cls(scores["classes"], scores["concepts"], distances, class_labels, concept_labels)

    def scores(self, schema: Schema) -> Scores:
        distances = {UNFAMILIARITY: self.unfamiliarity} if len(self.unfamiliarity) else {}
        return schema.scores({"classes": self.classes, "concepts": self.concepts, **distances})


def are_bad(
    answers: Sequence[Explanation],
    predicted: np.ndarray,
    classes: np.ndarray,
    concepts: np.ndarray,
    names: Sequence[str],
) -> np.ndarray:
    """1 where a class is wrong or a first reason cites something false, and NaN if a missing label leaves it open."""
    columns, bad = {name: column for column, name in enumerate(names)}, []
    for row, answer in enumerate(answers):
        cited = [name for part in (answer, *answer.also) for name in part.first_cited]
        claims = np.array([*predicted[row], *map(answer.observations.__getitem__, cited)], float)
        gaps = np.abs(claims - [*classes[row], *concepts[row, list(map(columns.__getitem__, cited))]])
        bad.append(1 if (gaps == 1).any() else gaps.max())
    return np.array(bad, float)


def judged(justifier: Justifier, examples: LabelledScores) -> tuple[Judged, int]:
    """By the justifier's own answers. A missing label makes one bad, and those that pass with one are counted too."""
    scores = examples.scores(justifier.schema)
    answers = list(justifier.first_reasons(scores, "Proving the promise"))
    bad = are_bad(answers, scores.predicted, examples.class_labels, examples.concept_labels, justifier.concepts)
    confidence = np.array([0.0 if answer.review else answer.confidence for answer in answers])
    return Judged(confidence, bad != 0), int(np.isnan(bad[confidence > 0]).sum())


@dataclass(frozen=True)
class PromiseProof:
    """The fit may have seen `tuning`. Nothing has seen `reserved`, which has one image of each group.

    Without those there is no promise, and `lack` says why. `assumes` is what must hold for them to be unseen.
    """

    tuning: LabelledScores
    reserved: LabelledScores | None
    risk: float
    assumes: str | None
    lack: Promise | None

    def lenient(self, justifier: Justifier) -> Justifier:
        """With all of its rule but the cut, which is as low as it can be."""
        rule, count = replace(justifier.review_rule, limit=None, cut=LEAST_CUT), len(self.tuning.classes)
        justifier = justifier.reviewing(rule, None)
        if count < _FEWEST_FOR_A_LIMIT:
            return justifier
        limit = np.quantile(
            justifier.signs(self.tuning.scores(justifier.schema)).oddness, 1 - _ODD_SHARE, method="higher"
        )
        return justifier.reviewing(replace(rule, limit=max(float(limit), _LEAST_LIMIT)), None)

    def applied(self, justifier: Justifier) -> Justifier:
        """With the rule and the promise for its thresholds and its doubted concepts, as they now are."""
        justifier = self.lenient(justifier)
        if self.reserved is None:
            return justifier.reviewing(replace(justifier.review_rule, cut=UNPROVED_CUT), self.lack)
        reserved, unknown = judged(justifier, self.reserved)
        proved = certify(judged(justifier, self.tuning)[0], reserved, self.risk)
        promise = self._promise(proved, len(reserved.bad), unknown)
        cut = UNPROVED_CUT if promise["risk"] is None else proved.cut
        return justifier.reviewing(replace(justifier.review_rule, cut=cut), promise)

    def _promise(self, proved: Certificate, count: int, unknown: int) -> Promise:
        if proved.risk <= self.risk:
            return promise_of(self.risk, proved.passed, self.assumes)
        advice = (
            f"A risk of {at_most(self.risk)} could not be shown: of {count:,} images that were held back, "
            f"{proved.passed:,} passed, and {proved.bad:,} of those were bad. "
        )
        if unknown:
            advice += "An answer counts as bad if its first reason cites a concept with no label, so fill those in."
        elif proved.passed and (needed := fewest_passing(self.risk, proved.bad / proved.passed)):
            held = math.ceil(needed * count / proved.passed)
            advice += f"At that rate it needs {held:,}, so give about {2 * held:,} labelled images as --validation."
        else:
            advice += "More validation images would not help. It needs a better network, or better concepts."
        if proved.risk >= MOST_RISK:
            return no_promise("too few of them were shown to be right", advice)
        return promise_of(math.ceil(1000 * proved.risk) / 1000, proved.passed, self.assumes, advice)

    def write(self, folder: Path) -> None:
        parts = {"tuning": self.tuning, "reserved": self.reserved}
        arrays = {
            f"{name} {key}": array for name, part in parts.items() if part for key, array in part._asdict().items()
        }
        np.savez_compressed(folder / FILE, terms=json.dumps([self.risk, self.assumes, self.lack]), **arrays)

    @classmethod
    def read(cls, folder: Path) -> Self:
        with np.load(folder / FILE, allow_pickle=False) as saved:

            def part(name: str) -> LabelledScores:
                return LabelledScores(*(saved[f"{name} {key}"] for key in LabelledScores._fields))

            reserved = part("reserved") if "reserved classes" in saved else None
            return cls(part("tuning"), reserved, *json.loads(str(saved["terms"])))
