"""Networks built by hand, so that what they encode and use is known."""

from types import SimpleNamespace

import keras
import numpy as np
import pytest
from helpers import LAMPS, lamps, ontology_of

import cadnn_xai as cx
from cadnn_xai.audit.used import permutation_test, shuffles, used
from cadnn_xai.causes.sample import Sample

pytestmark = pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")


class Redrawable(cx.ConceptDataset):
    def pairs(self, concept, count, seed):
        column = ("Left", "Right", "Spare").index(concept)
        region = [np.s_[:, 1:, :4], np.s_[:, 1:, 4:], np.s_[:, :1]][column]
        present = self.subset(np.flatnonzero(self.concept_labels[:, column])[:count])
        images, labels = present.images.copy(), present.concept_labels.copy()
        images[region] -= 180
        labels[:, column] = 0
        return present, cx.ConceptDataset(
            images, ontology=self.ontology, classes=self.classes, concepts=self.concepts, concept_labels=labels
        )


def network(spare_is_seen, use):
    """Hidden units for the left half, the right half, the top row (or a pixel's noise), and five more of noise."""
    kernel = np.zeros((8, 8, 3, 8))
    kernel[1:, :4, :, 0] = kernel[1:, 4:, :, 1] = 1 / (84 * 180)
    kernel[0, :, :, 2] = spare_is_seen / (24 * 180)
    for unit in range(2, 8):
        kernel[unit, 0, :2, unit] = (0.001, -0.001)
    last = np.zeros((8, 1))
    last[:3, 0] = use
    model = keras.Sequential(
        [
            keras.Input((8, 8, 3)),
            keras.layers.Flatten(),
            keras.layers.Dense(8, "relu"),
            keras.layers.Dense(1, "sigmoid"),
        ]
    )
    model.set_weights([kernel.reshape(-1, 8), np.ones(8), last, np.array([-sum(use) * 1.164 - sum(use) + 5])])
    return model


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    ontology = ontology_of(tmp_path_factory.mktemp("lamps"), LAMPS)
    train, test = lamps(ontology, 600), lamps(ontology, 600, seed=1)
    test.__class__ = Redrawable
    return train, test


@pytest.fixture(scope="module")
def audit(sets):
    train, test = sets
    return lambda model: cx.evaluate(cx.fit_mappings(model, train, shapes=[()]), test, train=train)


def verdicts(audited, concept):
    return [audited["concepts"][concept][kind]["verdict"] for kind in ("decodable", "aligned", "used")]


def test_a_perfect_reading_of_few_images_is_not_called_chance(sets):
    train, test = sets
    explainer = cx.fit_mappings(network(True, (10, 10, 0)), train, shapes=[()])
    lit = test.concept_labels[:, 2] == 1
    few = test.subset(np.concatenate([np.flatnonzero(lit)[:1], np.flatnonzero(~lit)[:20]]))
    decoding = cx.evaluate(explainer, few, train=train)["concepts"]["Spare"]["decodable"]
    assert (decoding["auc_within_class"]["value"], decoding["verdict"]) == (1, None)


def test_used_ignored_and_absent_concepts_are_told_apart(audit):
    encodes, lacks = audit(network(True, (10, 10, 0))), audit(network(False, (10, 10, 0)))
    # Pixels show the lamps as well as any network does, and the audit says so.
    assert verdicts(encodes, "Left") == verdicts(lacks, "Right") == ["as controls", "yes", "yes"]
    assert verdicts(encodes, "Spare") == ["as controls", "yes", "no"]
    assert verdicts(lacks, "Spare") == ["no", "no", "no"]
    for name in ("class_accuracy", "completeness", "class_follows_picture"):
        assert encodes[name]["value"] == 1
    assert encodes["categories"]["all_correct"]["value"] == 1
    assert encodes["follow_rate"] is None and encodes["leakage"] is None


def test_a_classifier_that_watches_the_wrong_lamp_is_exposed(audit):
    audited = audit(network(True, (10, 0, 10)))
    assert [verdicts(audited, name)[2] for name in ("Left", "Right", "Spare")] == ["yes", "no", "yes"]
    assert audited["class_follows_picture"]["value"] < 0.5
    # Its concepts are right, so exactly its errors go unjustified.
    errors = audited["error_detection"]
    assert (
        errors["flagged"] == errors["errors"] > 50
        and errors["caught"]["value"] == 1 > errors["caught_by_confidence"]["value"]
    )


def test_a_coin_flip_concept_is_significant_at_the_nominal_rate():
    rng = np.random.default_rng(0)
    influence = rng.normal(size=(4, 120)) + rng.normal(size=120)
    orders = shuffles(np.arange(120), rng)
    p_values = np.array([permutation_test(influence, rng.integers(2, size=120) * 1.0, orders)[1] for _ in range(400)])
    assert 0.025 < (p_values <= 0.05).mean() < 0.08
    assert permutation_test(influence, (influence[2] > 0) * 1.0, orders) == (2, 0.001)


