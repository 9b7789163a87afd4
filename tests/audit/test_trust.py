"""Findings, and the answer that they come to, on shares and on networks whose truth is known."""

import json

import pytest
from helpers import LAMPS, lamps, ontology_of
from numpy_classifier import Lamps
from scipy.stats import binomtest

import cadnn_xai as cx
from cadnn_xai.audit.checklist import CONCEPTS, run_checks
from cadnn_xai.audit.checks.accuracy import ACCURACY
from cadnn_xai.audit.checks.aligned import judge_aligned
from cadnn_xai.audit.checks.causes import judge_follow_rate
from cadnn_xai.audit.checks.edits import judge_edits
from cadnn_xai.audit.checks.justifications import JUSTIFIED, UNTRUE
from cadnn_xai.audit.checks.novelty import UNFAMILIAR
from cadnn_xai.audit.findings import LEVELS, trust_of
from cadnn_xai.audit.subject import Subject
from cadnn_xai.causes.sample import Sample

KEYS = ["kind", "level", "class", "concept", "text", "remedy", "measure", "images"]


def share(hits, count):
    interval = binomtest(hits, count).proportion_ci()
    return {"value": hits / count, "low": interval.low, "high": interval.high}


@pytest.mark.parametrize(
    ("limit", "measure", "trust"),
    [
        (ACCURACY, share(400, 400), "yes"),
        (ACCURACY, share(8, 10), "in part"),
        (ACCURACY, None, "in part"),
        (ACCURACY, share(4, 10), "in part"),
        (ACCURACY, share(100, 400), "no"),
        (JUSTIFIED, share(10, 10), "in part"),
        (UNFAMILIAR, share(36, 400), "in part"),
        (UNFAMILIAR, share(400, 400), "in part"),
        (UNTRUE, share(0, 400), "yes"),
        (UNTRUE, share(0, 20), "in part"),
        (UNTRUE, share(300, 400), "no"),
    ],
)
def test_a_yes_and_a_no_each_need_the_whole_interval(limit, measure, trust):
    assert trust_of(limit.judge(measure)) == trust


@pytest.mark.parametrize(
    ("hits", "count", "trust"), [(400, 400, "yes"), (8, 8, "in part"), (3, 8, "in part"), (100, 400, "no")]
)
def test_so_does_a_follow_rate_which_is_told_with_its_interval(hits, count, trust):
    finding = judge_follow_rate(rate := share(hits, count), "set")
    assert trust_of([finding]) == trust and f"({int(100 * rate['low'])}% to " in finding["text"]


@pytest.mark.parametrize(
    ("verdict", "concept", "trust"),
    [
        ("ignores", "RedRim", "no"),
        ("cannot tell", "RedRim", "in part"),
        ("sways", "RedRim", "yes"),
        ("ignores", "Bred", "yes"),
    ],
)
def test_ignoring_colour_is_a_fault_only_where_a_concept_names_one(verdict, concept, trust):
    edits = {name: {"verdict": verdict, "changed": share(0, 400)} for name in ("grey", "hue")}
    assert trust_of(judge_edits(edits, [concept])) == trust


@pytest.mark.parametrize(("verdict", "said"), [("cannot tell", "too few"), ("yes", "show that"), ("weakly", "weakly")])
def test_what_pairs_showed_is_said(verdict, said):
    (finding,) = judge_aligned({"Red": {"verdict": verdict, "shift": share(9, 10)}}, [], [])
    assert said in finding["text"]


def test_an_audit_without_the_edit_does_not_clear_a_refuted_concept():
    untested = {"Red": {"verdict": "cannot tell", "shift": None}}
    assert [trust_of(judge_aligned(untested, [], refuted)) for refuted in ([], ["Red"])] == ["yes", "no"]


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    ontology = ontology_of(tmp_path_factory.mktemp("lamps"), LAMPS)
    return lamps(ontology, 400), lamps(ontology, 400, seed=1)


def audit_of(classifier, train, test):
    return cx.evaluate(cx.fit_mappings(classifier, train, shapes=[()]), test, train=train)


def lacks(audit):
    return " ".join(finding["text"] for finding in audit["findings"] if finding["kind"] == "not run")


def test_a_network_that_reads_the_wrong_lamp_has_findings_that_its_honest_twin_lacks(sets):
    audits = [audit_of(Lamps(use), *sets) for use in ((10, 10, 0), (10, 0, 10))]
    honest, fooled = (
        {finding["kind"] for finding in audit["findings"] if finding["level"] != "note"} for audit in audits
    )
    assert honest <= {"patch"} and {"rules", "follows", "unjustified"} <= fooled  # a lamp is itself a small patch
    for audit in audits:
        ranks = [LEVELS.index(finding["level"]) for finding in audit["findings"]]
        assert ranks == sorted(ranks) and audit["trust"] == trust_of(audit["findings"])
        assert all(list(finding) == KEYS for finding in json.loads(json.dumps(audit["findings"])))
        assert "untrained" not in lacks(audit) and "hidden layer" not in lacks(audit)


def test_a_check_that_cannot_run_says_so(sets):
    class Opaque(Lamps):
        untrained = cx.Classifier.untrained

        def finish(self, layer, activations):
            raise NotImplementedError

        def run(self, images, layers=()):
            return Lamps().run(images, layers)

    audit = audit_of(Opaque(), sets[0], sets[1].subset(slice(12)))
    assert audit["patches"] is None and audit["trust"] == "in part"
    for lack in ("no untrained copy", "No hidden layer", "did not run: spread and patches"):
        assert lack in lacks(audit)


def test_having_no_concepts_is_serious_unless_none_are_asked_for(sets):
    plain = cx.fit_cadnn(sets[0], levels=[], backbone="mlp", epochs=10)
    subject = Subject(plain, *(Sample.of(plain, part) for part in sets), left_out=0, seed=0)
    asked, waived = run_checks(subject), run_checks(subject, [CONCEPTS])
    assert asked["trust"] == "no" and "no concepts" in asked["findings"][0]["text"]
    assert waived["findings"] == asked["findings"][1:] and waived["trust"] != "no"
    assert set(waived) | {"fingerprint", "images", "reading"} == set(audit_of(Lamps(), *sets))
