"""The causes for review, and the promise about the other answers, from fitting to serving."""

import json
from dataclasses import replace

import numpy as np
import pytest
from helpers import LAMPS, ROOT, lamps, ontology_of
from numpy_classifier import Lamps

import cadnn_xai as cx
from cadnn_xai.causes.reserve import hold_back
from cadnn_xai.logic import outcome_diagram
from cadnn_xai.logic.justify.review import Reviewer, ReviewRule

pytestmark = pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")


@pytest.fixture(scope="module")
def ontology(tmp_path_factory):
    return ontology_of(tmp_path_factory.mktemp("lamps"), LAMPS)


def mapped(ontology, validation, **options):
    return cx.fit_mappings(Lamps(), lamps(ontology, 150), validation=validation, shapes=[()], **options)


@pytest.fixture(scope="module")
def explainer(ontology):
    return mapped(ontology, lamps(ontology, 300, seed=1))


@pytest.fixture(scope="module")
def test(ontology):
    return lamps(ontology, 300, seed=2)


def test_a_sound_network_has_its_promise_and_few_answers_to_review(explainer, test):
    answers = explainer.explain(test.images)
    passed = [answer for answer in answers if not answer.review]
    assert len(passed) > 280 and passed[0].to_dict()["promise"]["risk"] == 0.05 and passed[0].ask is None
    assert str(passed[0]).startswith("No cause for review (risk at most 5%). ") and "95% confidence" in str(passed[0])
    assert [answer.explanation for answer in explainer.stream(test.images[:20])] == answers[:20]


def test_no_noise_passes(explainer):
    for answer in explainer.explain(np.random.default_rng(0).integers(256, size=(50, 8, 8, 3))):
        assert "unfamiliar" in answer.review and str(answer).startswith("Review: ")


def test_nothing_is_fitted_on_the_images_that_are_held_back(ontology, explainer, test):
    validation = lamps(ontology, 300, seed=1)
    reserved = hold_back(lamps(ontology, 150), validation, 0.05, 0, True)[2].data
    rows = (validation.images[:, None] == reserved.images).all(axis=(2, 3, 4)).any(axis=1)
    validation.concept_labels[rows, :2] = 1 - validation.concept_labels[rows, :2]
    spoilt = mapped(ontology, validation)
    assert rows.sum() == 150 and spoilt.fingerprint == explainer.fingerprint and spoilt.promise["risk"] is None
    assert spoilt.justifier.review_rule.limit == explainer.justifier.review_rule.limit
    assert explainer.provenance.was_fitted_on(reserved.images).all()  # so no audit tests the promise on them


def test_a_cited_concept_with_no_label_never_counts_as_true(ontology):
    validation = lamps(ontology, 300, seed=1)
    validation.concept_labels[::4, 0] = np.nan
    promise = mapped(ontology, validation).promise
    assert promise["risk"] > 0.15 and "no label" in promise["advice"]


