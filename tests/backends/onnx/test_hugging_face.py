"""Hugging Face folders, made on the spot: a small vision transformer, and a backbone with no head."""

import json
import pickle
import shutil

import numpy as np
import pytest
from helpers import python
from PIL import Image

import cadnn_xai as cx
from cadnn_xai.backends.doors import unopened
from cadnn_xai.data.readers.images import resized

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
onnxruntime = pytest.importorskip("onnxruntime")
from torch_models import as_tensor, own_scores, trained  # noqa: E402

from cadnn_xai.backends.onnx.classifier import OnnxClassifier  # noqa: E402
from cadnn_xai.backends.torch.processors import published_by  # noqa: E402

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]
SMALL = {"hidden_size": 48, "num_hidden_layers": 3, "num_attention_heads": 2, "image_size": 28, "patch_size": 7}
NAMES = ["bag, handbag", "hat", "shoe", "bottom", "top"]
MEAN, DEVIATION = 0.3, 0.35


def processor():
    size = {"height": 28, "width": 28}
    return transformers.ViTImageProcessorPil(size=size, image_mean=[MEAN] * 3, image_std=[DEVIATION] * 3, resample=3)


@pytest.fixture(scope="module")
def vit(fashion, tmp_path_factory):
    """It knows one class more than the data, and lists them in another order."""
    torch.manual_seed(0)
    config = transformers.ViTConfig(**SMALL, intermediate_size=96, id2label=dict(enumerate(NAMES)))
    classes = np.array([4, 3, 2, 0])[fashion[0].class_labels.argmax(axis=1)]
    inputs = as_tensor(fashion[0].images.repeat(3, axis=3), MEAN, DEVIATION)
    model = trained(transformers.ViTForImageClassification(config), inputs, classes, epochs=3, rate=1e-3)
    for part in (model, processor()):
        part.save_pretrained(tmp_path_factory.getbasetemp() / "vit")
    return model, tmp_path_factory.getbasetemp() / "vit"


@pytest.fixture(scope="module")
def tables(fashion, tmp_path_factory):
    """Larger than the model's own size, so that resizing matters."""
    folder = tmp_path_factory.mktemp("photos")
    fashion[0].ontology.write(folder / "ontology.owl", [*fashion[0].classes, *fashion[0].concepts])
    for split, data in zip(
        ("train", "test"), (fashion[0].subset(slice(800)), fashion[1].subset(slice(200))), strict=True
    ):
        lines = [",".join(["image", *data.classes, *data.concepts])]
        for row, labels in enumerate(np.hstack([data.class_labels, data.concept_labels]).astype(int)):
            Image.fromarray(data.images[row][..., 0]).resize((50, 41)).save(folder / f"{split}-{row}.png")
            lines.append(",".join([f"{split}-{row}.png", *map(str, labels)]))
        (folder / f"{split}.csv").write_text("\n".join(lines))
    return folder


def test_a_transformer_goes_from_its_folder_to_explanations_an_audit_and_an_export(vit, tables, tmp_path, cli):
    model, folder = vit
    code, output, errors = cli(
        "map",
        folder,
        "--data",
        tables / "train.csv",
        "--classes",
        "Top,Bottom,Shoe,Bag",
        "-o",
        tmp_path / "e",
        "--json",
    )
    assert code == 0 and json.loads(output)["resize"] == "bicubic" and "Keeping 4 of the model's 5 classes" in errors
    explainer, files = cx.Explainer.load(tmp_path / "e"), [tables / f"test-{row}.png" for row in range(20)]
    inputs = processor()([Image.open(file).convert("RGB") for file in files], return_tensors="pt")["pixel_values"]
    expected = own_scores(model, inputs)[:, [4, 3, 2, 0]]
    np.testing.assert_allclose(explainer.predict(files)["classes"], expected, atol=1e-4)
    assert sum(answer.status == "justified" for answer in explainer.explain(files)) >= 17

    code, output, _ = cli(
        "evaluate", tmp_path / "e", "--data", tables / "test.csv", "-o", tmp_path / "review", "--json"
    )
    audit = json.loads(output)
    assert code == 0 and audit["tested_layer"] == "classifier:input"
    assert "untrained" in audit["concepts"]["Trouser"]["decodable"]["controls"]
    assert cli("export", tmp_path / "e", "-o", tmp_path / "vit.onnx")[0] == 0
    session = onnxruntime.InferenceSession(tmp_path / "vit.onnx")
    (served,) = session.run(["classes"], {"images": explainer.pixels(files).astype(np.float32)})
    np.testing.assert_allclose(served, expected, atol=1e-4)


