"""Did the promise about answers that need no review hold on these images, and are they the kind that it is about?"""

from collections.abc import Iterator

import numpy as np
import scipy

from ...estimates import Estimate, share
from ...explainer.proof import are_bad
from ...explainer.responses import CANNOT_TELL
from ...explainer.risk_control import one_of_each
from ...logic.justify.explanation import CAUSES
from ...logic.justify.promise import at_most
from ...manifest import Promise
from ..findings import DOUBT, MORE_IMAGES, NOTE, SERIOUS, Finding, as_percent, few, finding, with_interval
from ..results import Review, RiskPoint
from ..subject import Outcome, Subject

# A shift must be both proved and large. With enough images, any two collections differ a little.
_SIGNIFICANCE, _LEAST_SHIFT = 0.001, 0.15
_POINTS = 20
_FIT_AGAIN = "Fit it again, with images like these as `--validation`."


def _exceeds(values: np.ndarray, others: np.ndarray) -> bool:
    test = scipy.stats.ks_2samp(values, others, alternative="less", method="asymp")
    return bool(test.pvalue < _SIGNIFICANCE and test.statistic > _LEAST_SHIFT)


def _differs(kinds: np.ndarray, others: np.ndarray) -> bool:
    """Each is compared with the rest, since many classes with few images each would differ in sum by chance."""
    counts = np.array([[(part == kind).sum() for kind in np.union1d(kinds, others)] for part in (kinds, others)])
    gap = np.abs(counts[0] / len(kinds) - counts[1] / len(others)).max()
    return bool(gap > _LEAST_SHIFT and scipy.stats.chi2_contingency(counts).pvalue < _SIGNIFICANCE)


def _shifts(subject: Subject, rows: np.ndarray) -> list[str]:
    """How these images differ from those that the promise was proved on. It takes no labels."""
    proof, schema, now = subject.explainer.proof, subject.explainer.schema, subject.test.outputs
    if proof is None or proof.reserved is None:
        return []
    then, shifts = proof.reserved.scores(schema), []
    if now.unfamiliarity is not None and then.unfamiliarity is not None:
        shifts += ["they lie further from the training images"] * _exceeds(now.unfamiliarity[rows], then.unfamiliarity)
    confidence = np.array([subject.explanations[row].confidence for row in rows], float)
    shifts += ["its answers are less sure"] * _exceeds(-confidence, -subject.explainer.justifier.signs(then).confidence)
    kinds = schema.choices(now["classes"][rows])[0], schema.choices(then["classes"])[0]
    return shifts + ["the classes come in other shares"] * _differs(*kinds)


def _curve(passes: np.ndarray, confidence: np.ndarray, bad: np.ndarray) -> list[RiskPoint]:
    """With those that pass first, and then the others, each by falling confidence. `bad` is NaN where not known."""
    order, known = np.lexsort([-confidence, ~passes]), ~np.isnan(bad)
    counts = np.unique([*np.ceil(len(bad) * np.arange(1, _POINTS + 1) / _POINTS).astype(int), passes.sum()])
    risks = ((count, share(bad[order[:count]][known[order[:count]]])) for count in counts.tolist())
    return [{"answered": round(count / len(bad), 6), "risk": risk} for count, risk in risks if risk]


def _verdict(promised: float | None, shifted: bool, seen: Estimate | None, at_worst: Estimate | None) -> str:
    """`at_worst` counts an answer as bad where a missing label leaves it open."""
    if promised is None:
        return "no promise"
    if shifted:
        return "lapsed"
    if seen and seen["low"] > promised:
        return "broken"
    return "held" if at_worst and at_worst["high"] <= promised else CANNOT_TELL


def _judge(review: Review, promise: Promise) -> Iterator[Finding]:
    answered, risk, verdict = review["answered"], review["risk"], review["verdict"]
    seen = f"{as_percent(answered)} of answers need no review." if answered else ""
    seen += f" Of those, {with_interval(risk)} have a wrong class or a false first reason." if risk else ""
    if promise["risk"] is None:
        yield finding("promise", NOTE, f"{promise['text']} {seen}", promise["advice"] or "Do not count on one.", risk)
        return
    claim = f"The promise of {at_most(promise['risk'])} bad answers"
    if verdict == "lapsed":
        text = f"{claim} has lapsed, as these images are unlike the validation ones: {few(review['shifts'])}. {seen}"
        yield finding("promise", SERIOUS if risk and risk["low"] > promise["risk"] else DOUBT, text, _FIT_AGAIN, risk)
    elif verdict == "broken":
        remedy = f"{_FIT_AGAIN} No model must have been trained on them."
        yield finding("promise", SERIOUS, f"{claim} is broken. {seen}", remedy, risk)
    elif verdict == "held":
        yield finding("promise", NOTE, f"{claim} held. {seen}", "It does not cover classes that it never met.", risk)
    else:
        text = f"{claim} is neither confirmed nor refuted by these images. {seen}"
        yield finding("promise", NOTE, text, MORE_IMAGES, risk)


def check_promise(subject: Subject) -> Outcome:
    test, answers = subject.test, subject.explanations
    promise = answers[0].promise or subject.explainer.promise
    bad = are_bad(
        answers,
        test.predicted,
        test.class_labels,
        test.data.labels(subject.explainer.concepts),
        subject.explainer.concepts,
    )
    passes, confidence = np.array([not a.review for a in answers]), np.array([a.confidence for a in answers], float)
    # As in the promise, each group counts once.
    rows = one_of_each(test.clusters, subject.seed)
    is_labelled = test.judged & ~np.isnan(test.concept_labels).all(axis=1)
    passed = bad[rows[(passes & is_labelled)[rows]]]
    seen, at_worst = share(passed[~np.isnan(passed)]), share(np.nan_to_num(passed, nan=1))
    shifts = [] if promise["risk"] is None else _shifts(subject, rows)
    review = Review(
        promised=promise["risk"],
        verdict=_verdict(promise["risk"], bool(shifts), seen, at_worst),
        shifts=shifts,
        answered=share(passes[rows]),
        risk=seen,
        causes={cause: share(np.array([cause in answers[row].review for row in rows])) for cause in CAUSES},
        curve=_curve(passes[rows], confidence[rows], np.where(is_labelled, bad, np.nan)[rows]),
    )
    return Outcome({"review": review}, _judge(review, promise))
