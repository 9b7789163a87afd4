"""Concepts that are read at their places, by every method."""

import json
import pickle

import numpy as np
import pytest
from creatures import SIDE, Eyes, load, write_creatures

import cadnn_xai as cx
from cadnn_xai.concepts.finding_places import _augmented, _Lesson
from cadnn_xai.data.regions import Regions
from cadnn_xai.fitting.likelihood import Likelihood, as_choices
from cadnn_xai.fitting.prototypes import fit_prototypes
from cadnn_xai.places import Place

pytestmark = pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("creatures")
    write_creatures(folder / "train", 200, 0)
    return folder, write_creatures(folder / "test", 60, 1, tailless=0.3)


@pytest.fixture(scope="module")
def parts(world):
    return load(world[0] / "train", "few.csv"), load(world[0] / "test", None)


@pytest.fixture(scope="module")
def mapped(parts):
    return cx.fit_mappings(Eyes(), parts[0], layers=["cells"])


def assert_reads_at_places(explainer, test, centres, least=1.0):
    scores, tailless = explainer.predict(test.images), np.isnan(centres[:, 1, 0])
    unseen = np.isnan(scores["concepts"])
    assert tailless.sum() > 5 and (unseen[:, 1] == tailless).mean() >= min(least, 0.9) and unseen[:, 0].mean() < 0.1
    assert (scores.thresholded == test.concept_labels)[~unseen].mean() >= least
    peaks = np.array([[SIDE * np.array(m.peak) for m in scores.maps.of(row).values()] for row in range(len(test))])
    assert np.mean(np.abs(peaks - centres).max(axis=2)[~np.isnan(centres[..., 0])] < 4) >= least


def test_twenty_marked_images_teach_what_pooling_cannot_tell_apart(world, parts, mapped):
    assert_reads_at_places(mapped, parts[1], world[1])
    assert mapped.settings["mappings"]["RedTail"]["place"] == "tail"
    pooled = cx.fit_mappings(Eyes(), parts[0], layers=["cells"], located=False)
    assert (pooled.predict(parts[1].images).thresholded == parts[1].concept_labels).mean() < 0.9


def test_what_is_not_seen_is_said_and_never_cited(world, parts, mapped):
    tailless = parts[1].images[np.isnan(world[1][:, 1, 0])]
    streamed = [answer.explanation for answer in mapped.stream(tailless)]
    served = mapped.justifier.explain(dict(mapped.predict(tailless)))
    for explanation in (*mapped.explain(tailless), *streamed, *served):
        written = json.loads(json.dumps(explanation.to_dict(), allow_nan=False))
        assert written["not_seen"] == ["RedTail"] and "RedTail" not in written["observations"]
        assert "Not seen, and so not cited: RedTail." in str(explanation) and "RedTail" not in explanation.maps
        assert all(reason.observations == ("RedHead",) for reason in explanation.justifications)
    assert {tuple(explanation.places()) for explanation in streamed if explanation.justifications} == {("RedHead",)}


def test_a_graft_leaves_the_class_open_until_the_unseen_concept_is_set(world, parts):
    graft = cx.fit_graft(Eyes(), parts[0], layers=["cells"])
    assert_reads_at_places(graft, parts[1], world[1])
    images = parts[1].images[np.isnan(world[1][:, 1, 0]) & (parts[1].concept_labels[:, 0] == 1)]
    assert {explanation.decided_by for explanation in graft.explain(images)} == {"classifier"}
    for value in (True, False):
        assert (graft.predict(images, intervene={"RedTail": value}).predicted == value).all()
    assert np.isnan(graft.predict(images, intervene={"RedHead": False})["concepts"][:, 1]).all()


def test_a_mask_is_the_place_of_every_concept_that_has_no_other(world, parts):
    data = load(world[0] / "train", None, masks="Head mask", concepts=["RedHead"])
    explanations = cx.fit_mappings(Eyes(), data, layers=["cells"]).explain(parts[1].images)
    peaks = SIDE * np.array([e.maps["RedHead"].peak for e in explanations if not e.not_seen])
    assert len(peaks) > 55 and np.abs(peaks - world[1][[not e.not_seen for e in explanations], 0]).max() < 1


class Cropping(Eyes):
    layers = {"cells": (6, 6, 3), "parts": (2,)}  # noqa: RUF012

    def run(self, images, layers=()):
        scores, activations = super().run(images)
        return scores, activations | {"cells": activations["cells"][:, 1:7, 1:7]}


def test_maps_allow_for_a_crop_inside_the_model(world, parts):
    assert_reads_at_places(cx.fit_mappings(Cropping(), parts[0], layers=["cells"]), parts[1], world[1])


def test_places_that_cannot_be_used_are_refused(world, parts):
    with pytest.raises(cx.InputError, match=r"feature map.*--layers.*--no-located"):
        cx.fit_mappings(Eyes(), parts[0], layers=["parts"])
    with pytest.raises(cx.InputError, match="--concept-parts"):
        cx.fit_mappings(Eyes(), load(world[0] / "train", concept_parts=None))


