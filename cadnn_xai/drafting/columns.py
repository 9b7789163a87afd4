"""The concepts or classes that a column holds, told from its cells alone."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..data.readers.cells import coded, folded, is_blank, none_advice, sounds_like_none, truth, value_name, values_in
from ..errors import InputError
from ..io.tables import Table
from ..logic.propagation import as_bits, union

MOST_VALUES = 100
OWL_CLASSES = {"Thing", "Nothing"}
_LONGEST_VALUE = 60
_NUMBER = re.compile(r"[-+]?[\d.,]*\d(e[-+]?\d+)?\s*%?", re.IGNORECASE)
_QUANTITY = re.compile(
    rf"[<>≤≥~]?\s*{_NUMBER.pattern}\s*([cmkµ]?[mgl]|px|y|yrs?|(year|month|week|day)s?)?", re.IGNORECASE
)
_MOST_NUMBERED_VALUES = 12
_WHOLE_NUMBER = re.compile(r"-?\d+([.,]0)?")


class AttributeColumn(NamedTuple):
    """`rows` has, for each name, the rows where it holds, as the bits of an integer. `known` has those not blank."""

    heading: str
    rows: dict[str, int]
    known: int
    exclusive: bool

    def values(self) -> list[str]:
        """The names without the heading."""
        return [name.removeprefix(value_name(self.heading, "") + " ") for name in self.rows]

    def with_none(self) -> int:
        """The rows that are not blank, and have none of the names."""
        return self.known & ~union(self.rows.values())


def _column(heading: str, codes: np.ndarray, names: Sequence[list[str] | None], exclusive: bool) -> AttributeColumn:
    """`names` has those that each distinct cell gives, or None for a blank. The commonest spelling of a name wins."""
    spellings: dict[str, Counter[str]] = {}
    cells: dict[str, list[int]] = {}
    for code, (in_cell, count) in enumerate(zip(names, np.bincount(codes).tolist(), strict=True)):
        for name in in_cell or ():
            spellings.setdefault(folded(name), Counter())[" ".join(name.split())] += count
            cells.setdefault(folded(name), []).append(code)
    rows = {spellings[key].most_common(1)[0][0]: as_bits(np.isin(codes, naming)) for key, naming in cells.items()}
    return AttributeColumn(
        heading, rows, as_bits(np.array([in_cell is not None for in_cell in names])[codes]), exclusive
    )


def column_of_labels(heading: str, names: Sequence[str], labels: np.ndarray, exclusive: bool) -> AttributeColumn:
    """From (rows, names) labels. A row that lacks one of them is blank."""
    known = ~np.isnan(labels).any(axis=1)
    rows = {name: as_bits(known & (column == 1)) for name, column in zip(names, labels.T, strict=True)}
    return AttributeColumn(heading, rows, as_bits(known), exclusive)


def _names_in(cell: str) -> list[str]:
    return values_in(cell) if re.search(r"[;|]", cell) else [cell]


def _lists(
    table: Table, heading: str, means_none: Sequence[str], split: Callable[[str], list[str]] = _names_in
) -> AttributeColumn | None:
    """A column in which cells join names with a bar or a semicolon, so that several can hold at once."""
    cells, codes = coded(table.column(heading))
    parts = list(map(split, cells))
    nones = set(map(folded, means_none))
    together = {folded(name) for in_cell in parts if len(in_cell) > 1 for name in in_cell}
    if not together and not nones.intersection(map(folded, cells)):
        return None
    for cell in cells:
        if sounds_like_none(cell) and folded(cell) not in nones | together:
            raise InputError(f"{table.path}: {table.place_of(heading, cell)}: {cell!r} is unclear.{none_advice(cell)}")
    names = [
        None
        if is_blank(cell) and folded(cell) not in nones
        else [name for name in in_cell if folded(name) not in nones]
        for cell, in_cell in zip(cells, parts, strict=True)
    ]
    return _column(heading, codes, names, exclusive=False)


def class_names(table: Table, heading: str, means_none: Sequence[str]) -> AttributeColumn:
    """Codes and yes or no say nothing by themselves, and OWL has names of its own. Those get their heading."""
    cells, codes = coded(table.column(heading))
    bare = not all(is_blank(cell) or truth(cell) is not None or _NUMBER.fullmatch(cell) for cell in cells)
    bare = bare and OWL_CLASSES.isdisjoint(cells)
    names = [None if is_blank(cell) else [cell if bare else value_name(heading, cell)] for cell in cells]
    alone = set(map(folded, cells))

    def classes_in(cell: str) -> list[str]:
        """ "Salt & pepper" is one class, unless salt and pepper are classes too."""
        parts = values_in(cell)
        return parts if cell.startswith("[") or (parts and alone.issuperset(map(folded, parts))) else _names_in(cell)

    return _lists(table, heading, means_none, classes_in) or _column(heading, codes, names, exclusive=True)


def _are_measurements(values: Sequence[str], filled: int, per_class: bool) -> bool:
    """A few words among numbers, such as "refused" among ages, do not make a category of them."""
    numbers = list(filter((_NUMBER if per_class else _QUANTITY).fullmatch, values))
    if len(numbers) <= len(values) / 2:
        return False
    if len(numbers) > _MOST_NUMBERED_VALUES or any(re.search(r"[.,]\d*[1-9]", number) for number in numbers):
        return True
    are_bare = all(map(_NUMBER.fullmatch, values))
    return are_bare and (not all(map(_WHOLE_NUMBER.fullmatch, values)) or len(values) == filled > 3)


def attribute(table: Table, heading: str, means_none: Sequence[str], per_class: bool) -> AttributeColumn | str:
    """A column's concepts, or the reason that it has none."""
    cells, codes = coded(table.column(heading))
    values = [cell for cell in cells if not is_blank(cell)]
    filled = int(np.array([not is_blank(cell) for cell in cells])[codes].sum())
    if not values:
        return "is empty"
    if all(truth(cell) in (0, 1) for cell in values):
        names = [None if is_blank(cell) else [heading] if truth(cell) else [] for cell in cells]
        column = _column(heading, codes, names, exclusive=False)
        return column if column.rows else column._replace(rows={" ".join(heading.split()): 0})
    if _are_measurements(values, filled, per_class):
        return "holds measurements or serial numbers"
    if max(map(len, values)) > _LONGEST_VALUE and len(values) > filled / 2:
        return "holds free text"
    if not per_class and len(values) > MOST_VALUES**2:  # too many even for lists of names
        return "holds free text or identifiers"
    given = [None if is_blank(cell) else [value_name(heading, value) for value in values_in(cell)] for cell in cells]
    exclusive = all(named is None or len(named) == 1 for named in given)
    column = _lists(table, heading, means_none) or _column(heading, codes, given, exclusive)
    if not column.rows:
        return "is empty"
    if not per_class and (len(column.rows) > MOST_VALUES or len(column.rows) > max(4, filled / 2)):
        return "holds free text or identifiers"
    return "has one value" if column.exclusive and len(column.rows) == 1 else column
