"""The graft's head against the reasoner, its teacher's loss against enumeration, and the whole on known models."""

import itertools
import json
import pickle

import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import LAMPS, ROOT, lamps, ontology_of
from scipy import optimize

import cadnn_xai as cx
from cadnn_xai.backends.keras import arrays
from cadnn_xai.concepts.graft import fit
from cadnn_xai.concepts.graft.teaching import TeacherLoss
from cadnn_xai.data.builtin.writing import write_dataset
from cadnn_xai.explainer.graft_head import GraftHead
from cadnn_xai.fitting.likelihood import Likelihood, as_choices
from cadnn_xai.logic import outcome_diagram as rules
from cadnn_xai.scores import Group, Schema

pytestmark = pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
# A sign that is neither red nor blue is left open, and so is one that is blue and has no arrow.
SIGNS = """SubClassOf(ObjectIntersectionOf(:Red :Round) :Ban) SubClassOf(:Order :Blue) DisjointClasses(:Red :Blue)
SubClassOf(ObjectIntersectionOf(:Red ObjectComplementOf(:Round)) :Warning) SubClassOf(:Arrow :Order)
DisjointClasses(:Ban :Warning :Order) DisjointClasses(:Round :Square)"""
CLASSES, CONCEPTS = ("Ban", "Warning", "Order"), ("Red", "Round", "Arrow", "Blue", "Square")
GROUPS = (Group((0, 3), False), Group((1, 4), True))
CHOICES = as_choices(5, GROUPS)


@pytest.fixture(scope="module")
def signs(tmp_path_factory):
    return ontology_of(tmp_path_factory.mktemp("signs"), SIGNS)


def schema_of(kind):
    return Schema(CLASSES, CONCEPTS, kind, groups=(("Red", "Blue"), ("Round", "Square")))


@pytest.mark.parametrize("kind", ["softmax-logits", "sigmoid-logits"])
def test_the_concepts_decide_what_the_reasoner_settles_and_the_classifier_the_rest(signs, kind):
    rng, schema = np.random.default_rng(0), schema_of(kind)
    concepts = Likelihood(np.empty((0, 5)), CHOICES).probabilities(rng.normal(-1, 3, (5, 80))).T.astype(np.float32)
    scores = rng.normal(0, 8, (80, 3)).astype(np.float32)
    head = GraftHead(rules.compile_rules(signs, schema), schema)
    decided, left_open = head(concepts, scores), head.left_open(concepts)
    np.testing.assert_allclose(head(tf.constant(concepts), tf.constant(scores), arrays), decided, atol=1e-6)
    justifier, given = cx.Justifier.of(signs, schema, defers=False), {"classes": scores, "concepts": concepts}
    statuses = np.array([[answer.status for answer in justifier.explain(given, target=name)] for name in CLASSES]).T
    if schema.exclusive:
        np.testing.assert_array_equal(
            decided.argmax(1), np.where(statuses == "contradicted", -np.inf, scores).argmax(1)
        )
    else:
        np.testing.assert_array_equal(
            decided >= 0.5, np.where(statuses == "unsupported", scores > 0, statuses == "justified")
        )
    np.testing.assert_array_equal(left_open, (statuses == "unsupported").any(axis=1))
    assert 0 < left_open.sum() < 80


def test_the_head_holds_all_concepts_of_the_trains_though_the_reasoner_must_confirm_thousands_of_cases():
    trains, rng = cx.make_trains(4), np.random.default_rng(0)
    schema = Schema(trains.classes, trains.concepts, "sigmoid-logits")
    concepts, scores = (drawn.astype(np.float32) for drawn in (rng.random((30, 13)), rng.normal(0, 8, (30, 3))))
    head = GraftHead(rules.compile_rules(trains.ontology, schema), schema)
    justifier, given = cx.Justifier.of(trains.ontology, schema, defers=False), {"classes": scores, "concepts": concepts}
    statuses = np.array(
        [[answer.status for answer in justifier.explain(given, target=name)] for name in schema.classes]
    ).T
    np.testing.assert_array_equal(
        head(concepts, scores) >= 0.5,
        np.where(statuses == "unsupported", scores > 0, statuses == "justified"),
    )


