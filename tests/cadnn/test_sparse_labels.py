"""Labels that are partial, or that show a concept one way only."""

import numpy as np
import pytest
from helpers import LAMPS, lamps, ontology_of

import cadnn_xai as cx
from cadnn_xai.data.groups import exclusive_groups

pytestmark = pytest.mark.filterwarnings("ignore:.*too few")
QUICK = {"backbone": "mlp", "epochs": 15}


@pytest.fixture(scope="module")
def ontology(tmp_path_factory):
    return ontology_of(tmp_path_factory.mktemp("lamps"), LAMPS + " DisjointClasses(:Red :Blue)")


@pytest.fixture(scope="module")
def model(ontology):
    return cx.fit_classifier(lamps(ontology, 400), **QUICK)


def with_one_whole_row(labels):
    """Every other row lacks one label, and the whole one happens to have a single true."""
    partial, whole = labels.copy(), np.argmax(labels.sum(axis=1) == 1)
    partial[np.arange(len(labels)), np.arange(len(labels)) % labels.shape[1]] = np.nan
    partial[whole] = labels[whole]
    return partial


@pytest.mark.parametrize("method", ["cadnn", "post-hoc"])
def test_one_whole_row_does_not_make_concepts_exclusive(ontology, model, method):
    data, test = lamps(ontology, 400), lamps(ontology, 200, seed=1)
    data.concept_labels = with_one_whole_row(data.concept_labels)
    explainer = cx.fit_cadnn(data, **QUICK) if method == "cadnn" else cx.fit_mappings(model, data)
    assert not explainer.schema.groups
    assert (explainer.predict(test.images).thresholded == test.concept_labels).mean() > 0.9


def test_nor_classes(ontology):
    data = lamps(ontology, 200).select(classes=["Left", "Right"], concepts=["Spare"])
    data.class_labels = with_one_whole_row(data.class_labels)
    assert not cx.fit_cadnn(data, backbone="mlp", epochs=1).schema.exclusive


def test_whole_rows_that_take_turns_are_refuted_by_a_partial_one(ontology):
    labels = np.tile(np.eye(3, dtype=np.float32), (20, 1))
    assert exclusive_groups(ontology, ["Left", "Right", "Spare"], labels) == [((0, 1, 2), True)]
    assert not exclusive_groups(ontology, ["Left", "Right", "Spare"], np.vstack([labels, [1, 1, np.nan]]))


def test_disjoint_concepts_keep_none_of_these_while_rows_might_have_none(ontology):
    labels = np.array([[1, 0], [0, 1], [0, np.nan], [np.nan, 0]] * 20, np.float32)
    assert exclusive_groups(ontology, ["Red", "Blue"], labels) == [((0, 1), False)]


@pytest.mark.parametrize("fit", ["fit_mappings", "fit_graft", "fit_cadnn"])
def test_a_constant_concept_is_left_out_and_named(ontology, model, fit):
    data = lamps(ontology, 200)
    data.concept_labels[:, 2] = 0
    with pytest.warns(cx.InputWarning, match=r"left out.*Spare \(0 true"):
        explainer = (
            cx.fit_cadnn(data, backbone="mlp", epochs=1) if fit == "fit_cadnn" else getattr(cx, fit)(model, data)
        )
    assert explainer.concepts == ("Left", "Right")


def test_with_no_concept_labels_at_all_a_cadnn_keeps_its_concepts(ontology):
    data = lamps(ontology, 50)
    data.concept_labels[:] = np.nan
    assert cx.levels_for(data, "cadnn")[0].concepts == data.concepts
