"""The images that are most worth labelling next, for an explainer that was fitted on a few."""

import numpy as np

from ...backends.batching import in_batches
from ...data.copies.search import pixel_digests
from ...data.dataset import ConceptDataset
from ...data.partly_labelled import has_labels, without_lopsided_labels
from ...data.sampling import kinds_of
from ...explainer.explainer import Explainer
from ...fitting.teaching_order import MOST_CANDIDATES, teaching_order
from ...io.storage import take

_OFFERED, _FEWEST_UNLABELLED, _MOST_KNOWN = 40, 10, 500
_LEAST_DOUBT = 0.01


def worth_labelling(explainer: Explainer, data: ConceptDataset, seed: int) -> np.ndarray:
    """Rows with no concept labels, best first: unlike those that have some, and among images that are read unsurely."""
    if not explainer.concepts or not data.concepts:
        return np.empty(0, int)
    labelled, rng = has_labels(without_lopsided_labels(data, seed)), np.random.default_rng(seed)
    if (~labelled).sum() < _FEWEST_UNLABELLED:
        return np.empty(0, int)
    known = rng.permutation(np.flatnonzero(labelled))[:_MOST_KNOWN]
    rows = np.append(known, rng.permutation(np.flatnonzero(~labelled))[:MOST_CANDIDATES])
    outputs = in_batches(explainer.network.outputs, explainer.pixels(take(data.images, rows)))
    doubts = _LEAST_DOUBT + np.nan_to_num(outputs["concepts"] * (1 - outputs["concepts"])).mean(axis=1)  # NaN: unseen
    kinds = kinds_of(explainer.schema.predicted(outputs["classes"]))
    return np.asarray(rows[teaching_order(outputs["features"], kinds, _OFFERED, known=len(known), doubts=doubts)])


def including(browsed: ConceptDataset, data: ConceptDataset, rows: np.ndarray) -> tuple[ConceptDataset, list[int]]:
    """The browsed images with any of these `rows` of `data` that they lack, and where those rows then are."""
    if not len(rows):
        return browsed, []
    wanted = pixel_digests(data.images[rows])
    if len(lacking := rows[~np.isin(wanted, pixel_digests(browsed.images))]):
        browsed = browsed.followed_by(data.subset(lacking))
    position = {digest: row for row, digest in enumerate(pixel_digests(browsed.images).tolist())}
    return browsed, list(dict.fromkeys(map(position.__getitem__, wanted.tolist())))
