import numpy as np
import pytest
from sklearn import metrics

from cadnn_xai.audit import estimates
from cadnn_xai.audit.justifications import category


def test_scores_match_scikit_learn():
    rng = np.random.default_rng(0)
    labels = (rng.random(300) < 0.2) * 1.0
    scores = (labels + rng.normal(size=300)).round(1)
    assert estimates.auc(scores, labels)["value"] == pytest.approx(metrics.roc_auc_score(labels, scores), abs=1e-6)
    expected = metrics.balanced_accuracy_score(labels, scores > 0.5)
    assert estimates.balanced_accuracy(scores > 0.5, labels)["value"] == pytest.approx(expected, abs=1e-6)


def test_knowing_only_the_class_scores_a_half_within_it():
    groups, labels = np.repeat([0, 1], 10), np.array([0] * 9 + [1] * 8 + [0] * 3, float)
    assert estimates.auc(groups, labels)["value"] > 0.8
    assert estimates.auc(groups, labels, groups)["value"] == 0.5
    assert estimates.auc(groups, groups, groups) is None


def test_intervals_cover_the_truth_about_95_times_in_100():
    rng, labels = np.random.default_rng(0), np.repeat([0.0, 1.0], [150, 50])
    covered = []
    for _ in range(400):
        scores = labels + rng.normal(size=200)
        found = estimates.auc(scores, labels), estimates.balanced_accuracy(scores > 0.5, labels)
        covered.append([own["low"] <= truth <= own["high"] for own, truth in zip(found, (0.7602, 0.6915), strict=True)])
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.03)


def test_calibration_error_by_hand():
    assert estimates.calibration_error(np.array([0.95, 0.95, 0.15, 0.15]), np.array([1, 0, 0, 0])) == pytest.approx(0.3)


@pytest.mark.parametrize(
    ("truth", "expected"),
    [((1, 1, 1), "all_correct"), ((1, 0, 1), "some_correct"), ((0, 1, 0), "none_correct"), ((1, np.nan, 1), None)],
)
def test_table_2_categories(trains_ontology, truth, expected):
    names = ("PassengerTrain", "LongTrain", "FreightTrain")
    observed, labels = dict.fromkeys(names, True), dict(zip(names, truth, strict=True))
    assert category(trains_ontology.justify("TypeB", observed), labels) == expected
    assert category(trains_ontology.justify("not TypeB", observed), labels) == "no_justification"
