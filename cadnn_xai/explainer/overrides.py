"""Turn the interventions that a user names into values for a network's conceptual neurons."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError, listing, suggest
from ..justify.ontology import Ontology
from ..scores import Schema

Interventions = Mapping[str, ArrayLike]


def overrides_for(intervene: Interventions, count: int, schema: Schema, ontology: Ontology) -> np.ndarray:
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
    return overrides
