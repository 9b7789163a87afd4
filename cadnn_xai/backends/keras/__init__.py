"""Keras plumbing that the methods share."""

import keras

if keras.backend.backend() != "tensorflow":
    raise ImportError(
        f"cadnn_xai needs Keras on TensorFlow, but it runs on {keras.backend.backend()}. "
        "Set KERAS_BACKEND=tensorflow before Keras is imported."
    )
