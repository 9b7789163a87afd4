"""The kinds of model that people bring, and the ways in which Keras can mislead about them."""

import json
import zipfile

import h5py
import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import LAMPS, lamps, ontology_of
from keras import layers

import cadnn_xai as cx
from cadnn_xai.backends.classifier import resolve_layer
from cadnn_xai.backends.keras.tapping import Tapped
from cadnn_xai.data.builtin.writing import write_dataset
from cadnn_xai.io import storage

SHAPE = (8, 8, 3)
QUICK = {"shapes": [()]}
pytestmark = pytest.mark.filterwarnings("ignore:The class labels do not show")


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return lamps(ontology_of(tmp_path_factory.mktemp("lamps"), LAMPS), 120)


@pytest.fixture(autouse=True)
def seeded():
    keras.utils.set_random_seed(0)


def head(x, units=1, activation="sigmoid", **options):
    return layers.Dense(units, activation, dtype="float32")(
        layers.Dense(12, "relu", name="hidden", **options)(layers.Flatten(**options)(x))
    )


def functional(body=lambda x: x, **options):
    images = keras.Input(SHAPE)
    return keras.Model(images, head(body(layers.Rescaling(1 / 255)(images)), **options))


def nested():
    images = keras.Input((None, None, 3))
    inner = keras.Sequential(
        [keras.Input((None, None, 3)), layers.Conv2D(4, 3, activation="relu", name="conv.1")], name="stage"
    )
    backbone = keras.Model(images, layers.BatchNormalization()(inner(images)), name="backbone")
    return functional(backbone)


def application():
    backbone = keras.applications.MobileNet((32, 32, 3), alpha=0.25, include_top=False, weights=None)
    return functional(lambda x: backbone(layers.Resizing(32, 32)(x)))


def shared():
    twice = layers.Conv2D(3, 3, padding="same", activation="relu", name="twice")
    return functional(lambda x: twice(twice(x)))


def with_dict_output():
    model = functional()
    return keras.Model(model.input, {"alarm": model.output})


def compiled_with_own_loss():
    model = functional()
    model.compile("adam", lambda truth, guess: (truth - guess) ** 2)
    return model


class Doubling(keras.Layer):
    def call(self, x):
        return 2 * x


class Subclassed(keras.Model):
    def __init__(self, **options):
        super().__init__(**options)
        self.flat, self.hidden, self.last = layers.Flatten(), layers.Dense(12, "relu"), layers.Dense(1, "sigmoid")

    def call(self, x):
        return self.last(self.hidden(self.flat(x / 255)))


def subclassed():
    model = Subclassed()
    model(np.zeros((1, *SHAPE), np.float32))
    return model


MODELS = {
    "sequential": lambda: keras.Sequential(
        [
            keras.Input(SHAPE),
            layers.Rescaling(1 / 255),
            layers.Flatten(),
            layers.Dense(9, "relu"),
            layers.Dense(1, "sigmoid"),
        ]
    ),
    "nested twice": nested,
    "keras.applications": application,
    "shared layer": shared,
    "augmentation": lambda: functional(
        lambda x: layers.Dropout(0.5)(layers.RandomRotation(0.3)(layers.RandomFlip()(x)))
    ),
    "mixed float16": lambda: functional(dtype="mixed_float16"),
    "mixed bfloat16": lambda: functional(dtype="mixed_bfloat16"),
    "logit": lambda: functional(lambda x: x * 9, activation=None),
    "dict output": with_dict_output,
    "compiled with its own loss": compiled_with_own_loss,
    "custom layer": lambda: functional(Doubling()),
    "subclassed": subclassed,
}


@pytest.mark.parametrize(
    "kind", [pytest.param(name, marks=[pytest.mark.slow] * ("applications" in name)) for name in MODELS]
)
def test_class_scores_are_the_models_own_everywhere(kind, data, tmp_path):
    model, images = MODELS[kind](), data.images[:32].astype(np.float32)
    expected = tf.nest.flatten(model.predict(images, verbose=0))[0]
    unclassed = data.subset(slice(None))
    unclassed.class_labels = np.full_like(data.class_labels, np.nan)  # labels can refute an untrained model
    explainer = cx.fit_mappings(model, unclassed, preprocessing="none", **QUICK)
    explainer.save(tmp_path / "e")
    loaded = cx.Explainer.load(tmp_path / "e", custom_objects={"Doubling": Doubling, "Subclassed": Subclassed})
    loaded.export(tmp_path / "s")
    module = tf.saved_model.load(tmp_path / "s")
    first = explainer.predict(images)
    for scores in (
        first,
        loaded.predict(images),
        *(module.signatures["serving_default"](images=images) for _ in range(2)),
    ):
        np.testing.assert_allclose(scores["classes"], expected, atol=1e-5)
        np.testing.assert_allclose(scores["concepts"], first["concepts"], atol=1e-5)
    logits = kind == "logit"
    assert [answer.target for answer in loaded.explain(images)] == [
        "Alarm" if s >= 0.5 * (not logits) else "not Alarm" for s in expected[:, 0]
    ]


