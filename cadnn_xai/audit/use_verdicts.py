"""Settle whether each concept is used, from all the tests that bear on it."""

from collections.abc import Sequence

import numpy as np

from ..causes.activation_edits import Erasure
from ..causes.interventions import flip_rates
from ..causes.sample import Sample, varies_within_a_class
from ..data.requirements import FEW_EXAMPLES
from ..explainer.explainer import Explainer
from ..explainer.responses import CANNOT_TELL, Responses
from .alignment import LEAST_EFFECT, used_by_edit
from .results import Decodable, Used

_REMEDY = "Give an edit of it (--edit), pairs (--pairs), or images of one class that differ in it."
_BY_EDIT = "The edit leaves it in doubt. Give more images, or an edit that changes this concept alone."
_FIXED = f"In these images, the class fixes it. {_REMEDY}"
_NOT_APART = f"It is not shown to be read apart from the class. {_REMEDY}"
_FEW = "The images, or its examples among them, are too few to test it. Give more."
_DISPUTED = f"Changing it in the network moves the class, though the linear tests find no use of it. {_REMEDY}"


def _excess(test: Erasure | None) -> tuple[float, float]:
    """How far an effect is above its control, and how far it could be for all that these images show."""
    effect, control = (test["effect"], test["control"]) if test else (None, None)
    baseline = control["value"] if control else 0.0
    return (effect["value"] - baseline, effect["high"] - baseline) if effect else (0.0, 0.0)


def _doubt(linear: Used, decoding: Decodable, varies: bool, examples: int, changed: Erasure | None) -> str | None:
    """Why the linear tests cannot be believed, if they cannot.

    A direction that reads the concept no better than the class does is the class's own, and any classifier uses that.
    """
    if (within := decoding["auc_within_class"]) is None:
        return _FEW if varies else _FIXED
    if linear["verdict"] != "no":
        return _NOT_APART if within["low"] <= 0.5 else None
    seen, possible = _excess(changed)
    if seen > LEAST_EFFECT:
        return _DISPUTED
    return _FEW if examples < FEW_EXAMPLES or max(possible, _excess(linear["erasure"])[1]) > LEAST_EFFECT else None


def settled_uses(
    explainer: Explainer,
    fit: Sample,
    test: Sample,
    linear: Sequence[Used | None],
    decodings: Sequence[Decodable],
    responses: Responses | None,
    edited: Sequence[Erasure | None],
) -> list[Used | None]:
    """An edit of the picture has the last word. Without one, a `no` needs enough images, and no test against it."""
    changed = list(edited)  # what changing each concept inside the network does to the class
    if explainer.network.levels and (unused := [n for n, use in enumerate(linear) if use and use["verdict"] == "no"]):
        for column, rate in zip(unused, flip_rates(explainer, test, unused), strict=True):
            changed[column] = {"effect": rate, "control": None}
    varies = varies_within_a_class(fit, test)
    examples = np.minimum((fit.concept_labels == 0).sum(axis=0), (fit.concept_labels == 1).sum(axis=0))

    def settled(column: int, use: Used) -> Used:
        if edit := used_by_edit(responses, column):
            verdict, doubt = edit["verdict"], _BY_EDIT if edit["verdict"] == CANNOT_TELL else None
        else:
            doubt = _doubt(use, decodings[column], varies[column], examples[column], changed[column])
            verdict = CANNOT_TELL if doubt else use["verdict"]
        return {**use, "edit": edit, "verdict": verdict, "advice": doubt}

    return [use and settled(column, use) for column, use in enumerate(linear)]
