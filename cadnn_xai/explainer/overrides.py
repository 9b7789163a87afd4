"""Turn the interventions that a user names into values for a network's conceptual neurons."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from ..backends.network import Network
from ..errors import InputError, listing, suggest
from ..logic.entailment import entailed_labels
from ..logic.justify.ontology import Ontology
from ..scores import Schema

Interventions = Mapping[str, ArrayLike]
_ROUNDING = 1e-3


def _refuse(rows: np.ndarray, overrides: np.ndarray, names: np.ndarray, fault: str) -> None:
    if rows.any():
        row = int(rows.argmax())
        values = [f"{name}={value:g}" for name, value in zip(names, overrides[row], strict=True) if value == value]
        raise InputError(f"Image {row} cannot be given {listing(values)}: {fault}. Leave one of them unset.")


def _require_distributions(overrides: np.ndarray, schema: Schema, network: Network) -> None:
    names = np.array(schema.concepts)
    for columns in map(list, schema.group_columns):
        values = overrides[:, columns]
        _refuse(np.nansum(values, axis=1) > 1 + _ROUNDING, values, names[columns], "they exclude each other")
    for columns in (list(group.columns) for group in network.groups if group.exhaustive):
        values = overrides[:, columns]
        _refuse(values.sum(axis=1) < 1 - _ROUNDING, values, names[columns], "one of them always holds")


def _without_rivals(overrides: np.ndarray, schema: Schema, ontology: Ontology, network: Network) -> np.ndarray:
    """A concept that is set true also silences those of its level that the ontology then rules out."""
    names, certain = np.array(schema.concepts), np.where(np.isin(overrides, (0, 1)), overrides, np.nan)
    _refuse(~entailed_labels(ontology, schema.concepts, certain, [])[1], certain, names, "the ontology forbids it")
    for level in network.levels:
        if (true := certain[:, level] == 1).any():
            concepts = schema.concepts[level]
            ruled_out = entailed_labels(ontology, concepts, np.where(true, np.float32(1), np.nan), concepts)[0] == 0
            overrides[:, level][ruled_out & true.any(axis=1, keepdims=True) & np.isnan(overrides[:, level])] = 0
    return overrides


def overrides_for(
    intervene: Interventions, count: int, schema: Schema, ontology: Ontology, network: Network
) -> np.ndarray:
    """(count, M), with NaN for a concept that is left alone."""
    if not isinstance(intervene, Mapping):
        raise InputError(f"intervene maps concepts to values, such as {{{schema.concepts[0]!r}: True}}.")
    columns = {ontology.expression(name): column for column, name in enumerate(schema.concepts)}
    overrides = np.full((count, len(schema.concepts)), np.nan, np.float32)
    for name, value in intervene.items():
        if not ontology.knows(name) or ontology.expression(name) not in columns:
            raise InputError(
                f"{name!r} is not a concept here.{suggest(str(name), schema.concepts)} "
                f"They are: {listing(schema.concepts)}."
            )
        values = np.asarray(value)
        if values.dtype.kind not in "buif" or values.shape not in ((), (count,)) or ((values < 0) | (values > 1)).any():
            raise InputError(f"Set {name!r} to a bool, a probability, or one of those for each of the {count} images.")
        overrides[:, columns[ontology.expression(name)]] = values
    _require_distributions(overrides, schema, network)
    return _without_rivals(overrides, schema, ontology, network)