@pytest.mark.parametrize(
    ("activation", "classes", "kind"),
    [
        ("softmax", ["Alarm", "not Alarm"], "softmax"),
        (None, ["Alarm", "not Alarm"], "softmax-logits"),
        ("sigmoid", ["Alarm", "Spare"], "sigmoid"),
    ],
)
def test_kinds_of_output_are_told_apart(data, activation, classes, kind):
    model = functional(lambda x: x * 3, units=2, activation=activation)
    explainer = cx.fit_mappings(model, data.select(classes=classes, concepts=["Left", "Right"]), **QUICK)
    assert explainer.schema.class_scores == kind
    np.testing.assert_allclose(
        explainer.predict(data.images)["classes"], model(data.images.astype(np.float32)), atol=1e-5
    )


def test_a_model_that_scales_its_pixels_is_not_given_a_second_scale_that_fits_by_luck(data):
    assert cx.fit_mappings(nested(), data, **QUICK).settings["preprocessing"] == "none"


def test_the_callers_model_is_untouched(data):
    model = nested()
    model.get_layer("hidden").trainable = False

    def state():
        return [w.tobytes() for w in model.get_weights()], [
            (layer.trainable, "call" in vars(layer)) for layer in model._flatten_layers()
        ]

    before = state()
    explainer = cx.fit_mappings(model, data, **QUICK)
    assert state() == before
    scores = explainer.predict(data.images)["classes"]
    model.set_weights([0 * weight for weight in model.get_weights()])
    assert (explainer.predict(data.images)["classes"] == scores).all()


def test_inner_activations_include_the_outer_rescaling(data):
    model, images = nested(), tf.constant(data.images[:4], tf.float32)
    expected = model.get_layer("backbone").get_layer("stage")(images / 255)
    tapped = Tapped(model, SHAPE)
    assert resolve_layer(tapped.shapes, "conv.1") == "backbone/stage/conv.1"
    np.testing.assert_allclose(tapped.run(images)[1]["backbone/stage/conv.1"], expected, atol=1e-6)


def test_each_use_of_a_shared_layer_has_its_own_name(data):
    model, images = shared(), tf.constant(data.images[:4], tf.float32)
    with pytest.raises(cx.InputError, match="twice#1, twice#2"):
        cx.fit_mappings(model, data, layers=["twice"])
    expected = model.get_layer("twice")(model.get_layer("twice")(images / 255))
    np.testing.assert_allclose(Tapped(model, SHAPE).run(images)[1]["twice#2"], expected, atol=1e-6)


def test_a_layer_that_stays_random_is_refused(data):
    model = functional(lambda x: layers.Dropout(0.5, name="always")(x, training=True))
    if np.array_equal(*(model.predict(data.images, verbose=0) for _ in range(2))):
        pytest.skip("before 3.16, Keras overrides training=True when it predicts")
    with pytest.raises(cx.InputError, match=r"'always'.*training=True"):
        cx.fit_mappings(model, data)


@pytest.mark.slow
def test_large_float16_activations_streamed_from_disk(data, monkeypatch):
    model = functional(lambda x: x * 2_000, dtype="mixed_float16")
    in_memory = cx.fit_mappings(model, data, **QUICK).predict(data.images)["concepts"]
    monkeypatch.setattr(storage, "MOST_BYTES_IN_MEMORY", 0)
    np.testing.assert_allclose(
        cx.fit_mappings(model, data, **QUICK).predict(data.images)["concepts"], in_memory, atol=1e-4
    )
    assert ((in_memory >= 0.5) == data.concept_labels)[:, :2].mean() > 0.9


def test_preprocessing_travels_into_the_export(data, tmp_path):
    model, images = functional(lambda x: x * 255), data.images[:4].astype(np.float32)
    cx.fit_mappings(model, data, preprocessing="caffe", **QUICK).save(tmp_path / "e")
    cx.Explainer.load(tmp_path / "e").export(tmp_path / "s")
    expected = model(keras.applications.resnet.preprocess_input(images.copy()))
    module = tf.saved_model.load(tmp_path / "s")
    np.testing.assert_allclose(module.serve(images)["classes"], expected, atol=1e-5)


