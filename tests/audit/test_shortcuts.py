"""Shortcuts of both kinds and their repair, on classifiers whose workings are known."""

import json
import subprocess
import sys

import numpy as np
import pytest
from helpers import ROOT
from sources import Shapes, pictures, roughness

import cadnn_xai as cx
from cadnn_xai.audit.checks.patches import check_patches
from cadnn_xai.audit.checks.spread import check_spread
from cadnn_xai.audit.exhibits.suspects import spread_changes
from cadnn_xai.audit.findings import worst_first
from cadnn_xai.audit.shortcuts.searched import MOST_TESTS, Effect
from cadnn_xai.audit.spread.background import Background
from cadnn_xai.audit.subject import Subject
from cadnn_xai.causes.sample import Sample
from cadnn_xai.estimates import share
from cadnn_xai.explainer.plain import plain_explainer

AS_BUILT = {"preprocessing": "none", "class_scores": "softmax-logits"}


def subject_of(classifier, data):
    explainer, data, _ = plain_explainer(classifier, data, **AS_BUILT)
    return Subject(explainer, sample := Sample.of(explainer, data), sample, None, 0)


def findings_of(classifier, data):
    subject = subject_of(classifier, data)
    return worst_first([*check_spread(subject).findings, *check_patches(subject).findings])


def alarms(findings):
    return [(finding["kind"], finding["class"]) for finding in findings if finding["level"] != "note"]


@pytest.mark.parametrize(
    ("fault", "words"), [("tint", "tinted blue"), ("blur", "blurrier"), ("noise", "noisier"), ("border", "border")]
)
def test_a_spread_fault_is_named_and_only_the_network_that_reads_it_is_accused(fault, words):
    data = pictures(fault)
    first = findings_of(Shapes(fault), data)[0]
    assert (first["kind"], first["level"], first["class"]) == ("spread", "serious", "Square")
    assert words in first["text"] and first["measure"]["value"] > 0.8
    honest = findings_of(Shapes(fault, relies=False), data)
    assert not alarms(honest)
    assert [(f["class"], words in f["text"]) for f in honest if f["kind"] == "giveaway"] == [("Square", True)]


def test_a_network_that_reads_the_colour_of_the_object_is_not_accused():
    data = pictures()
    data.images[2::3, 8:24, 8:24] += np.array([0, 0, 56], np.uint8)
    assert not [finding for finding in findings_of(Shapes("tint"), data) if finding["kind"] in ("spread", "giveaway")]


def test_where_there_is_no_object_the_colour_may_be_the_class_and_a_person_must_judge():
    data = pictures("tint")
    for row, image in enumerate(data.images):
        np.random.default_rng(row).shuffle(image.reshape(-1, 3))
    first = findings_of(Shapes("tint"), data)[0]
    assert (first["kind"], first["level"]) == ("spread", "look first") and "may be a real sign" in first["text"]


def test_a_network_that_any_denoising_breaks_is_not_said_to_read_the_noise():
    class Frail(Shapes):
        """It answers at random on pictures that are smoother than any that it has seen."""

        def run(self, images, layers=()):
            scores, hidden = super().run(images, layers)
            return np.where(roughness(images)[:, None] < self.low - 0.3, np.roll(scores, 1, axis=1), scores), hidden

    subject = subject_of(Frail("noise", relies=False), pictures("noise"))
    (suspect,) = check_spread(subject).measures["spread"]
    assert suspect["kind"] == "giveaway"


def test_the_pictures_show_the_class_being_lost_and_gained():
    subject = subject_of(Shapes("tint"), pictures("tint"))
    removed, added = spread_changes(subject.explainer, subject.suspects[0], subject.test.data)
    assert removed and all("Square" in c.caption_before and "Square" not in c.caption_after for c in removed)
    assert (added[0].after - 1.0 * added[0].before).mean(axis=(0, 1)) == pytest.approx([-6, 0, 8], abs=1.5)


@pytest.mark.parametrize("fault", ["corner mark", "three marks"])
def test_a_drawn_mark_is_the_one_alarm(fault):
    """One of three marks is not enough for this network, so it shows only when they are pasted or removed together."""
    subject = subject_of(Shapes(fault), pictures(fault))
    assert alarms([*check_spread(subject).findings, *check_patches(subject).findings]) == [("patch", "Square")]
    first = subject.suspects[0]
    assert first["cause"] == "a mark that repeats exactly"
    assert min(first["flips"]["value"], first["lost"]["value"]) > 0.8 and first["control"]["value"] < 0.1


def test_a_mark_that_the_network_ignores_raises_no_alarm():
    assert not alarms(findings_of(Shapes("three marks", relies=False), pictures("three marks")))


def test_the_background_leaves_out_the_places_that_objects_reach():
    images = pictures().images
    assert Background.of(images).mask[16, 0]
    images[::2, 12:20] = 0
    mask = Background.of(images).mask
    assert mask[0, 16] and not mask[12:20].any()


def test_a_hundred_tests_of_no_effect_seldom_raise_an_alarm():
    rng = np.random.default_rng(0)
    shares = [share(np.arange(30) < count) for count in range(31)]
    searches = rng.binomial(30, 0.4, (60, MOST_TESTS, 2))
    effects = [[Effect(shares[moved], shares[control]) for moved, control in search] for search in searches]
    assert np.mean([any(effect.is_clear for effect in search) for search in effects]) <= 0.05
    assert np.mean([any(effect.excess > 0.3 for effect in search) for search in effects]) > 0.2


def test_a_rare_class_is_said_to_be_untested():
    data = pictures("tint")
    (lack,) = check_spread(subject_of(Shapes("tint"), data.subset(np.r_[0:300:3, 1:300:3, 2:30:3]))).findings
    assert lack["kind"] == "not run" and "Square" in lack["text"]


@pytest.mark.parametrize("fault", ["tint", "blur", "border", "three marks"])
def test_a_new_last_layer_wins_back_the_class_on_clean_pictures(fault):
    model, data, clean = Shapes(fault), pictures(fault), pictures(seed=1)
    suspects = json.loads(json.dumps(cx.find_shortcuts(model, data, sources=2, **AS_BUILT)))
    repaired, scores = cx.repair_classifier(model, data, suspects[:1], test=clean, **AS_BUILT)
    before, after = scores["test"]["worst_before"], scores["test"]["worst_after"]
    assert before["class"] == "Square" and before["accuracy"]["value"] < 0.1 and after["accuracy"]["value"] > 0.9
    right = repaired.scores(clean.images).argmax(axis=1) == clean.class_labels.argmax(axis=1)
    assert scores["test"]["after"]["value"] == pytest.approx(right.mean(), abs=1e-5)
    with pytest.raises(cx.InputError, match="cannot be written"):
        repaired.save("repaired.onnx")


@pytest.mark.slow
def test_a_repair_of_any_other_classifier_needs_no_tensorflow():
    code = (
        "import sys, cadnn_xai as cx; from sources import *; model, data = Shapes(), pictures('tint', 150);"
        "cx.repair_classifier(model, data, cx.find_shortcuts(model, data, sources=1)[:1]);"
        "sys.exit('tensorflow' in sys.modules)"
    )
    subprocess.run(
        [sys.executable, "-c", f"import sys; sys.path[:0] = {[str(ROOT), str(ROOT / 'tests')]}; {code}"], check=True
    )
