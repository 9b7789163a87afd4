"""Yes-or-no columns such as `has_wing_color::brown`, as the values of one attribute."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

from ..data.readers.cells import value_name
from .columns import AttributeColumn

_OF_A_VALUE = re.compile(r"(?:has[_ ])?([^:]*[^\W_][^:]*)::([^:]*[^\W_][^:]*)", re.IGNORECASE)
_FEWEST_MEETINGS_BY_CHANCE = 3


def _spaced(text: str) -> str:
    return " ".join(text.replace("_", " ").split())


def _are_exclusive(values: Sequence[int], known: int) -> bool:
    """They never meet, though unrelated values would."""
    pairs = list(combinations(values, 2))
    by_chance = sum(one.bit_count() * other.bit_count() for one, other in pairs) / known.bit_count()
    return by_chance >= _FEWEST_MEETINGS_BY_CHANCE and not any(one & other for one, other in pairs)


def with_attributes_joined(columns: Sequence[AttributeColumn]) -> tuple[list[AttributeColumn], dict[str, str]]:
    """The columns, and for each new name the heading that it stands for.

    Columns become one only if they are blank in the same rows, since a blank must not be read as "no".
    """
    families: dict[str | int, list[AttributeColumn]] = defaultdict(list)
    headings = {}
    for place, column in enumerate(columns):
        parts = _OF_A_VALUE.fullmatch(column.heading)
        if parts and list(column.rows) == [" ".join(column.heading.split())]:
            ((heading, rows),) = column.rows.items()
            headings[name := value_name(_spaced(parts[1]), _spaced(parts[2]))] = heading
            families[_spaced(parts[1])].append(column._replace(rows={name: rows}))
        else:
            families[place].append(column)
    joined = []
    for attribute, family in families.items():
        values, known = {name: rows for column in family for name, rows in column.rows.items()}, family[0].known
        if isinstance(attribute, str) and len(values) == len(family) and all(c.known == known for c in family):
            family = [AttributeColumn(attribute, values, known, _are_exclusive(list(values.values()), known))]
        joined += family
    return joined, headings
