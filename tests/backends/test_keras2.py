"""Files that Keras 2 really wrote, against its own scores. scripts/make_keras2_models.py makes both."""

import base64
import json
import marshal
import os
import re
import shlex
import shutil
import sys
import zipfile
from pathlib import Path

import h5py
import keras
import numpy as np
import pytest
import tensorflow as tf
from fuzzing import fuzz
from helpers import LAMPS, lamps, ontology_of

import cadnn_xai as cx
from cadnn_xai.backends.keras.model_files import load_model
from cadnn_xai.cli.shared.opening import _saved_input_shape

FILES = Path(__file__).with_name("keras2")
COMPARED = Path(os.environ.get("CADNN_XAI_KERAS2", FILES))
WITHOUT_CODE = sorted(scores.with_suffix("") for scores in COMPARED.glob("*.npz") if "lambda" not in scores.name)


def assert_scores_as_in_keras_2(model, path):
    saved = np.load(f"{path}.npz")
    outputs = keras.tree.flatten(model(saved["images"].astype("float32"), training=False))
    assert np.ptp(saved["scores"], axis=0).max() > 1e-3
    np.testing.assert_allclose(np.concatenate(outputs, axis=1), saved["scores"], rtol=1e-4, atol=1e-5)


def edited(folder, name, edit):
    """A copy of an HDF5 file, after `edit` has changed the list of its layers."""
    with h5py.File(path := shutil.copy(FILES / name, folder / "my model.h5"), "r+") as file:
        config = json.loads(file.attrs["model_config"])
        edit(config["config"]["layers"])
        file.attrs["model_config"] = json.dumps(config)
    return path


def with_lambda(folder, function):
    """The file's Lambda, compiled by the Python that is running."""
    code = base64.b64encode(marshal.dumps(function.__code__)).decode()
    return edited(folder, "with_lambda.h5", lambda layers: layers[1]["config"].update(function=[code, None, None]))


@pytest.mark.parametrize("path", WITHOUT_CODE, ids=lambda path: path.name)
def test_scores_are_those_of_keras_2_and_survive_saving(tmp_path, path):
    assert_scores_as_in_keras_2(model := load_model(path), path)
    model.save(tmp_path / "again.keras")
    assert_scores_as_in_keras_2(keras.saving.load_model(tmp_path / "again.keras"), path)


@pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")
@pytest.mark.parametrize("name", ["teachable.h5", "transfer.keras", "with_lambda.h5"])
def test_a_model_is_mapped_saved_and_loaded_again(tmp_path, name):
    saved, is_safe = np.load(FILES / f"{name}.npz"), "lambda" not in name
    path = FILES / name if is_safe else with_lambda(tmp_path, lambda x: tf.cast(x, tf.float32) / 255)
    ontology = ontology_of(tmp_path, LAMPS)
    drawn = lamps(ontology, 80)
    is_first = np.argmax(load_model(path, safe_mode=is_safe)(drawn.images.astype("float32"), training=False), 1) == 0
    data = cx.ConceptDataset(
        drawn.images,
        ontology=ontology_of(tmp_path, LAMPS + " Declaration(Class(:One)) Declaration(Class(:Other))"),
        classes=["One", "Other"],
        class_labels=np.stack([is_first, ~is_first], 1),
        concepts=drawn.concepts,
        concept_labels=drawn.concept_labels,
    )
    cx.fit_mappings(path, data, shapes=[()], preprocessing="none", safe_mode=is_safe).save(tmp_path / "mapped")
    scores = cx.Explainer.load(tmp_path / "mapped", safe_mode=is_safe).predict(saved["images"])
    np.testing.assert_allclose(scores["classes"], saved["scores"], atol=1e-5)


def test_a_lambda_runs_only_when_allowed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = with_lambda(tmp_path, lambda x: (open("ran", "w").close(), x / 255)[1])
    with pytest.raises(cx.InputError, match="--unsafe"):
        load_model(path)
    assert not Path("ran").exists()
    load_model(path, safe_mode=False).save("again.keras")
    Path("ran").unlink()
    with pytest.raises(cx.InputError, match="--unsafe"):
        load_model(Path("again.keras"))
    assert not Path("ran").exists()


def test_a_lambda_that_claims_to_be_keras_s_own_is_not_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = base64.b64encode(marshal.dumps((lambda x: open("preprocess_input", "w")).__code__)).decode()  # noqa: SIM115
    claim = {"function": [code, None, None], "module": "keras.applications.mobilenet_v2"}
    load_model(edited(tmp_path, "with_lambda.h5", lambda layers: layers[1]["config"].update(claim)))(
        np.ones((1, 8, 8, 3))
    )
    assert not Path("preprocess_input").exists()


