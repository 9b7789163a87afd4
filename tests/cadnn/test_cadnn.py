import keras
import numpy as np
import pytest
import tensorflow as tf
from helpers import python

import cadnn_xai as cx
from cadnn_xai.backends.keras.levels import CadnnLayers
from cadnn_xai.cadnn.losses import ontology_loss
from cadnn_xai.cadnn.procedures import Loss, _stages

NAN = np.nan
LEVELS = [
    cx.Level(["a", "b", "c"], free=2, activation="softmax", free_activation="tanh"),
    cx.Level(["d", "e"], free=1, free_activation="tanh"),
]
LABELS = np.array([[1, 0, 0, 1, NAN, 0, 1], [NAN, NAN, NAN, 0, 0, 1, 0], [0, NAN, NAN, NAN, NAN, NAN, NAN]], np.float32)

NO_OFFSETS = np.zeros(100, np.float32)


@pytest.fixture(scope="module")
def model():
    keras.utils.set_random_seed(0)
    backbone = keras.Sequential(
        [keras.Input((2, 2, 1)), keras.layers.Flatten(), keras.layers.Dense(3, activation="tanh")]
    )
    return cx.build_cadnn((2, 2, 1), 2, levels=LEVELS, backbone=backbone)


def by_hand(weights, images):
    """0.7 x level 1 + 0.3 x level 2 + the classes + 0.01 x half the squared kernels, for LABELS."""

    def dense(x, name):
        return x @ weights[f"{name}/kernel"] + weights[f"{name}/bias"]

    def softmax(z):
        return np.exp(z) / np.exp(z).sum(1, keepdims=True)

    features = np.tanh(dense(images.reshape(3, 4), "backbone"))
    first = softmax(dense(features, "level_1_logits"))
    x = np.hstack([5 * first, np.tanh(dense(features, "level_1_free"))])
    second = 1 / (1 + np.exp(-dense(x, "level_2_logits")))
    classes = softmax(dense(np.hstack([5 * second, np.tanh(dense(x, "level_2_free"))]), "class_logits"))
    terms = [
        [first[0, 0], first[2, 1] + first[2, 2]],
        [second[0, 0], (1 - second[1]).prod()],
        [classes[0, 1], classes[1, 0]],
    ]
    decay = sum((value**2).sum() for name, value in weights.items() if name.endswith("kernel")) / 2
    return -np.log(terms).mean(axis=1) @ (0.7, 0.3, 1) + 0.01 * decay


def test_the_joint_loss_and_its_gradients_match_numpy(model):
    images = np.random.default_rng(0).normal(size=(3, 2, 2, 1))
    variables = model.trainable_variables
    names = [v.path if v.path.startswith(("level", "class")) else f"backbone/{v.name}" for v in variables]
    weights = {name: np.array(v.numpy(), float) for name, v in zip(names, variables, strict=True)}
    with tf.GradientTape() as tape:
        loss = Loss([0.7, 0.3, 1], NO_OFFSETS, weight_decay=0.01)(
            CadnnLayers(model), variables, tf.constant(images, tf.float32), tf.constant(LABELS)
        )
    assert float(loss) == pytest.approx(by_hand(weights, images), rel=1e-5)
    for name, gradient in zip(names, tape.gradient(loss, variables), strict=True):
        for index in np.ndindex(*gradient.shape):
            step = np.zeros(gradient.shape)
            step[index] = 1e-6
            ahead, behind = (by_hand(weights | {name: weights[name] + nudge}, images) for nudge in (step, -step))
            assert float(gradient[index]) == pytest.approx((ahead - behind) / 2e-6, abs=1e-4)


def test_the_head_computes_what_the_keras_model_does(model):
    images, head = tf.random.stateless_normal((4, 2, 2, 1), (0, 0)), CadnnLayers(model)
    *concepts, classes = head(head.backbone(images))[1]
    np.testing.assert_allclose(model(images)["classes"], classes, atol=1e-6)
    np.testing.assert_allclose(model(images)["concepts"], np.hstack(concepts), atol=1e-6)


