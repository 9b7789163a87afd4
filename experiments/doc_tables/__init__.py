"""A module for each page of results. Importing one registers its tables."""

from . import benchmarks, cadnn, comparison, label_tables, mapping
from .rows import TABLES

__all__ = ["TABLES", "benchmarks", "cadnn", "comparison", "label_tables", "mapping"]
