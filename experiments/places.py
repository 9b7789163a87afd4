"""What the experiments on places share: the test of places alone, and a frozen backbone that runs once for an image."""

import hashlib
import pickle
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any
from unittest import mock

import numpy as np
from common import WORK

import cadnn_xai as cx
from cadnn_xai.audit.checks.located import check_located
from cadnn_xai.audit.evaluate import subject_of
from cadnn_xai.audit.subject import Subject
from cadnn_xai.backends.onnx.classifier import OnnxClassifier
from cadnn_xai.backends.onnx.networks import FEATURES


@contextmanager
def activations_kept() -> Iterator[None]:
    """Have a bare frozen backbone keep its last grid and its features on disk. The values are the same."""
    WORK.mkdir(exist_ok=True)
    store, compute = (
        sqlite3.connect(WORK / "activations.sqlite", timeout=60, check_same_thread=False),
        OnnxClassifier.run,
    )
    store.execute("CREATE TABLE IF NOT EXISTS kept (image BLOB PRIMARY KEY, layers BLOB)")
    checksum = cache(lambda content: hashlib.sha256(content).digest())

    def run(self: OnnxClassifier, images: np.ndarray, layers: Sequence[str] = ()) -> tuple[np.ndarray, dict[str, Any]]:
        kept = [grid_of(self), FEATURES]
        if self.layers.get(FEATURES) != (self.layout["class_count"],) or not set(layers) <= set(kept):
            return compute(self, images, layers)
        model = checksum(self.content)
        keys = [hashlib.sha256(model + image.astype(np.float32).tobytes()).digest() for image in images]
        found = [store.execute("SELECT layers FROM kept WHERE image = ?", [key]).fetchone() for key in keys]
        if new := [row for row, saved in enumerate(found) if saved is None]:
            computed = compute(self, images[new], kept)[1]
            for position, row in enumerate(new):
                found[row] = (pickle.dumps([computed[layer][position] for layer in kept]),)
                store.execute("INSERT OR REPLACE INTO kept VALUES (?, ?)", [keys[row], *found[row]])
            store.commit()
        grid, features = map(np.stack, zip(*(pickle.loads(saved) for (saved,) in found), strict=True))
        return features, {kept[0]: grid, FEATURES: features}

    with mock.patch.object(OnnxClassifier, "run", run):
        yield


def grid_of(classifier: cx.Classifier) -> str:
    return [layer for layer, shape in classifier.layers.items() if len(shape) == 3][-1]


def place_measures(subject: Subject) -> dict[str, Any]:
    """The audit's test of places, without its other checks."""
    measures = dict(check_located(subject).measures)
    return measures | {"concepts": {name: tests["located"] for name, tests in measures["concepts"].items()}}


def tested(explainer: cx.Explainer, data: cx.ConceptDataset) -> dict[str, Any]:
    return place_measures(subject_of(explainer, data, None))
