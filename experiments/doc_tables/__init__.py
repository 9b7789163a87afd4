"""A module for each section of docs/results.md. Importing one registers its tables."""

from . import audit, cadnn, check, comparison, discovery, frameworks, mapping, places, reasoner, review, speed, studies
from .rows import TABLES

__all__ = [
    "TABLES",
    "audit",
    "cadnn",
    "check",
    "comparison",
    "discovery",
    "frameworks",
    "mapping",
    "places",
    "reasoner",
    "review",
    "speed",
    "studies",
]
