"""Cut a classifier in two, at a layer that carries all that its classes depend on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

import numpy as np

from ..io.storage import Array
from ..scores import Schema
from .batching import in_batches
from .classifier import Classifier

_SUREST_LOGIT = 12  # beyond it, a float32 probability is too coarse to compare


@dataclass(frozen=True)
class Cut:
    classifier: Classifier
    layer: str

    @property
    def shape(self) -> tuple[int, ...]:
        return self.classifier.layers[self.layer]

    def activations(self, images: Array) -> np.ndarray:
        def read(batch: np.ndarray) -> np.ndarray:
            return self.classifier.run(batch, [self.layer])[1][self.layer]

        return np.asarray(in_batches(read, images, title="Reading activations"))

    def scores(self, activations: np.ndarray) -> np.ndarray:
        """From activations that may have been flattened."""
        return np.asarray(in_batches(partial(self.classifier.finish, self.layer), activations.reshape(-1, *self.shape)))


def find_cut(classifier: Classifier, schema: Schema, images: np.ndarray, preferred: Sequence[str] = ()) -> Cut | None:
    """The first vector layer from which `finish` repeats the scores, or else the last such feature map.

    `preferred` layers come before all others. Two `images` are enough.
    """
    shapes, last = classifier.layers, classifier.default_layers()[-1]
    hidden = [*takewhile(last.__ne__, shapes), last]

    def in_order(layers: Sequence[str]) -> list[str]:
        vectors = [layer for layer in layers if len(shapes[layer]) == 1]
        return [*vectors, *(layer for layer in reversed(layers) if layer not in vectors)]

    def logits(scores: np.ndarray) -> np.ndarray:
        return np.minimum(schema.class_logits(scores), _SUREST_LOGIT)

    candidates = list(dict.fromkeys([*in_order([layer for layer in preferred if layer in shapes]), *in_order(hidden)]))
    for layer in candidates:
        try:
            classifier.finish(layer, np.zeros((1, *shapes[layer]), np.float32))  # a refusal costs less than a run
        except NotImplementedError:
            continue
        scores, activations = classifier.run(np.concatenate([images, 255 - images]), [layer])
        finished = classifier.finish(layer, activations[layer])
        if np.allclose(logits(finished), logits(scores), rtol=0.02, atol=0.05):  # half precision is that coarse
            return Cut(classifier, layer)
    return None
