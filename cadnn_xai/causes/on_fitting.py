"""The last step of every method: make the explainer, with what a few tests on its held-out images show."""

from dataclasses import replace

from ..backends.network import Network
from ..data.dataset import ConceptDataset
from ..data.edits.pairs import EditTests
from ..explainer import evidence
from ..explainer.explainer import Explainer
from ..explainer.familiarity import Familiarity
from ..explainer.graft import GraftNetwork
from ..explainer.provenance import Provenance
from ..explainer.responses import find_unseen
from ..logic.justify.evidence import EDITED, SET
from ..logic.justify.justifier import Justifier
from ..manifest import Settings
from ..scores import Schema
from .activation_edits import class_fixes_concepts, edited_follow_rate
from .interventions import follow_rate
from .reserve import Reserve, promising
from .sample import Sample

_MOST_IMAGES = 1_000


def tested_explainer(
    network: Network,
    schema: Schema,
    settings: Settings,
    provenance: Provenance,
    familiarity: Familiarity | None,
    train: ConceptDataset,
    held: ConceptDataset,
    edit_tests: EditTests,
    reserve: Reserve,
) -> Explainer:
    """The network was not trained on `held`, and nothing has seen the `reserve`."""
    justifier = Justifier.of(train.ontology, schema, defers=isinstance(network, GraftNetwork))
    explainer = Explainer(network, justifier, settings, provenance, familiarity)
    justifier = evidence.after_fitting(justifier, find_unseen(explainer.predict, schema.concepts, edit_tests))
    seed = settings["seed"]
    fitted, tested = (data.at_most(_MOST_IMAGES, seed) for data in (train, held))
    if schema.concepts and network.levels:
        justifier = evidence.following(justifier, follow_rate(explainer, Sample.of(explainer, tested), seed), SET)
    elif schema.concepts and not class_fixes_concepts(explainer, fitted):
        rate = edited_follow_rate(explainer, Sample.of(explainer, fitted), Sample.of(explainer, tested), seed)
        justifier = evidence.following(justifier, rate, EDITED)
    explainer = replace(explainer, justifier=justifier)
    return promising(explainer, train, held, reserve) if schema.concepts else explainer
