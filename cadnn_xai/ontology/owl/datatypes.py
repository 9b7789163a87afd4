"""Data values for finite models. HermiT's own datatype code says what a literal means, so the engines cannot differ."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import Any

from .jvm import JavaError, hermit

Literal = tuple[str, str]
_XSD = "http://www.w3.org/2001/XMLSchema#"
_SPARE_TEXT = [(text, _XSD + "string") for text in ("a", "bb", "ccc")]


@lru_cache(maxsize=100_000)
def value_of(literal: Literal) -> Any:
    """The Java object for a literal, equal for equal values, or None if HermiT cannot read it."""
    try:
        return hermit("datatypes.DatatypeRegistry").parseLiteral(*literal)
    except JavaError:
        return None


@lru_cache(maxsize=10_000)
def value_space(datatype: tuple[Any, ...]) -> Any:
    """The values of a ("datatype", iri, facets) term, or None if it is outside OWL 2."""
    _, iri, facets = datatype
    registry = hermit("datatypes.DatatypeRegistry")
    try:
        bounds = [hermit("model.Constant").create(*literal) for _, literal in facets]
        restriction = hermit("model.DatatypeRestriction").create(iri, [facet for facet, _ in facets], bounds)
        registry.validateDatatypeRestriction(restriction)
        return registry.createValueSpaceSubset(restriction)
    except JavaError:
        return None


@lru_cache(maxsize=100_000)
def contains(data_range: tuple[Any, ...], literal: Literal) -> bool:
    match data_range:
        case ("top",):
            return True
        case ("not", inner):
            return not contains(inner, literal)
        case ("and", parts):
            return all(contains(part, literal) for part in parts)
        case ("or", parts):
            return any(contains(part, literal) for part in parts)
        case ("literal", other):
            return bool(value_of(other) == value_of(literal))
    return bool(value_space(data_range).containsDataValue(value_of(literal)))


def _numbers_around(literals: list[Literal]) -> list[str]:
    numbers = {0.0}
    for lexical, _ in literals:
        try:
            numbers.add(float(lexical))
        except ValueError:
            continue
    near = [number + step for number in sorted(numbers) for step in (0, 1, -1, 2, 0.5)]
    between = [(low + high) / 2 for low, high in pairwise(sorted(numbers))]
    return [f"{number:f}".rstrip("0").rstrip(".") for number in near + between]


def candidates(parts: Iterable[tuple[Any, ...]]) -> list[Literal]:
    """Distinct values worth trying for a property: those named in its ranges, some near their bounds, and spares.

    Too few candidates cost only time, since HermiT checks every answer of "no model".
    """
    found: list[Literal] = []
    bounds: list[Literal] = []
    kinds: list[str] = []
    for part in parts:
        if part[0] == "literal":
            found.append(part[1])
        elif part[0] == "datatype":
            kinds.append(part[1])
            bounds += [literal for _, literal in part[2]]
    forms = [*_numbers_around(bounds), "true", "false", "2000-01-01T00:00:00Z"]
    for kind in dict.fromkeys(kinds):
        found += [(form, kind) for form in forms]
    distinct: list[Literal] = []
    seen: set[Any] = set()
    for literal in found + bounds + _SPARE_TEXT:
        value = value_of(literal)
        # Java's equality, with the class beside it: Python would equate the integer 1 and the double 1.0.
        key = None if value is None else (type(value), value)
        if key is not None and key not in seen:
            seen.add(key)
            distinct.append(literal)
    return distinct
