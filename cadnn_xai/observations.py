"""From one concept's value to an observation. It does without NumPy, which is slow to import."""

import numbers
from collections.abc import Iterable
from typing import Any

from .errors import InputError

READINGS = ("threshold", "joint")
THRESHOLD = 0.5
# True, false, a probability, or None for unknown.
Value = bool | float | None


def as_probability(name: str, value: Any) -> float | None:
    if type(value) in (bool, float) and 0 <= value <= 1:  # nearly every value, and the checks below are slow
        return float(value)
    value = value.item() if getattr(value, "ndim", None) == 0 else value
    if value is None or (isinstance(value, numbers.Real) and value != value):
        return None
    if not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{name!r} is {value!r}. Give true, false, a probability from 0 to 1, or null for unknown.")
    return float(value)


def observed(probability: float | None, threshold: float = THRESHOLD) -> bool | None:
    return None if probability is None else probability >= threshold


def require_thresholds(thresholds: Iterable[Any]) -> None:
    for threshold in thresholds:
        if not (isinstance(threshold, numbers.Real) and 0 < float(threshold) < 1):
            raise InputError(f"A threshold lies between 0 and 1, but it is {threshold!r}.")