def test_a_coin_flipped_once_for_each_video_is_significant_at_the_nominal_rate_only_if_videos_move_whole():
    rng = np.random.default_rng(0)
    videos = rng.permutation(np.repeat(np.arange(30), rng.integers(5, 15, 30)))
    influence = rng.normal(size=(4, 30))[:, videos] + 0.1 * rng.normal(size=(4, len(videos)))
    coins = rng.integers(2, size=(200, 30))[:, videos] * 1.0
    whole, by_frame = (
        np.mean([permutation_test(influence, flips, orders)[1] <= 0.05 for flips in coins])
        for orders in (shuffles(videos, rng), shuffles(np.arange(len(videos)), rng))
    )
    assert 0.01 < whole < 0.09 and by_frame > 0.7


def intervals(part, path=""):
    if isinstance(part, dict) and "low" in part:
        return {path: part["high"] - part["low"]}
    inner = part.items() if isinstance(part, dict) else enumerate(part) if isinstance(part, list) else ()
    return {place: width for key, child in inner for place, width in intervals(child, f"{path}/{key}").items()}


def test_copies_of_an_image_in_one_group_add_no_certainty(sets):
    train = sets[0]
    explainer, few = cx.fit_mappings(network(True, (10, 10, 0)), train, shapes=[()]), lamps(train.ontology, 40, seed=2)
    copies = few.subset(np.repeat(np.arange(40), 10))
    copies.images += np.tile(np.eye(10, 8, dtype=np.uint8), (40, 1))[:, None, :, None]  # as frames differ, a little
    copies.group = np.repeat(np.arange(40), 10)
    once, repeated = (
        intervals(cx.evaluate(explainer, data, train=train, edit="blur: Spare=false")) for data in (few, copies)
    )
    shared = once.keys() & repeated.keys()
    assert len(shared) > 100
    assert {path for path in shared if repeated[path] < 0.6 * once[path]} == set()


@pytest.mark.slow
def test_coin_flip_concepts_are_seldom_called_used(sets):
    explainer = cx.fit_mappings(network(True, (10, 10, 0)), sets[0], shapes=[()])
    coins = SimpleNamespace(
        data=sets[0],
        clusters=np.arange(600),
        concept_labels=np.random.default_rng(0).integers(2, size=(600, 200)) * 1.0,
    )
    _, findings = used(explainer, coins, Sample.of(explainer, sets[1]), seed=0)
    assert 0.02 <= np.mean([finding["tcav"]["p_value"] <= 0.05 for finding in findings]) < 0.09
    assert np.mean([finding["verdict"] == "yes" for finding in findings]) < 0.09


@pytest.mark.slow
def test_the_follow_rate_tells_a_faithful_cadnn_from_a_decorated_one(cadnn, faithful, fashion):
    decorated, obedient = (
        cx.evaluate(explainer, fashion[1], train=fashion[0].subset(slice(500))) for explainer in (cadnn, faithful)
    )
    assert decorated["follow_rate"]["high"] < 0.5 and decorated["leakage"]["value"] > 0.9
    assert obedient["follow_rate"]["value"] > 0.98 and len(obedient["follow_rate_by_level"]) == 2
    curve = obedient["intervention_curve"]
    assert curve[0]["accuracy"] == obedient["class_accuracy"] and curve[-1]["accuracy"]["value"] == 1


@pytest.mark.parametrize("seed", range(3))
def test_a_few_images_never_show_that_a_concept_is_unused(sets, seed):
    explainer = cx.fit_mappings(network(True, [10, 10, 0]), sets[0], shapes=[()])
    concepts = cx.evaluate(explainer, lamps(sets[0].ontology, 26, seed=10 + seed))["concepts"]
    assert concepts["Spare"]["used"]["verdict"] == "cannot tell" and "too few" in concepts["Spare"]["used"]["advice"]
    assert "no" not in [tests["used"]["verdict"] for tests in concepts.values() if tests["used"]]


def test_the_class_is_not_said_to_fix_a_concept_that_varies_within_it(sets):
    """Only the scored images happen to have the spare lamp lit exactly when the alarm is."""
    train, test = sets[0], lamps(sets[0].ontology, 60, seed=2)
    test = test.subset(np.flatnonzero(test.concept_labels[:, 2] == test.class_labels[:, 0]))
    explainer = cx.fit_mappings(network(True, [10, 10, 0]), train, shapes=[()])
    spare = cx.evaluate(explainer, test, train=train)["concepts"]["Spare"]
    assert "too few" in spare["used"]["advice"] and spare["decodable"]["verdict"] is None


def test_the_edited_follow_rate_is_not_the_better_of_two(sets):
    """The network reads the spare lamp in place of the left one, which it mostly equals. Only its labels show that."""

    def entangled(seed):
        data = lamps(sets[0].ontology, 2_000, seed=seed)
        agree = data.concept_labels[:, 0] == data.concept_labels[:, 2]
        return data.subset(np.flatnonzero(agree | (np.arange(len(data)) % 12 == 0)))

    train, test = entangled(3), entangled(4)
    model = network(True, [0, 10, 10])
    explainer = cx.fit_mappings(model, train.select(concepts=["Left", "Right"]), shapes=[()], preprocessing="none")
    rates = [
        cx.evaluate(explainer, test.select(concepts=labelled), train=train.select(concepts=labelled))[
            "edited_follow_rate"
        ]
        for labelled in (["Left", "Right"], ["Left", "Right", "Spare"])
    ]
    assert rates[1]["high"] < rates[0]["low"]
