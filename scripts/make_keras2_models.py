"""Save small models with Keras 2, beside its scores for them: python scripts/make_keras2_models.py FOLDER [NAME...]

Run it with TensorFlow 2.15 or older. It does not import cadnn_xai. The files in tests/backends/keras2/ come from:

    TensorFlow 2.15.1, Python 3.11: tutorial.h5 transfer.keras branches.h5 assorted.h5
    TensorFlow 2.13.1, Python 3.11: branches.keras assorted.keras
    TensorFlow 2.12.1, Python 3.11: tutorial.keras
    TensorFlow 2.4.4, Python 3.8:   teachable.h5 caffe.h5 with_lambda.h5
    TensorFlow 2.3.4, Python 3.8:   transfer.h5

A name may also be one of keras.applications, such as DenseNet121.h5. CADNN_XAI_KERAS2=FOLDER points the tests there.
"""

import re
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow import keras

layers = keras.layers
preprocessing = layers if hasattr(layers, "Rescaling") else layers.experimental.preprocessing
SHAPE = (8, 8, 3)


def backbone():
    """One block of MobileNetV2."""
    images = keras.Input(SHAPE)
    x = layers.Conv2D(4, 3, strides=2, use_bias=False, name="Conv1/conv")(
        layers.ZeroPadding2D(((0, 1), (0, 1)))(images)
    )
    x = layers.ReLU(6.0)(layers.BatchNormalization(name="bn_Conv1")(x))
    branch = layers.BatchNormalization()(layers.DepthwiseConv2D(3, padding="same", use_bias=False)(x))
    return keras.Model(images, layers.Add()([x, branch]), name="backbone")


def teachable():
    """As Teachable Machine nests it."""
    features = keras.Sequential([backbone(), layers.GlobalAveragePooling2D()])
    head = keras.Sequential([layers.Dense(6, "relu", input_shape=(4,)), layers.Dense(2, "softmax", use_bias=False)])
    return keras.Sequential([features, head])


def augmentation(**options):
    flip = preprocessing.RandomFlip("horizontal", **options)
    return keras.Sequential([flip, preprocessing.RandomRotation(0.1), preprocessing.RandomZoom(0.1)])


def tutorial():
    body = [layers.Conv2D(3, 3, activation="relu", kernel_regularizer="l2"), layers.MaxPooling2D(), layers.Dropout(0.2)]
    head = [layers.Flatten(), layers.Dense(5, layers.LeakyReLU(0.1)), layers.Dense(2, tf.nn.softmax)]
    return keras.Sequential([augmentation(input_shape=SHAPE), preprocessing.Rescaling(1 / 255), *body, *head])


def transfer():
    """The backbone is partly frozen, which changes the order of its weights in an HDF5 file."""
    images, base = keras.Input(SHAPE), backbone()
    base.get_layer("bn_Conv1").trainable = False
    x = base(keras.applications.mobilenet_v2.preprocess_input(augmentation()(images)), training=False)
    return keras.Model(images, layers.Dense(2)(layers.GlobalAveragePooling2D()(x)))


def caffe():
    images = keras.Input(SHAPE)
    x = layers.Conv2D(2, 3)(keras.applications.resnet50.preprocess_input(tf.cast(images, tf.float32))) * 0.01
    function = keras.applications.densenet.preprocess_input
    function.__code__ = function.__code__.replace(co_filename="densenet.py")  # or the file would hold a local path
    x = layers.Lambda(function)(images)[:, 1:7, 1:7, :2] + x
    return keras.Model(images, layers.Dense(2)(layers.Flatten()(x)))


def branches():
    """A shared model with renamed layers, operators, and two outputs."""
    images, shared = keras.Input(SHAPE), backbone()
    shared.layers[2].trainable = False
    for layer in shared.layers[1:]:
        layer._name = f"renamed_{layer.name}"
    shared = keras.Model(shared.input, shared.output)
    x = tf.clip_by_value(1 - tf.image.resize(images, (8, 8)) / 200, 0, 1)
    x = tf.concat([shared(x), tf.nn.relu(shared(-x[:, ::-1]))], axis=-1)
    x = tf.reduce_mean(tf.transpose(x, (0, 2, 1, 3)), axis=[1, 2]) + tf.reshape(x, (-1, 16, 8))[:, 0]
    outputs = {"classes": tf.nn.softmax(layers.Dense(2)(x)), "size": layers.Dense(1)(tf.reduce_max(x, 1, True))}
    return keras.Model(images, outputs)


def assorted():
    """Layers whose arguments or defaults changed in Keras 3."""
    images, normalisation = keras.Input(SHAPE), layers.Normalization()
    normalisation.adapt(np.random.uniform(0, 255, (4, *SHAPE)))
    steps = [
        layers.Resizing(13, 11, crop_to_aspect_ratio=True),
        layers.CenterCrop(10, 8),
        layers.RandomTranslation(0.1, 0.1),
        layers.RandomContrast(0.1),
        layers.RandomBrightness(0.1),
        layers.RandomHeight(0.1),
        layers.RandomCrop(7, 7),
        layers.SpatialDropout2D(0.1),
        normalisation,
        layers.GaussianNoise(0.1),
        layers.SeparableConv2D(4, 3, activation="swish"),
        layers.Conv2DTranspose(4, 2, activation="gelu"),
        layers.PReLU(shared_axes=[1, 2]),
        layers.UpSampling2D(interpolation="bilinear"),
        layers.AveragePooling2D(5, padding="same"),
        layers.LayerNormalization(),
        layers.Reshape((-1, 4)),
    ]
    x = images
    for step in steps:
        x = step(x)
    x = layers.TimeDistributed(layers.Dense(3))(layers.MultiHeadAttention(2, 2)(x, x))
    return keras.Model(images, layers.Dense(2)(layers.Bidirectional(layers.LSTM(2))(x)))


def with_lambda():
    scale = layers.Lambda(lambda x: tf.cast(x, tf.float32) / 255, input_shape=SHAPE, name="scale")
    return keras.Sequential([scale, layers.Flatten(), layers.Dense(2)])


def with_distinct_vectors(model):
    """They start alike, so a mix-up among them would not show. Normalization computes with copies of its own."""
    for weight in model.weights:
        if len(weight.shape) == 1 and not re.search(r"\b(mean|variance):", weight.name):
            weight.assign_add(np.random.uniform(0, 0.3, weight.shape).astype(weight.dtype.name))
    return model


def model_named(name):
    if name in globals():
        return with_distinct_vectors(globals()[name]())
    options = {"weights": None, "input_shape": (75, 75, 3), "classes": 3, "classifier_activation": None}
    model = with_distinct_vectors(getattr(keras.applications, name)(**options))
    for layer in model.layers:
        layer.momentum = 0.0
    model(tf.random.uniform((16, 75, 75, 3), 0, 255), training=True)  # or no signal gets through its normalisations
    return model


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for file in sys.argv[2:]:
        keras.backend.clear_session()
        np.random.seed(0)
        tf.random.set_seed(0)
        model = model_named(Path(file).stem)
        images = np.random.randint(0, 256, (3, *model.input_shape[1:])).astype("uint8")
        scores = [part.numpy() for part in tf.nest.flatten(model(tf.cast(images, tf.float32), training=False))]
        model.save(str(folder / file))
        np.savez_compressed(folder / f"{file}.npz", images=images, scores=np.concatenate(scores, axis=1))
