"""Models whose inputs, outputs or layers are not the usual ones."""

import shutil
import warnings
from types import SimpleNamespace

import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import LAMPS, lamps, ontology_of
from keras import layers

import cadnn_xai as cx
from cadnn_xai.backends.classifier import resolve_layer
from cadnn_xai.data.builtin.writing import write_dataset

SHAPE = (8, 8, 3)
FIRST = {"data_format": "channels_first"}
pytestmark = pytest.mark.filterwarnings("ignore::cadnn_xai.errors.InputWarning")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return lamps(ontology_of(tmp_path_factory.mktemp("lamps"), LAMPS), 120)


@pytest.fixture(scope="module")
def table(data, tmp_path_factory):
    write_dataset(data, folder := tmp_path_factory.mktemp("table"))
    return ("--data", folder / "labels.csv", "--classes", "Alarm")


@pytest.fixture(autouse=True)
def seeded():
    keras.utils.set_random_seed(0)


def dense(heads=lambda x: layers.Dense(1, "sigmoid")(x)):
    images = keras.Input(SHAPE)
    hidden = layers.Dense(12, "relu", name="hidden")(layers.Flatten()(layers.Rescaling(1 / 255)(images)))
    return keras.Model(images, heads(hidden))


def assert_gives(expected, folder, data, **options):
    scores = cx.Explainer.load(folder, **options).predict(data.images)["classes"]
    assert np.ptp(expected) > 1e-3
    np.testing.assert_allclose(scores, expected, atol=1e-5)


def two_heads(x):
    return [layers.Dense(4, name="box")(x), layers.Dense(1, "sigmoid", name="alarm")(x)]


class TwoHeads(keras.Model):
    def __init__(self, **options):
        super().__init__(**options)
        self.hidden, self.box, self.alarm = layers.Dense(12, "relu"), layers.Dense(4), layers.Dense(1, "sigmoid")

    def call(self, x):
        x = self.hidden(keras.ops.reshape(x / 255, (-1, 192)))
        return self.box(x), self.alarm(x)


def test_several_outputs_are_listed_until_one_is_named(cli, data, table, tmp_path):
    (model := dense(two_heads)).save(tmp_path / "m.keras")
    command = ("map", tmp_path / "m.keras", *table, "-o", tmp_path / "e")
    code, _, error = cli(*command)
    assert code == 2 and "box (4,), alarm (1,)" in error and "--model-output" in error
    assert "Did you mean 'alarm'" in cli(*command, "--model-output", "alarms")[2]
    assert cli(*command, "--model-output", "alarm")[0] == cli("inspect", tmp_path / "m.keras")[0] == 0
    assert_gives(model(data.images)[1], tmp_path / "e", data)


@pytest.mark.parametrize("kind", ["dict", "subclassed"])
def test_an_output_is_named_by_its_key_or_position(kind, data, tmp_path):
    model, key = (
        (dense(lambda x: dict(zip("za", two_heads(x), strict=True))), "a") if kind == "dict" else (TwoHeads(), 1)
    )
    expected = model(data.images.astype("float32"))[key]
    cx.fit_mappings(model, data, model_output=str(key), layers=["hidden"], shapes=[()], preprocessing="none").save(
        tmp_path / "e"
    )
    assert_gives(expected, tmp_path / "e", data, custom_objects={"TwoHeads": TwoHeads})


def test_a_channels_first_model_is_read_as_its_channels_last_twin(cli, data, table, tmp_path):
    def build(shape, axis, **layout):
        convolution = [layers.Conv2D(5, (3, 2), **layout), layers.BatchNormalization(axis), layers.ReLU(name="maps")]
        ending = [layers.GlobalAveragePooling2D(**layout), layers.Dense(1, "sigmoid")]
        return keras.Sequential([keras.Input(shape), layers.Rescaling(1 / 255), *convolution, *ending])

    first, last = build((3, 8, 8), 1, **FIRST), build(SHAPE, -1)
    first.set_weights(last.get_weights())
    first.save(tmp_path / "m.keras")
    assert "6x7x5" in cli("inspect", tmp_path / "m.keras")[1]
    code, _, error = cli(
        "map", tmp_path / "m.keras", *table, "--layers", "maps", "--pooling", "global", "-o", tmp_path / "e"
    )
    assert code == 0, error
    assert_gives(last(data.images), tmp_path / "e", data)
    tapped = cx.Explainer.load(tmp_path / "e").network.classifier.tapped
    images, path = tf.constant(data.images, tf.float32), resolve_layer(tapped.shapes, "maps")
    output, seen = tapped.run(images)
    np.testing.assert_allclose(
        seen[path], keras.Model(last.inputs[0], last.get_layer("maps").output)(images), atol=1e-5
    )
    np.testing.assert_allclose(tapped.run(images, {path: seen[path][::-1]})[0], output[::-1], atol=1e-5)


