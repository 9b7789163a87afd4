from .audit.evaluate import evaluate as evaluate
from .audit.shortcuts.search import find_shortcuts as find_shortcuts
from .backends.classifier import Classifier as Classifier
from .backends.keras.mappings import build_mapping_network as build_mapping_network
from .cadnn.architectures import levels_for as levels_for
from .cadnn.fit import fit_cadnn as fit_cadnn
from .cadnn.fit import fit_classifier as fit_classifier
from .cadnn.model import Level as Level
from .cadnn.model import build_cadnn as build_cadnn
from .concepts.fit import fit_mappings as fit_mappings
from .concepts.graft.fit import fit_graft as fit_graft
from .data.builtin.fashion import load_fashion_mnist as load_fashion_mnist
from .data.builtin.trains.generator import make_trains as make_trains
from .data.dataset import ConceptDataset as ConceptDataset
from .data.edits.edit import Edit as Edit
from .data.readers.label_table import load_dataset as load_dataset
from .drafting.draft import draft_ontology as draft_ontology
from .errors import InputError as InputError
from .errors import InputWarning as InputWarning
from .explainer.explainer import Explainer as Explainer
from .logic.justify.explanation import Explanation as Explanation
from .logic.justify.justifier import Justifier as Justifier
from .logic.justify.ontology import Ontology as Ontology
from .repair.repair import repair_classifier as repair_classifier
from .study.check import check as check
from .study.compare import compare as compare
from .study.discover import discover as discover
from .study.sweep import sweep as sweep
from .training.backbones import build_classifier as build_classifier

__all__ = [
    "Classifier",
    "ConceptDataset",
    "Edit",
    "Explainer",
    "Explanation",
    "InputError",
    "InputWarning",
    "Justifier",
    "Level",
    "Ontology",
    "build_cadnn",
    "build_classifier",
    "build_mapping_network",
    "check",
    "compare",
    "discover",
    "draft_ontology",
    "evaluate",
    "find_shortcuts",
    "fit_cadnn",
    "fit_classifier",
    "fit_graft",
    "fit_mappings",
    "levels_for",
    "load_dataset",
    "load_fashion_mnist",
    "make_trains",
    "repair_classifier",
    "sweep",
]
