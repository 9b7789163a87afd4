"""What a release saved still opens, and gives what it gave. A new format gets a new folder; these files stay."""

import json
from pathlib import Path

import numpy as np
import pytest

import cadnn_xai as cx

FOLDER = Path(__file__).parent / "format-1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
IMAGES = np.load(FOLDER / "images.npy")


def gist(explanations):
    return [[e.target, e.status, [list(found.observations) for found in e.justifications]] for e in explanations]


@pytest.mark.parametrize("kind", ["post-hoc", "cadnn"])
def test_an_explainer(kind, tmp_path):
    cx.Explainer.load(FOLDER / kind).save(tmp_path / "again")
    explainer = cx.Explainer.load(tmp_path / "again")
    for key, scores in explainer.predict(IMAGES).items():
        np.testing.assert_allclose(scores, EXPECTED[kind][key], atol=1e-4)
    assert gist(explainer.explain(IMAGES)) == EXPECTED[kind]["explanations"]
    assert explainer.settings == json.loads((FOLDER / kind / "manifest.json").read_text())["settings"]
    assert explainer.ontology.justify("Dark", {"Left": False, "Right": False}).status == "justified"


def test_an_intervention():
    scores = cx.Explainer.load(FOLDER / "cadnn").predict(IMAGES, intervene={"Left": False})
    np.testing.assert_allclose(scores["classes"], EXPECTED["cadnn"]["classes without Left"], atol=1e-4)


def test_an_export():
    import tensorflow as tf

    served = tf.saved_model.load(str(FOLDER / "export"))
    scores = served.signatures["serving_default"](images=tf.constant(IMAGES, tf.float32))
    np.testing.assert_allclose(scores["concepts"], EXPECTED["cadnn"]["concepts"], atol=1e-4)
    assert gist(cx.Justifier.load(FOLDER / "export").explain(scores)) == EXPECTED["cadnn"]["explanations"]
