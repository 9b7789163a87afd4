"""What a release saved still opens, and gives what it gave. A new format gets a new folder; these files stay."""

import json
from pathlib import Path

import numpy as np
import pytest

import cadnn_xai as cx

FORMATS = [Path(__file__).parent / f"format-{number}" for number in (1, 2)]
EXPLAINERS = [(folder, kind) for folder in FORMATS for kind in ("post-hoc", "cadnn")] + [(FORMATS[1], "graft")]


def name_of(value):
    return Path(value).name


def recorded(folder, kind):
    return np.load(folder / "images.npy"), json.loads((folder / "expected.json").read_text())[kind]


def require_same(explanations, expected):
    gist = [[e.target, e.status, [list(reason.observations) for reason in e.justifications]] for e in explanations]
    assert gist == expected["explanations"]
    if "remarks" in expected:  # from format 2 on
        assert [[e.unfamiliar, e.decided_by, e.why_not.rival, e.evidence] for e in explanations] == expected["remarks"]


@pytest.mark.parametrize(("folder", "kind"), EXPLAINERS, ids=name_of)
def test_an_explainer(folder, kind, tmp_path):
    images, expected = recorded(folder, kind)
    cx.Explainer.load(folder / kind).save(tmp_path / "again")
    explainer = cx.Explainer.load(tmp_path / "again")
    for key, scores in explainer.predict(images).items():
        np.testing.assert_allclose(scores, expected[key], atol=1e-4)
    require_same(explainer.explain(images), expected)
    assert explainer.settings == json.loads((folder / kind / "manifest.json").read_text())["settings"]
    assert explainer.ontology.justify("Dark", {"Left": False, "Right": False}).status == "justified"
    if kind != "post-hoc":
        scores = explainer.predict(images, intervene={"Left": False})
        np.testing.assert_allclose(scores["classes"], expected["classes without Left"], atol=1e-4)


@pytest.mark.parametrize("folder", FORMATS, ids=name_of)
def test_an_export(folder):
    import tensorflow as tf

    images, expected = recorded(folder, "cadnn")
    served = tf.saved_model.load(str(folder / "export"))
    scores = served.signatures["serving_default"](images=tf.constant(images, tf.float32))
    np.testing.assert_allclose(scores["concepts"], expected["concepts"], atol=1e-4)
    require_same(cx.Justifier.load(folder / "export").explain(scores), expected)