def test_the_labels_do_not_overrule_the_models_own_names(vit, tables, tmp_path, cli):
    folder = shutil.copytree(vit[1], tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    config["id2label"] |= {"2": "top", "4": "shoe"}
    (folder / "config.json").write_text(json.dumps(config))
    data = cx.load_dataset(
        tables / "train.csv", ontology=tables / "ontology.owl", classes=["Top", "Bottom", "Shoe", "Bag"]
    )
    with pytest.raises(
        cx.InputError, match="calls its outputs Top, Bottom, Shoe, Bag, but the labels fit the order Shoe,"
    ):
        cx.check(folder, data.replaced(stated=frozenset()))


def test_a_transformers_patterns_keep_its_predictions_and_are_shown_on_its_patches(vit, tables, tmp_path):
    result = cx.discover(
        vit[1], tables / "train.csv", classes=["Top", "Bottom", "Shoe", "Bag"], output=tmp_path / "found"
    )
    assert result["exact"] and result["kept"]["value"] > 0.95 and len(result["patterns"]) <= 16
    assert {pattern["where"]["layer"] for pattern in result["patterns"]} == {"vit"}
    assert {"Top", "Shoe"} <= {
        pattern["class"] for pattern in result["patterns"] if pattern["serves"] and pattern["recurs"]
    }


def test_tokens_are_a_grid_and_a_class_token(vit, fashion):
    (model, folder), images = vit, fashion[1].images[:3].repeat(3, axis=3)
    classifier = unopened(folder, "none", None, None, True).classifier((28, 28, 3), "none")
    with torch.no_grad():
        tokens = model.vit(as_tensor(images, MEAN, DEVIATION)).last_hidden_state.numpy()
    activations = classifier.run(images, ["vit.layernorm", "vit.layernorm:class"])[1]
    np.testing.assert_allclose(activations["vit.layernorm:class"], tokens[:, 0], atol=1e-4)
    np.testing.assert_allclose(activations["vit.layernorm"], tokens[:, 1:].reshape(3, 4, 4, 48), atol=1e-4)
    assert [classifier.layers[name] for name in classifier.default_layers()] == [(4, 4, 48)] * 3 + [(48,)]
    with pytest.raises(NotImplementedError):
        classifier.finish("vit.layernorm", activations["vit.layernorm"])


@pytest.mark.parametrize(
    ("kind", "settings", "resize"),
    [
        ("ViTImageProcessorPil", {}, "antialiased"),
        ("ConvNextImageProcessorPil", {"size": {"shortest_edge": 224}, "resample": 3}, "bicubic-256"),
        ("DeiTImageProcessorPil", {}, "bicubic-256x256"),
        ("MobileViTImageProcessorPil", {"size": {"shortest_edge": 288}}, "bicubic-288"),
    ],
)
def test_a_processor_is_repeated_exactly(kind, settings, resize):
    theirs = getattr(transformers, kind)(**settings)
    published = published_by("model", theirs)
    picture = Image.fromarray(np.random.default_rng(1).integers(256, size=(401, 300, 3), dtype=np.uint8))
    ours = resized(picture, published.size, resize)[..., published.channels] * published.factors + published.offsets
    assert published.resize == resize
    np.testing.assert_allclose(ours, np.transpose(theirs(picture)["pixel_values"][0], (1, 2, 0)), atol=1e-5)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"architectures": ["DetrForObjectDetection"]}, "detector"),
        ({"architectures": ["ViTModel"]}, "--backbone"),
        ({"num_hidden_layers": 4}, "lacks"),
        ({"model_type": "mine", "auto_map": {"AutoConfig": "mine.Config"}}, "code of its own"),
        ({"id2label": dict(enumerate(["bag", "hat", "shoe", "skirt", "top"]))}, "is called 'Bottom'"),
    ],
)
def test_a_folder_that_cannot_be_explained_is_told_why(vit, tmp_path, fashion, change, cause):
    folder = shutil.copytree(vit[1], tmp_path / "model")
    (folder / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | change))
    with pytest.raises(cx.InputError, match=cause):
        cx.fit_mappings(folder, fashion[0])
    assert not (tmp_path / "ran").exists()


@pytest.fixture(scope="module")
def backbone(vit, tmp_path_factory):
    folder = tmp_path_factory.mktemp("backbone")
    for part in (vit[0].vit, processor()):
        part.save_pretrained(folder)
    return folder


