"""The contract that every `Classifier` keeps, and what the package makes of one that a user wrote."""

import json
import pickle

import keras
import numpy as np
import pytest
from helpers import LAMPS, ROOT, lamps, ontology_of, python
from numpy_classifier import Lamps

import cadnn_xai as cx
from cadnn_xai.backends.cuts import find_cut
from cadnn_xai.backends.keras.classifier import KerasClassifier
from cadnn_xai.backends.supplied import Supplied
from cadnn_xai.scores import Schema

pytestmark = pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
ALARM = Schema(("Alarm",), class_scores="sigmoid-logits")


def keras_twin():
    """`Lamps`, with the same weights."""
    twin, layers = Lamps(), keras.layers
    hidden = [
        layers.Conv2D(1, 1, activation="relu", name="bright"),
        layers.Flatten(),
        layers.Dense(8, "relu", name="lamps"),
    ]
    model = keras.Sequential([keras.Input((8, 8, 3)), *hidden, layers.Dense(1)])
    last = [twin.use[:, None], np.array([5 - 2.164 * twin.use.sum()])]
    model.set_weights([np.full((1, 1, 3, 1), 1 / 540), np.zeros(1), twin.kernel, np.ones(8), *last])
    return model


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    ontology = ontology_of(tmp_path_factory.mktemp("lamps"), LAMPS)
    return lamps(ontology, 500), lamps(ontology, 500, seed=1)


@pytest.mark.parametrize(
    "make", [Lamps, lambda: Supplied(Lamps()), lambda: KerasClassifier.of(keras_twin(), (8, 8, 3))]
)
def test_the_contract(make, sets):
    classifier, images = make(), sets[0].images[:20]
    scores, activations = classifier.run(images, list(classifier.layers))
    np.testing.assert_array_equal(scores > 0, sets[0].class_labels[:20] == 1)
    assert classifier.image_shape == (8, 8, 3) and classifier.default_layers() == ["bright", "lamps"]
    for layer, shape in classifier.layers.items():
        assert activations[layer].shape == (20, *shape)
        np.testing.assert_allclose(classifier.finish(layer, activations[layer]), scores, atol=1e-4)
    for copy in (classifier, pickle.loads(pickle.dumps(classifier))):
        np.testing.assert_allclose(copy.scores(images[3:4]), scores[3:4], atol=1e-4)
    for layer, slopes in (("lamps", [10, 10, 0, 0, 0, 0, 0, 0]), ("bright", [20])):
        np.testing.assert_allclose(
            classifier.slopes(layer, activations[layer], np.ones((20, 1)), ALARM), [slopes] * 20, atol=0.01
        )
    one, same, other = (classifier.untrained(seed).scores(images) for seed in (0, 0, 1))
    assert (one == same).all() and not np.allclose(one, other) and not np.allclose(one, scores)
    np.testing.assert_allclose(classifier.scores(images), scores, atol=1e-4)


def test_a_numpy_classifier_is_mapped_grafted_explained_audited_and_searched_without_tensorflow(tmp_path):
    code = """import json, pickle, sys, pathlib, cadnn_xai as cx
from helpers import LAMPS, lamps, ontology_of
from numpy_classifier import Lamps
ontology = ontology_of(pathlib.Path(sys.argv[1]), LAMPS)
train, test, results = lamps(ontology, 500), lamps(ontology, 500, seed=1), {}
for name, use, fit in (("honest", (10, 10, 0), cx.fit_mappings), ("wrong lamp", (10, 0, 10), cx.fit_mappings),
                       ("graft", (10, 10, 0), cx.fit_graft)):
    explainer = pickle.loads(pickle.dumps(fit(Lamps(use), train, shapes=[(10, 5)])))
    audit = cx.evaluate(explainer, test, train=train)
    cx.find_shortcuts(explainer, test)
    results[name] = {
        "statuses": sorted({answer.status for answer in explainer.explain(test.images[:50])}),
        "used": [concept["used"]["verdict"] for concept in audit["concepts"].values()],
        "follows": (audit["follow_rate"] or audit["edited_follow_rate"])["value"],
    }
assert not {"tensorflow", "keras"} & set(sys.modules)
print(json.dumps(results))"""
    results = json.loads(python(f"import sys; sys.path[:0] = [{str(ROOT / 'tests')!r}]\n{code}", tmp_path))
    for name in ("honest", "graft"):
        assert results[name] == {
            "statuses": ["justified"],
            "used": ["yes", "yes", "no"],
            "follows": pytest.approx(1, abs=0.05),
        }
    fooled = results["wrong lamp"]
    assert fooled["used"] == ["yes", "no", "yes"] and "contradicted" in fooled["statuses"] and fooled["follows"] < 0.8


