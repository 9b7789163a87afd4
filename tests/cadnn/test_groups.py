import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import ontology_of

import cadnn_xai as cx
from cadnn_xai.backends.keras.choices import Choices
from cadnn_xai.data.groups import exclusive_groups
from cadnn_xai.scores import Group

NAN = np.nan
MIXED = Choices(6, (Group((0, 3), True), Group((1, 2, 5), False)))
LOGITS = np.array([[0.5, -1, 2, 1.5, -0.3, 0.2], [-2, 0.1, -3, 0, 1, -1]], np.float32)
AXIOMS = """DisjointClasses(:Red :Blue) EquivalentClasses(:Stop ObjectIntersectionOf(:Red :Round))
    Declaration(Class(:Square)) Declaration(Class(:Dusty))"""
NAMES = ["Red", "Round", "Dusty", "Blue", "Square"]


def by_hand():
    odds = np.exp(LOGITS)
    probabilities = odds / (1 + odds)
    probabilities[:, [0, 3]] = odds[:, [0, 3]] / odds[:, [0, 3]].sum(1, keepdims=True)
    probabilities[:, [1, 2, 5]] = odds[:, [1, 2, 5]] / (1 + odds[:, [1, 2, 5]].sum(1, keepdims=True))
    return probabilities


def test_tensors_and_saved_layers_give_each_group_a_softmax(tmp_path):
    logits = keras.Input((6,))
    keras.Model(logits, MIXED.as_layers(logits, "out")).save(tmp_path / "m.keras")
    model = keras.saving.load_model(tmp_path / "m.keras")
    for probabilities in (model(LOGITS), MIXED.probabilities(tf.constant(LOGITS))):
        np.testing.assert_allclose(probabilities, by_hand(), atol=1e-6)
    assert Choices.read({layer.name: layer for layer in model.layers}, "out", 6) == MIXED


def test_the_loss_knows_none_of_these_and_unknown_labels():
    labels, p = np.array([[1, 0, 0, 0, 1, 0], [NAN, 0, NAN, NAN, NAN, 0]], np.float32), by_hand()
    likelihoods = [p[0, 0] * (1 - p[0, [1, 2, 5]].sum()) * p[0, 4], 1 - p[1, 1] - p[1, 5]]
    assert float(MIXED.loss(LOGITS, labels)) == pytest.approx(-np.log(likelihoods).mean(), rel=1e-5)


def test_an_override_leaves_each_group_a_distribution():
    p, overrides = by_hand(), np.array([[NAN, 1, NAN, NAN, NAN, NAN], [0.25, NAN, 0, NAN, 0.5, NAN]], np.float32)
    rest = p[1] / (1 - p[1, 2])
    expected = [[p[0, 0], 1, 0, p[0, 3], p[0, 4], 0], [0.25, rest[1], 0, 0.75, 0.5, rest[5]]]
    np.testing.assert_allclose(MIXED.overridden(p, overrides), expected, atol=1e-6)


def signs(ontology, count=300):
    """Each concept lights one pixel. A sign is red, blue or neither, and round or square."""
    rng = np.random.default_rng(0)
    colour, shape, dusty = rng.integers(3, size=count), rng.integers(2, size=count), rng.integers(2, size=count)
    labels = np.stack([colour == 0, shape == 0, dusty == 1, colour == 1, shape == 1], axis=1)
    images = (180 * labels + rng.integers(60, size=labels.shape))[:, None].astype(np.uint8)
    return cx.ConceptDataset(images, ontology=ontology, classes=["Stop"], concepts=NAMES, concept_labels=labels)


def test_groups_come_from_the_ontology_and_from_enough_labels(tmp_path):
    data = signs(ontology_of(tmp_path, AXIOMS))
    colours, shapes = Group((0, 3), False), Group((1, 4), True)
    assert exclusive_groups(data.ontology, NAMES, data.concept_labels) == [colours, shapes]
    assert exclusive_groups(data.ontology, NAMES, data.concept_labels[:12]) == [colours]
    data.concept_labels[0, [1, 4]] = 1
    assert exclusive_groups(data.ontology, NAMES, data.concept_labels) == [colours]


def test_groups_come_from_categorical_names_unless_the_labels_disagree(tmp_path):
    aliases = dict(
        zip(["a: x", "b: x", "b: y", "c: x", "a: y"], ["Dusty", "Round", "Square", "Red", "Stop"], strict=True)
    )
    labels = np.array([[1, 1, 0, 1, 1], [0, 0, 1, 0, 0], [1, 0, 0, 1, 0]], float)
    assert exclusive_groups(ontology_of(tmp_path, AXIOMS, aliases=aliases), list(aliases), labels) == [((1, 2), False)]


@pytest.mark.parametrize("method", ["cadnn", "post-hoc"])
@pytest.mark.slow
def test_every_method_learns_a_group_as_one_choice(tmp_path, method):
    data = signs(ontology_of(tmp_path, AXIOMS))
    if method == "cadnn":
        explainer = cx.fit_cadnn(data, faithful=True, backbone="mlp", epochs=40)
    else:
        explainer = cx.fit_mappings(cx.fit_classifier(data, backbone="mlp", epochs=10), data)
    order = [explainer.concepts.index(name) for name in NAMES]
    scores = explainer.predict(data.images)["concepts"][:, order]
    assert ((scores > 0.5) == data.concept_labels).mean() > 0.99
    blurred = explainer.predict(np.full((1, 1, 5), 200))["concepts"][0, order]
    assert blurred[[1, 4]].sum() == pytest.approx(1) and blurred[[0, 3]].sum() <= 1 + 1e-6