def test_a_frozen_backbone_carries_a_faithful_cadnn(vit, backbone, fashion, tmp_path):
    train, test = fashion
    options = {"backbone": backbone, "faithful": True, "epochs": 30, "risk": None}  # so that the split below is its own
    explainer = cx.fit_cadnn(train, levels=cx.levels_for(train, "deep"), **options)
    with torch.no_grad():
        tokens = vit[0].vit(as_tensor(test.images[:9].repeat(3, axis=3), MEAN, DEVIATION)).last_hidden_state.numpy()
    features = explainer.network.outputs(test.images[:9])["features"]
    np.testing.assert_allclose(features, np.hstack([tokens[:, 0], tokens[:, 1:].mean(axis=1)]), atol=1e-4)
    held = train.split(0.1)[1]  # Keras scored these as it trained, and the graph must agree
    right = explainer.predict(held.images).predicted == held.class_labels
    assert right.all(axis=1).mean() == pytest.approx(explainer.settings["history"][-1]["class_accuracy"], abs=0.011)
    assert right.all(axis=1).mean() > 0.9
    assert explainer.predict(test.images, intervene={"Trouser": True}).predicted[:, 1].mean() > 0.95
    assert cx.evaluate(explainer, test.subset(slice(150)))["follow_rate"]["value"] > 0.9

    explainer.save(tmp_path / "e")
    np.save(tmp_path / "images.npy", test.images[:9].astype(np.float32))
    code = """import json, sys, numpy as np
import cadnn_xai as cx, onnxruntime
file = cx.Explainer.load(sys.argv[1] + "/e").export(sys.argv[1] + "/e.onnx")
served = onnxruntime.InferenceSession(file).run(None, {"images": np.load(sys.argv[1] + "/images.npy")})
assert not {"tensorflow", "keras", "torch", "transformers"} & set(sys.modules)
print(json.dumps([array.tolist() for array in served]))"""
    scores = explainer.predict(test.images[:9])
    *outputs, review = json.loads(python(code, tmp_path))
    for served, ours in zip(outputs, [*scores.values(), scores.unfamiliarity], strict=True):
        np.testing.assert_allclose(served, ours, atol=1e-4)
    assert review == [bool(explanation.review) for explanation in explainer.explain(test.images[:9])]


def test_a_frozen_backbone_runs_once_for_an_image_and_answers_as_its_whole_graph(backbone, fashion, monkeypatch):
    train, images, ran, run = fashion[0].subset(slice(200)), fashion[1].images[:9], [], OnnxClassifier.run
    cx.fit_cadnn(train, backbone=backbone, epochs=1)
    with monkeypatch.context() as patch:
        patch.setattr(OnnxClassifier, "run", lambda *arguments: (ran.append(1), run(*arguments))[1])
        remembering = cx.fit_cadnn(train, backbone=backbone, epochs=1, seed=1).network.classifier
    whole = pickle.loads(pickle.dumps(remembering))
    assert not ran and type(whole) is OnnxClassifier
    for ours, theirs in ((remembering, whole), (remembering.untrained(0), whole.untrained(0))):
        ours.scores(images[::2])
        np.testing.assert_allclose(ours.scores(images), theirs.scores(images), atol=1e-4)


def test_methods_are_compared_on_a_frozen_backbone(backbone, tables, tmp_path, cli):
    data = ["--data", tables / "train.csv", "--classes", "Top,Bottom,Shoe,Bag", "--backbone", backbone, "--crop", 0.9]
    code, _, errors = cli("compare", *data, "-o", tmp_path)
    assert code == 0, errors
    for method in ("post-hoc", "cadnn", "graft"):
        explainer = cx.Explainer.load(tmp_path / method)
        assert (explainer.network.kind, explainer.image_shape) == (method, (28, 28, 1))


def test_what_needs_a_backbone_to_learn_is_refused(backbone, fashion):
    with pytest.raises(cx.InputError, match="stays frozen"):
        cx.fit_cadnn(fashion[0], backbone=backbone, augment=["mirror"])
    with pytest.raises(cx.InputError, match="no Keras model"):
        cx.fit_classifier(fashion[0], backbone=backbone)


@pytest.mark.parametrize(
    ("kind", "sizes", "last_grid"),
    [
        (
            "Swin",
            {"image_size": 64, "embed_dim": 12, "depths": [1, 2], "num_heads": [2, 2], "window_size": 4},
            (8, 8, 24),
        ),
        ("ConvNext", {"hidden_sizes": [4, 12], "depths": [1, 1], "num_stages": 2}, (8, 8, 48)),
    ],
)
def test_networks_that_move_their_channels_are_read_with_them_last(kind, sizes, last_grid):
    model = getattr(transformers, f"{kind}ForImageClassification")(getattr(transformers, f"{kind}Config")(**sizes))
    images = np.random.default_rng(0).integers(256, size=(3, 64, 64, 3))
    classifier = unopened(model, "none", None, None, True).classifier((64, 64, 3), "unit")
    np.testing.assert_allclose(classifier.scores(images), own_scores(model.eval(), as_tensor(images)), atol=1e-4)
    assert classifier.layers[classifier.default_layers()[-2]] == last_grid
    assert all(shape[0] == shape[1] for shape in classifier.layers.values() if len(shape) == 3)
