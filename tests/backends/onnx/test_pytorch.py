"""A hand-written PyTorch network, as a module and as each kind of file."""

import json
import zipfile

import keras
import numpy as np
import pytest
from helpers import python

import cadnn_xai as cx
from cadnn_xai.backends.doors import unopened

torch = pytest.importorskip("torch")
pytest.importorskip("onnxscript")
from torch.nn.utils import prune  # noqa: E402
from torch_models import Garments, as_tensor, own_scores, trained  # noqa: E402

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]
nn = torch.nn


@pytest.fixture(scope="module")
def module(fashion):
    torch.manual_seed(0)
    return trained(Garments(), as_tensor(fashion[0].images), fashion[0].class_labels.argmax(axis=1))


@pytest.fixture(scope="module")
def files(module, tmp_path_factory):
    folder, example = tmp_path_factory.mktemp("pytorch"), (torch.zeros(1, 1, 28, 28),)
    torch.export.save(torch.export.export(module, example), folder / "one.pt2")
    any_batch = torch.export.export(module, (torch.zeros(2, 1, 28, 28),), dynamic_shapes=({0: torch.export.Dim.AUTO},))
    torch.export.save(any_batch, folder / "any.pt2")
    torch.onnx.export(any_batch, f=folder / "new.onnx", verbose=False)
    torch.onnx.export(module, example, folder / "traced.onnx", dynamo=False, opset_version=13)
    return folder


def test_each_layer_is_what_its_module_gives(module, fashion):
    images, seen = fashion[1].images[:5], {}
    classifier = unopened(module, "none", None, None, True).classifier((28, 28, 1), "unit")
    hooks = [
        part.register_forward_hook(lambda _, __, output, name=name: seen.setdefault(name, []).append(output))
        for name, part in module.named_modules()
        if name
    ]
    own_scores(module, as_tensor(images))
    for hook in hooks:
        hook.remove()
    activations = classifier.run(images, list(classifier.layers))[1]
    for name, outputs in seen.items():
        for call, output in enumerate(outputs, 1):
            given = activations[f"{name}#{call}" if outputs[1:] else name]
            np.testing.assert_allclose(given, output.movedim(1, -1), atol=1e-4)
    assert classifier.default_layers() == ["relu", "block", "relu_2"]
    np.testing.assert_allclose(classifier.finish("pool#1", activations["pool#1"]), classifier.scores(images), atol=1e-5)
    with pytest.raises(NotImplementedError):
        classifier.finish("block", activations["block"])


@pytest.mark.parametrize("door", ["module", "one.pt2", "any.pt2", "new.onnx", "traced.onnx"])
def test_every_door_gives_the_models_own_scores(module, files, fashion, door):
    train, test = fashion
    before = {name: weight.clone() for name, weight in module.train().state_dict().items()}
    explainer = cx.fit_mappings(
        module if door == "module" else files / door, train, layers=["block", "hidden"], shapes=[()]
    )
    assert module.training and all(map(torch.equal, before.values(), module.eval().state_dict().values()))
    scores = explainer.predict(test.images)
    assert explainer.settings["preprocessing"] == "unit"
    np.testing.assert_allclose(scores["classes"], own_scores(module, as_tensor(test.images)), atol=1e-4)
    assert (scores["concepts"].argmax(axis=1) == test.concept_labels.argmax(axis=1)).mean() > 0.75


def test_every_verb_works_without_tensorflow_and_all_but_the_first_without_pytorch(files, tmp_path, cli):
    assert cli("data", "fashion-mnist-sample", "--count", 600, "-o", tmp_path / "train")[0] == 0
    assert cli("data", "fashion-mnist-sample", "--count", 150, "--test", "-o", tmp_path / "test")[0] == 0
    image = tmp_path / "test/images/000.png"
    code = """import json, os, sys
from cadnn_xai.cli import run
os.chdir(sys.argv[1])
for arguments in json.loads(sys.argv[3]):
    assert run(arguments) == 0 and not set(sys.argv[2].split(",")) & set(sys.modules), arguments"""
    data = ["--data", "train/labels.csv", "--classes", "Top,Bottom,Shoe,Bag"]
    python(code, tmp_path, "tensorflow,keras", json.dumps([["graft", str(files / "any.pt2"), *data, "-o", "graft"]]))
    verbs = [
        ["map", str(files / "new.onnx"), *data, "-o", "map"],
        ["explain", "graft", str(image), "--intervene", "Trouser", "--html", "answers.html"],
        ["evaluate", "map", "graft", "--data", "test/labels.csv", "-o", "review"],
        ["shortcuts", "map", "--data", "test/labels.csv"],
        ["export", "graft", "-o", "graft.onnx"],
        ["explain", "map", str(image), "-o", "here"],
        ["explain", "map", str(image), "-o", "on-ray", "--ray"],
    ]
    python(code, tmp_path, "tensorflow,keras,torch,transformers", json.dumps(verbs))
    here, on_ray = (json.loads(next((tmp_path / name).glob("*.jsonl")).read_text()) for name in ("here", "on-ray"))
    assert here["status"] == on_ray["status"] and here["target"] == on_ray["target"]
    assert b"torch_models.py" in (files / "new.onnx").read_bytes()
    assert not any(
        b"torch_models.py" in (tmp_path / name).read_bytes() for name in ("graft.onnx", "map/classifier.onnx")
    )


