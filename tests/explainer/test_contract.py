"""What holds for every kind of explainer."""

import json
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import python

import cadnn_xai as cx
from cadnn_xai.explainer.occlusion import object_maps


@pytest.fixture(params=["post_hoc", "faithful"])
def kind(request):
    return request.param


@pytest.fixture
def explainer(request, kind):
    return request.getfixturevalue(kind)


def test_predict_explain_save_load_and_export_agree(explainer, kind, saved, fashion, tmp_path):
    test = fashion[1]
    scores, explanations = explainer.predict(test.images), explainer.explain(test.images)
    assert scores["concepts"].shape == (400, len(explainer.concepts))
    assert (scores["classes"].argmax(1) == test.class_labels.argmax(1)).mean() > 0.95
    assert (scores["concepts"][:, :10].argmax(1) == test.concept_labels.argmax(1)).mean() > 0.7
    assert [answer.target for answer in explanations] == [explainer.classes[k] for k in scores["classes"].argmax(1)]
    assert [list(answer.observations.values()) for answer in explanations] == explainer.justifier.read(scores).tolist()
    cut = explainer.explain(test.images, reading="threshold")
    assert [list(answer.observations.values()) for answer in cut] == (scores["concepts"] >= 0.5).tolist()
    assert np.mean([answer.status == "justified" for answer in explanations]) > 0.6

    loaded = cx.Explainer.load(saved / kind)
    assert loaded.explain(test.images) == explanations
    loaded.export(tmp_path / "serving")
    np.save(tmp_path / "images.npy", test.images.astype(np.float32))
    serve = """import sys, numpy as np, tensorflow as tf
serve = tf.saved_model.load("serving").signatures["serving_default"]
np.savez("scores.npz", **serve(images=tf.constant(np.load("images.npy"))))
assert "cadnn_xai" not in sys.modules"""
    python(serve, cwd=tmp_path)
    with np.load(tmp_path / "scores.npz") as served:
        assert sorted(served) == ["classes", "concepts", "review", "unfamiliarity"]
        for key in scores:
            np.testing.assert_allclose(served[key], scores[key], atol=1e-5)
        np.testing.assert_allclose(served["unfamiliarity"], scores.unfamiliarity, atol=1e-3)
    justify = """import sys, numpy as np, cadnn_xai as cx
print(*(answer.status for answer in cx.Justifier.load("serving").explain(np.load("scores.npz"))))
assert "tensorflow" not in sys.modules"""
    assert python(justify, cwd=tmp_path).split() == [answer.status for answer in explanations]


def test_threads_share_one_explainer(kind, saved, explainer, fashion):
    loaded, parts = cx.Explainer.load(saved / kind), np.split(fashion[1].images, 8)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(loaded.explain, parts)) == [explainer.explain(part) for part in parts]


@pytest.mark.slow
def test_a_used_explainer_is_pickled_for_another_process(explainer, fashion, tmp_path):
    images = fashion[1].images[:40]
    answers = explainer.explain(images)
    (tmp_path / "sent").write_bytes(pickle.dumps((explainer, images)))
    code = """import json, pickle
explainer, images = pickle.load(open("sent", "rb"))
print(json.dumps([answer.to_dict() for answer in explainer.explain(images)]))"""
    assert json.loads(python(code, cwd=tmp_path)) == [answer.to_dict() for answer in answers]


def test_occlusion_gives_the_maps_that_the_report_draws(explainer, fashion):
    image = fashion[1].images[0]
    maps = explainer.occlude(image[None])
    assert maps["classes"].shape == (1, 4, 28, 28)
    np.testing.assert_allclose(maps["concepts"][0], object_maps(explainer.predict, image)[4:], atol=1e-5)
    assert not maps["concepts"][0][:, image[..., 0] == 0].any() and maps["concepts"].any()


def test_wrong_images_are_refused(explainer, fashion):
    images = fashion[1].images[:2]
    assert explainer.explain(images[:0]) == []
    for wrong, cause in ((images[0], "one image"), (images[:, :20], "takes"), (images - 300.0, "0 to 255")):
        with pytest.raises(cx.InputError, match=cause):
            explainer.predict(wrong)
    with pytest.raises(cx.InputError, match="divided by 255"):
        explainer.predict(images / 255)


def test_a_damaged_or_newer_folder_is_refused_by_file(saved, kind, tmp_path):
    for file in (saved / kind).iterdir():
        copy = shutil.copytree(saved / kind, tmp_path / file.stem)
        (copy / file.name).write_bytes(file.read_bytes()[:-20])
        with pytest.raises(cx.InputError, match=file.name):
            cx.Explainer.load(copy)
    manifest = json.loads((saved / kind / "manifest.json").read_text())
    for change, cause in (({"format_version": 99}, "Upgrade"), ({"classes": manifest["classes"][::-1]}, "altered")):
        (copy / "manifest.json").write_text(json.dumps(manifest | change))
        with pytest.raises(cx.InputError, match=cause):
            cx.Explainer.load(copy)


@pytest.mark.parametrize("fault", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_one_whole(post_hoc, saved, tmp_path, monkeypatch, fault):
    folder = shutil.copytree(saved / "faithful", tmp_path / "old")
    (folder / "notes.txt").write_text("mine")
    before = {file.name: file.read_bytes() for file in folder.iterdir()}
    with pytest.raises(cx.InputError, match="already holds"):
        post_hoc.save(folder)

    def fail(_):
        raise fault

    with monkeypatch.context() as patch, pytest.raises(type(fault)):
        patch.setattr(post_hoc.justifier, "write", fail)
        post_hoc.save(folder, force=True)
    assert {file.name: file.read_bytes() for file in folder.iterdir()} == before
    post_hoc.save(folder, force=True)
    assert (folder / "notes.txt").read_text() == "mine" and cx.Explainer.load(folder).concepts == post_hoc.concepts
