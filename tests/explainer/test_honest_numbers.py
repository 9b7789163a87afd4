"""What an explainer reports of itself, and what it refuses to pretend."""

import json

import numpy as np
import pytest
import tensorflow as tf
from helpers import lamps, ontology_of
from sklearn.metrics import balanced_accuracy_score

import cadnn_xai as cx
from cadnn_xai.concepts import procedures


def test_map_reports_the_saved_explainers_accuracy_and_warns_of_few_images(classifier, fashion):
    train, validation = fashion[0].with_label_budget(50), fashion[1].subset(slice(40))
    with pytest.warns(cx.InputWarning) as warned:
        explainer = cx.fit_mappings(classifier, train, validation=validation, shapes=[()])
    assert any("40 validation images are too few" in str(warning.message) for warning in warned)
    present = explainer.predict(validation.images)["concepts"] >= 0.5
    for mapping, predicted, labels in zip(
        explainer.settings["mappings"].values(), present.T, validation.concept_labels.T, strict=True
    ):
        if labels.any():
            assert mapping["validation_balanced_accuracy"] == pytest.approx(
                balanced_accuracy_score(labels, predicted), abs=1e-5
            )
            assert mapping["validation_interval"][0] < 0.9


@pytest.mark.parametrize("edit", [None, "blur"])
@pytest.mark.parametrize("fit", [cx.fit_mappings, cx.fit_graft])
def test_copies_of_a_validation_image_in_one_group_add_no_certainty(classifier, fashion, fit, edit):
    train, copies = fashion[0].subset(slice(300)), fashion[1].subset(np.repeat(np.arange(40), 10))
    copies.group = np.repeat(np.arange(40), 10)
    with pytest.warns(cx.InputWarning) as warned:
        settings = fit(classifier, train, validation=copies, shapes=[()], edit=edit).settings
    assert any("validation images in 40 groups are too few" in str(warning.message) for warning in warned)
    # Five of five right leave room for an accuracy of 48% on that side.
    rare = [name for name, count in zip(copies.concepts, copies.concept_labels.sum(axis=0), strict=True) if count <= 50]
    assert rare and all(settings["mappings"][name]["validation_interval"][0] < 0.76 for name in rare)
    if fit is cx.fit_graft:
        assert settings["graft"]["disagreement"]["high"] > 0.08  # as for none of 40


@pytest.mark.parametrize("fit", [cx.fit_mappings, cx.fit_graft])
def test_an_edited_copy_of_a_validation_image_adds_no_certainty(classifier, fashion, fit):
    train, held = fashion[0].subset(slice(300)), fashion[1].subset(slice(40))
    with pytest.warns(cx.InputWarning, match="40 validation images are too few"):
        settings = fit(classifier, train, validation=held, shapes=[()], edit="blur").settings
    rare = [name for name, count in zip(held.concepts, held.concept_labels.sum(axis=0), strict=True) if count <= 5]
    assert rare and all(settings["mappings"][name]["validation_interval"][0] < 0.76 for name in rare)
    assert held.group is None


@pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
def test_input_reduce_chooses_on_other_images_than_it_is_scored_on(classifier, fashion, monkeypatch):
    class Stop(Exception):
        pass

    def spy(train, held, *_, **__):
        raise Stop(len(train.labels), len(held.labels))

    monkeypatch.setattr(procedures, "input_reduce", spy)
    with pytest.raises(Stop) as stopped:
        cx.fit_mappings(classifier, fashion[0].subset(slice(500)), validation=fashion[1].subset(slice(70)), reduce=True)
    assert stopped.value.args == (400, 100)


def test_strange_images_are_flagged_here_and_when_served(post_hoc, fashion, tmp_path):
    noise = np.random.default_rng(0).integers(256, size=(50, 28, 28, 1))
    assert np.mean([answer.unfamiliar for answer in post_hoc.explain(fashion[1].images[:200])]) < 0.1
    explanations = post_hoc.explain(noise)
    flagged = [answer for answer in explanations if answer.unfamiliar]
    assert len(flagged) > 25 and "unlike the training images" in str(flagged[0])
    post_hoc.export(tmp_path / "served")
    served = tf.saved_model.load(str(tmp_path / "served"))
    scores = served.signatures["serving_default"](images=tf.constant(noise, tf.float32))
    again = cx.Justifier.load(tmp_path / "served").explain(scores)
    for key in ("unfamiliar", "observations", "overruled"):
        assert [getattr(answer, key) for answer in again] == [getattr(answer, key) for answer in explanations]


@pytest.mark.parametrize(
    ("intervene", "cause"),
    [
        ({"Coat": True, "Sandal": True}, "exclude each other"),
        ({"Coat": 0.7, "Sandal": 0.6}, "exclude each other"),
        ({"Coat": True, "WarmTop": False}, "ontology forbids"),
    ],
)
def test_interventions_that_contradict_each_other_are_refused(faithful, fashion, intervene, cause):
    with pytest.raises(cx.InputError, match=cause):
        faithful.predict(fashion[1].images[:2], intervene=intervene)


def test_a_softmax_cannot_be_set_to_nothing(cadnn, fashion):
    with pytest.raises(cx.InputError, match="one of them always holds"):
        cadnn.predict(fashion[1].images[:2], intervene=dict.fromkeys(cadnn.concepts, False))


@pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
def test_a_concept_set_true_silences_its_rival_in_a_sigmoid_level(tmp_path):
    data = lamps(
        ontology_of(
            tmp_path, "EquivalentClasses(:Alarm :Left) DisjointClasses(:Left :Right) Declaration(Class(:Spare))"
        )
    )
    data = data.subset(data.concept_labels[:, :2].sum(axis=1) < 2)
    explainer = cx.fit_cadnn(data, levels=[cx.Level(data.concepts, activation="sigmoid")], backbone="mlp", epochs=1)
    before, after = (explainer.predict(data.images, intervene=forced)["concepts"] for forced in (None, {"Left": True}))
    assert (before[:, 1] > 0).all() and (after[:, :2] == (1, 0)).all()
    np.testing.assert_allclose(after[:, 2], before[:, 2], atol=1e-6)


def test_justify_reads_jointly_and_briefly_only_when_asked(cli, tmp_path):
    kinds = ":WarTrain :EmptyTrain"
    ontology_of(tmp_path, f"EquivalentClasses(:TypeA ObjectUnionOf({kinds})) DisjointClasses({kinds})")
    command = (
        "justify",
        tmp_path / "t.ofn",
        "--target",
        "TypeA",
        "--observe",
        "WarTrain=0.9",
        "EmptyTrain=0.6",
        "--json",
    )
    plain = json.loads(cli(*command)[1])
    assert (plain["status"], plain["support"], plain["overruled"]) == ("inconsistent", None, [])
    joint = json.loads(cli(*command, "--reading", "joint", "--reasons", 1, "--why-not", "EmptyTrain")[1])
    assert (joint["status"], joint["overruled"], joint["probabilities"]["EmptyTrain"]) == (
        "justified",
        ["EmptyTrain"],
        0.6,
    )
    assert joint["support"] == pytest.approx((0.9 * 0.4 + 0.1 * 0.6) / (1 - 0.9 * 0.6))
    assert (
        [reason["observations"] for reason in joint["justifications"]]
        == [joint["why_not"]["observations"]]
        == [["WarTrain"]]
    )
