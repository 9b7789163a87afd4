"""Edited activations, learnt rules and shortcuts, on networks whose workings are known because they are set by hand."""

import json

import keras
import numpy as np
import pytest
from helpers import LAMPS, lamps, ontology_of

import cadnn_xai as cx
from cadnn_xai.audit.rules import class_rules
from cadnn_xai.causes.activation_edits import activation_edits
from cadnn_xai.causes.sample import Sample
from cadnn_xai.data.builtin.writing import write_dataset

pytestmark = pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
SIDE = 12
MARK = np.s_[8:10, 8:10]


def world(ontology, count, seed, marked=True):
    """The lamps, with a pure green mark on each alarm."""
    data = lamps(ontology, count, seed, SIDE)
    data.images[data.class_labels[:, 0] * marked == 1, *MARK] = (0, 255, 0)
    return data


def network(weights, threshold):
    """A unit for each lamp and one for the mark, each 0 or 1. It gives the alarm when their weighted sum is enough."""
    kernel = np.zeros((SIDE, SIDE, 3, 4))
    for unit, region in enumerate((np.s_[1:8, :6], np.s_[1:8, 6:], np.s_[:1])):
        kernel[*np.index_exp[region], ..., unit] = 1 / (kernel[region][..., 0].size * 180)
    kernel[*MARK, :, 3] = np.array([-1, 2, -1]) / (4 * 510)
    layers = [keras.layers.Dense(4, "relu"), keras.layers.Dense(1, "sigmoid")]
    model = keras.Sequential([keras.Input((SIDE, SIDE, 3)), keras.layers.Flatten(), *layers])
    biases = np.array([-1 / 6, -1 / 6, -1 / 6, 0])
    model.set_weights([kernel.reshape(-1, 4), biases, 10.0 * np.c_[list(weights)], np.array([-10.0 * threshold])])
    return model


HONEST, SHORTCUT = ((1, 1, 0, 0), 1.5), ((0, 0, 0, 1), 0.5)


@pytest.fixture(scope="module")
def ontology(tmp_path_factory):
    return ontology_of(tmp_path_factory.mktemp("lamps"), LAMPS)


def parts(ontology, model):
    train, test = world(ontology, 500, 0), world(ontology, 500, 1)
    explainer = cx.fit_mappings(model, train, shapes=[()], preprocessing="none")
    return explainer, Sample.of(explainer, train), Sample.of(explainer, test)


def edited(explainer, fit, test):
    return activation_edits(explainer, explainer.network.classifier.untrained(0), fit, test, 0)


def test_an_honest_network_follows_edited_activations_and_a_shortcut_does_not(ontology):
    honest, shortcut = (edited(*parts(ontology, network(*weights))) for weights in (HONEST, SHORTCUT))
    assert honest.follow_rate["value"] > 0.95 and shortcut.follow_rate["value"] < 0.05
    assert honest.controls["random_directions"]["value"] < 0.1
    assert honest.controls["untrained"]["high"] < honest.follow_rate["low"]
    # Without the class in the regression, the mark moves with the lamps.
    assert shortcut.controls["without_class"]["value"] > 0.5
    left, _, spare = honest.concepts
    assert left["effect"]["low"] > 0.5 > left["control"]["high"] and spare["effect"]["value"] < 0.02
    assert shortcut.concepts[0]["effect"]["value"] < 0.02


def test_a_network_that_is_swayed_by_something_else_does_not_pass_for_honest(ontology):
    train, test = world(ontology, 500, 0), world(ontology, 500, 1)
    train, test = (data.select(concepts=["Left", "Right"]) for data in (train, test))
    explainer = cx.fit_mappings(network((1, 1, 3, 0), 3), train, shapes=[()], preprocessing="none")
    assert edited(explainer, Sample.of(explainer, train), Sample.of(explainer, test)).follow_rate["value"] < 0.5


