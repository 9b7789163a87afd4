"""Train a copy of a Keras classifier further, in all its layers."""

import keras
import numpy as np
import tensorflow as tf

from ..backends.classifier import Classifier
from ..backends.keras.choices import Choices, class_logits
from ..backends.keras.classifier import KerasClassifier
from ..backends.keras.model_files import private_copy
from ..backends.keras.settings import keras_defaults
from ..scores import Schema
from ..training.loop import Schedule, train
from .evening import Draw

_STEPS, _BATCH_SIZE = 400, 32
# The weights of a logit's change when an image is evened: in each image, and in the mean, where a shortcut shows.
_OF_EACH, _OF_THE_MEAN = 0.2, 3.0


@keras_defaults()
def fine_tuned(
    original: KerasClassifier, schema: Schema, draw: Draw, in_pairs: bool, learning_rate: float, seed: int
) -> tuple[keras.Model, Classifier]:
    """The model, and the same as a classifier. Learning `in_pairs` is slower, and costs a little accuracy."""
    copy = KerasClassifier.of(private_copy(original.model, None), original.image_shape, original.preprocessing)
    choices = Choices.plain(len(schema.classes), schema.exclusive)

    def batches(rows: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        drawn = draw(rows.size, rng)
        return np.concatenate([drawn.given, drawn.evened], axis=1) if in_pairs else drawn.evened, drawn.labels

    def loss(images: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        return choices.loss(class_logits(copy.traced(images)[0], schema), labels)

    def paired_loss(pairs: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        given, evened = tf.split(class_logits(copy.traced(tf.concat(tf.split(pairs, 2, 1), 0))[0], schema), 2)
        change = evened - given
        change -= tf.reduce_mean(change, 1, keepdims=True) * float(schema.exclusive)  # which a softmax ignores
        pairing = _OF_EACH * tf.abs(change) + _OF_THE_MEAN * tf.abs(tf.reduce_mean(change, 0))
        return choices.loss(evened, labels) + tf.reduce_mean(pairing)

    train(
        paired_loss if in_pairs else loss,
        [(copy.model.trainable_variables, 1.0)],
        batches,
        (_STEPS * _BATCH_SIZE, *original.image_shape),
        Schedule(1, _BATCH_SIZE, learning_rate),
        seed=seed,
        title="Repairing",
        validate=dict,
    )
    # Copied once more, to be rid of the wrappers that read its layers.
    return private_copy(copy.model, None), copy
