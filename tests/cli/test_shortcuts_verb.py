"""`shortcuts` on a bare model that reads a tint, as a Keras file and as an ONNX one."""

import json

import numpy as np
import pytest
from copying import as_folders
from PIL import Image
from sources import CLASSES, SHAPES, SIDE, pictures

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")]


def weights():
    """A unit for each shape and one for the tint, of which only the last counts for squares."""
    patterns = -(SHAPES - SHAPES.mean(axis=(1, 2), keepdims=True))[..., None].repeat(3, -1) / (3 * 65 * 100)
    tint = np.broadcast_to([-1, 0, 1], (1, SIDE, SIDE, 3)) / (14 * SIDE**2)
    last = np.array([[10, 0, 0], [0, 10, 0], [0, 0, 0], [0, 0, 25]])
    arrays = np.concatenate([patterns, tint]).reshape(4, -1).T, np.ones(4), last, -last.sum(axis=0) - [0, 0, 3]
    return [array.astype(np.float32) for array in arrays]


def write_keras(path):
    import keras

    layers = [keras.layers.Flatten(), keras.layers.Dense(4, "relu"), keras.layers.Dense(3)]
    model = keras.Sequential([keras.Input((SIDE, SIDE, 3)), *layers])
    model.set_weights(weights())
    model.save(path)


def write_onnx(path):
    pytest.importorskip("onnxruntime")
    onnx = pytest.importorskip("onnx")
    model = onnx.parser.parse_model(f"""<ir_version: 9, opset_import: ["": 18]>
        tinted (float[N, {SIDE}, {SIDE}, 3] x) => (float[N, 3] y) {{
            flat = Flatten(x)  summed = Gemm(flat, a, b)  hidden = Relu(summed)  y = Gemm(hidden, c, d) }}""")
    model.graph.initializer.extend(map(onnx.numpy_helper.from_array, weights(), "abcd"))
    onnx.save(model, path)


@pytest.mark.parametrize(("suffix", "write"), [("keras", write_keras), ("onnx", write_onnx)])
def test_a_tint_is_listed_pictured_and_repaired(suffix, write, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(f"model.{suffix}")
    for name, data in (("tinted", pictures("tint")), ("clean", pictures(seed=1))):
        as_folders(tmp_path / name, data.images, data.class_labels.argmax(axis=1), CLASSES)
    command = ("shortcuts", f"model.{suffix}", "--data", "tinted", "--test", "clean", "-o", "out")
    code, printed, error = cli(*command, "--reject", 1, "--learning-rate", 1e-5)
    assert code == 0, error
    assert "tinted blue" in printed and "in the worst class" in printed
    first = json.loads((tmp_path / "out/suspects.json").read_text())[0]
    assert (first["kind"], first["class"]) == ("spread", "Square")
    assert np.asarray(Image.open("out/suspects.png")).std() > 5
    scores = json.loads((tmp_path / "out/repair.json").read_text())["test"]
    assert scores["worst_before"]["accuracy"]["value"] < 0.1 and scores["after"]["value"] > 0.9
    checked = json.loads(cli("check", f"out/repaired.{suffix}", "--data", "clean", "--json")[1])
    assert checked["class_accuracy"]["value"] == scores["after"]["value"]
