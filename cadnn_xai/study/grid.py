"""The trials of a sweep, read from its TOML or JSON file."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from ..data.edits.edit import Edit, as_edits
from ..data.sources import BUILT_IN, Source
from ..errors import InputError, require_choice, require_positive, require_seed
from ..io.files import PathLike, decode, read_bytes
from ..io.tables import read_names
from ..training.options import TRAINING_OPTIONS, Names, Number, Option, TrainingOptions, completed

METHODS = ("post-hoc", "cadnn", "cadnn-faithful", "graft")
_ON_A_CLASSIFIER = ("post-hoc", "graft")
MOST_TRIALS = 10_000
_NUMBER = float | int
_KIND_NAMES = {str: "text", int: "a whole number", _NUMBER: "a number", bool: "true or false", dict: "a table",
               int | str: 'a number or "all"'}  # fmt: skip


def _kind_of(option: Option) -> Any:
    if isinstance(option, Number):
        return int if option.whole else _NUMBER
    return [str] if isinstance(option, Names) else str


# A kind in brackets stands for a list of it.
_KINDS: dict[str, Any] = {
    "methods": [str], "architectures": [str], "label_budgets": [int | str], "seeds": [int],
    "data": str, "ontology": str, "aliases": dict, "skip_missing_imports": bool,
    "validation": str, "test": str, "group": str,
    "class_column": str, "classes": [str], "concepts": [str], "ignore": [str], "minus_one": str, "means_none": [str],
    "corrections": [str], "images": str, "image_shape": [int], "resize": str, "white_level": int,
    "parts": str, "concept_parts": str, "masks": str, "crop_to_masks": bool,
    "edit": [str], "pairs": str,
    **{name: _kind_of(option) for name, option in TRAINING_OPTIONS.items()},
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
    training: TrainingOptions
    edits: list[Edit]
    pairs: Path | None
    trials: list[Trial]


def _checked(key: str, value: Any) -> Any:
    require_choice("key", key, _KINDS)
    is_list = isinstance(_KINDS[key], list)
    kind = _KINDS[key][0] if is_list else _KINDS[key]
    values = value if is_list and isinstance(value, list) else [value]
    if not values or not all(isinstance(v, kind) and isinstance(v, bool) == (kind is bool) for v in values):
        raise InputError(f"{key} is {value!r}, but it must be {'a list, each item ' * is_list}{_KIND_NAMES[kind]}.")
    return values if is_list else value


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
    require_positive(white_level=values.get("white_level"))
    if (count := len(methods) * len(architectures) * len(budgets) * len(seeds)) > MOST_TRIALS:
        raise InputError(f"it has {count:,} trials; the limit is {MOST_TRIALS:,}. Split it.")
    trials = [
        Trial.of(method, None if budget == "all" else budget, seed, architecture)
        for seed, method, architecture, budget in product(seeds, methods, architectures, budgets)
    ]
    for key in ("data", "ontology", "images", "validation", "test", "parts", "concept_parts"):
        if key in values and values[key] not in BUILT_IN:
            values[key] = str(folder / values[key])
    for key in ("classes", "concepts", "ignore"):
        if len(values.get(key, ())) == 1 and values[key][0].startswith("@"):
            values[key] = read_names(folder / values[key][0][1:])
    values["corrections"] = [folder / table for table in values.get("corrections", ())]
    values["part_points"] = values.pop("parts", None)
    edits = as_edits(values.pop("edit", None), folder)
    pairs = folder / values.pop("pairs") if "pairs" in values else None
    source = Source(**{key: value for key, value in values.items() if key not in TRAINING_OPTIONS})
    return Grid(source, completed(values), edits, pairs, list(dict.fromkeys(trials)))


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
