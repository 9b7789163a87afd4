"""Train a copy of a Keras classifier further, in all its layers."""

from collections.abc import Callable

import keras
import numpy as np

from ..backends.classifier import Classifier
from ..backends.keras.choices import Choices, class_logits
from ..backends.keras.classifier import KerasClassifier
from ..backends.keras.model_files import private_copy
from ..backends.keras.settings import keras_defaults
from ..scores import Schema
from ..training.loop import Schedule, train

_STEPS, _BATCH_SIZE = 400, 32
Draw = Callable[[int, np.random.Generator], tuple[np.ndarray, np.ndarray]]


@keras_defaults()
def fine_tuned(
    original: KerasClassifier, schema: Schema, draw: Draw, learning_rate: float, seed: int
) -> tuple[keras.Model, Classifier]:
    """The model, and the same as a classifier. `draw` gives so many images, with their labels."""
    copy = KerasClassifier.of(private_copy(original.model, None), original.image_shape, original.preprocessing)
    choices = Choices.plain(len(schema.classes), schema.exclusive)
    train(
        lambda images, labels: choices.loss(class_logits(copy.traced(images)[0], schema), labels),
        [(copy.model.trainable_variables, 1.0)],
        lambda rows, rng: draw(rows.size, rng),
        (_STEPS * _BATCH_SIZE, *original.image_shape),
        Schedule(1, _BATCH_SIZE, learning_rate),
        seed=seed,
        title="Repairing",
        validate=dict,
    )
    # Copied once more, to be rid of the wrappers that read its layers.
    return private_copy(copy.model, None), copy