def as_class(kind, **config):
    return lambda layers: layers[1].update(class_name=kind, config={"name": "scale", **config})


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda _: None, "another version of Python"),
        (as_class("MyScaling"), "MyScaling is not a layer"),
        (as_class("TFSMLayer", filepath="elsewhere"), "TFSMLayer is not a layer"),
        (as_class("TFOpLambda", function="io.read_file"), r"tf\.io\.read_file is not known"),
        (as_class("Activation", activation="hard_sigmoid"), "another slope"),
    ],
    ids=["an old Lambda", "a class of one's own", "a layer that loads code", "a function", "a changed meaning"],
)
def test_the_command_in_a_refusal_converts_the_file(tmp_path, monkeypatch, edit, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(cx.InputError, match=rf"my model\.h5: .*'scale'.*{cause}") as refusal:
        load_model(edited(tmp_path, "with_lambda.h5", edit), safe_mode=False)
    message, command = str(refusal.value).splitlines()
    _, _, code, *arguments = shlex.split(command.replace("LAYER", re.search(r"keras\.layers\..*\)", message)[0]))
    monkeypatch.setattr(sys, "argv", ["-c", *arguments])
    exec(code)
    assert_scores_as_in_keras_2(load_model(Path("converted.keras")), FILES / "with_lambda.h5")


def test_a_class_of_one_s_own_is_given_as_a_custom_object(tmp_path):
    class MyScaling(keras.layers.Rescaling):
        pass

    model = load_model(
        edited(tmp_path, "with_lambda.h5", as_class("MyScaling", scale=1 / 255, offset=0)), {"MyScaling": MyScaling}
    )
    assert_scores_as_in_keras_2(model, FILES / "with_lambda.h5")


def test_an_operator_does_not_take_the_name_of_a_layer(tmp_path):
    """Keras 3 would number MobileNetV3's `x * y` as Keras 2 numbered its Multiply layers."""
    upcoming = f"multiply_{int(keras.layers.Multiply().name.partition('_')[2] or 0) + 1}"

    def rename(layers):
        layers[:] = json.loads(json.dumps(layers).replace('"flatten"', json.dumps(upcoming)))

    assert_scores_as_in_keras_2(load_model(edited(tmp_path, "caffe.h5", rename)), FILES / "caffe.h5")


def test_a_saved_model_from_keras_2_gets_a_command(tmp_path):
    for name in ("saved_model.pb", "keras_metadata.pb"):
        (tmp_path / name).touch()
    with pytest.raises(cx.InputError, match=r"pip install tf-keras && python -c .*converted\.h5"):
        load_model(tmp_path)


def test_an_archive_written_on_windows(tmp_path):
    with zipfile.ZipFile(FILES / "transfer.keras") as archive:
        archive.extractall(tmp_path / "parts")
    with h5py.File(tmp_path / "parts/model.weights.h5", "r+") as file:
        for name in list(file["layers"]):
            file.move(f"layers/{name}", f"layers\\{name}")
    path = Path(shutil.make_archive(tmp_path / "windows", "zip", tmp_path / "parts")).rename(tmp_path / "w.keras")
    assert_scores_as_in_keras_2(load_model(path), FILES / "transfer.keras")


@pytest.mark.parametrize("fault", ["missing", "out of order", "a link", "external storage", "cut short"])
def test_weights_that_do_not_fit_are_refused(tmp_path, fault):
    with h5py.File(path := shutil.copy(FILES / "teachable.h5", tmp_path / "m.h5"), "r+") as file:
        group = file["model_weights/sequential"]
        names = list(group.attrs["weight_names"])
        if fault in ("missing", "out of order"):
            group.attrs["weight_names"] = names[1:] if fault == "missing" else [names[0], *names[2:0:-1], *names[3:]]
        elif fault == "a link":
            del group[names[0]]
            group[names[0]] = h5py.ExternalLink(FILES / "teachable.h5", f"{group.name}/{names[0]}")
        elif fault == "external storage":
            (tmp_path / "other").write_bytes(bytes(999))
            shape = group.pop(names[0]).shape
            group.create_dataset(names[0], shape, "float32", external=str(tmp_path / "other"))
    if fault == "cut short":
        path.write_bytes(path.read_bytes()[:9_000])
    with pytest.raises(cx.InputError, match=r"m\.h5: .*(cannot be read|cut short)"):
        load_model(path)


def test_an_archive_whose_weights_start_where_hdf5_looks_for_them(tmp_path):
    keras.Sequential([keras.Input((2,)), keras.layers.Dense(3)]).save(tmp_path / "m.keras")
    with zipfile.ZipFile(tmp_path / "m.keras") as saved, zipfile.ZipFile(tmp_path / "moved.keras", "w") as moved:
        moved.writestr("metadata.json", saved.read("metadata.json").ljust(512 - 2 * 30 - len("metadata.json") - 16))
        for name in ("model.weights.h5", "config.json"):
            moved.writestr(name, saved.read(name))
    assert h5py.is_hdf5(tmp_path / "moved.keras")
    assert load_model(tmp_path / "moved.keras").count_params() == 9


@pytest.mark.parametrize("name", ["tutorial.h5", "branches.h5"])
def test_a_damaged_description_gives_a_model_or_a_refusal(name, tmp_path):
    path = shutil.copy(FILES / name, tmp_path)
    with h5py.File(path) as file:
        description = json.dumps(json.loads(file.attrs["model_config"]), indent=0).encode()

    def load(written):
        with h5py.File(path, "r+") as file:
            file.attrs["model_config"] = written.read_bytes().decode(errors="replace").replace("\0", "")
        load_model(path)

    fuzz(load, tmp_path / "description.json", description, naming=name)


@pytest.mark.parametrize("suffix", [".h5", ".keras"])
def test_the_input_of_a_nested_model_is_not_taken_for_the_files(tmp_path, suffix):
    inner = keras.Sequential([keras.Input((8, 8, 3)), keras.layers.Flatten()])
    keras.Sequential([keras.Input((8, 24)), keras.layers.Reshape((8, 8, 3)), inner]).save(tmp_path / f"outer{suffix}")
    inner.save(tmp_path / f"inner{suffix}")
    assert [_saved_input_shape(tmp_path / f"{name}{suffix}") for name in ("inner", "outer")] == [[8, 8, 3], None]