@pytest.mark.slow
def test_input_reduce_leaves_an_explainer_that_reads_only_its_neurons(data, tmp_path):
    explainer = cx.fit_mappings(
        functional(), data.select(concepts=["Left", "Right"]), layers=["hidden"], reduce=True, max_features=3, **QUICK
    )
    kept = {n for mapping in explainer.settings["mappings"].values() for n in mapping["neurons"]["hidden"]}
    explainer.save(tmp_path / "e")
    assert keras.saving.load_model(tmp_path / "e/mappings.keras").input_shape == (None, len(kept)) and len(kept) <= 6
    assert (
        cx.Explainer.load(tmp_path / "e").predict(data.images)["concepts"] == explainer.predict(data.images)["concepts"]
    ).all()


def test_names_that_no_layer_could_have(tmp_path):
    ontology = ontology_of(tmp_path, LAMPS, aliases={"sucré / salé: oui": "Left", "classes": "Right"})
    data = lamps(ontology).select(concepts=["sucré / salé: oui", "classes"])
    cx.fit_mappings(functional(), data, **QUICK).save(tmp_path / "e")
    assert tuple(cx.Explainer.load(tmp_path / "e").explain(data.images[:1])[0].observations) == data.concepts


def test_a_lambda_layer_needs_an_explicit_opt_in(data, tmp_path):
    functional(layers.Lambda(lambda x: x + 1, output_shape=SHAPE)).save(tmp_path / "m.keras")
    with pytest.raises(cx.InputError, match="--unsafe"):
        cx.fit_mappings(tmp_path / "m.keras", data)
    cx.fit_mappings(tmp_path / "m.keras", data, safe_mode=False, **QUICK).save(tmp_path / "e")
    with pytest.raises(cx.InputError, match="--unsafe"):
        cx.Explainer.load(tmp_path / "e")
    assert cx.Explainer.load(tmp_path / "e", safe_mode=False).classes == ("Alarm",)


@pytest.mark.slow
def test_so_does_a_backbone_with_one(data, cli, tmp_path):
    write_dataset(data, tmp_path)
    lambda_layer = layers.Lambda(lambda x: x / 255, output_shape=SHAPE)
    keras.Sequential([keras.Input(SHAPE), lambda_layer, layers.Flatten(), layers.Dense(8)]).save(tmp_path / "b.keras")
    train = ("train", "--data", tmp_path, "--backbone", tmp_path / "b.keras", "--epochs", 1, "-o", tmp_path / "e")
    code, _, error = cli(*train)
    assert code == 2 and "--unsafe" in error
    assert cli(*train, "--unsafe")[0] == 0
    assert cx.Explainer.load(tmp_path / "e", safe_mode=False).classes == ("Alarm",)


def test_files_that_keras_cannot_load_are_named_for_what_they_are(data, tmp_path):
    model = functional()
    model.save_weights(tmp_path / "m.weights.h5")
    model.export(tmp_path / "exported", verbose=False)
    functional(Doubling()).save(tmp_path / "custom.keras")
    (tmp_path / "cut.keras").write_bytes((tmp_path / "custom.keras").read_bytes()[:500])
    (tmp_path / "m.pt").write_bytes(b"x")
    with h5py.File(tmp_path / "old.h5", "w") as file:
        file.attrs["model_config"] = json.dumps(
            {"class_name": "Sequential", "config": {"layers": [{"class_name": "TFOpLambda", "config": {}}]}}
        )
    model.save(tmp_path / "m.keras")
    with zipfile.ZipFile(tmp_path / "m.keras") as now, zipfile.ZipFile(tmp_path / "newer.keras", "w") as later:
        later.writestr("metadata.json", '{"keras_version": "3.100.0"}')
        later.writestr("config.json", now.read("config.json").replace(b'"units"', b'"novelty": 1, "units"'))
    causes = {
        "newer.keras": "saved by Keras 3.100.0. Upgrade",
        "m.weights.h5": "weights only",
        "exported": "SavedModel",
        "custom.keras": "custom_objects",
        "cut.keras": "cut short",
        "m.pt": "PyTorch",
        "old.h5": "tf_keras",
    }
    for name, cause in causes.items():
        with pytest.raises(cx.InputError, match=f"{name}: .*{cause}"):
            cx.fit_mappings(tmp_path / name, data)


def test_a_model_that_does_not_fit_the_data_is_refused(data, classifier):
    for model, cause in (
        (classifier, "takes inputs of shape"),
        (functional(units=3), "3 outputs"),
        (Subclassed(), "no weights"),
    ):
        with pytest.raises(cx.InputError, match=cause):
            cx.fit_mappings(model, data)