def test_the_same_weights_give_the_same_accuracy_and_findings_in_keras_and_in_onnx(fashion):
    (train, test), layers = fashion, keras.layers
    torch.manual_seed(1)
    convolutions = [nn.Conv2d(1, 8, 3, 2), nn.ReLU(), nn.Conv2d(8, 16, 3, 2), nn.ReLU()]
    module = nn.Sequential(*convolutions, nn.Flatten(), nn.Linear(576, 32), nn.ReLU(), nn.Linear(32, 4))
    trained(module, as_tensor(train.images), train.class_labels.argmax(axis=1))
    maps = [layers.Conv2D(count, 3, 2, activation="relu") for count in (8, 16)]
    dense = [layers.Permute((3, 1, 2)), layers.Flatten(), layers.Dense(32, "relu"), layers.Dense(4)]
    twin = keras.Sequential([keras.Input((28, 28, 1)), *maps, *dense])
    weights = [weight.detach().numpy() for weight in module.parameters()]
    twin.set_weights([weight.transpose(2, 3, 1, 0) if weight.ndim == 4 else weight.T for weight in weights])
    ours, theirs = (cx.evaluate(cx.fit_mappings(model, train), test, train=train) for model in (module, twin))
    for key in ("concept_balanced_accuracy", "concept_choice_accuracy"):
        assert ours[key]["value"] == pytest.approx(theirs[key]["value"], abs=0.01)
    summaries = [
        [(finding["kind"], finding["level"], finding["class"], finding["concept"]) for finding in audit["findings"]]
        for audit in (ours, theirs)
    ]
    assert summaries[0] == summaries[1] and ours["trust"] == theirs["trust"]


class ExportedOtherwise(nn.Module):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def forward(self, x):
        return self.inner(x) * (1.01 if torch.compiler.is_exporting() else 1)


class Branching(ExportedOtherwise):
    def forward(self, x):
        return self.inner(x if x.sum() >= 0 else -x)


@pytest.mark.parametrize(("kind", "cause"), [(ExportedOtherwise, "differ from its own"), (Branching, "cannot convert")])
def test_a_conversion_that_fails_or_differs_is_refused(module, fashion, kind, cause):
    with pytest.raises(cx.InputError, match=cause):
        cx.fit_mappings(kind(module), fashion[0], preprocessing="unit")


class Untidy(nn.Module):
    """It is pruned, keeps its activations, squeezes its batch, and gives a 4 by 4 feature map beside its scores."""

    def __init__(self):
        super().__init__()
        self.conv, self.head = prune.l1_unstructured(nn.Conv2d(1, 6, 7, 7), "weight", 0.3), nn.Linear(6, 1)

    def forward(self, x):
        self.kept = maps = self.conv(x).relu()
        return {"maps": maps, "score": self.head(maps.mean((2, 3)).squeeze()).squeeze()}


def test_an_untidy_module_is_converted(fashion):
    module, images = Untidy(), fashion[1].images[:3]
    expected = module(as_tensor(images))["score"].detach().numpy()[:, None]
    model = unopened(module, "none", None, None, True)
    for count in (1, 3):
        np.testing.assert_allclose(model.scores(images[:count], "unit"), expected[:count], atol=1e-5)
        np.testing.assert_allclose(
            model.classifier((28, 28, 1), "unit").scores(images[:count]), expected[:count], atol=1e-5
        )


def rewritten(source, target, part, change):
    with zipfile.ZipFile(source) as theirs, zipfile.ZipFile(target, "w") as ours:
        for name in theirs.namelist():
            ours.writestr(name, change(theirs.read(name)) if name.endswith(part) else theirs.read(name))
    return target


@pytest.mark.parametrize(
    ("part", "old", "new", "is_refused"),
    [
        ("sample_inputs/model.pt", None, None, False),
        ("model.json", '"guards_code": []', '"guards_code": ["open(MARK, \'w\')"]', False),
        ("weights_config.json", '"use_pickle": false', '"use_pickle": true', True),
        ("model.json", '"expr_str": "', '"expr_str": "open(MARK, \'w\') and ', True),
        ("model.json", "torch.ops.aten.relu.default", "torch.os.getcwd", True),
        ("model.json", '"head.bias"', "\"head.x, open(MARK, 'w')\"", True),
    ],
)
def test_no_code_in_a_pt2_file_is_run(files, tmp_path, part, old, new, is_refused):
    mark = tmp_path / "ran"

    class Trap:
        def __reduce__(self):
            return open, (str(mark), "w")

    def change(content):
        if old is None:
            torch.save(Trap(), tmp_path / "trap")
            return (tmp_path / "trap").read_bytes()
        assert old.encode() in content
        return content.replace(old.encode(), new.replace("MARK", repr(str(mark))).encode())

    file = rewritten(files / "any.pt2", tmp_path / "model.pt2", part, change)
    if is_refused:
        with pytest.raises(cx.InputError, match="could run code"):
            unopened(file, "none", None, None, True)
    else:
        assert unopened(file, "none", None, None, True).scores(np.zeros((2, 28, 28, 1)), "none").shape == (2, 4)
    assert not mark.exists()


def test_a_damaged_pt2_file_is_named(files, tmp_path):
    (tmp_path / "model.pt2").write_bytes((files / "any.pt2").read_bytes()[:5_000])
    with pytest.raises(cx.InputError, match=r"model\.pt2: is cut short"):
        unopened(tmp_path / "model.pt2", "none", None, None, True)
