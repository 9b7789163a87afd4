"""ONNX files that are written node by node, so that their truth is known: `Lamps`, with the same weights."""

import json
import pickle

import numpy as np
import pytest
from helpers import LAMPS, lamps, ontology_of, python
from numpy_classifier import Lamps
from PIL import Image

import cadnn_xai as cx
from cadnn_xai.backends.doors import unopened
from cadnn_xai.scores import Schema

onnx, onnxruntime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")]
helper, FLOAT = onnx.helper, onnx.TensorProto.FLOAT


def lamps_model(batch="N", opset=18, channels_last=False, last=(), outputs=("images",)):
    """Its names clash with ours on purpose: the input is `scores`, and the output `images`."""
    twin = Lamps()
    weights = {
        "grey": np.full((1, 3, 1, 1), 1 / 540),
        "kernel": twin.kernel,
        "one": np.ones(8),
        "use": twin.use[:, None],
        "shift": np.array([5 - 2.164 * twin.use.sum()]),
    }
    nodes = [
        helper.make_node(
            "Transpose", ["scores"], ["x"], "/Transpose", perm=[0, 3, 1, 2] if channels_last else range(4)
        ),
        helper.make_node("Conv", ["x", "grey"], ["a"], "/bright/Conv"),
        helper.make_node("Relu", ["a"], ["b"], "/bright/Relu"),
        helper.make_node("Flatten", ["b"], ["c"], "/Flatten"),
        helper.make_node("Gemm", ["c", "kernel", "one"], ["d"], "/lamps/lamps.0/Gemm"),
        helper.make_node("Relu", ["d"], ["e"], "/lamps/lamps.1/Relu"),
        helper.make_node("Gemm", ["e", "use", "shift"], ["images"], "/head/Gemm"),
        *last,
    ]
    graph = helper.make_graph(
        nodes,
        "lamps",
        [helper.make_tensor_value_info("scores", FLOAT, [batch, *((8, 8, 3) if channels_last else (3, 8, 8))])],
        [helper.make_tensor_value_info(name, FLOAT, None) for name in outputs],
        [onnx.numpy_helper.from_array(np.asarray(array, np.float32), name) for name, array in weights.items()],
    )
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("acme", 1)]
    return helper.make_model(graph, ir_version=8, opset_imports=opsets)


def saved(folder, model, **options):
    folder.mkdir(exist_ok=True)
    onnx.save(model, folder / "lamps.onnx", **options)
    return folder / "lamps.onnx"


@pytest.fixture(scope="module")
def sets(tmp_path_factory):
    ontology = ontology_of(tmp_path_factory.mktemp("lamps"), LAMPS)
    return lamps(ontology, 500), lamps(ontology, 500, seed=1)


@pytest.mark.parametrize("options", [{}, {"batch": 1}, {"batch": 3}, {"opset": 11}, {"channels_last": True}])
def test_it_keeps_the_contract_however_it_was_exported(tmp_path, sets, options):
    file, images = saved(tmp_path, lamps_model(**options)), sets[0].images[:20]
    classifier = unopened(file, "none", None, None, True).classifier((8, 8, 3), "none")
    assert list(classifier.layers) == ["bright", "lamps.0:input", "lamps.0", "lamps.1", "lamps", "head"]
    assert classifier.default_layers() == ["bright", "lamps"]
    (scores, activations), (true_scores, truths) = classifier.run(images, list(classifier.layers)), Lamps().run(images)
    for layer, truth in truths.items():
        np.testing.assert_allclose(activations[layer], truth, atol=1e-4)
    for layer in classifier.layers:
        np.testing.assert_allclose(classifier.finish(layer, activations[layer]), scores, atol=1e-4)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(classifier)).scores(images), true_scores, atol=1e-4)
    alarm = Schema(("Alarm",), class_scores="sigmoid-logits")
    for layer, slopes in (("lamps", [10, 10, 0, 0, 0, 0, 0, 0]), ("bright", [20])):
        given = classifier.slopes(layer, activations[layer], np.ones((20, 1)), alarm)
        np.testing.assert_allclose(given, [slopes] * 20, atol=0.01)
    one, same, other = (classifier.untrained(seed).scores(images) for seed in (0, 0, 1))
    assert (one == same).all() and not np.allclose(one, other) and not np.allclose(one, scores)


