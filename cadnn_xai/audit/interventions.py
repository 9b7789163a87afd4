"""Whether a CADNN's classes obey its conceptual neurons when those are set."""

from typing import Any

import numpy as np

from ..datasets.dataset import entailed_labels
from ..explainer.explainer import Explainer
from .estimates import Estimate, share
from .sample import Sample

_DONORS_TRIED = 50
_MOST_CURVE_POINTS = 11


def _predicted(explainer: Explainer, images: Any, names: tuple[str, ...], values: np.ndarray) -> np.ndarray:
    scores = explainer.predict(images, intervene=dict(zip(names, values.T, strict=True)))["classes"]
    return explainer.justifier.predicted(scores)


def follow_rate(explainer: Explainer, test: Sample, seed: int, columns: slice = slice(None)) -> Estimate | None:
    """The share of images that, given the neurons of another whose concepts entail other classes, move to those."""
    names = explainer.concepts[columns]
    entailed = entailed_labels(
        explainer.ontology, names, test.observed[:, columns].astype(np.float32), explainer.classes
    )[0]
    if explainer.justifier.exclusive:
        entailed[~(entailed == 1).any(axis=1)] = np.nan
    candidates = np.random.default_rng(seed).integers(len(entailed), size=(_DONORS_TRIED, len(entailed)))
    differs = np.stack([(entailed[donors] == ~test.predicted).any(axis=1) for donors in candidates])
    donors = candidates[differs.argmax(axis=0), np.arange(len(entailed))]
    moved = _predicted(explainer, test.data.images, names, test.outputs["concepts"][donors, columns])
    return share(~(entailed[donors] == ~moved).any(axis=1)[differs.any(axis=0)])


def intervention_curve(explainer: Explainer, test: Sample, seed: int) -> list[dict[str, Any]]:
    """Class accuracy as more and more of each image's concepts, in random order, are set to their labels."""
    count = len(explainer.concepts)
    ranks = np.random.default_rng(seed).random(test.concept_labels.shape).argsort(axis=1)
    curve = []
    for corrected in np.unique(np.linspace(0, count, _MOST_CURVE_POINTS).round().astype(int)):
        values = np.where(ranks < corrected, test.concept_labels, np.nan)
        right = (_predicted(explainer, test.data.images, explainer.concepts, values) == test.class_labels).all(axis=1)
        curve.append({"corrected": int(corrected), "accuracy": share(right[test.judged])})
    return curve
