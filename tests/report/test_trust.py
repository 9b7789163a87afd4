"""The answer to "can it be trusted" goes by whole intervals."""

import pytest
from scipy.stats import binomtest

from cadnn_xai.report.summary import findings
from cadnn_xai.report.trust import assess


def share(hits, count):
    interval = binomtest(hits, count).proportion_ci()
    return {"value": hits / count, "low": interval.low, "high": interval.high}


def audit(count, aligned="yes", **changes):
    """Of an explainer that is right about all of `count` images."""
    pairs = {"verdict": aligned, "shift": share(count, count)}
    return {
        **dict.fromkeys(("edited_follow_rate", "activation_edits", "class_follows_picture")),
        "left_out": 0,
        "images": count,
        "class_accuracy": share(count, count),
        "follow_rate": share(count, count),
        "unfamiliar": share(0, count),
        "statuses": {"justified": share(count, count)},
        "categories": {"none_correct": share(0, count), "all_correct": None},
        "edits": {},
        "rules": {},
        "concepts": {"Red": {"decodable": {"verdict": "yes"}, "aligned": pairs, "used": None}},
        **changes,
    }


def judged(audit):
    _, standings, problems = assess({"m": [audit]}, {"names": [], "methods": [{"classes": [], "patches": []}]})
    return standings["m"], " ".join(problem.text for problem in problems)


@pytest.mark.parametrize(
    ("given", "standing"),
    [
        (audit(400), "yes"),
        (audit(20), "in part"),
        (audit(400, left_out=None), "in part"),
        (audit(400, follow_rate=share(8, 8)), "in part"),
        (audit(400, class_accuracy=share(8, 10)), "in part"),
        (audit(400, class_accuracy=None), "in part"),
        (audit(400, unfamiliar=share(36, 400)), "in part"),
        (audit(400, edits={name: {"verdict": "cannot tell"} for name in ("grey", "hue")}), "in part"),
        (audit(400, follow_rate=share(3, 8)), "in part"),
        (audit(400, follow_rate=share(100, 400)), "no"),
        (audit(400, class_accuracy=share(100, 400)), "no"),
        (audit(400, categories={"none_correct": share(300, 400)}), "no"),
    ],
)
def test_a_yes_and_a_no_each_need_the_whole_interval(given, standing):
    assert judged(given)[0] == standing


@pytest.mark.parametrize("count", [8, 400])
def test_a_follow_rate_comes_with_its_interval_and_claims_no_reasons(count):
    (sentence,) = (text for text in findings({"m": [audit(count)]}) if "follows" in text)
    assert f"100.0% ({int(100 * share(count, count)['low'])}% to 100%)" in sentence
    assert "give the reasons" not in sentence


@pytest.mark.parametrize(("verdict", "said"), [("cannot tell", "too few"), ("yes", "show that"), ("weakly", "weakly")])
def test_what_pairs_showed_is_said(verdict, said):
    for text in (judged(given := audit(400, verdict))[1], " ".join(findings({"m": [given]}))):
        assert said in text and "No edit" not in text
