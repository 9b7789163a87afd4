"""Explain image classifiers in terms of an OWL ontology, post-hoc or by design.

Only the names in `__all__`, and their members that `docs/reference.md` lists, are public. Each is imported on first
use, so that reasoning never waits for TensorFlow.
"""

import os

import lazy_loader

# Keras would otherwise take its backend from the user's keras.json.
os.environ.setdefault("KERAS_BACKEND", "tensorflow")
# ONNX Runtime would otherwise report each model that it opens to its maker.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# The names are in __init__.pyi, where type checkers see them too.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
