"""What a release saved still opens, and gives what it gave. A new format gets a new folder; these files stay."""

import json
from pathlib import Path

import numpy as np
import pytest

import cadnn_xai as cx

FORMATS = [Path(__file__).parent / f"format-{number}" for number in (1, 2, 3)]
FIRST, SECOND, THIRD = FORMATS
EXPLAINERS = [
    *((FIRST, kind) for kind in ("post-hoc", "cadnn")),
    *((SECOND, kind) for kind in ("post-hoc", "cadnn", "graft")),
    *((THIRD, kind) for kind in ("post-hoc", "cadnn", "graft", "located")),
    *(pytest.param(THIRD, kind, marks=pytest.mark.slow) for kind in ("onnx", "frozen")),
]


def name_of(value):
    return Path(value).name


def recorded(folder, kind):
    return np.load(folder / "images.npy"), json.loads((folder / "expected.json").read_text())[kind]


def require_same(explanations, expected):
    gist = [[e.target, e.status, [list(reason.observations) for reason in e.justifications]] for e in explanations]
    assert gist == expected["explanations"]
    if "remarks" in expected:  # from format 2 on
        assert [[e.unfamiliar, e.decided_by, e.why_not.rival, e.evidence] for e in explanations] == expected["remarks"]
    if "reviews" in expected:  # from format 3 on
        for explanation, (*causes, places) in zip(explanations, expected["reviews"], strict=True):
            assert [explanation.review, explanation.promise["risk"], list(explanation.not_seen)] == causes
            assert explanation.places() == {name: pytest.approx(place, abs=0.01) for name, place in places.items()}


@pytest.mark.parametrize(("folder", "kind"), EXPLAINERS, ids=name_of)
def test_an_explainer(folder, kind, tmp_path):
    if (folder / kind / "classifier.onnx").is_file():
        pytest.importorskip("onnxruntime")
    images, expected = recorded(folder, kind)
    cx.Explainer.load(folder / kind).save(tmp_path / "again")
    explainer = cx.Explainer.load(tmp_path / "again")
    for key, scores in explainer.predict(images).items():
        np.testing.assert_allclose(scores, np.array(expected[key], float), atol=1e-4)
    require_same(explainer.explain(images), expected)
    assert explainer.settings == json.loads((folder / kind / "manifest.json").read_text())["settings"]
    target, absent = ("Calm", ["RedHead"]) if folder == THIRD else ("Dark", ["Left", "Right"])
    assert explainer.ontology.justify(target, dict.fromkeys(absent, False)).status == "justified"
    if kind != "post-hoc":
        scores = explainer.predict(images, intervene={absent[0]: False})
        np.testing.assert_allclose(scores["classes"], expected[f"classes without {absent[0]}"], atol=1e-4)
    if folder == THIRD:  # what no answer shows: the record of the fitted images, and what proves the promise anew
        np.testing.assert_array_equal(explainer.provenance.digests, np.load(folder / kind / "fitted.npy"))
        assert explainer.proof.applied(explainer.justifier).promise["risk"] == explainer.promise["risk"]


@pytest.mark.parametrize("folder", FORMATS, ids=name_of)
def test_an_export(folder):
    import tensorflow as tf

    images, expected = recorded(folder, "cadnn")
    served = tf.saved_model.load(str(folder / "export"))
    scores = served.signatures["serving_default"](images=tf.constant(images, tf.float32))
    np.testing.assert_allclose(scores["concepts"], expected["concepts"], atol=1e-4)
    require_same(cx.Justifier.load(folder / "export").explain(scores), expected)


@pytest.mark.slow
def test_an_export_to_onnx():
    session = pytest.importorskip("onnxruntime").InferenceSession(THIRD / "export.onnx")
    images, expected = recorded(THIRD, "onnx")
    names = [output.name for output in session.get_outputs()]
    scores = dict(zip(names, session.run(names, {"images": images.astype(np.float32)}), strict=True))
    np.testing.assert_allclose(scores["concepts"], expected["concepts"], atol=1e-4)
    assert scores["review"].tolist() == [bool(causes) for causes, *_ in expected["reviews"]]
    require_same(cx.Justifier.load(THIRD / "export.onnx").explain(scores), expected)
