"""For each class, the short rule that the network's own output follows, beside the rule that the ontology gives."""

from collections.abc import Sequence

import numpy as np

from ..causes.sample import Sample
from ..estimates import balanced_accuracy
from ..explainer.explainer import Explainer
from ..io.progress import track
from ..logic.entailment import entailed_labels
from ..logic.propagation import as_bits
from ..logic.rule_learning import Conditions, learn_rules
from .clauses import Cases, worded
from .differences import differences
from .results import ClassRules, Clause

_MOST_CLAUSES, _MOST_QUESTIONS = 8, 12
_PRUNING_SHARE = 0.3


def _cases(explainer: Explainer, sample: Sample) -> Cases:
    return Cases(explainer.concepts, sample.concept_labels, sample.clusters)


def _shorter(rule: Sequence[Conditions]) -> list[list[Conditions]]:
    """The rule without each clause, and without each condition."""
    options = []
    for clause in rule:
        others = [other for other in rule if other is not clause]
        options.append(others)
        options += [
            [*others, tuple(condition for condition in clause if condition != gone)] for gone in clause if clause[1:]
        ]
    return options


def _learnt(cases: Cases, says: np.ndarray, pruning: np.ndarray) -> list[Conditions]:
    """Grown on some images. A part goes if it changes nothing, or matters on the others and does no good there."""
    rows = cases.labelled & ~pruning
    meeting = {condition: as_bits(images) for condition, images in cases.meeting.items()}
    rule = [grown.conditions for grown in learn_rules(meeting, as_bits(says & rows), as_bits(~says & rows))]
    rows = cases.labelled & pruning

    def no_worse(option: list[Conditions]) -> bool:
        differs = (holds := cases.any_of(option)) != cases.any_of(rule)
        return not differs.any() or bool((differs & rows).any() and (holds == says)[differs & rows].mean() >= 0.5)

    while (option := next(filter(no_worse, _shorter(rule)), None)) is not None:
        rule = option
    return rule


def _stated(
    explainer: Explainer, name: str, cases: Cases, rows: np.ndarray, one_of: Sequence[str] | None, time_limit: float
) -> list[Conditions]:
    """The ontology's shortest reasons for the class, for the commonest of these rows that have none yet."""
    rule: list[Conditions] = []
    left = rows.copy()
    for _ in range(_MOST_QUESTIONS):
        if not left.any() or len(rule) == _MOST_CLAUSES:
            break
        alike = cases.patterns == np.bincount(cases.patterns[left]).argmax()
        observations = cases.observations(int(alike.argmax()))
        answer = explainer.ontology.justify(name, observations, reasons=1, one_of=one_of, time_limit=time_limit)
        if answer.status == "justified":
            cited = answer.justifications[0].observations
            rule.append(tuple((concept, holds) for concept, holds in observations.items() if concept in cited))
        left &= ~alike & ~cases.any_of(rule)
    return rule


def _listed(rule: Sequence[Conditions], cases: Cases) -> list[Clause]:
    return [{"conditions": dict(clause), "images": int(cases.all_of(clause).sum())} for clause in rule]


def class_rules(explainer: Explainer, fit: Sample, test: Sample, time_limit: float, seed: int) -> dict[str, ClassRules]:
    """Rules go from the concepts' labels to the network's output, so they do not rest on the explainer's reading."""
    fitting, scored = _cases(explainer, fit), _cases(explainer, test)
    if not (fitting.labelled.any() and scored.labelled.any()):
        return {}
    pruning = np.random.default_rng(seed).random(len(fit.data)) < _PRUNING_SHARE
    entailed = entailed_labels(explainer.ontology, explainer.concepts, test.concept_labels, explainer.classes)[0] == 1
    by_class = {}
    for k, name in enumerate(track(explainer.classes, "Learning rules")):
        learnt, says = _learnt(fitting, fit.predicted[:, k], pruning), test.predicted[:, k]
        # A class with necessary conditions alone follows only by ruling out the others.
        assumed = explainer.classes if explainer.schema.exclusive and not entailed[:, k].any() else None
        members = scored.labelled & (test.class_labels[:, k] == 1 if assumed else entailed[:, k])
        stated = _stated(explainer, name, scored, members, assumed, time_limit)
        output = np.where(scored.labelled, says, np.nan)
        different, untested = differences(name, learnt, stated, scored, says, members)
        by_class[name] = ClassRules(
            learnt=_listed(learnt, scored),
            learnt_text=worded(learnt) if learnt else "No short rule gives the network's output.",
            fidelity=balanced_accuracy(scored.any_of(learnt), output, test.clusters),
            ontology=_listed(stated, scored),
            ontology_text=worded(stated) if stated else "The concepts of these images never entail it.",
            ontology_fidelity=balanced_accuracy(scored.any_of(stated), output, test.clusters) if stated else None,
            differences=different,
            untested=untested,
        )
    return by_class
