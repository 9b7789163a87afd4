"""From a network's scores to explanations. It needs no TensorFlow, so it can run beside any model server."""

import copy
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import compress, islice
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ...io.files import PathLike
from ...io.progress import track
from ...manifest import Evidence, FollowTest, Manifest, Promise, SavedJustifier, described_by, read_manifest
from ...observations import THRESHOLD
from ...scores import Schema, Scores
from . import promise, review
from .doubts import DOUBTS
from .evidence import carried, untested
from .explanation import Explanation
from .inquiry import TIME_LIMIT, AnswerRules, Case
from .ontology import Ontology, OntologySource, as_ontology
from .review import Reviewer, ReviewRule, Signs
from .reviewing import reviewed, reviewed_for_target, strength_of

FEW_REASONS = 3
_DECIDERS = {"justified": "concepts", "unsupported": "classifier"}
_ONTOLOGY_FILE = "ontology.owl"


class Justifier:
    """Names for a network's outputs, their thresholds, and the ontology that relates them.

    Args:
        ontology: an `Ontology`, or what one is made from.
        classes, concepts: names in column order.
        class_scores: `softmax` for exclusive classes or `sigmoid` for independent ones, with `-logits` added if the
            scores are logits.
        thresholds: by name, the probability from which a concept or an independent class holds. By default 0.5.
        groups: lists of concepts whose scores are one distribution, such as those of a softmax. By default, those
            that the ontology declares disjoint.
        reading, reasons: as in `Ontology.justify`. The joint reading assumes exactly one of exclusive classes.

    Attributes:
        promise: what is promised of the answers whose `review` is empty. Only a fitted explainer's has a `risk`.

    >>> import cadnn_xai as cx
    >>> justifier = cx.Justifier(
    ...     cx.make_trains(1).ontology, classes=["TypeA"], concepts=["WarTrain", "EmptyTrain"], class_scores="sigmoid"
    ... )
    >>> explanations = justifier.explain({"classes": [[0.97], [0.02]], "concepts": [[0.9, 0.1], [0.2, 0.1]]})
    >>> [(explanation.target, explanation.status) for explanation in explanations]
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
        groups: Sequence[Sequence[str]] = (),
        reading: str = "threshold",
        reasons: int | str = "all",
    ) -> None:
        self.schema = Schema(
            tuple(classes), tuple(concepts), class_scores, dict(thresholds or {}), tuple(map(tuple, groups))
        )
        self.reading, self.reasons = reading, reasons
        self.defers = False  # true of a graft, whose classifier decides only what the concepts leave open
        self.evidence: Evidence | None = None
        self.follow_test: FollowTest | None = None
        self.ontology = as_ontology(ontology)
        self.ontology.distinct([*classes, *concepts])
        self.classes, self.concepts, self.thresholds = self.schema.classes, self.schema.concepts, self.schema.thresholds
        self.review_rule, self._promise = ReviewRule(), promise.UNPROVED
        self.rules()

    @classmethod
    def of(cls, ontology: Ontology, schema: Schema, *, defers: bool) -> Self:
        """As a new explainer has it."""
        justifier = cls(ontology, **asdict(schema), reading="joint", reasons=FEW_REASONS)
        justifier.defers = defers
        return justifier.knowing(untested(), None)

    def knowing(self, evidence: Evidence | None, follow_test: FollowTest | None) -> Self:
        informed = copy.copy(self)
        informed.evidence, informed.follow_test = evidence, follow_test
        return informed

    def reviewing(self, rule: ReviewRule, promised: Promise | None) -> Self:
        """With a rule that was proved for this justifier as it now is."""
        other = copy.copy(self)
        other.review_rule, other._promise = replace(rule, basis=self._basis()), promised or promise.UNPROVED
        return other

    def _basis(self) -> dict[str, Any]:
        thresholds = {name: value for name, value in self.schema.thresholds.items() if value != THRESHOLD}
        return {"thresholds": thresholds, "doubted": sorted((self.evidence or untested())["refuted"])}

    @property
    def is_as_proved(self) -> bool:
        return self.review_rule.basis == self._basis()

    @property
    def promise(self) -> Promise:
        return self._promise if self._promise["risk"] is None or self.is_as_proved else promise.CHANGED

    def reviewer(self) -> Reviewer:
        return Reviewer(self.review_rule, self.schema, (self.evidence or untested())["refuted"])

    def signs(self, scores: Scores) -> Signs:
        signs = self.reviewer().signs(scores["classes"], scores["concepts"], scores.unfamiliarity)
        if signs.strength is not None:
            return signs
        return signs._replace(strength=np.array(list(map(strength_of, self.first_reasons(scores, "Weighing reasons")))))

    def first_reasons(self, scores: Scores, task: str) -> Iterable[Explanation]:
        """As much of each explanation as review reads, with progress shown."""
        rules = replace(self.rules(reasons=1), contrasts=False)
        return track(self.stream(scores, rules), task, len(scores["classes"]))

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """From a saved explainer, or from an export: a SavedModel's folder, or an ONNX file."""
        with described_by(Path(path), _ONTOLOGY_FILE, review.FILE) as folder:
            return cls.from_manifest(folder, read_manifest(folder))

    @classmethod
    def from_manifest(cls, folder: Path, manifest: Manifest) -> Self:
        keys = SavedJustifier.__required_keys__ - {"aliases", "promise", "defers", "evidence", "follow_test"}
        ontology = Ontology(folder / _ONTOLOGY_FILE, aliases=manifest["aliases"])
        justifier = cls(ontology, **{key: manifest[key] for key in keys})  # type: ignore[literal-required]
        justifier = justifier.knowing(manifest["evidence"], manifest["follow_test"])
        justifier.defers = manifest["defers"]
        if review.FILE in manifest["files"]:
            justifier.review_rule, justifier._promise = (
                ReviewRule.read(folder),
                manifest["promise"] or promise.UNPROVED,
            )
        return justifier

    def write(self, folder: Path) -> SavedJustifier:
        """Write the ontology and the rule for review, and return the rest for the manifest."""
        self.ontology.write(folder / _ONTOLOGY_FILE, [*self.classes, *self.concepts])
        self.review_rule.write(folder)
        return {
            "classes": self.classes,
            "concepts": self.concepts,
            "class_scores": self.schema.class_scores,
            "thresholds": self.thresholds,
            "defers": self.defers,
            "aliases": self.ontology.aliases,
            "groups": self.schema.groups,
            "reading": self.reading,
            "reasons": self.reasons,
            "evidence": self.evidence,
            "follow_test": self.follow_test,
            "promise": self.promise,
        }

    def _none_of_the_classes(self) -> str:
        if len(self.classes) == 1 and " " not in self.classes[0]:
            return f"not {self.classes[0]}"
        names = [self.ontology.render(self.ontology.expression(name)) for name in self.classes]
        return f"not ({' or '.join(names)})"

    def rules(
        self, reading: str | None = None, reasons: int | str | None = None, time_limit: float = TIME_LIMIT
    ) -> AnswerRules:
        """This justifier's own way to answer, apart from what is given."""
        reading, reasons = reading or self.reading, self.reasons if reasons is None else reasons
        one_of = self.classes if reading == "joint" and self.schema.exclusive else None
        refuted = {name: DOUBTS[test].mark for name, test in (self.evidence or untested())["refuted"].items()}
        groups = self.schema.group_columns or (() if self.defers else None)  # a graft must read as its head does
        return AnswerRules(self.thresholds, time_limit, reading, reasons, one_of, groups, True, refuted)

    def _prepare(self, targets: Sequence[str], rules: AnswerRules) -> None:
        self.ontology.prepare(self.concepts, targets, rules.one_of)

    def read(
        self, scores: Mapping[str, ArrayLike], *, reading: str | None = None, time_limit: float = TIME_LIMIT
    ) -> np.ndarray:
        """(N, M) booleans: the concepts as `explain` observes them, with no justifying."""
        checked, rules = self.schema.checked(scores), self.rules(reading, time_limit=time_limit)
        if rules.reading == "threshold" or not checked["concepts"].size:
            return checked.thresholded
        self._prepare(self._targets(), rules)
        chosen, is_read, _ = self.ontology.inquiry.joint.read(
            checked["concepts"], self.ontology.distinct(self.concepts), rules
        )
        return np.where(is_read[:, None], chosen, checked.thresholded)

    def _targets(self) -> list[str]:
        return [*self.classes, *([] if self.schema.exclusive else [self._none_of_the_classes()])]

    def explain(
        self,
        scores: Mapping[str, ArrayLike],
        *,
        target: str | None = None,
        time_limit: float = TIME_LIMIT,
        reading: str | None = None,
        reasons: int | str | None = None,
        why_not: str | None = None,
    ) -> list[Explanation]:
        """An explanation for each row of `scores["classes"]` (N, K) and `scores["concepts"]` (N, M).

        The target is the best class. If classes are independent, `also` explains the others that reach their
        thresholds; if none does, the target is that the image is in none of them. `target` names another, for every
        row. Under the joint reading, the runner-up among exclusive classes is ruled out too, unless `why_not` names
        another class.

        The promise holds only if `scores` also has the network's `unfamiliarity`, as those of an export do.
        """
        return list(self.stream(scores, self.rules(reading, reasons, time_limit), target, why_not))

    def _promise_for(self, scores: Scores, rules: AnswerRules, target: str | None) -> Promise:
        if (own := self.promise)["risk"] is None:
            return own
        if target is not None:
            return promise.OTHER_TARGET
        if rules.reading != "joint":
            return promise.OTHER_READING
        return promise.NO_DISTANCES if scores.unfamiliarity is None and self.review_rule.has_distances else own

    def stream(
        self,
        scores: Mapping[str, ArrayLike],
        rules: AnswerRules,
        target: str | None = None,
        why_not: str | None = None,
        given: np.ndarray | None = None,
    ) -> Iterator[Explanation]:
        """`given` is (N, M) booleans: the scores that a person set."""
        checked = self.schema.checked(scores)
        checked.maps = getattr(scores, "maps", None)
        answers = self._answers(checked, rules, target, why_not, given)
        if target is not None:
            return (reviewed_for_target(answer, self.review_rule.cut) for answer in answers)
        return reviewed(answers, checked, self.reviewer(), self.ontology.clause)

    def _answers(
        self, checked: Scores, rules: AnswerRules, target: str | None, why_not: str | None, given: np.ndarray | None
    ) -> Iterator[Explanation]:
        options, promised = self._targets(), self._promise_for(checked, rules, target)
        named = [name for name in (target, why_not) if name is not None]
        self._prepare([*(options if target is None or rules.one_of else []), *named], rules)

        def case(best: int, second: int, row: np.ndarray) -> Case:
            goal, rival = options[best] if target is None else target, why_not
            if rival is None and rules.one_of and rules.contrasts:
                is_best = self.ontology.expression(goal) is self.ontology.expression(options[best])
                rival = options[second if is_best else best]
            return Case(goal, dict(zip(self.concepts, row.tolist(), strict=True)), rival)

        (bests, seconds), probabilities = self.schema.choices(checked["classes"]), checked.class_probabilities
        further = checked.predicted & (np.arange(len(self.classes)) != bests[:, None])
        further &= target is None

        def cases() -> Iterator[Case]:
            for index, row in enumerate(checked["concepts"]):
                yield (first := case(bests[index], seconds[index], row))
                for column in sorted(further[index].nonzero()[0], key=lambda column: -probabilities[index, column]):
                    yield Case(self.classes[column], first.observations)

        answers, unknown = self.ontology.inquiry.answers(cases(), rules), np.isnan(checked["concepts"])
        if self.defers and target is None and rules.reading == "joint":
            answers = (answer._with(decided_by=_DECIDERS.get(answer.status)) for answer in answers)
        thresholds = tuple((name, self.thresholds[name]) for name in self.classes if self.thresholds[name] != THRESHOLD)
        for index, (row, count) in enumerate(zip(probabilities.tolist(), further.sum(axis=1).tolist(), strict=True)):
            classes = dict(zip(self.classes, row, strict=True))
            names = () if given is None else tuple(compress(self.concepts, given[index]))
            shared = {"classes": classes, "promise": promise.INTERVENED if names else promised}
            not_seen = tuple(compress(self.concepts, unknown[index].tolist())) if unknown[index].any() else ()
            yield next(answers)._with(
                not_seen=not_seen,
                maps=checked.maps.of(index, {*not_seen, *names}) if checked.maps else {},
                also=tuple(other._with(**shared) for other in islice(answers, count)),
                **shared,
                given=names,
                thresholds=thresholds,
                unfamiliar=None if checked.unfamiliarity is None else bool(checked.unfamiliarity[index] > 1),
                evidence=carried(self.evidence),
                follow_test=self.follow_test,
            )