@pytest.mark.parametrize(("fit", "batch"), [(cx.fit_mappings, "N"), (cx.fit_graft, "N"), (cx.fit_graft, 1)])
def test_the_explainer_its_saved_copy_and_its_export_agree_with_numpy(tmp_path, sets, fit, batch):
    train, images = sets[0].with_label_budget(100), sets[1].images
    expected = fit(Lamps(), train, shapes=[(10, 5)]).predict(images)
    explainer = fit(saved(tmp_path, lamps_model(batch)), train, shapes=[(10, 5)])
    explainer.save(tmp_path / "explainer")
    loaded = cx.Explainer.load(tmp_path / "explainer")
    assert loaded.fingerprint == explainer.fingerprint
    scores = pickle.loads(pickle.dumps(loaded)).predict(images)
    for key in ("classes", "concepts"):
        np.testing.assert_allclose(scores[key], expected[key], atol=0.02)

    file = loaded.export(tmp_path / "served" / "lamps.onnx")
    assert [path.name for path in file.parent.iterdir()] == ["lamps.onnx"]
    onnx.checker.check_model(file, full_check=True)
    session, count = onnxruntime.InferenceSession(file), 1 if batch == 1 else len(images)
    names = [output.name for output in session.get_outputs()]
    served = dict(zip(names, session.run(None, {"images": images[:count].astype(np.float32)}), strict=True))
    for key, values in {**scores, "unfamiliarity": scores.unfamiliarity}.items():
        np.testing.assert_allclose(served[key], values[:count], atol=1e-4)
    statuses = [answer.status for answer in cx.Justifier.load(file).explain(served)]
    assert statuses == [answer.status for answer in loaded.explain(images[:count])]
    with pytest.raises(cx.InputError, match="already exists"):
        loaded.export(file)
    with pytest.raises(cx.InputError, match="holds an explainer"):
        loaded.export(tmp_path / "explainer" / "classifier.onnx", force=True)
    assert cx.Justifier.load(loaded.export(tmp_path / "folder").parent).concepts == loaded.concepts


@pytest.mark.parametrize("fit", [cx.fit_mappings, cx.fit_graft])
def test_an_export_and_its_justifier_send_the_same_answers_to_review(tmp_path, sets, fit):
    explainer = fit(saved(tmp_path, lamps_model()), sets[0], shapes=[()], risk=0.1)
    images = sets[1].images * np.linspace(0.6, 1, len(sets[1]), dtype=np.float32)[:, None, None, None]
    session = onnxruntime.InferenceSession(file := explainer.export(tmp_path / "served.onnx"))
    names = [output.name for output in session.get_outputs()]
    served = dict(zip(names, session.run(None, {"images": images}), strict=True))
    answers = cx.Justifier.load(file).explain(served)
    assert served["review"].tolist() == [bool(answer.review) for answer in answers]
    assert 0 < served["review"].sum() < len(images) and answers[0].promise["risk"] == 0.1


def test_explaining_leaves_the_slow_imports_alone(tmp_path, sets):
    cx.fit_graft(saved(tmp_path, lamps_model()), sets[0], shapes=[()]).save(tmp_path / "explainer")
    Image.fromarray(sets[1].images[0]).save(tmp_path / "lamp.png")
    code = """import sys
from cadnn_xai.cli import run
assert run(["explain", sys.argv[1] + "/explainer", sys.argv[1] + "/lamp.png"]) == 0
slow = {"tensorflow", "torch", "onnx", "scipy.special", "scipy.sparse", "sklearn", "matplotlib"} & set(sys.modules)
assert not slow, slow"""
    assert "justified" in python(code, tmp_path)


def test_the_audit_tells_which_concepts_are_used(tmp_path, sets):
    audit = cx.evaluate(cx.fit_mappings(saved(tmp_path, lamps_model()), sets[0]), sets[1], train=sets[0])
    assert [concept["used"]["verdict"] for concept in audit["concepts"].values()] == ["yes", "yes", "no"]
    assert "untrained" in audit["concepts"]["Left"]["decodable"]["controls"]