def test_files_may_be_links_into_a_hubs_cache(cli, data, table, tmp_path):
    def linked(path):
        path.symlink_to(shutil.move(path, tmp_path / f"blob-{path.stem}"))

    (model := dense()).save(tmp_path / "m.keras")
    linked(tmp_path / "m.keras")
    assert cli("map", tmp_path / "m.keras", *table, "-o", tmp_path / "e")[0] == 0
    for path in list((tmp_path / "e").iterdir()):
        linked(path)
    assert_gives(model(data.images), tmp_path / "e", data)


@pytest.mark.filterwarnings("ignore:`model.quantize")
@pytest.mark.parametrize("mode", ["int8", "int4"])
def test_quantized_layers_are_read(mode, data, tmp_path):
    (model := dense()).quantize(mode)
    assert model.get_layer("hidden").quantization_mode == mode
    explainer = cx.fit_mappings(model, data, shapes=[()])
    assert explainer.settings["layers"] == {"hidden": 12}
    explainer.save(tmp_path / "e")
    assert_gives(model(data.images), tmp_path / "e", data)


def test_a_keras_hub_task_keeps_its_preprocessor(cli, data, table, tmp_path):
    hub = pytest.importorskip("keras_hub", reason="`make test-keras-hub` runs this", exc_type=ImportError)
    stacks = {"stackwise_num_filters": [64], "stackwise_num_blocks": [1], "stackwise_num_strides": [1]}
    backbone = hub.models.ResNetBackbone([64], [3], **stacks, block_type="basic_block")
    converter = hub.layers.ResNetImageConverter(image_size=(16, 16), scale=[0.02, 0.01, 0.03], offset=[-2, -1, 0])
    preprocessor = hub.models.ResNetImageClassifierPreprocessor(converter)
    task = hub.models.ResNetImageClassifier(backbone, 1, preprocessor=preprocessor, activation="sigmoid")
    if np.corrcoef(task.predict(data.images, verbose=0)[:, 0], data.class_labels[:, 0])[0, 1] < 0:
        # Random weights lean one way or the other, and `map` refuses a model whose output means the opposite.
        task.output_dense.set_weights([-weights for weights in task.output_dense.get_weights()])
    task.save(tmp_path / "m.keras")
    code, _, error = cli("map", tmp_path / "m.keras", *table, "--image-size", 8, "-o", tmp_path / "e")
    assert code == 0, error
    assert_gives(task.predict(data.images, verbose=0), tmp_path / "e", data)
    assert "16x16x3" in cli("inspect", tmp_path / "m.keras")[1]


class Task(keras.Model):
    """What matters of a keras-hub task, for where that package is absent: only `predict` would preprocess."""

    def __init__(self, converts=True, **options):
        super().__init__(**options)
        self.converts, self.preprocessor, self.body = converts, SimpleNamespace(), dense()
        if converts:
            self.preprocessor.image_converter = layers.Rescaling(-1, 255)

    def get_config(self):
        return {**super().get_config(), "converts": self.converts}

    def preprocess_samples(self, x):
        return self.preprocessor.image_converter(x)

    def call(self, x):
        return self.body(x)


def test_a_tasks_preprocessor_is_applied_skipped_on_request_or_refused(data):
    task, other, images = Task(), Task(converts=False), data.images.astype("float32")
    expected = task(task.preprocess_samples(images))
    np.testing.assert_allclose(cx.fit_mappings(task, data, shapes=[()]).predict(images)["classes"], expected, atol=1e-5)
    skipped = cx.fit_mappings(task, data, shapes=[()], preprocessing="unit")
    np.testing.assert_allclose(skipped.predict(images)["classes"], task(images / 255), atol=1e-5)
    other(images)
    with pytest.raises(cx.InputError, match=r"Set model\.preprocessor = None"):
        cx.fit_mappings(other, data)


def test_copying_a_model_leaves_the_warning_filters_that_threads_share(data):
    class Noisy(layers.Layer):
        def get_config(self):
            warnings.warn("from elsewhere", stacklevel=1)
            return super().get_config()

        def call(self, x):
            return x

    with pytest.warns(UserWarning, match="from elsewhere"):
        cx.fit_mappings(dense(lambda x: layers.Dense(1, "sigmoid")(Noisy()(x))), data, shapes=[()])
