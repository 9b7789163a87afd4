"""Explain Keras image classifiers in terms of an OWL ontology, post-hoc or by design.

Only the names in `__all__`, and their members that `docs/reference.md` lists, are public. Each is imported on first
use, so that reasoning never waits for TensorFlow.
"""

from importlib import import_module
from typing import Any

_MODULES = {
    "ConceptDataset": "datasets.dataset",
    "Explainer": "explainer.explainer",
    "Explanation": "justification.explanation",
    "InputError": "errors",
    "InputWarning": "errors",
    "Justifier": "justification.justifier",
    "Level": "networks.cadnn",
    "Ontology": "justification.ontology",
    "build_cadnn": "networks.cadnn",
    "build_classifier": "networks.backbones",
    "build_mapping_network": "networks.mapping",
    "compare": "study.compare",
    "evaluate": "audit.evaluate",
    "fit_cadnn": "explainer.fit_cadnn",
    "fit_classifier": "explainer.fit_cadnn",
    "fit_mappings": "explainer.fit_mappings",
    "levels_for": "explainer.architectures",
    "load_dataset": "datasets.label_table",
    "load_fashion_mnist": "datasets.fashion",
    "make_trains": "datasets.trains.generator",
    "sweep": "study.sweep",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