def test_external_weights_are_read_only_from_its_own_folder(tmp_path, sets):
    options = {"save_as_external_data": True, "location": "weights.data", "size_threshold": 0}
    file = saved(tmp_path / "model", lamps_model(), **options)
    assert cx.fit_mappings(file, sets[0], shapes=[()]).classes == ("Alarm",)
    (outside := tmp_path / "weights.data").write_bytes((tmp_path / "model" / "weights.data").read_bytes())
    (tmp_path / "model" / "link.data").symlink_to(outside)
    (tmp_path / "model" / "short.data").write_bytes(b"1234")
    causes = {"../weights.data": "outside", str(outside): "outside", "link.data": "outside", "lost.data": "missing"}
    for location, cause in {**causes, "short.data": "does not hold the weights"}.items():
        model = onnx.load(file, load_external_data=False)
        next(entry for entry in model.graph.initializer[1].external_data if entry.key == "location").value = location
        (moved := file.with_name("moved.onnx")).write_bytes(model.SerializeToString())
        with pytest.raises(cx.InputError, match=cause):
            cx.fit_mappings(moved, sets[0])


def test_a_saved_graph_cannot_name_files_of_the_working_folder(tmp_path, monkeypatch):
    from cadnn_xai.backends.onnx.sessions import Session

    file = saved(tmp_path, lamps_model(), save_as_external_data=True, location="weights.data", size_threshold=0)
    monkeypatch.chdir(tmp_path)
    plain = onnxruntime.SessionOptions()
    plain.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    assert onnxruntime.InferenceSession(file.read_bytes(), plain).get_outputs()  # left to itself, it reads them
    with pytest.raises(Exception, match=r"weights\.data"):
        Session(file.read_bytes(), once=True)


def boxes():
    shape = helper.make_node("Constant", [], ["shape"], value_ints=[-1, 2, 4])
    return [shape, helper.make_node("Reshape", ["e", "shape"], ["found"])]


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (lambda: lamps_model().SerializeToString()[:900], "cut short"),
        (lambda: b"", "cut short"),
        (lambda: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (lambda: lamps_model(last=[helper.make_node("Magic", ["e"], ["m"], domain="acme")], outputs="m"), "acme:Magic"),
        (lambda: lamps_model(last=[helper.make_node("Magic", ["e"], ["m"])], outputs="m"), "operator Magic"),
        (lambda: lamps_model(last=boxes(), outputs=["images", "found"]), "detector"),
        (lambda: lamps_model(last=boxes(), outputs=["found"]), "detector"),
        (lambda: lamps_model(outputs=["images", "e"]), "--model-output"),
        (lambda: lamps_model(last=[helper.make_node("Softmax", ["images"], ["m"], axis=0)], outputs="m"), "differ"),
    ],
)
def test_a_file_that_cannot_be_explained_is_told_why(tmp_path, sets, model, cause):
    content = model()
    (tmp_path / "m.onnx").write_bytes(content if isinstance(content, bytes) else content.SerializeToString())
    with pytest.raises(cx.InputError, match=f"m.onnx: .*{cause}"):
        cx.fit_mappings(tmp_path / "m.onnx", sets[0], preprocessing="none")


def test_one_of_several_outputs_can_be_named(tmp_path, sets):
    file = saved(tmp_path, lamps_model(outputs=["e", "images"]))
    for name in ("images", "1"):
        scores = cx.fit_mappings(file, sets[0], model_output=name, shapes=[()]).predict(sets[1].images)
        np.testing.assert_allclose(scores["classes"], Lamps().scores(sets[1].images), atol=1e-4)


def built_for_one_image():
    model = lamps_model(batch="N")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.array([1, 64]), "row"))
    model.graph.node[3].CopyFrom(helper.make_node("Reshape", ["b", "row"], ["c"]))
    return model


def of_no_stated_size():
    model = lamps_model(channels_last=True)
    for side in model.graph.input[0].type.tensor_type.shape.dim:
        side.ClearField("dim_value")
    return model


def squeezed():
    return lamps_model(batch=1, last=[helper.make_node("Squeeze", ["images"], ["m"])], outputs="m")


@pytest.mark.parametrize("model", [built_for_one_image, of_no_stated_size, squeezed])
def test_untidy_exports_give_the_same_scores(tmp_path, sets, model):
    scores = cx.fit_mappings(saved(tmp_path, model()), sets[0], shapes=[()]).predict(sets[1].images)
    np.testing.assert_allclose(scores["classes"], Lamps().scores(sets[1].images), atol=1e-4)


def test_inspect_lists_its_layers(tmp_path, cli):
    code, output, _ = cli("inspect", saved(tmp_path, lamps_model()), "--json")
    assert code == 0 and [layer["path"] for layer in json.loads(output)["layers"] if layer["default"]] == [
        "bright",
        "lamps",
    ]
