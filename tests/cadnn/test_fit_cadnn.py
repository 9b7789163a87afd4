import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import LAMPS, lamps, ontology_of

import cadnn_xai as cx
from cadnn_xai.training.loop import Schedule, train

pytestmark = pytest.mark.filterwarnings("ignore:These concepts")
CLASS_OF = np.array([0, 1, 0, 0, 0, 2, 0, 2, 3, 2])


def moved_to(explainer, images, concept):
    return explainer.predict(images, intervene={concept: True})["classes"].argmax(1)


def test_only_the_faithful_network_obeys_its_concepts(cadnn, faithful, fashion):
    images = fashion[1].images
    for label in (1, 7, 8):
        others = images[fashion[1].class_labels[:, CLASS_OF[label]] == 0]
        assert (moved_to(faithful, others, faithful.concepts[label]) == CLASS_OF[label]).mean() > 0.97
        assert (moved_to(cadnn, others, cadnn.concepts[label]) == CLASS_OF[label]).mean() < 0.5


def test_an_intervention_reaches_later_levels_and_the_justification(faithful, fashion):
    (answer,) = faithful.explain(
        fashion[1].images[fashion[1].class_labels[:, 0] == 1][:1], intervene={"ankle boot": True}
    )
    assert {name for name, holds in answer.observations.items() if holds} == {"AnkleBoot", "ClosedShoe"}
    assert (answer.target, answer.status) == ("Shoe", "justified")


def test_setting_neurons_to_their_own_values_changes_nothing(faithful, fashion):
    images = fashion[1].images[:20]
    before = faithful.predict(images)
    after = faithful.predict(images, intervene=dict(zip(faithful.concepts, before["concepts"].T, strict=True)))
    np.testing.assert_allclose(after["classes"], before["classes"], atol=1e-6)
    partly = faithful.predict(images, intervene={"Coat": 0.25})["concepts"]
    np.testing.assert_allclose([partly[:, 4], partly[:, :10].sum(1)], [[0.25] * 20, [1] * 20], atol=1e-5)


def test_bad_interventions_are_refused(faithful, post_hoc, fashion):
    for explainer, change, cause in [
        (post_hoc, {"Coat": True}, "cannot respond"),
        (faithful, {"Caot": True}, "Did you mean 'Coat'"),
        (faithful, {"Top": True}, "not a concept"),
        (faithful, {"Coat": 2}, "probability"),
        (faithful, {"Coat": [0, 1, 0]}, "each of the 2 images"),
    ]:
        with pytest.raises(cx.InputError, match=cause):
            explainer.predict(fashion[1].images[:2], intervene=change)


@pytest.mark.slow
def test_a_weight_of_zero_is_exactly_plain_training(fashion):
    """The same layers, trained by a loss that knows nothing of concepts, and with their labels shuffled."""
    data, levels = (
        fashion[0].subset(slice(256)),
        [cx.Level(fashion[0].concepts, free=3, weight=0, activation="softmax")],
    )
    shuffled = data.select()
    shuffled.concept_labels = data.concept_labels[::-1]
    options = {"levels": levels, "backbone": "mlp", "validation": data, "epochs": 2, "seed": 4}
    ours, blind = (
        cx.fit_cadnn(examples, **options).network.models["cadnn"].get_weights() for examples in (data, shuffled)
    )
    keras.utils.set_random_seed(4)
    plain = cx.build_cadnn((28, 28, 1), 4, levels=levels, backbone="mlp")
    train(
        lambda x, y: tf.reduce_mean(keras.losses.categorical_crossentropy(y, plain(x, training=True)["classes"])),
        [(plain.trainable_variables, 1)],
        lambda rows, _: (data.images[rows.ravel()], data.class_labels[rows.ravel()]),
        data.images.shape,
        Schedule(2, 64, 3e-3),
        seed=4, title="", validate=dict,
    )  # fmt: skip
    for weight, same, other in zip(ours, blind, plain.get_weights(), strict=True):
        assert (weight == same).all()
        np.testing.assert_allclose(weight, other, atol=1e-4)


@pytest.mark.slow
def test_free_neurons_decide_where_concepts_entail_nothing(fashion):
    levels = cx.levels_for(fashion[0], "incomplete-free", hide=["Trouser", "BagItem", "AnkleBoot"])
    with pytest.warns(cx.InputWarning, match="never justify Bottom, Bag"):
        explainer = cx.fit_cadnn(fashion[0], levels=levels, faithful=True, backbone="mlp", epochs=20)
    test = fashion[1]
    assert (
        explainer.predict(test.images)["classes"].argmax(1) == test.class_labels.argmax(1)
    ).mean() > 0.94  # the concepts alone allow about 0.9
    audit = cx.evaluate(explainer, test, train=fashion[0])
    assert audit["follow_rate"]["value"] > 0.9 and audit["free_neurons"]["Trouser"]["auc"]["value"] > 0.9


@pytest.mark.slow
def test_faithful_training_follows_an_exclusive_or(tmp_path):
    axioms = """EquivalentClasses(:Alarm ObjectUnionOf(ObjectIntersectionOf(:Left ObjectComplementOf(:Right))
        ObjectIntersectionOf(:Right ObjectComplementOf(:Left)))) Declaration(Class(:Spare))"""
    data = lamps(ontology_of(tmp_path, axioms), 600)
    explainer = cx.fit_cadnn(data, faithful=True, backbone="mlp", procedure="pretrain", epochs=90)
    for left, right in np.ndindex(2, 2):
        scores = explainer.predict(data.images, intervene={"Left": left, "Right": right})["classes"]
        assert ((scores >= 0.5) == (left != right)).mean() > 0.97


@pytest.mark.slow
def test_the_ontology_loss_needs_no_concept_labels(tmp_path):
    data = lamps(ontology_of(tmp_path, LAMPS), 400)
    data.concept_labels[:] = np.nan
    explainer = cx.fit_cadnn(
        data, levels=[cx.Level(data.concepts, free=4)], ontology_weight=1, backbone="mlp", epochs=20
    )
    both = (explainer.predict(data.images)["concepts"][:, :2] >= 0.5).all(axis=1)
    assert (both == data.class_labels[:, 0]).mean() > 0.97


def test_a_users_backbone_is_copied_and_its_frozen_layers_stay(tmp_path):
    frozen = keras.layers.Conv2D(4, 3, name="frozen", trainable=False)
    backbone = keras.Sequential(
        [keras.Input((8, 8, 3)), keras.layers.Rescaling(1 / 255), frozen, keras.layers.Conv2D(4, 3)], name="mine"
    )
    before = backbone.get_weights()
    explainer = cx.fit_cadnn(lamps(ontology_of(tmp_path, LAMPS)), backbone=backbone, epochs=1)
    after = explainer.network.models["cadnn"].get_layer("mine").get_weights()
    assert [(weight == other).all() for weight, other in zip(before, after, strict=True)] == [True, True, False, False]
    assert all((weight == other).all() for weight, other in zip(before, backbone.get_weights(), strict=True))


def test_levels_come_from_the_ontology(fashion):
    def shape(data, name):
        return [(len(level.concepts), level.free) for level in cx.levels_for(data, name)]

    names = ("plain", "concepts-only", "cadnn", "incomplete", "incomplete-free", "deep")
    assert [shape(fashion[0], name) for name in names] == [
        [],
        [(10, 0)],
        [(10, 10)],
        [(9, 0)],
        [(9, 10)],
        [(10, 10), (3, 10)],
    ]
    assert shape(cx.make_trains(50), "cadnn") == [(6, 10), (0, 64), (7, 10), (0, 64)]
