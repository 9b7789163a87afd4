"""The promise's arithmetic, on answers whose true risk at each cut is known."""

import numpy as np
import pytest
from scipy import stats

from cadnn_xai.explainer.risk_control import Judged, certify, fewest_passing, one_of_each, upper_bound

RISK, TRIALS = 0.05, 400
MOST_FAILURES = stats.binom.ppf(0.999, TRIALS, 0.05)


def answers(rng, count, copies=1):
    """Confidence is uniform from 0.7 to 1. The scores flatter: an answer is bad with half its doubt, and 1% more."""
    confidence = rng.uniform(0.7, 1, count)
    bad = rng.random(count) < 0.01 + (1 - confidence) / 2
    return Judged(np.repeat(confidence, copies), np.repeat(bad, copies))


def true_risk(cut):
    return 0.01 + (1 - cut) / 4


def test_the_bound_is_that_of_an_exact_binomial_test():
    for bad, passed in ((0, 59), (3, 200), (40, 50)):
        assert stats.binom.cdf(bad, passed, upper_bound(np.array(bad), np.array(passed))) == pytest.approx(0.05)
    assert upper_bound(np.array([0, 4]), np.array([0, 4])).tolist() == [1, 1]
    assert (fewest_passing(0.05), fewest_passing(0.05, 0.06)) == (59, None) and 200 < fewest_passing(0.05, 0.025) < 320


@pytest.mark.parametrize("count", [150, 3_000])
def test_the_promise_seldom_fails_where_a_naive_cut_often_does(count):
    rng, cuts = np.random.default_rng(count), np.linspace(0.7, 0.99, 30)
    failures = naive_failures = reached = 0
    for _ in range(TRIALS):
        proved = certify(answers(rng, count), reserved := answers(rng, count), RISK)
        failures += true_risk(proved.cut) > proved.risk
        reached += proved.risk == RISK
        bad, passed = reserved.counts(cuts)
        naive_failures += true_risk(cuts[np.argmax(bad <= RISK * passed)]) > RISK
    assert failures <= MOST_FAILURES < naive_failures
    assert count < 3_000 or reached > TRIALS / 2


def test_it_holds_when_a_groups_images_are_all_alike_but_only_if_each_group_counts_once():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(150), 20)
    failures = np.zeros(2)
    for seed in range(TRIALS):
        tuning, reserved = answers(rng, 150), answers(rng, 150, copies=20)
        once = Judged(*(part[one_of_each(groups, seed)] for part in reserved))
        proofs = (certify(tuning, part, RISK) for part in (once, reserved))
        failures += [true_risk(proved.cut) > proved.risk for proved in proofs]
    assert failures[0] <= MOST_FAILURES < failures[1]
