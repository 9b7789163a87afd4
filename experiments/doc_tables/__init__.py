"""A module for each page of results. Importing one registers its tables."""

from . import audit, benchmarks, cadnn, comparison, label_tables, mapping, report, streaming
from .rows import TABLES

__all__ = ["TABLES", "audit", "benchmarks", "cadnn", "comparison", "label_tables", "mapping", "report", "streaming"]