def test_the_ontology_loss_by_hand():
    concepts, classes = tf.constant([[0.8, 0.5], [0.1, 0.4]]), tf.constant([[1.0], [NAN]])
    expected = -(np.log(1 - 0.8 * 0.5) + np.log(1 - 0.2) + np.log(1 - 0.1 * 0.4)) / 2
    assert float(ontology_loss(concepts, classes, [(1, 2), (-1, 3)])) == pytest.approx(expected, rel=1e-3)


def test_pretraining_slows_what_is_already_aligned(model):
    def rates(groups):
        return {
            v.path.split("/")[0]: rate
            for variables, rate in groups
            for v in variables
            if v.path.startswith(("level", "class"))
        }

    first, second, classes, tuning = (
        rates(groups) for _, _, groups in _stages(CadnnLayers(model), Loss([1, 1, 1], NO_OFFSETS), "pretrain")
    )
    assert first == {"level_1_logits": 1}
    assert second == {"level_1_logits": 0.1, "level_1_free": 1, "level_2_logits": 1}
    assert classes == dict.fromkeys(second, 0.1) | {"level_2_free": 1, "class_logits": 1}
    assert tuning == dict.fromkeys(classes, 0.1)


@pytest.mark.slow
def test_it_is_a_plain_keras_model_under_a_distribution_strategy(tmp_path):
    code = """
import sys, tensorflow as tf
cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
import keras, numpy as np, cadnn_xai as cx
keras.utils.set_random_seed(0)
lit = np.random.rand(256, 2) < 0.5
images = 255.0 * np.repeat(lit, 2, axis=1).reshape(-1, 2, 2, 1)
strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
with strategy.scope():
    model = cx.build_cadnn((2, 2, 1), 1, levels=[cx.Level(["a", "b"], free=2)], backbone="mlp")
    model.compile(keras.optimizers.Adam(0.02), {"classes": "binary_crossentropy", "concepts": "binary_crossentropy"})
labels = {"classes": 1.0 * lit.all(1, keepdims=True), "concepts": 1.0 * lit}
model.fit(images, labels, epochs=10, verbose=0, callbacks=[keras.callbacks.ModelCheckpoint(sys.argv[1])])
scores = keras.saving.load_model(sys.argv[1]).predict(images, verbose=0)
print(strategy.num_replicas_in_sync, all(((scores[key] > 0.5) == labels[key]).all() for key in labels))
"""
    assert python(code, tmp_path / "m.keras").split() == ["2", "True"]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"free": -1},
        {"concepts": "Coat"},
        {"concepts": ["a"], "activation": "softmax"},
        {"free": 1, "free_activation": "x"},
    ],
)
def test_a_bad_level_is_refused(options):
    with pytest.raises(cx.InputError):
        cx.Level(**options)


def test_few_concept_labels_reach_their_neurons_whole_and_the_backbone_in_proportion():
    head = CadnnLayers(cx.build_cadnn((4, 4, 1), 2, levels=[cx.Level(["A", "B"], free=2)], backbone="mlp"))
    images, labels = tf.random.uniform((8, 4, 4, 1), 0, 255), tf.constant([[1, 0, np.nan, np.nan]] * 8)
    kernels = [head.backbone.trainable_variables[0].value, head.outputs[0].dense.kernel.value]

    def slopes(share):
        with tf.GradientTape() as tape:
            loss = Loss([1.0, 1.0], np.zeros(4, np.float32), labelled_share=share)(head, [], images, labels)
        return tape.gradient(loss, kernels)

    for few, every, factor in zip(slopes(0.1), slopes(1.0), (0.1, 1), strict=True):
        assert np.abs(every).max() > 1e-3
        np.testing.assert_allclose(few, factor * every, atol=1e-5)
