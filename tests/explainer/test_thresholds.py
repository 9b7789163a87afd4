"""A threshold for a wanted sensitivity: its promise by simulation, and that every way to an answer obeys it."""

import numpy as np
import pytest
from helpers import ontology_of
from sklearn.metrics import recall_score, roc_auc_score

import cadnn_xai as cx
from cadnn_xai.audit.accuracy import accuracies
from cadnn_xai.causes.sample import Sample
from cadnn_xai.explainer.thresholds import threshold_for
from cadnn_xai.scores import Schema

pytestmark = pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")


def scans(ontology, count, seed):
    """A quarter are ill, and are only a little brighter, so that the best class misses many of them."""
    rng = np.random.default_rng(seed)
    ill = rng.random(count) < 0.25
    images = (100 + 20 * (ill + rng.normal(size=count)))[:, None, None] + rng.normal(0, 3, (count, 4, 4))
    names = {"classes": ["Well", "Ill"], "concepts": ["Bright"], "class_labels": ill.astype(int)}
    return cx.ConceptDataset(images.clip(0, 255), ontology=ontology, concept_labels=ill, **names)


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    axioms = "EquivalentClasses(:Ill :Bright) EquivalentClasses(:Well ObjectComplementOf(:Bright))"
    ontology = ontology_of(tmp_path_factory.mktemp("scans"), axioms)
    return [scans(ontology, count, seed) for seed, count in enumerate((400, 500, 1_500))]


@pytest.fixture(scope="module")
def trained(parts):
    return cx.fit_cadnn(parts[0], validation=parts[1], sensitivity={"ill": 0.9}, backbone="mlp", epochs=10)


@pytest.mark.parametrize(("members", "wanted"), [(9, 0.9), (16, 0.9), (40, 0.8), (200, 0.95)])
def test_on_average_new_images_are_found_as_often_as_wanted_and_little_more(members, wanted):
    rng = np.random.default_rng(0)
    found = [1 - threshold_for(wanted, rng.random(members), rng.random(500)) for _ in range(2_000)]
    assert wanted - 0.005 < np.mean(found) < wanted + 1 / members + 0.005


def test_classes_that_stand_apart_lose_no_image_to_the_threshold():
    assert 0.1 < threshold_for(0.8, np.linspace(0.9, 1, 50), np.linspace(0, 0.1, 50)) < 0.9


@pytest.mark.parametrize("kind", ["softmax", "softmax-logits"])
def test_an_exclusive_class_is_predicted_exactly_from_its_threshold(kind):
    chances = np.array([[0.7, 0.2, 0.1], [0.6, 0.15, 0.25], [0.1, 0.8, 0.1]])
    scores = np.log(chances) if "logits" in kind else chances

    def predicted(**thresholds):
        return Schema(("a", "b", "c"), (), kind, thresholds).predicted(scores).argmax(axis=1).tolist()

    assert [predicted(), predicted(c=0.2), predicted(a=0.65)] == [[0, 0, 1], [0, 2, 1], [0, 2, 1]]
    assert predicted(a=0.75, b=0.75, c=0.75) == [0, 0, 1]


def test_the_threshold_is_saved_and_exported_and_sets_the_target(trained, parts, tmp_path):
    test, ill = parts[2], parts[2].class_labels[:, 1] == 1
    scores = trained.predict(test.images)
    assert (scores["classes"].argmax(axis=1) == 1)[ill].mean() < 0.6
    assert 0.83 < scores.predicted[ill, 1].mean() < 0.97
    trained.save(tmp_path / "saved")
    trained.export(tmp_path / "served")
    expected = ["Ill" if score >= trained.schema.thresholds["Ill"] else "Well" for score in scores["classes"][:50, 1]]
    served = cx.Justifier.load(tmp_path / "served").explain({key: rows[:50] for key, rows in scores.items()})
    for explanations in (served, cx.Explainer.load(tmp_path / "saved").explain(test.images[:50])):
        assert [explanation.target for explanation in explanations] == expected
        assert f"Ill is predicted from a score of {trained.schema.thresholds['Ill']:.1%}." in str(explanations[0])


@pytest.mark.parametrize("fit", [cx.fit_mappings, cx.fit_graft])
def test_a_model_of_the_users_gets_a_threshold_too(fit, trained, parts):
    from cadnn_xai.cadnn.fit import classifier_of

    options = {"validation": parts[1], "shapes": [()], "preprocessing": "none"}
    explainer = fit(classifier_of(trained), parts[0], sensitivity={"Ill": 0.9}, **options)
    assert 0.83 < explainer.predict(parts[2].images).predicted[parts[2].class_labels[:, 1] == 1, 1].mean() < 0.97
    with pytest.raises(cx.InputError, match="Give some as --validation"):
        fit(classifier_of(trained), parts[0], sensitivity={"Ill": 0.9})


def test_each_class_is_scored_as_scikit_learn_scores_it(trained, parts):
    sample = Sample.of(trained, parts[2])
    ours, truth, says = (
        accuracies(trained, sample)["by_class"]["Ill"],
        sample.class_labels[:, 1],
        sample.predicted[:, 1],
    )
    theirs = roc_auc_score(truth, sample.probabilities[:, 1]), *recall_score(truth, says, average=None)[::-1]
    for estimate, expected in zip(ours.values(), theirs, strict=True):
        assert estimate["low"] < estimate["value"] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("sensitivity", "message"),
    [
        (0.9, "Give a class and a share"),
        ({"Bright": 0.9}, "the classes are Well, Ill"),
        ({"Ill": 90}, "between 0 and 1"),
        ({"Ill": 0.9, "Well": 0.9}, "only one class"),
    ],
)
def test_a_wish_that_makes_no_sense_is_refused(parts, sensitivity, message):
    with pytest.raises(cx.InputError, match=message):
        cx.fit_cadnn(parts[0], sensitivity=sensitivity)
