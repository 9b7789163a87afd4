import numpy as np
import pytest
from helpers import ROOT
from scipy import stats
from sklearn import metrics

from cadnn_xai import estimates
from cadnn_xai.audit.accuracy import macro_f1
from cadnn_xai.audit.justifications import category
from cadnn_xai.scores import Schema


def test_scores_match_scikit_learn():
    rng = np.random.default_rng(0)
    labels = (rng.random(300) < 0.2) * 1.0
    scores = (labels + rng.normal(size=300)).round(1)
    assert estimates.auc(scores, labels)["value"] == pytest.approx(metrics.roc_auc_score(labels, scores), abs=1e-6)
    expected = metrics.balanced_accuracy_score(labels, scores > 0.5)
    assert estimates.balanced_accuracy(scores > 0.5, labels)["value"] == pytest.approx(expected, abs=1e-6)


def test_a_share_has_the_exact_binomial_interval():
    for hits, count in ((0, 5), (5, 5), (3, 20), (990, 1_000)):
        ours, exact = estimates.share(np.arange(count) < hits), stats.binomtest(hits, count).proportion_ci()
        assert (ours["low"], ours["high"]) == pytest.approx((exact.low, exact.high), abs=1e-5)


def test_macro_f1_matches_scikit_learn_for_groups_and_lone_concepts():
    rng = np.random.default_rng(0)
    truth = np.c_[rng.integers(3, size=200), rng.integers(2, size=200), rng.integers(3, size=200)]
    read = np.where(rng.random(truth.shape) < 0.3, rng.permutation(truth), truth)
    names = ("skin: red", "skin: green", "skin: gold", "Bruised", "Stem", "Leaf")
    observed, labels = (
        np.c_[values[:, :1] == [0, 1, 2], values[:, 1] == 1, values[:, 2:] == [0, 1]] for values in (read, truth)
    )
    by_attribute = macro_f1(Schema(("Ripe",), names, groups=(names[:3], names[4:])), observed, labels * 1.0)
    assert list(by_attribute) == ["skin", "Bruised", "Stem / Leaf"]
    for score, one, other in zip(by_attribute.values(), truth.T, read.T, strict=True):
        assert score["value"] == pytest.approx(metrics.f1_score(one, other, average="macro"), abs=1e-5)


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
        measured = estimates.auc(scores, labels), estimates.balanced_accuracy(scores > 0.5, labels)
        covered.append(
            [score["low"] <= truth <= score["high"] for score, truth in zip(measured, (0.7602, 0.6915), strict=True)]
        )
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.03)


def test_every_kind_of_interval_holds_in_its_hard_cases(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "experiments")
    from interval_coverage import CASES, coverage

    for name in CASES:
        measured = coverage(name, 300, seed=1)
        assert measured["covered"] >= 0.92 and measured["width"] < 1, name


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
