"""Pretrained backbones, augmentation, weights for rare values and checkpoints, through the functions that train."""

import shutil

import numpy as np
import pytest
from helpers import LAMPS, lamps, ontology_of, python
from published_resnets import write_resnet

import cadnn_xai as cx
from cadnn_xai.cadnn import fit, procedures
from cadnn_xai.data.builtin.writing import write_dataset
from cadnn_xai.training import checkpoints
from cadnn_xai.training.backbones import Backbone

pytestmark = pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return lamps(ontology_of(tmp_path_factory.mktemp("lamps"), LAMPS), side=16)


@pytest.fixture
def resnet(tmp_path):
    write_resnet(tmp_path / "tiny.in1k")
    return str(tmp_path / "tiny.in1k")


def weights_of(model):
    return {weight.path: weight.numpy() for weight in model.weights}


OFFLINE = """import sys
sys.modules["huggingface_hub"] = sys.modules["safetensors"] = sys.modules["cadnn_xai"] = None
import keras, numpy as np
model = keras.saving.load_model(sys.argv[1], safe_mode=True)
np.save(sys.argv[2], model(np.load(sys.argv[2]))["concepts"])"""


@pytest.mark.slow
def test_fine_tuning_spares_frozen_stages_and_the_result_needs_keras_alone(data, resnet, tmp_path):
    options = {"backbone": resnet, "stages": 2, "freeze": 1, "crop": 0.75}
    start = weights_of(cx.build_classifier((16, 16, 3), 1, backbone=Backbone(resnet, stages=2, freeze=1)))
    explainer = cx.fit_cadnn(data, epochs=15, **options)
    moved = {
        path.split("_")[1]
        for path, weight in weights_of(explainer.network.models["cadnn"]).items()
        if path.startswith("pretrained_") and "kernel" in path and not np.allclose(weight, start[path])
    }
    assert moved == {"layer2"} and explainer.settings["history"][-1]["class_accuracy"] > 0.9

    explainer.save(tmp_path / "saved")
    shutil.rmtree(resnet)
    outside_the_crop = data.images[:5].copy()
    outside_the_crop[:, :2] = outside_the_crop[:, :, -2:] = 255
    np.save(tmp_path / "images.npy", outside_the_crop)
    python(OFFLINE, tmp_path / "saved/cadnn.keras", tmp_path / "images.npy")
    expected = explainer.predict(data.images[:5])["concepts"]
    np.testing.assert_allclose(np.load(tmp_path / "images.npy"), expected, atol=1e-5)
    np.testing.assert_allclose(cx.Explainer.load(tmp_path / "saved").predict(data.images[:5])["concepts"], expected)


@pytest.mark.slow
def test_a_frozen_backbone_that_runs_once_trains_as_one_that_runs_every_epoch(data, resnet, monkeypatch):
    shapes, train = [], procedures.train
    monkeypatch.setattr(procedures, "train", lambda *given, **named: shapes.append(given[3]) or train(*given, **named))
    once = cx.fit_classifier(data, backbone=resnet, freeze=4, epochs=2)
    monkeypatch.setattr(fit, "split_at_fixed_features", lambda _: None)
    always = cx.fit_classifier(data, backbone=resnet, freeze=4, epochs=2)
    assert [len(shape) for shape in shapes] == [2, 4]
    np.testing.assert_allclose(once(data.images), always(data.images), atol=1e-3)


def test_only_training_images_are_augmented(data):
    """Mirrored at random, a lit half says nothing of its side. Unmirrored, one would always be told from the other."""
    one_lit = data.subset(np.flatnonzero(data.concept_labels[:, :2].sum(axis=1) == 1))
    model = cx.fit_classifier(
        one_lit.select(classes=["Left"], concepts=[]), backbone="mlp", augment=["mirror"], epochs=60
    )
    scores = model(one_lit.images, training=True)
    assert np.abs(scores - 0.5).mean() < 0.25
    np.testing.assert_array_equal(scores, model(one_lit.images, training=True))


