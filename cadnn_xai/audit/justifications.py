"""How often predictions are justified, how often by true observations, and whether the rest are the model's errors."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ..causes.sample import Sample
from ..estimates import Estimate, auc, share
from ..logic.justify.explanation import STATUSES, Explanation
from .results import ErrorDetection, JustificationShares

CATEGORIES = ("all_correct", "some_correct", "none_correct", "no_justification")


def category(explanation: Explanation | None, truth: dict[str, float]) -> str | None:
    """Table 2 of the mapping paper: a justification is correct if its observations are. None if a label is unknown."""
    if truth and all(label != label for label in truth.values()):  # or only the unjustified among these would count
        return None
    if explanation is None or explanation.status != "justified":
        return "no_justification"
    sets = [argument.justification.observations for argument in explanation.arguments]
    if any(np.isnan(truth[name]) for names in sets for name in names):
        return None
    correct = [all(explanation.observations[name] == truth[name] for name in names) for names in sets]
    return "all_correct" if all(correct) else "some_correct" if any(correct) else "none_correct"


def shares_of(outcomes: Any, kinds: Sequence[str], clusters: np.ndarray | None) -> dict[str, Estimate | None]:
    """Among the outcomes that are of one of these kinds."""
    known = np.isin(named := np.array(outcomes, str), kinds)
    return {kind: share(named[known] == kind, None if clusters is None else clusters[known]) for kind in kinds}


def justification_shares(
    explanations: Sequence[Explanation], concepts: Sequence[str], labels: np.ndarray, clusters: np.ndarray | None = None
) -> JustificationShares:
    """A repaired justification counts as none in `categories`; `categories_after_repair` counts it."""
    pairs = [(answer, dict(zip(concepts, row, strict=True))) for answer, row in zip(explanations, labels, strict=True)]
    shares = partial(shares_of, clusters=clusters)
    return {
        "statuses": shares([answer.status for answer in explanations], STATUSES),
        "categories": shares([category(answer, truth) for answer, truth in pairs], CATEGORIES),
        "categories_after_repair": shares(
            [category(answer.repaired or answer, truth) for answer, truth in pairs], CATEGORIES
        ),
    }


def error_detection(explanations: Sequence[Explanation], test: Sample, exclusive: bool) -> ErrorDetection:
    """ "Not justified" as an alarm for wrong classes, beside flagging as many of the least confident predictions."""
    wrong, clusters = ~test.right, test.clusters[test.judged]
    flagged = np.array([answer.status != "justified" for answer in explanations])[test.judged]
    belief = np.array(
        [answer.justifications[0].belief if answer.status == "justified" else 0 for answer in explanations]
    )
    support = np.array([answer.support for answer in explanations], float)
    chances = np.where(test.predicted, test.probabilities, 1 - test.probabilities)
    confidence = (test.confidence if exclusive else chances.min(axis=1))[test.judged]
    least_confident = confidence.argsort(kind="stable").argsort() < flagged.sum()
    return {
        "errors": int(wrong.sum()),
        "flagged": int(flagged.sum()),
        "caught": share(flagged[wrong], clusters[wrong]),
        "caught_by_confidence": share(least_confident[wrong], clusters[wrong]),
        "belief_auc": auc(-belief[test.judged], wrong, None, clusters),
        "confidence_auc": auc(-confidence, wrong, None, clusters),
        "support_auc": None if np.isnan(support).any() else auc(-support[test.judged], wrong, None, clusters),
    }