def test_the_teachers_loss_is_that_of_listing_every_assignment(signs):
    rng = np.random.default_rng(0)
    logits, opinions = rng.normal(0, 2, (5, 4)), rng.dirichlet([20] * 3, 4)
    lessons = TeacherLoss(rules.compile_rules(signs, schema_of("softmax")), opinions, CHOICES)
    red, round_, arrow, blue, square = Likelihood(np.empty((0, 5)), CHOICES).probabilities(logits)
    colours, shapes = {"Red": red, "Blue": blue, None: 1 - red - blue}, {"Round": round_, "Square": square}
    allowed = np.zeros((4, 3))
    for picks in itertools.product(colours.items(), shapes.items(), {"Arrow": arrow, None: 1 - arrow}.items()):
        values = {name: name in dict(picks) for name in CONCEPTS}
        for k, name in enumerate(CLASSES):
            if signs.consequences(values | {name: True}, []) is not None:
                allowed[:, k] += np.prod([weight for _, weight in picks], axis=0)
    loss, slopes = lessons(logits)
    assert loss == pytest.approx(-(opinions * np.log(allowed)).sum(), rel=1e-5)
    numerical = optimize.approx_fprime(logits.ravel(), lambda point: lessons(point.reshape(5, 4))[0])
    np.testing.assert_allclose(slopes.ravel(), numerical, atol=1e-4)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return lamps(ontology_of(tmp_path_factory.mktemp("lamps"), LAMPS), 400)


@pytest.fixture(scope="module")
def model():
    """Reads each lamp's brightness, and gives the logit of Left and Right."""
    regions = np.zeros((8, 8, 3, 3))
    regions[1:, :4, :, 0] = regions[1:, 4:, :, 1] = regions[:1, :, :, 2] = 1
    model = keras.Sequential(
        [keras.Input((8, 8, 3)), keras.layers.Flatten(), keras.layers.Dense(3, "sigmoid"), keras.layers.Dense(1)]
    )
    kernel = regions.reshape(-1, 3) / regions.sum(axis=(0, 1, 2)) / 20
    model.set_weights([kernel, np.full(3, -6), np.array([[20], [20], [0]]), np.array([-30])])
    return model


@pytest.fixture(scope="module")
def graft(data, model):
    """It is not told of Right, so a lit left lamp leaves the alarm open."""
    return cx.fit_graft(model, data.select(concepts=["Left", "Spare"]).with_label_budget(30))


def test_an_explanation_says_who_decided_and_a_correction_moves_only_what_it_settles(graft, data):
    images, left, alarm = data.images[:40], data.concept_labels[:40, 0] == 1, data.class_labels[:40] == 1
    np.testing.assert_array_equal(graft.predict(images).predicted, alarm)
    explanations = graft.explain(images)
    assert [answer.decided_by for answer in explanations] == np.where(left, "classifier", "concepts").tolist()
    assert ["the classifier decided" in str(answer) for answer in explanations] == left.tolist()
    assert not graft.predict(images, intervene={"Left": False}).predicted.any()
    np.testing.assert_array_equal(graft.predict(images, intervene={"Left": True}).predicted, alarm)
    measures = graft.settings["graft"]
    assert measures["disagreement"]["value"] == 0 and 0.5 < measures["left_to_classifier"]["value"] < 0.9


@pytest.mark.slow
def test_it_is_saved_pickled_exported_and_audited_as_any_explainer(graft, data, tmp_path):
    images = data.images[:20]
    graft.save(tmp_path / "saved")
    for twin in (cx.Explainer.load(tmp_path / "saved"), pickle.loads(pickle.dumps(graft))):
        assert twin.explain(images) == graft.explain(images)
    twin.export(tmp_path / "served")
    served = tf.saved_model.load(tmp_path / "served").signatures["serving_default"](images=tf.cast(images, "float32"))
    assert cx.Justifier.load(tmp_path / "served").explain(served) == graft.explain(images)
    assert (
        cx.evaluate(graft, lamps(data.ontology, 400, seed=1).select(concepts=graft.concepts))["follow_rate"]["value"]
        == 1
    )