@pytest.mark.slow
def test_blank_images_get_the_weighted_share_of_each_value(tmp_path):
    """With the weight share ** -balance on each label, the best guess is proportional to share ** (1 - balance)."""
    ontology = ontology_of(tmp_path, f"{LAMPS} Declaration(Class(:Middle)) DisjointClasses(:Left :Middle :Spare)")
    rows = np.arange(1_000)
    labels = np.stack([rows < 640, (rows >= 640) & (rows < 960), rows % 10 == 0], axis=1)
    names = {"classes": ["Alarm"], "concepts": ["Left", "Middle", "Right"]}
    blank = cx.ConceptDataset(np.zeros((1_000, 2, 2)), ontology=ontology, concept_labels=labels, **names)
    options = {"epochs": 100, "batch_size": 500, "learning_rate": 0.1, "validation": blank.subset(slice(0, 999, 20))}
    predicted = cx.fit_cadnn(blank, backbone="mlp", balance=0.5, **options).predict(blank.images[:1])["concepts"][0]
    group, single = (np.sqrt(shares) for shares in ((0.64, 0.32, 0.04), (0.1, 0.9)))
    np.testing.assert_allclose(predicted, [*group[:2] / group.sum(), single[0] / single.sum()], atol=0.02)


@pytest.fixture
def cut_off(monkeypatch):
    """Makes training save after every call of its loop, and stop at the given one. Returns the list of calls."""
    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN_SAVES", 0)
    calls, augmented = [], procedures.augmented

    def at(stop):
        def counted(*arguments):
            calls.append(None)
            if len(calls) == stop:
                raise KeyboardInterrupt
            return augmented(*arguments)

        monkeypatch.setattr(procedures, "augmented", counted)
        calls.clear()
        return calls

    return at


@pytest.mark.slow
def test_training_that_is_cut_off_mid_epoch_ends_as_if_it_had_not_been(data, tmp_path, cut_off):
    """Dropout, normalisation, augmentation and two stages: each has state to restore."""
    options = {"levels": [], "augment": ["shift"], "procedure": "pretrain", "epochs": 4, "batch_size": 4}
    whole = cx.fit_cadnn(data, **options)
    cut_off(6)
    with pytest.raises(KeyboardInterrupt):
        cx.fit_cadnn(data, checkpoints=tmp_path, **options)
    calls = cut_off(None)
    resumed = cx.fit_cadnn(data, checkpoints=tmp_path, **options)
    assert len(calls) == 8 - 5
    np.testing.assert_equal(*(weights_of(explainer.network.models["cadnn"]) for explainer in (resumed, whole)))
    assert [epoch["loss"] for epoch in resumed.settings["history"]] == [e["loss"] for e in whole.settings["history"]]


@pytest.mark.slow
def test_only_a_whole_checkpoint_of_the_same_run_is_used(data, tmp_path, cut_off):
    def epochs_run(data, **options):
        calls = cut_off(None)
        cx.fit_classifier(data, backbone="mlp", epochs=2, checkpoints=tmp_path, **options)
        return len(calls)

    assert [epochs_run(data), epochs_run(data)] == [2, 0]
    (saved,) = tmp_path.iterdir()
    assert [epochs_run(data, learning_rate=0.1), epochs_run(data.subset(slice(None, None, -1)))] == [2, 2]
    saved.write_bytes(saved.read_bytes()[:-100])
    with pytest.warns(cx.InputWarning, match="is damaged"):
        assert epochs_run(data) == 2


@pytest.mark.slow
@pytest.mark.parametrize("verb", ["train", "compare"])
def test_a_command_run_again_goes_on_and_leaves_no_checkpoint(verb, data, resnet, tmp_path, cut_off, cli):
    write_dataset(data, tmp_path)
    command = (
        verb,
        "--data",
        tmp_path / "labels.csv",
        "--classes",
        "Alarm",
        "-o",
        tmp_path / "out",
        "--epochs",
        4,
    )
    command += ("--backbone", resnet, "--stages", 1, "--freeze", 4, "--balance", 0.5)
    cut_off(3)
    assert cli(*command)[0] == 1
    cut_off(None)
    code, _, progress = cli(*command)
    assert code == 0 and "going on from a checkpoint, with 50% done" in progress
    assert not list((tmp_path / "out").rglob("*checkpoints*"))
    saved = cx.Explainer.load(tmp_path / "out" / ("cadnn" if verb == "compare" else ""))
    assert (saved.settings["stages"], saved.settings["balance"]) == (1, 0.5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"augment": ["miror"]}, "Did you mean 'mirror'"),
        ({"augment": "turn"}, "list of names"),
        ({"balance": 2}, "0.5"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(data, tmp_path, options, cause):
    with pytest.raises(cx.InputError, match=cause):
        cx.fit_cadnn(data, **options)
    with pytest.raises(cx.InputError, match=cause):
        cx.compare(data, data, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
