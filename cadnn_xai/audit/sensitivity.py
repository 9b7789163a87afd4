"""Which built-in edits the classifier ignores, and which break it. It takes no labels of concepts."""

import numpy as np

from ..causes.sample import Sample
from ..data.edits.edit import Edit
from ..data.edits.pictures import BUILT_IN, OF_COLOUR
from ..estimates import Estimate, share
from ..explainer.explainer import Explainer
from ..explainer.responses import CANNOT_TELL
from ..io.progress import track
from .results import Sensitivity

_MOST_IMAGES = 400
_IGNORED, _BROKEN = 0.025, 0.2


def _verdict(changed: Estimate | None) -> str:
    if changed is None:
        return CANNOT_TELL
    if changed["high"] < _IGNORED:
        return "ignores"
    return "breaks" if changed["low"] > _BROKEN else "sways" if changed["low"] > _IGNORED / 2 else CANNOT_TELL


def sensitivities(explainer: Explainer, test: Sample, seed: int) -> dict[str, Sensitivity]:
    rows = np.sort(np.random.default_rng(seed).permutation(len(test.data))[:_MOST_IMAGES])
    data, clusters, judged, by_edit = test.data.subset(rows), test.clusters[rows], test.judged[rows], {}
    for name in track(
        [edit for edit in BUILT_IN if edit not in OF_COLOUR or explainer.image_shape[-1] == 3], "Editing"
    ):
        scores = explainer.predict(Edit(name).applied(data))
        changed = share((scores.predicted != test.predicted[rows]).any(axis=1), clusters)
        by_edit[name] = Sensitivity(
            changed=changed,
            shift=share(np.abs(scores.class_probabilities - test.probabilities[rows]).max(axis=1), clusters),
            accuracy=share((scores.predicted == test.class_labels[rows]).all(axis=1)[judged], clusters[judged]),
            verdict=_verdict(changed),
        )
    return by_edit
