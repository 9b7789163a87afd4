"""Tests on pairs of pictures: redrawn by the data, edited here, or made by the user."""

from collections.abc import Sequence

import numpy as np

from ..data.dataset import ConceptDataset
from ..data.edits.pairs import Pairs
from ..estimates import Estimate, share
from ..explainer.explainer import Explainer
from ..explainer.responses import CANNOT_TELL, Responses
from ..io.progress import track
from .results import UsedByEdit

PAIRS = 100
LEAST_EFFECT = 0.05


def redrawn_pairs(explainer: Explainer, data: ConceptDataset, seed: int) -> list[Pairs]:
    """Where the data can redraw. Its other concepts give pairs too, as controls."""
    columns, pairs = list(map(data.ontology.expression, explainer.concepts)), []
    for name in track(data.concepts, "Redrawing"):
        if pair := data.pairs(name, PAIRS, seed=seed):
            before, after = (side.select(classes=explainer.classes, concepts=explainer.concepts) for side in pair)
            meaning = data.ontology.expression(name)
            pairs.append(Pairs.of(before, after, columns.index(meaning) if meaning in columns else len(columns)))
    return pairs


def class_follows(responses: Responses | None, pairs: Sequence[Pairs]) -> Estimate | None:
    """How often the prediction is right on both sides of a change of true class."""
    if responses is None:
        return None
    before, after = (np.vstack([getattr(part, side).class_labels for part in pairs]) for side in ("before", "after"))
    changed = np.abs(before - after) == 1
    right = (responses.before.predicted == before) & (responses.after.predicted == after)
    return share(right[changed], responses.clusters[np.nonzero(changed)[0]])


def used_by_edit(responses: Responses | None, column: int) -> UsedByEdit | None:
    """How far the classes move when a user's edit changes the concept, beside edited pictures in which none changes."""
    if responses is None:
        return None
    edited, changes, clusters = responses.redrawn < 0, responses.changes, responses.clusters
    changed, unchanged = edited & (np.abs(changes[:, column]) == 1), edited & (changes == 0).all(axis=1)
    moves = np.abs(responses.before.class_probabilities - responses.after.class_probabilities).max(axis=1)
    if (effect := share(moves[changed], clusters[changed])) is None:
        return None
    control = share(moves[unchanged], clusters[unchanged])
    # A move cannot be put down to this concept where an unrelated one changed with it.
    group = next((group for group in responses.before.schema.group_columns if column in group), (column,))
    alone = changed & ~(np.abs(np.delete(changes, group, axis=1)) == 1).any(axis=1)
    sure = share(moves[alone], clusters[alone])
    matters = sure is not None and sure["low"] > max(LEAST_EFFECT, control["high"] if control else 0)
    verdict = "yes" if matters else "no" if effect["high"] < LEAST_EFFECT else CANNOT_TELL
    return {"effect": effect, "control": control, "verdict": verdict}
