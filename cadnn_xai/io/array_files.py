"""Nested sequences and dataclasses of arrays and plain values, in one file that holds no code."""

import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np


def _outline(value: Any, arrays: list[np.ndarray]) -> Any:
    if isinstance(value, np.ndarray):
        arrays.append(value)
        return {"array": len(arrays)}
    if is_dataclass(value):
        value = [getattr(value, field.name) for field in fields(value)]
    return [_outline(part, arrays) for part in value] if isinstance(value, list | tuple) else value


def as_arrays(value: Any) -> list[np.ndarray]:
    """The first holds all that is no array, as JSON."""
    arrays: list[np.ndarray] = []
    return [np.frombuffer(json.dumps(_outline(value, arrays)).encode(), np.uint8), *arrays]


def write_arrays(file: Path, value: Any) -> None:
    np.savez(file, *as_arrays(value))


def read_arrays(file: Path) -> Any:
    """With lists in place of tuples and dataclasses."""
    with np.load(file, allow_pickle=False) as saved:
        return json.loads(saved["arr_0"].tobytes(), object_hook=lambda entry: saved[f"arr_{entry['array']}"])
