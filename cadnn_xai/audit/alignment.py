"""Does the concept's output move when only that concept changes in the picture? It takes data that can redraw."""

import numpy as np

from ..data.dataset import ConceptDataset
from ..estimates import Estimate, mean, share
from ..explainer.explainer import Explainer
from .results import Aligned
from .sample import Sample

PAIRS = 100


def aligned(explainer: Explainer, data: ConceptDataset, seed: int) -> tuple[list[Aligned | None], Estimate | None]:
    """A finding for each concept, and how often the prediction is right on both sides of a change of true class.

    The control is how far the output moves in other concepts' pairs, where its own label stays the same.
    """
    samples = {}
    for name in data.concepts:
        if pair := data.pairs(name, PAIRS, seed=seed):
            samples[data.ontology.expression(name)] = [Sample.of(explainer, side) for side in pair]
    findings: list[Aligned | None] = []
    for column, name in enumerate(explainer.concepts):
        if (own := samples.get(data.ontology.expression(name))) is None:
            findings.append(None)
            continue
        shift = mean((own[0].outputs["concepts"] - own[1].outputs["concepts"])[:, column])
        drifts = [
            np.abs(one.outputs["concepts"] - other.outputs["concepts"])[
                (one.concept_labels == other.concept_labels)[:, column], column
            ]
            for one, other in samples.values()
        ]
        control = mean(np.concatenate(drifts))
        moves = shift is not None and shift["low"] > (control["high"] if control else 0)
        verdict = "no" if not (moves and shift) else "yes" if shift["low"] > 0.5 else "weakly"
        flips = share(own[0].observed[:, column] & ~own[1].observed[:, column])
        findings.append({"shift": shift, "control": control, "flips": flips, "verdict": verdict})
    followed = [
        ((one.predicted == one.class_labels) & (other.predicted == other.class_labels))[
            one.class_labels != other.class_labels
        ]
        for one, other in samples.values()
    ]
    return findings, share(np.concatenate(followed)) if followed else None