@pytest.mark.slow
def test_the_verb_leaves_the_model_alone_and_reduced_concepts_keep_to_their_neurons(data, model, cli, tmp_path):
    write_dataset(data, tmp_path)
    model.save(path := tmp_path / "model.keras")
    before = path.read_bytes()
    options = ("--classes", "Alarm", "--reduce", "--max-features", 1, "-o", tmp_path / "out")
    code, printed, error = cli("graft", path, "--data", tmp_path / "labels.csv", *options)
    assert code == 0 and "disagrees with the classifier on 0.0% of 80 validation images" in printed, error
    kernel = keras.saving.load_model(tmp_path / "out/mappings.keras").get_layer("correction").get_weights()[0]
    assert path.read_bytes() == before and (np.count_nonzero(kernel, axis=0) <= 1).all() and kernel.any()


@pytest.mark.slow
def test_the_teacher_closes_the_gap_that_few_labels_leave(fashion, classifier, monkeypatch):
    def disagreement():
        return cx.fit_graft(classifier, fashion[0].with_label_budget(25)).settings["graft"]["disagreement"]["value"]

    taught = disagreement()
    monkeypatch.setattr(fit, "_TEACHER_WEIGHT", 0)
    assert taught < 0.02 and taught < disagreement() / 2


@pytest.mark.slow
def test_a_committed_classifier_keeps_its_accuracy_and_follows_true_concepts():
    concepts = ["PassengerTrain", "LongTrain", "FreightTrain"]
    train, test = (cx.make_trains(n, seed=n).select(classes=["TypeB"], concepts=concepts) for n in (600, 200))
    graft = cx.fit_graft(ROOT / "models/trains-b/classifier.keras", train.with_label_budget(50))
    assert (graft.predict(test.images).predicted == test.class_labels).mean() > 0.97
    others = dict(zip(concepts, test.concept_labels[::-1].T, strict=True))
    np.testing.assert_array_equal(graft.predict(test.images, intervene=others).predicted, test.class_labels[::-1])


@pytest.mark.slow
def test_the_teacher_does_not_undo_what_edited_copies_taught(data, model):
    def dark(images):
        return np.zeros_like(images)

    edit = cx.Edit(dark, {"Left": False, "Right": False, "Spare": False})
    graft = cx.fit_graft(model, data.with_label_budget(60), edit=edit)
    assert graft.settings["graft"]["validation_images"] == 80 and not graft.justifier.evidence["refuted"]
    assert graft.predict(dark(data.images[:1]))["concepts"].max() < 0.2


def test_groups_stay_whole_and_both_parts_get_labels(data):
    grouped = data.with_label_budget(10)
    for grouped.group in (None, (np.arange(400) // 4).astype(str)):
        train, held = fit._split(grouped, 0)
        assert 1 <= fit.has_labels(held).sum() <= 3 and 70 <= len(held) <= 90
    assert not set(train.group) & set(held.group)


@pytest.mark.slow
def test_an_ontology_that_is_too_intricate_costs_a_comparison_only_its_graft(data, model, tmp_path, monkeypatch):
    monkeypatch.setattr(rules, "MOST_NODES", 2)
    with pytest.raises(cx.InputError, match="too intricate"):
        cx.fit_graft(model, data)
    monkeypatch.setattr("cadnn_xai.study.compare.METHODS", ("post-hoc", "graft"))
    with pytest.warns(cx.InputWarning, match="The graft is left out"):
        cx.compare(data, lamps(data.ontology, 100, seed=1), tmp_path / "out", backbone="mlp", epochs=1)
    assert list(json.loads((tmp_path / "out/results.json").read_text())["methods"]) == ["post-hoc"]
