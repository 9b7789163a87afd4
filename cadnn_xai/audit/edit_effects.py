"""Which built-in edits the classifier ignores, and which break it. It takes no labels of concepts."""

import numpy as np

from ..causes.sample import Sample
from ..data.edits.edit import Edit
from ..data.edits.pictures import BUILT_IN, OF_COLOUR
from ..estimates import Estimate, share
from ..explainer.explainer import Explainer
from ..explainer.responses import CANNOT_TELL
from ..io.progress import track
from .results import EditEffect

_MOST_IMAGES = 400
_IGNORED, _BROKEN = 0.025, 0.2
_FEWEST_TO_SHOW_IGNORED = 150


def _verdict(changed: Estimate | None) -> str:
    if changed is None:
        return CANNOT_TELL
    if changed["high"] < _IGNORED:
        return "ignores"
    return "breaks" if changed["low"] > _BROKEN else "sways" if changed["low"] > _IGNORED / 2 else CANNOT_TELL


def _tried_rows(clusters: np.ndarray, seed: int) -> np.ndarray:
    """One image of each group, if the groups are enough. Groups of uneven size would only widen the interval."""
    shuffled = np.random.default_rng(seed).permutation(len(clusters))
    firsts = shuffled[np.sort(np.unique(clusters[shuffled], return_index=True)[1])]
    return np.sort((firsts if len(firsts) >= _FEWEST_TO_SHOW_IGNORED else shuffled)[:_MOST_IMAGES])


def edit_effects(explainer: Explainer, test: Sample, seed: int) -> dict[str, EditEffect]:
    rows = _tried_rows(test.clusters, seed)
    data, clusters, judged, by_edit = test.data.subset(rows), test.clusters[rows], test.judged[rows], {}
    for name in track(
        [edit for edit in BUILT_IN if edit not in OF_COLOUR or explainer.image_shape[-1] == 3], "Editing"
    ):
        scores = explainer.predict(Edit(name).applied(data))
        changed = share((scores.predicted != test.predicted[rows]).any(axis=1), clusters)
        by_edit[name] = EditEffect(
            changed=changed,
            shift=share(np.abs(scores.class_probabilities - test.probabilities[rows]).max(axis=1), clusters),
            accuracy=share((scores.predicted == test.class_labels[rows]).all(axis=1)[judged], clusters[judged]),
            verdict=_verdict(changed),
        )
    return by_edit
