"""What one fold says of each of its test images. These arrays are all that is kept of a fit."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from ...audit.decodable import control_guesses
from ...audit.evaluate import control_images
from ...audit.justifications import category
from ...causes.activation_edits import edited_follow_rate
from ...causes.interventions import follow_rate
from ...causes.sample import Sample
from ...data.groups import are_exclusive_classes
from ...data.partly_labelled import has_labels
from ...explainer.explainer import Explainer
from ...explainer.proof import are_bad
from ...io.progress import track
from ...logic.entailment import entailed_labels
from .dealing import Fold

# Each has a row for each image, apart from those whose names start with `OF_THE_FIT`.
Arrays = dict[str, np.ndarray]
OF_THE_FIT, CONTROL = "fit ", "control "
RULES, REGRESSION = "rules on true concepts", "regression on true concepts"


def _widened(values: np.ndarray, names: Sequence[str], wanted: Sequence[str]) -> np.ndarray:
    """With NaN for each concept that this fold had too few examples to learn."""
    wide = np.full((len(values), len(wanted)), np.nan, np.float32)
    wide[:, list(map(wanted.index, names))] = values
    return wide


def method_arrays(explainer: Explainer, fold: Fold) -> Arrays:
    fit, test = (Sample.of(explainer, part) for part in (control_images(fold.train, fold.seed), fold.test))
    justifier, names, is_set = explainer.justifier, explainer.concepts, bool(explainer.network.levels)
    answers = justifier.stream(test.outputs, replace(justifier.rules(), contrasts=False))
    explanations = list(track(answers, "Justifying", len(fold.test)))
    truths = [dict(zip(explainer.concepts, row, strict=True)) for row in test.concept_labels]
    guesses = control_guesses(explainer, explainer.network.classifier.untrained(fold.seed), fit, test, fold.seed)
    of_concepts = {"concepts": test.outputs["concepts"], "observed": test.observed}
    of_concepts |= {CONTROL + name: values for name, values in guesses.items()}
    rate = follow_rate(explainer, test, fold.seed) if is_set else edited_follow_rate(explainer, fit, test, fold.seed)
    order = list(map(explainer.classes.index, fold.test.classes))
    return {
        "classes": test.probabilities[:, order],
        "predicted": test.predicted[:, order],
        **{key: _widened(values, explainer.concepts, fold.test.concepts) for key, values in of_concepts.items()},
        "status": np.array([answer.status for answer in explanations]),
        "passes": np.array([not answer.review for answer in explanations]),
        "bad": are_bad(explanations, test.predicted, test.class_labels, fold.test.labels(names), names),
        "category": np.array(list(map(category, explanations, truths)), str),
        f"{OF_THE_FIT}{'follow_rate' if is_set else 'edited_follow_rate'}": np.array(list((rate or {}).values())),
        f"{OF_THE_FIT}thresholds": np.array([explainer.schema.thresholds[name] for name in fold.test.classes]),
    }


def _regression(fold: Fold) -> Arrays:
    """Scikit-learn's, as it comes. A blank label is taken as the mean of the others."""
    seen = fold.train.followed_by(fold.validation)
    seen = seen.subset(has_labels(seen) & ~np.isnan(seen.class_labels).any(axis=1))
    means = np.nansum(seen.concept_labels, axis=0) / np.maximum((~np.isnan(seen.concept_labels)).sum(axis=0), 1)
    fitted, tested = (np.where(np.isnan(part.concept_labels), means, part.concept_labels) for part in (seen, fold.test))

    def chances(outcomes: np.ndarray, count: int) -> np.ndarray:
        given, present = np.zeros((len(tested), count)), np.unique(outcomes)
        is_open = len(present) > 1
        given[:, present] = (
            LogisticRegression(max_iter=1_000).fit(fitted, outcomes).predict_proba(tested) if is_open else 1
        )
        return given

    if are_exclusive_classes(fold.train.ontology, fold.train.classes, fold.train.class_labels):
        scores = chances(seen.class_labels.argmax(axis=1), len(seen.classes))
        return {"classes": scores, "predicted": np.eye(len(seen.classes), dtype=bool)[scores.argmax(axis=1)]}
    scores = np.column_stack([chances(column.astype(int), 2)[:, 1] for column in seen.class_labels.T])
    return {"classes": scores, "predicted": scores >= 0.5}


def control_arrays(fold: Fold) -> dict[str, Arrays]:
    """How far the concepts' own labels go, with no network. The rules give no scores."""
    test = fold.test
    follows = entailed_labels(test.ontology, test.concepts, test.concept_labels, test.classes)[0] == 1
    return {RULES: {"predicted": follows}, REGRESSION: _regression(fold)}