@pytest.mark.parametrize("fit", [cx.fit_mappings, cx.fit_graft])
def test_the_same_weights_give_the_same_concepts_in_numpy_and_in_keras(sets, fit):
    train, test = sets
    ours, theirs = (
        fit(model, train.with_label_budget(100), shapes=[(10, 5)], preprocessing="none").predict(test.images)
        for model in (Lamps(), keras_twin())
    )
    for key in ("classes", "concepts"):
        np.testing.assert_allclose(ours[key], theirs[key], atol=0.02)
    np.testing.assert_allclose(ours.unfamiliarity, theirs.unfamiliarity, atol=0.02)


def test_a_layer_that_another_bypasses_is_no_cut(sets):
    keras.utils.set_random_seed(0)
    images = keras.Input((8, 8, 3))
    maps = keras.layers.Conv2D(4, 3, activation="relu", name="maps")(keras.layers.Rescaling(1 / 20)(images))
    pooled = [keras.layers.GlobalMaxPooling2D(name="max")(maps), keras.layers.GlobalAveragePooling2D(name="mean")(maps)]
    hidden = keras.layers.Dense(6, "relu", name="dense")(keras.layers.Concatenate(name="both")(pooled))
    classifier = KerasClassifier.of(keras.Model(images, keras.layers.Dense(1)(hidden)), (8, 8, 3))
    chosen = [
        find_cut(classifier, ALARM, sets[0].images[:2], wanted).layer for wanted in ([], ["max"], ["max", "maps"])
    ]
    assert chosen == ["both", "both", "maps"]


class Unfinished(Lamps):
    def run(self, images, layers=()):
        return Lamps().run(images)

    def finish(self, layer, activations):
        raise NotImplementedError

    def untrained(self, seed):
        return None


class WronglyFinished(Unfinished):
    def finish(self, layer, activations):
        return -Lamps().finish(layer, activations)


@pytest.mark.parametrize("kind", [Unfinished, WronglyFinished])
def test_what_a_classifier_cannot_support_is_not_claimed(sets, kind):
    audit = cx.evaluate(cx.fit_mappings(kind(), sets[0], shapes=[()]), sets[1], train=sets[0])
    assert audit["tested_layer"] is audit["edited_follow_rate"] is audit["concepts"]["Left"]["used"] is None
    assert sorted(audit["concepts"]["Left"]["decodable"]["controls"]) == ["class_only", "pixels"]


def test_a_classifier_that_works_in_place_changes_nothing_of_the_users(sets):
    class InPlace(Lamps):
        def run(self, images, layers=()):
            answer = super().run(images, layers)
            images /= 255
            return answer

    explainer, images = cx.fit_mappings(InPlace(), sets[0], shapes=[()]), sets[1].images.astype(np.float32)
    assert (explainer.predict(images).unfamiliarity < 1).mean() > 0.9 and (images == sets[1].images).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"image_shape": (8, 8)}, "image_shape must be"),
        ({"image_shape": (9, 9, 3)}, "Resize them"),
        ({"layers": ["lamps"]}, "layers must give each hidden layer's shape"),
        ({"layers": {"lamps": (7,)}}, r"shape \(4, 7\) for 'lamps', but they have the shape \(4, 8\)"),
        ({"layers": {"lamp": (8,)}}, "left them out"),
        ({"run": lambda images, layers: np.zeros((len(images), 1))}, "as a pair"),
        ({"run": lambda images, layers: (np.zeros((3, 1)), {})}, "scores of shape"),
    ],
)
def test_a_broken_classifier_is_told_what_is_wrong(sets, change, cause):
    vars(classifier := Lamps()).update(change)
    with pytest.raises(cx.InputError, match=cause):
        cx.fit_mappings(classifier, sets[0])


def test_a_classifier_that_is_code_is_not_saved_or_exported(sets, tmp_path):
    explainer = cx.fit_mappings(Lamps(), sets[0], shapes=[()])
    for write in (explainer.save, explainer.export):
        with pytest.raises(cx.InputError, match="Pickle"):
            write(tmp_path / "out")
    assert not (tmp_path / "out").exists()
