"""An explainer's outputs on some labelled images, which every measure starts from."""

from dataclasses import dataclass, fields
from functools import cache, cached_property, partial

import numpy as np

from ..backends.batching import in_batches
from ..data.dataset import ConceptDataset
from ..explainer.explainer import Explainer
from ..logic.justify.inquiry import TIME_LIMIT
from ..scores import Scores

_MOST_FEATURES = 128


def row_keys(rows: np.ndarray) -> np.ndarray:
    """A string for each row of labels or predictions, the same for equal rows of any sample."""
    return np.array(["".join(map(str, row)) for row in np.nan_to_num(rows, nan=2).astype(int).tolist()])


@cache
def _projection(width: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal((width, _MOST_FEATURES), np.float32)


def _described(explainer: Explainer, images: np.ndarray) -> dict[str, np.ndarray]:
    """Many features are projected at random, which keeps their distances and saves memory."""
    outputs, features = explainer.outputs_and_features(images)
    width = features.shape[1]
    return outputs | {"features": features if width <= _MOST_FEATURES else features @ _projection(width)}


@dataclass(frozen=True)
class Sample:
    """Labels are in the explainer's column order. `right` has a value for each image in `judged`.

    A concept that was not seen has no label here, since no answer was given that could be right or wrong.
    """

    data: ConceptDataset
    outputs: Scores
    class_labels: np.ndarray
    concept_labels: np.ndarray
    probabilities: np.ndarray
    predicted: np.ndarray
    observed: np.ndarray
    features: np.ndarray

    @classmethod
    def of(
        cls, explainer: Explainer, data: ConceptDataset, reading: str | None = None, time_limit: float = TIME_LIMIT
    ) -> "Sample":
        classes, concepts = data.labels(explainer.classes), data.labels(explainer.concepts)
        arrays = in_batches(partial(_described, explainer), explainer.pixels(data.images))
        features, outputs = arrays.pop("features"), explainer.schema.scores(arrays)
        labels = classes, np.where(np.isnan(outputs["concepts"]), np.float32("nan"), concepts)
        observed = explainer.justifier.read(outputs, reading=reading, time_limit=time_limit)
        return cls(data, outputs, *labels, outputs.class_probabilities, outputs.predicted, observed, features)

    def subset(self, rows: np.ndarray) -> "Sample":
        arrays = (getattr(self, field.name)[rows] for field in fields(self)[2:])
        return Sample(self.data.subset(rows), self.outputs.subset(rows), *arrays)

    @cached_property
    def clusters(self) -> np.ndarray:
        return self.data.clusters

    @property
    def readings(self) -> np.ndarray:
        """`observed`, with NaN for what was not seen."""
        return np.where(np.isnan(self.outputs["concepts"]), np.float32("nan"), self.observed)

    @property
    def judged(self) -> np.ndarray:
        """Which images have all their class labels."""
        return np.asarray(~np.isnan(self.class_labels).any(axis=1))

    @property
    def confidence(self) -> np.ndarray:
        """The probability that the scores give to each image's prediction being right in full."""
        if self.outputs.schema.exclusive:
            return np.asarray(self.probabilities[self.predicted])
        return np.asarray(np.where(self.predicted, self.probabilities, 1 - self.probabilities).prod(axis=1))

    @property
    def right(self) -> np.ndarray:
        return np.asarray((self.predicted == self.class_labels).all(axis=1)[self.judged])


def varies_within_a_class(*samples: Sample) -> np.ndarray:
    """For each concept, whether some class has images with it and without it."""
    classes = np.vstack([sample.class_labels for sample in samples])
    return varying_within_a_class(classes, np.vstack([sample.concept_labels for sample in samples]))


def varying_within_a_class(class_labels: np.ndarray, labels: np.ndarray) -> np.ndarray:
    classes = row_keys(class_labels)
    by_class = [labels[classes == name] for name in np.unique(classes)]
    return np.asarray(np.any([(rows == 1).any(axis=0) & (rows == 0).any(axis=0) for rows in by_class], axis=0))