def test_where_a_class_is_a_sum_of_concepts_a_shortcut_is_not_called_honest(tmp_path):
    ontology = ontology_of(tmp_path, "EquivalentClasses(:Alarm ObjectUnionOf(:Left :Right)) Declaration(Class(:Spare))")

    def apart(seed):
        data = world(ontology, 2_000, seed)
        return data.subset(data.concept_labels[:, :2].sum(axis=1) < 2)

    explainer = cx.fit_mappings(network(*SHORTCUT), apart(0), shapes=[()])
    outcome = edited(explainer, Sample.of(explainer, apart(0)), Sample.of(explainer, apart(1)))
    assert outcome.follow_rate is None and "sum of concepts" in outcome.controls["advice"]


@pytest.mark.parametrize(
    ("weights", "threshold", "learnt", "differences"),
    [
        (*HONEST, [{"Left": True, "Right": True}], []),
        ((1, 0, 0, 0), 0.5, [{"Left": True}], [("ignored", ["Right"])]),
        ((1, 1, 1, 0), 2.5, [{"Left": True, "Right": True, "Spare": True}], [("added", ["Spare"])]),
        ((0, 0, 0, 0), 1, [], [("rejected", ["Left", "Right"])]),
        # A rule over concepts cannot see a mark that always goes with them.
        (*SHORTCUT, [{"Left": True, "Right": True}], []),
    ],
)
def test_the_learnt_rule_is_the_networks_own(ontology, weights, threshold, learnt, differences):
    rules = class_rules(*parts(ontology, network(weights, threshold)), 30, 0)["Alarm"]
    assert [clause["conditions"] for clause in rules["learnt"]] == learnt
    assert rules["ontology_text"] == "Left and Right" and not rules["untested"]
    assert [(difference["kind"], difference["concepts"]) for difference in rules["differences"]] == differences
    assert not learnt or rules["fidelity"]["value"] == 1


def shows_mark(patch):
    left, top, right, bottom = patch["box"]
    return left < 10 and top < 10 and right > 8 and bottom > 8


def test_the_mark_is_the_first_suspect_and_an_honest_twin_has_none(ontology):
    data = world(ontology, 500, 2)
    first = cx.find_shortcuts(parts(ontology, network(*SHORTCUT))[0], data)[0]
    assert first["flips"]["value"] > 0.9 > 0.1 > first["control"]["value"] and all(map(shows_mark, first["patches"]))
    assert cx.find_shortcuts(parts(ontology, network(*HONEST))[0], data) == []


@pytest.mark.slow
def test_a_rejected_suspect_is_trained_away_in_a_copy(cli, ontology, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parts(ontology, network(*SHORTCUT))[0].save("explainer")
    before = (tmp_path / "explainer/classifier.keras").read_bytes()
    clean = world(ontology, 300, 4, marked=False)
    for name, data in (("marked", world(ontology, 600, 3)), ("clean", clean)):
        (tmp_path / name).mkdir()
        write_dataset(data, tmp_path / name)
    command = ("shortcuts", "explainer", "--data", "marked/labels.csv")
    code, printed, error = cli(*command, "--json")
    first = json.loads(printed.splitlines()[0])
    assert code == 0 and "A person must judge" in error and first["patches"][0]["image"].endswith(".png")
    assert cli(*command, "--reject", 9, "-o", "out")[0] == cli(*command, "--reject", 1)[0] == 2
    code, printed, _ = cli(*command, "--reject", 1, "--test", "clean/labels.csv", "-o", "out")
    assert code == 0 and "Test images" in printed and (tmp_path / "out/suspects.png").is_file()
    right = (keras.saving.load_model("out/repaired.keras").predict(clean.images, verbose=0) > 0.5) == clean.class_labels
    scores = json.loads((tmp_path / "out/repair.json").read_text())["test"]
    assert scores["after"]["value"] == pytest.approx(right.mean(), abs=1e-5)
    assert scores["before"]["value"] < 0.6 and right.mean() > 0.9
    assert (tmp_path / "explainer/classifier.keras").read_bytes() == before


@pytest.mark.slow
def test_a_cadnn_is_not_repaired(cadnn, fashion):
    with pytest.raises(cx.InputError, match="Only a post-hoc"):
        cx.repair_classifier(cadnn, fashion[0], [{"class": "Bag"}])
