"""The trials of a sweep, read from its TOML or JSON file."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from itertools import product
from pathlib import Path
from typing import Any

from ..data.sources import BUILT_IN, Source
from ..errors import InputError, require_choice, require_positive, require_seed
from ..io.files import PathLike, decode, read_bytes
from ..io.tables import read_names
from .recipe import Recipe

METHODS = ("post-hoc", "cadnn", "cadnn-faithful", "graft")
_ON_A_CLASSIFIER = ("post-hoc", "graft")
MOST_TRIALS = 10_000
_KINDS: dict[str, Any] = {
    "data": str, "ontology": str, "images": str, "resize": str, "aliases": dict, "backbone": str, "epochs": int,
    "class_column": str, "validation": str, "test": str, "group": str, "minus_one": str, "means_none": [str],
    "classes": [str], "concepts": [str], "ignore": [str], "image_shape": [int],
    "stages": int, "freeze": int, "crop": float | int, "augment": [str], "balance": float | int, "batch_size": int,
    "learning_rate": float | int,
    "methods": [str], "architectures": [str], "label_budgets": [int | str], "seeds": [int],
}  # fmt: skip


@dataclass(frozen=True)
class Trial:
    """`architecture` is None for methods on a plain classifier, and `label_budget` is None for all labels."""

    method: str
    architecture: str | None
    label_budget: int | None
    seed: int

    @classmethod
    def of(cls, method: str, label_budget: int | None, seed: int, architecture: str = "cadnn") -> "Trial":
        return cls(method, None if method in _ON_A_CLASSIFIER else architecture, label_budget, seed)

    @property
    def name(self) -> str:
        parts = (self.method, self.architecture, f"labels-{self.label_budget or 'all'}", f"seed-{self.seed}")
        return "_".join(filter(None, parts))


@dataclass(frozen=True)
class Grid:
    source: Source
    recipe: Recipe
    trials: list[Trial]


def _checked(key: str, value: Any) -> Any:
    require_choice("key", key, _KINDS)
    kind = _KINDS[key]
    values = value if isinstance(kind, list) and isinstance(value, list) else [value]
    if not values or not all(
        isinstance(v, kind[0] if isinstance(kind, list) else kind) and not isinstance(v, bool) for v in values
    ):
        wanted = f"a list of {kind[0]}" if isinstance(kind, list) else kind
        raise InputError(f"{key} is {value!r}, but it must be {str(wanted).replace('<class ', '').replace('>', '')}.")
    return values if isinstance(kind, list) else value


def _grid(config: Mapping[str, Any], folder: Path) -> Grid:
    values = {key: _checked(key, value) for key, value in config.items()}
    methods, architectures = values.pop("methods", METHODS), values.pop("architectures", ["cadnn"])
    budgets, seeds = values.pop("label_budgets", ["all"]), values.pop("seeds", [0])
    for method in methods:
        require_choice("method", method, METHODS)
    if any(budget != "all" and not (isinstance(budget, int) and budget > 1) for budget in budgets):
        raise InputError(f'label_budgets is {budgets}, but each must be a number above 1, or "all".')
    for seed in seeds:
        require_seed(seed)
    require_positive(epochs=values.get("epochs"))
    if (count := len(methods) * len(architectures) * len(budgets) * len(seeds)) > MOST_TRIALS:
        raise InputError(f"it has {count:,} trials; the limit is {MOST_TRIALS:,}. Split it.")
    trials = [
        Trial.of(method, None if budget == "all" else budget, seed, architecture)
        for seed, method, architecture, budget in product(seeds, methods, architectures, budgets)
    ]
    for key in ("data", "ontology", "images", "validation", "test"):
        if key in values and values[key] not in BUILT_IN:
            values[key] = str(folder / values[key])
    for key in ("classes", "concepts", "ignore"):
        if len(values.get(key, ())) == 1 and values[key][0].startswith("@"):
            values[key] = read_names(folder / values[key][0][1:])
    recipe = Recipe(**{own.name: values.pop(own.name) for own in fields(Recipe) if own.name in values})
    return Grid(Source(**values), recipe, list(dict.fromkeys(trials)))


def read_grid(config: PathLike | Mapping[str, Any]) -> Grid:
    """Paths in a file are relative to it."""
    if isinstance(config, Mapping):
        return _grid(config, Path())
    path = Path(config)
    text = decode(read_bytes(path, 1 << 20), path)
    try:
        return _grid(json.loads(text) if text.lstrip().startswith("{") else tomllib.loads(text), path.parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f'{path}: is not TOML or JSON ({error}). A line looks like: methods = ["cadnn"]') from error