@pytest.mark.parametrize("groups", [None, np.arange(300) // 5])
def test_too_few_labels_or_groups_are_all_kept_and_it_says_what_is_needed(ontology, test, groups):
    validation = lamps(ontology, 60 if groups is None else 300, seed=1).replaced(group=groups)
    assert hold_back(test, validation, 0.05, 0, True)[1] is validation
    answer = next(answer for answer in mapped(ontology, validation).explain(test.images) if not answer.review)
    assert str(answer).startswith("No cause for review, but no promise. ") and answer.promise["risk"] is None
    assert "give 200 " in answer.promise["advice"] and "--risk 0.17" in answer.promise["advice"]
    assert mapped(ontology, validation, risk=0.17).promise["risk"] == 0.17


def test_groups_are_held_back_whole_and_count_once(ontology):
    data = lamps(ontology, 1_200).replaced(group=np.arange(1_200) // 2)
    rest, _, reserve = hold_back(data, None, 0.05, 0, True)
    assert len(reserve.data) == 200 and not set(rest.group) & set(reserve.data.group)
    promise = cx.fit_mappings(Lamps(), data, shapes=[()]).promise
    assert 59 <= promise["images"] <= 100 and "not trained on" in promise["assumes"]


def test_validation_images_that_were_trained_on_give_no_promise(ontology):
    data = lamps(ontology, 240)
    assert "training images too" in cx.fit_mappings(Lamps(), data, validation=data, shapes=[()]).promise["text"]


@pytest.mark.parametrize("risk", [0, 5, -1, float("nan"), "5%"])
def test_a_risk_that_is_no_small_share_is_refused(ontology, risk):
    with pytest.raises(cx.InputError, match="a share between"):
        mapped(ontology, None, risk=risk)


@pytest.mark.parametrize("options", [{"target": "Alarm"}, {"reading": "threshold"}, {"intervene": {"Spare": True}}])
def test_another_question_has_no_promise(explainer, test, options):
    for answer in explainer.explain(test.images[:10], **options):
        assert answer.promise["risk"] is None and "risk at most" not in str(answer)


def test_nor_have_scores_without_their_distances_or_a_changed_threshold(explainer, test):
    scores = explainer.predict(test.images[:1])
    assert explainer.justifier.explain(scores, reasons="all")[0].promise["risk"] == 0.05
    assert "unfamiliarity" in explainer.justifier.explain(dict(scores))[0].promise["text"]
    justifier = explainer.justifier.knowing(explainer.justifier.evidence, None)
    justifier.schema = replace(justifier.schema, thresholds={"Alarm": 0.4})
    changed = replace(explainer, justifier=justifier)
    assert changed.promise["risk"] is None and changed.proved_anew().promise["risk"] == 0.05


def test_a_doubted_concept_sends_its_answers_to_review_and_the_promise_is_proved_anew(explainer, test):
    audit = cx.evaluate(explainer, test)
    audit["concepts"]["Left"]["aligned"]["verdict"] = "no"
    informed = explainer.with_evidence(audit)
    for answer, (_, right, _) in zip(informed.explain(test.images), test.concept_labels, strict=True):
        assert ("doubted" in answer.review) == bool(right)  # a dark right lamp is reason enough
    assert informed.promise["images"] < 59 and informed.promise["risk"] > 0.05


def test_the_value_that_is_asked_for_settles_a_post_hoc_answer(explainer, test):
    image = test.images[test.concept_labels.all(axis=1)][:1].copy()
    dimmed = np.repeat(image, 40, axis=0)
    dimmed[:, 1:, :4] -= np.arange(60, 140, 2, dtype=np.uint8)[:, None, None, None]
    row = np.abs(explainer.predict(dimmed)["concepts"][:, 0] - 0.5).argmin()
    (before,), (after,) = (explainer.explain(dimmed[[row]], intervene=given) for given in (None, {"Left": False}))
    assert before.review and before.ask == "Left" and "--intervene: Left" in str(before)
    assert after.classes == before.classes and after.probabilities["Left"] == 0 and after.given == ("Left",)
    assert after.status == ("contradicted" if after.target == "Alarm" else "justified")


def test_what_a_class_seldom_shows_is_said_in_words(ontology):
    data = lamps(ontology, 600)
    is_odd = data.concept_labels.all(axis=1)
    explainer = cx.fit_mappings(Lamps(), data.subset(~is_odd), shapes=[()])
    for answer in explainer.explain(data.images[is_odd][:5]):
        assert "unusual" in answer.review and [(r.concept, r.holds) for r in answer.unusual] == [("Spare", True)]
        assert "Seldom so for Alarm: it is " in str(answer)


def test_an_ontology_that_is_too_intricate_still_gets_a_promise(ontology, explainer, test, monkeypatch):
    monkeypatch.setattr(outcome_diagram, "MOST_NODES", 1)
    other = mapped(ontology, lamps(ontology, 300, seed=1))
    assert other.justifier.review_rule.rows is None and other.promise["risk"] == 0.05
    ours, theirs = ([answer.confidence for answer in e.explain(test.images)] for e in (explainer, other))
    assert ours == pytest.approx(theirs)


CHOICE = "SubClassOf(:A :X) SubClassOf(ObjectIntersectionOf(:B :C) :X)"
CHOICE += " EquivalentClasses(:Y ObjectIntersectionOf(:D ObjectComplementOf(:A)))"


@pytest.mark.parametrize("kind", ["softmax", "sigmoid-logits"])
def test_the_diagram_finds_the_reason_whose_weakest_concept_is_strongest(tmp_path, kind):
    options = {"classes": ["X", "Y"], "concepts": list("ABCD"), "class_scores": kind, "thresholds": {"Y": 0.3}}
    justifier, rng = cx.Justifier(ontology_of(tmp_path, CHOICE), reading="joint", **options), np.random.default_rng(0)
    concepts = np.where(rng.random((200, 4)) < 0.1, np.nan, rng.random((200, 4)))
    classes = rng.dirichlet([1, 1], 200) if kind == "softmax" else rng.normal(0, 2, (200, 2))
    rows = outcome_diagram.compile_rules(justifier.ontology, justifier.schema)
    strengths = Reviewer(ReviewRule(rows), justifier.schema, ()).signs(classes, concepts, None).strength
    for answer, strength in zip(justifier.explain({"classes": classes, "concepts": concepts}), strengths, strict=True):
        if answer.review[:1] == ["not justified"]:
            assert strength == 0
        elif not answer.overruled:
            parts = [[reason.observations for reason in part.justifications] for part in (answer, *answer.also)]
            best = [max(min(map(answer.belief_in, names), default=1) for names in reasons) for reasons in parts]
            assert strength == pytest.approx(min(best))


def test_the_audit_says_whether_the_promise_held_or_broke_or_lapsed(explainer, test):
    def audited(data):
        audit = cx.evaluate(explainer, data, train=lamps(explainer.ontology, 50))
        (found,) = (finding for finding in audit["findings"] if finding["kind"] == "promise")
        return audit["review"]["verdict"], found["level"]

    mislabelled = test.concept_labels.copy()
    mislabelled[::3, :2] = 1 - mislabelled[::3, :2]
    assert audited(test) == ("held", "note")
    assert audited(test.replaced(concept_labels=mislabelled)) == ("broken", "serious")
    assert audited(test.replaced(images=(0.7 * test.images).astype(np.uint8)))[0] == "lapsed"


@pytest.mark.parametrize("saved", ["format-1/cadnn", "format-2/graft"])
def test_an_older_explainer_says_that_it_carries_no_promise(cli, saved):
    folder = ROOT / "tests/promises" / saved
    explainer = cx.Explainer.load(folder)
    answers = explainer.explain(lamps(explainer.ontology, 20).images)
    assert all(json.loads(json.dumps(answer.to_dict()))["promise"]["risk"] is None for answer in answers)
    assert all(answer.review or "no promise" in str(answer).splitlines()[0] for answer in answers)
    assert "no promise" in cli("inspect", folder)[1]


@pytest.mark.parametrize("name", ["post_hoc", "faithful"])
def test_an_export_and_its_justifier_send_the_same_answers_to_review(saved, fashion, tmp_path, name):
    import tensorflow as tf

    explainer = cx.Explainer.load(saved / name)
    images = np.vstack([fashion[1].images[:150], fashion[1].images[:50, ::-1]]).astype(np.float32)
    model = tf.saved_model.load(str(explainer.export(tmp_path / "served")))
    served = {key: value.numpy() for key, value in model.serve(images).items()}
    answers = cx.Justifier.load(tmp_path / "served").explain(served)
    assert (
        served["review"].tolist() == [bool(answer.review) for answer in answers] and 10 < served["review"].sum() < 150
    )
    assert answers[0].promise == explainer.promise and explainer.promise["risk"]
    assert explainer.proof.applied(explainer.justifier).review_rule == explainer.justifier.review_rule