@pytest.mark.parametrize("augment", [["mirror"], ["turn", "shift", "light"], ["mirror", "turn"]])
def test_regions_follow_augmentation_and_a_mirror_swaps_left_and_right(world, tmp_path, augment):
    renamed = (world[0] / "train/few.csv").read_text().replace("head", "Left ear").replace("tail", "right_ear")
    (tmp_path / "ears.csv").write_text(renamed)
    data = load(world[0] / "train", tmp_path / "ears.csv", concept_parts=None)
    regions, places = Regions(data), [Place(("left ear",)), Place(("right ear",))]
    for row in range(10):
        lesson = _Lesson(data.images[row], [regions.of(row, place, 0.4) for place in places], row)
        image, moved, _ = _augmented(lesson, regions, places, augment, np.random.default_rng(row))
        reds = [np.median(image[region][:, 0] * 1.0 - image[region][:, 1]) / 160 for region in moved]
        expected = 2 * data.concept_labels[row, :: -1 if "mirror" in augment else 1] - 1
        assert reds == pytest.approx(expected, abs=0.15)


def test_prototypes_read_a_concept_that_no_direction_gives():
    rng = np.random.default_rng(0)
    corners = rng.integers(2, size=(400, 2))
    features, labels = (
        (4 * corners + rng.normal(0, 0.5, corners.shape) - 2).astype("f"),
        np.c_[corners.sum(1) % 2, corners],
    )
    choices, labels = as_choices(1, []), labels.astype("f")
    held = features[300:], Likelihood(labels[300:, :1], choices)
    mixture, _ = fit_prototypes(features[:300], labels[:300], [0], choices, held)
    assert ((mixture.logits(features[300:])[0] > 0) == labels[300:, 0]).all()
    assert fit_prototypes(features[:300], rng.integers(2, size=(300, 12)).astype("f"), [0], choices, held) is None


def same_scores(one, other):
    return all(np.allclose(one[key], other[key], atol=2e-3, equal_nan=True) for key in ("classes", "concepts"))


@pytest.mark.slow
@pytest.mark.parametrize("method", ["train", "graft"])
def test_keras_explainers_are_saved_and_exported(world, parts, tmp_path, method, cli):
    import tensorflow as tf

    write_creatures(tmp_path / "more", 400, 2)
    train, test = load(tmp_path / "more"), parts[1]
    options = {"backbone": "cnn", "epochs": 8, "batch_size": 16, "augment": ["shift"]}
    if method == "train":
        explainer = cx.fit_cadnn(train, faithful=True, **options)
        assert explainer.justifier.evidence["follow_rate"] > 0.9
    else:
        explainer = cx.fit_graft(cx.fit_classifier(train, **options), train)
    assert_reads_at_places(explainer, test, world[1], 0.8)
    explainer.save(tmp_path / "saved")
    scores, loaded = explainer.predict(test.images), cx.Explainer.load(tmp_path / "saved")
    assert loaded.fingerprint == explainer.fingerprint and same_scores(loaded.predict(test.images), scores)
    assert same_scores(pickle.loads(pickle.dumps(loaded)).predict(test.images), scores)
    server = tf.saved_model.load(str(loaded.export(tmp_path / "served")))
    served = server.serve(test.images.astype("float32"))
    assert same_scores(served, scores) and np.allclose(served["maps"], scores.maps.weights, atol=1e-3)
    assert any(e.not_seen == ("RedTail",) for e in cx.Justifier.load(tmp_path / "served").explain(served))
    folder = world[0] / "test"
    marks = "--data", folder / "labels.csv", "--parts", folder / "parts.csv"
    code, printed, error = cli(
        "evaluate", tmp_path / "saved", *marks, "--edit", "flip", "-o", tmp_path / "audit", "--json"
    )
    assert code == 0 and "NaN" not in printed, error
    assert json.loads(printed)["located_rate"]["value"] > 0.8 and '"place": "tail"' in printed


@pytest.mark.slow
def test_a_cadnn_on_a_frozen_transformer_is_saved_and_exported_as_onnx(parts, tmp_path):
    transformers, runtime = pytest.importorskip("transformers"), pytest.importorskip("onnxruntime")
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    transformers.set_seed(0)
    transformers.ViTModel(transformers.ViTConfig(**sizes, image_size=SIDE, patch_size=4)).save_pretrained(
        tmp_path / "vit"
    )
    transformers.ViTImageProcessorPil(size={"height": SIDE, "width": SIDE}).save_pretrained(tmp_path / "vit")
    images = parts[1].images
    for faithful in (False, True):
        explainer = cx.fit_cadnn(parts[0], backbone=str(tmp_path / "vit"), faithful=faithful, epochs=2)
        explainer.save(tmp_path / "saved", force=True)
        scores, loaded = explainer.predict(images), cx.Explainer.load(tmp_path / "saved")
        assert np.isnan(scores["concepts"]).any() and same_scores(loaded.predict(images), scores)
        session = runtime.InferenceSession(loaded.export(tmp_path / "served.onnx", force=True))
        names = ["classes", "concepts", "maps"]
        served = dict(zip(names, session.run(names, {"images": images.astype("float32")}), strict=True))
        assert same_scores(served, scores) and np.allclose(served["maps"], scores.maps.weights, atol=1e-3)
        assert (loaded.predict(images, intervene={"RedTail": True})["concepts"][:, 1] == 1).all()
