"""`check`, from folders and tables to its answer, its files and its exit code."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from copying import Scripted, as_folders, copied, scenes, scripted
from helpers import ROOT

import cadnn_xai as cx

NAMES = ("no <b>", "yes & no")
LABELS = np.arange(120) % 2


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """A fifth of the test images are mirrored training images. The model is wrong about ten of the others."""
    folder, train = tmp_path_factory.mktemp("photos"), scenes(120)
    test = np.concatenate([copied(train[:24], "flipped"), scenes(96, seed=1)])
    as_folders(folder / "train", scripted(train, LABELS, True), LABELS, NAMES)
    as_folders(folder / "test", scripted(test, LABELS, np.arange(120) < 110), LABELS, NAMES)
    return folder


def kinds(result):
    return {finding["kind"]: finding for finding in result["findings"]}


def test_a_split_folder_is_scored_on_its_test_images(photos, tmp_path):
    result = cx.check(Scripted(), photos, output=tmp_path / "review")
    assert result == json.loads((tmp_path / "review/results.json").read_text())
    assert result["images"] == 120 and result["class_accuracy"]["value"] == pytest.approx(110 / 120)
    assert result["trust"] == "look first" and "no record" not in kinds(result)
    assert set(kinds(result)["leak"]["images"]) == {str(photos / f"test/{NAMES[n % 2]}/{n}.png") for n in range(24)}
    assert set(result) == set(cx.check.__annotations__["return"].__annotations__)
    assert cx.check(Scripted(), photos / "train", photos / "test", fail_on="serious") == result
    with pytest.raises(SystemExit, match="3"):
        cx.check(Scripted(), photos, fail_on="look first")


def test_copies_of_validation_images_are_leaks_too(photos, tmp_path):
    shutil.copytree(photos / "test", tmp_path / "test")
    shutil.copytree(photos / "train", tmp_path / "val")
    as_folders(tmp_path / "train", scripted(scenes(120, seed=2), LABELS, True), LABELS, NAMES)
    assert len(kinds(cx.check(Scripted(), tmp_path))["leak"]["images"]) == 24


@pytest.mark.parametrize(("rare", "kind"), [(8, "accuracy"), (0, "few images")])
def test_a_rare_class_that_is_missed_or_untested_is_a_doubt(photos, tmp_path, rare, kind):
    labels = (np.arange(200) < rare).astype(int)
    as_folders(tmp_path, scripted(scenes(200, seed=3), labels, labels == 0), labels, NAMES)
    result = cx.check(Scripted(), photos / "train", tmp_path)
    assert result["class_accuracy"]["low"] > 0.9 and result["trust"] == "in part"
    assert NAMES[1] in kinds(result)[kind]["text"] and kinds(result)[kind]["level"] == "doubt"


def test_two_classes_are_never_swapped_in_silence(tmp_path):
    as_folders(tmp_path, scripted(scenes(120), LABELS, False), LABELS, NAMES)
    with pytest.warns(cx.InputWarning, match="reverse of the usual order"):
        cx.check(Scripted(), tmp_path)


def test_with_no_test_images_it_says_that_the_model_may_have_seen_them(photos):
    result = cx.check(Scripted(), photos / "train")
    assert result["images"] == 120 and result["trust"] != "yes" and result["leaks"] is None
    assert "may have been trained on these images" in kinds(result)["no record"]["text"]


def test_a_lone_output_stands_for_one_of_two_classes(photos, tmp_path):
    class Lone(Scripted):
        def finish(self, layer, activations):
            return activations[:, :1]

    result = cx.check(Lone(), photos, output=tmp_path / "review")
    assert list(result["by_class"]) == [NAMES[1]] and result["class_accuracy"]["value"] == pytest.approx(110 / 120)


@pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
def test_a_few_images_are_enough_to_run(photos):
    data = cx.load_dataset(photos / "test").subset(slice(55, 65))
    assert cx.check(Scripted(), data.select(classes=NAMES))["slices"] is None
    with pytest.raises(cx.InputError, match="at least 8 images"):
        cx.check(Scripted(), data.subset(slice(4)))
    with pytest.raises(cx.InputError, match="loaded already"):
        cx.check(Scripted(), data, class_column="kind")


def test_it_starts_neither_tensorflow_nor_java(photos, tmp_path):
    code = f"""
import subprocess, sys, cadnn_xai as cx, copying
from cadnn_xai.logic.owl import hermit
hermit.subprocess = None
cx.check(copying.Scripted(), {str(photos)!r}, output="review")
assert not {{"tensorflow", "keras", "jpype"}} & set(sys.modules)
"""
    script = f"import sys; sys.path[:0] = {[str(ROOT), str(ROOT / 'tests')]!r}\n{code}"
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_command_and_its_exit_codes(cli, classifier, fashion, tmp_path):
    train, test = fashion[0].subset(slice(100)), fashion[1].subset(slice(100))
    test = test.replaced(images=np.concatenate([train.images[:3], test.images[3:]]))
    test.class_labels = np.concatenate([train.class_labels[:3], test.class_labels[3:]])
    for name, part in (("train", train), ("test", test)):
        as_folders(tmp_path / "photos" / name, part.images[..., 0], part.class_labels.argmax(axis=1), part.classes)
    classifier.save(model := tmp_path / "model.keras")
    arguments = "check", model, "--data", tmp_path / "photos"
    code, printed, _ = cli(*arguments, "-o", tmp_path / "review", "--json", "--fail-on", "doubt")
    result = json.loads(printed)
    assert code == 3 and result == json.loads((tmp_path / "review/results.json").read_text())
    assert len(kinds(result)["leak"]["images"]) == 3 and printed.count("\n") == 1
    code, printed, _ = cli(*arguments, "--fail-on", "serious")
    assert code == 0 and printed.startswith("Can this model be trusted?") and kinds(result)["leak"]["text"] in printed
    assert cli(*arguments, "--fail-on", "bad")[0] == 2


@pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
def test_an_audit_reports_the_exact_copies_that_it_leaves_out_and_the_near_ones(post_hoc, fashion):
    train, test = fashion[0].subset(slice(300)), fashion[1].subset(slice(100))
    test.images = np.concatenate([train.images[:3], train.images[3:6, :, ::-1], test.images[6:]])
    audit = cx.evaluate(post_hoc, test, train=train)
    assert audit["left_out"] == 3 and audit["leaks"]["pairs"] == [[row, 100 + row] for row in range(6)]
