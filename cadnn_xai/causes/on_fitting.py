"""The follow rate that a new explainer's explanations give, from images that it was not trained on."""

from ..data.dataset import ConceptDataset
from ..explainer.explainer import Explainer
from ..logic.justify.evidence import EDITED, SET
from .activation_edits import activation_edits
from .interventions import follow_rate
from .sample import Sample

_MOST_IMAGES = 1_000


def with_follow_rate(explainer: Explainer, train: ConceptDataset, held: ConceptDataset) -> Explainer:
    if not explainer.concepts:
        return explainer
    seed = explainer.settings["seed"]
    test = Sample.of(explainer, held.at_most(_MOST_IMAGES, seed))
    if explainer.network.levels:
        return explainer.following(follow_rate(explainer, test, seed), SET)
    fit = Sample.of(explainer, train.at_most(_MOST_IMAGES, seed))
    return explainer.following(activation_edits(explainer, None, fit, test, seed).follow_rate, EDITED)
