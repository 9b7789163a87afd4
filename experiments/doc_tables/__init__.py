"""A module for each page of results. Importing one registers its tables."""

from . import benchmarks, cadnn, comparison, mapping
from .rows import TABLES

__all__ = ["TABLES", "benchmarks", "cadnn", "comparison", "mapping"]
