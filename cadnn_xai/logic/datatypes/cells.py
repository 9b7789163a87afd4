"""Cut all data values into the cells that some data ranges can tell apart, and count the values in each.

The ranges then matter only as sets of cells. So a SAT solver needs just a few values from each cell, and HermiT can be
given ranges of integers in their place.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import combinations, pairwise
from typing import NamedTuple

from ..terms import Term, atoms, fold, signed_atoms
from . import patterns, values
from .values import LANGUAGE_RANGE, PATTERN, TAGGED, DataValue

MANY = 10**7  # more values than any cardinality that can be reasoned with
_TIME_ZONES = 1_681
_MOST_OPEN_FACETS = 8
# By kind, how many texts have no character, and how many have one.
_SHORT_TEXTS = ([0, 0, 0, 0, 1, 0, 0, MANY], [52, MANY, 1, 127, MANY, 1, 3, MANY])
_SOME_TEXTS = ("", "a", "b", "A", "0", "1", "?", " ", "ab", "a b", "abc", "a1-_", "abcdefghijklmnopqrstuvwxyz")


class Cell(NamedTuple):
    """`size` values that are in just the datatypes and literals of `inside`.

    A cell that is not `certain` may have fewer values, or none: patterns are tried on examples, and are not solved.
    """

    inside: frozenset[Term]
    size: int
    certain: bool = True

    def is_in(self, data_range: Term) -> bool:
        return fold(data_range, lambda atom, holds: (atom in self.inside) == holds, all, any)


# One value of a cell.
Slot = tuple[Cell, int]


def _numbers(points: list[Fraction]) -> Iterator[tuple[DataValue, int]]:
    yield from ((values.number(point), 1) for point in points)
    for low, high in pairwise([points[0] - MANY - 1, *points, points[-1] + MANY + 1]):
        for kind in range(values.REAL + 1):
            yield DataValue("number", (low + high) / 2, kind), MANY if kind else math.ceil(high) - math.floor(low) - 1


def _floats(family: str, points: list[float]) -> Iterator[tuple[DataValue, int]]:
    ends = {values.floating(family, point) for point in (*points, -math.inf, -0.0, 0.0, math.inf)}
    ranked = sorted(ends, key=lambda value: value.identity)
    yield from ((value, 1) for value in (*ranked, values.floating(family, math.nan)))
    for low, high in pairwise(ranked):
        edges = [Fraction(max(min(end.position, 10**400), -(10**400))) for end in (low, high)]
        yield DataValue(family, sum(edges) / 2), high.identity - low.identity - 1


def _times(points: list[Fraction]) -> Iterator[tuple[DataValue, int]]:
    points = sorted({point + hours * values.FOURTEEN_HOURS for point in points for hours in (-1, 0, 1)})
    for kind, zones in enumerate((_TIME_ZONES, 1)):
        yield from ((DataValue("time", point, kind), zones) for point in points)
        for low, high in pairwise([points[0] - 1, *points, points[-1] + 1]):
            yield DataValue("time", (low + high) / 2, kind), MANY


def _by_length(family: str, points: list[int]) -> Iterator[tuple[DataValue, int]]:
    for length in sorted({0, 1, 2, 3, *points, *(point + 1 for point in points)}):
        if family == "text":
            sizes = _SHORT_TEXTS[length] if length < 2 else [MANY] * (TAGGED + 1)
        else:
            sizes = [(MANY if family == "anyURI" else 256) ** min(length, 3)]
        yield from ((DataValue(family, length, kind), size) for kind, size in enumerate(sizes))


def _regions(family: str, datatypes: Sequence[Term], named: Iterable[DataValue]) -> Iterator[tuple[DataValue, int]]:
    """Cuts a family into parts that no bound or length divides. Gives a value like those of each, and their number."""
    facets = [
        literal for _, _, pairs in datatypes for facet, literal in pairs if facet not in (PATTERN, LANGUAGE_RANGE)
    ]
    points = {value.position for value in (*map(values.value_of, facets), *named) if value} - {None}
    if family == "number":
        edges = [edge for datatype in datatypes for edge in values.space_of(datatype[1])[2:] if math.isfinite(edge)]
        return _numbers(sorted({Fraction(point) for point in (0, *points, *edges)}))
    if family in ("float", "double"):
        return _floats(family, list(points))
    if family == "time":
        return _times([Fraction(0), *points])
    if family in ("text", "anyURI", "hexBinary", "base64Binary"):
        return _by_length(family, list(map(int, points)))
    return iter([(DataValue(family), 2 if family == "boolean" else MANY)])


def _examples(family: str, datatypes: Sequence[Term]) -> set[DataValue]:
    texts, tags = set(_SOME_TEXTS), {"", "x"}
    for facet, literal in {facet for datatype in datatypes for facet in datatype[2]}:
        bound = values.value_of(literal)
        assert bound is not None
        if facet == PATTERN:
            texts.update(patterns.examples(bound.identity[0]))
        elif facet == LANGUAGE_RANGE:
            tags.add(bound.identity[0].replace("*", "en"))
        elif bound.position < 1_000:
            texts.update(letter * (int(bound.position) + more) for letter in "aA0" for more in (0, 1))
    return {values.text(text, tag, family) for text in texts for tag in tags}


def _family_cells(family: str, datatypes: list[Term], named: dict[DataValue, list[Term]]) -> Iterator[Cell]:
    open_ones = [
        datatype for datatype in datatypes if any(facet in (PATTERN, LANGUAGE_RANGE) for facet, _ in datatype[2])
    ]
    known = {*named, *(_examples(family, datatypes) if open_ones else ())}
    for value in known:
        yield Cell(
            frozenset([*named.get(value, ()), *(datatype for datatype in datatypes if values.holds(datatype, value))]),
            1,
        )
    is_float = family in ("float", "double")
    taken = Counter(value if is_float else value._replace(identity=None) for value in known)
    for value, size in _regions(family, datatypes, known):
        if (left := size - taken[value]) <= 0:
            continue
        closed = [datatype for datatype in datatypes if datatype not in open_ones and values.holds(datatype, value)]
        possible = [
            (kind, iri, facets)
            for kind, iri, facets in open_ones
            if values.holds((kind, iri, [pair for pair in facets if pair[0] not in (PATTERN, LANGUAGE_RANGE)]), value)
        ]
        if len(possible) > _MOST_OPEN_FACETS:
            yield UNKNOWN
            continue
        for count in range(len(possible) + 1):
            for chosen in combinations(possible, count):
                yield Cell(frozenset([*closed, *chosen]), left, not possible)


# Among the cells, says that some are missing: there were too many patterns to list their combinations.
UNKNOWN = Cell(frozenset([("unknown",)]), 1, False)


@lru_cache(maxsize=1_000)
def cells(ranges: frozenset[Term]) -> tuple[Cell, ...]:
    """Every value is in one of the cells. The last is in no datatype at all."""
    datatypes: dict[str, list[Term]] = defaultdict(list)
    named: dict[str, dict[DataValue, list[Term]]] = defaultdict(dict)
    for part in set(atoms(*ranges)):
        if part[0] == "datatype":
            datatypes[values.space_of(part[1]).family].append(part)
        elif part[0] == "literal" and (value := values.value_of(part[1])):
            named[value.family].setdefault(value, []).append(part)
    sizes: Counter[tuple[frozenset[Term], bool]] = Counter()
    for family in {*datatypes, *named}:
        for cell in _family_cells(family, datatypes[family], named[family]):
            sizes[cell.inside, cell.certain] += cell.size
    inhabited = [Cell(inside, min(size, MANY), certain) for (inside, certain), size in sizes.items() if inside]
    return (*sorted(inhabited, key=lambda cell: (sorted(cell.inside), cell.certain)), Cell(frozenset(), MANY))


@lru_cache(maxsize=1_000)
def _told_apart(ranges: frozenset[Term], certain: bool) -> tuple[list[Cell], bool]:
    """One cell for all those that are in the same ranges, and whether none is missing."""
    merged: dict[tuple[bool, ...], Cell] = {}
    for cell in cells(ranges):
        if cell.certain or not certain:
            first = merged.get(key := tuple(map(cell.is_in, ranges)))
            merged[key] = first._replace(size=first.size + cell.size) if first else cell
    return list(merged.values()), all(cell.inside != UNKNOWN.inside for cell in cells(ranges))


def pools(statements: Iterable[Term], most: int, certain: bool) -> dict[str, list[Slot] | None]:
    """For each data property, enough values for any model of the statements, as long as none demands above `most`.

    With `certain`, only values that are known to exist. Without, None where the values might not be enough.
    """
    uses: dict[str, list[tuple[int, Term]]] = defaultdict(list)
    linked: set[str] = set()
    for statement in statements:
        if statement[0] in ("data sub", "data apart"):
            linked.update(statement[1:])
        for part, positive in signed_atoms(statement, nested=True):
            if part[0] == "values":
                uses[part[2]].append((part[1] * positive, part[3]))
    by_property: dict[str, list[Slot] | None] = {}
    for group in (linked, *({name} for name in uses if name not in linked)):
        parts = [part for name in group for part in uses.get(name, ())]
        count = max((demanded for demanded, _ in parts), default=0)
        distinct, are_all = _told_apart(frozenset(data_range for _, data_range in parts), certain)
        slots = [(cell, at) for cell in distinct for at in range(min(cell.size, min(count, most) * len(group)))]
        is_enough = count <= most and are_all
        by_property |= dict.fromkeys(group, slots if certain or is_enough else None)
    return by_property
