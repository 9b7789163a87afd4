"""What literals mean, and which values each datatype holds (section 4 of OWL 2's structural specification)."""

import base64
import math
import re
import struct
from datetime import date
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError, canonicalize

from ..names import OWL, RDF, RDFS, XSD
from ..terms import Term
from . import patterns

INTEGER, DECIMAL, RATIONAL, REAL = range(4)
# Each kind of text is narrower than the next. Text with a language tag is of a kind of its own.
TEXTS = ("language", "NCName", "Name", "NMTOKEN", "token", "normalizedString", "string")
TAGGED = len(TEXTS)
FOURTEEN_HOURS = 14 * 3600
BOUNDS = {XSD + name for name in ("minInclusive", "minExclusive", "maxInclusive", "maxExclusive")}
LENGTHS = {XSD + name for name in ("length", "minLength", "maxLength")}
PATTERN, LANGUAGE_RANGE = XSD + "pattern", RDF + "langRange"


class DataValue(NamedTuple):
    """`position` is what facets compare: a number, an instant or a length. `kind` is the narrowest type that holds it.

    `identity` tells apart the values that are alike in both.
    """

    family: str
    position: Any = 0
    kind: int = 0
    identity: Any = None


class Space(NamedTuple):
    """The values of `family` with one of these kinds, from `low` to `high`."""

    family: str
    kinds: range = range(1)
    low: float = -math.inf
    high: float = math.inf


def _integers(low: float = -math.inf, high: float = math.inf) -> Space:
    return Space("number", range(INTEGER + 1), low, high)


_SIZED = {"long": 64, "int": 32, "short": 16, "byte": 8}
_SPACES = {
    OWL + "real": Space("number", range(REAL + 1)),
    OWL + "rational": Space("number", range(RATIONAL + 1)),
    XSD + "decimal": Space("number", range(DECIMAL + 1)),
    XSD + "integer": _integers(),
    XSD + "nonNegativeInteger": _integers(low=0),
    XSD + "positiveInteger": _integers(low=1),
    XSD + "nonPositiveInteger": _integers(high=0),
    XSD + "negativeInteger": _integers(high=-1),
    **{XSD + name: _integers(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) for name, bits in _SIZED.items()},
    **{f"{XSD}unsigned{name.title()}": _integers(0, 2**bits - 1) for name, bits in _SIZED.items()},
    **{XSD + name: Space(name) for name in ("float", "double", "boolean", "anyURI", "hexBinary", "base64Binary")},
    **{XSD + name: Space("text", range(kind + 1)) for kind, name in enumerate(TEXTS)},
    RDF + "PlainLiteral": Space("text", range(TAGGED + 1)),
    RDF + "langString": Space("text", range(TAGGED, TAGGED + 1)),
    XSD + "dateTime": Space("time", range(2)),  # of kind 0 with a time zone, and 1 without
    XSD + "dateTimeStamp": Space("time"),
    RDF + "XMLLiteral": Space("xml"),
}
_FACETS = {
    **dict.fromkeys(("number", "float", "double", "time"), BOUNDS),
    **dict.fromkeys(("hexBinary", "base64Binary"), LENGTHS),
    "anyURI": LENGTHS | {PATTERN},
    "text": LENGTHS | {PATTERN, LANGUAGE_RANGE},
}
_START = ("A-Z_a-z\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u0370-\u037d\u037f-\u1fff\u200c\u200d\u2070-\u218f\u2c00-\u2fef"
          "\u3001-\ud7ff\uf900-\ufdcf\ufdf0-\ufffd\U00010000-\U000effff")  # fmt: skip
_INNER = _START + "0-9.\xb7\u0300-\u036f\u203f\u2040-"
_TEXT_FORMS = (
    r"[a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*", f"[{_START}][{_INNER}]*", f"[:{_START}][:{_INNER}]*", f"[:{_INNER}]+",
    r"([^ \t\n\r]+( [^ \t\n\r]+)*)?", r"[^\t\n\r]*", r"(?s).*",
)  # fmt: skip
_DECIMAL = r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)"
_TIME = (
    r"(-?\d{4,})-(\d\d)-(\d\d)T([01]\d|2[0-3]|24(?=:00:00(?!\.0*[1-9]))):([0-5]\d):([0-5]\d(?:\.\d+)?)"
    r"(Z|[+-]\d\d:[0-5]\d)?"
)
# Outside OWL 2, and with several spellings for one value, so these cannot be compared as they are written.
_UNCOMPARABLE = {XSD + name for name in ("time", "duration", "dayTimeDuration", "yearMonthDuration")}


def standard_datatype(name: str) -> str | None:
    """The IRI of one of OWL 2's datatypes, from its short name."""
    return next((iri for iri in (*_SPACES, RDFS + "Literal") if iri.endswith(f"#{name}")), None)


def is_standard(iri: str) -> bool:
    return iri in _SPACES or iri == RDFS + "Literal"


def space_of(iri: str) -> Space:
    """A datatype outside OWL 2 is a family of its own."""
    return _SPACES.get(iri) or Space(iri)


def number(value: Fraction) -> DataValue:
    is_decimal = pow(10, value.denominator.bit_length(), value.denominator) == 0
    return DataValue("number", value, INTEGER if value.denominator == 1 else DECIMAL if is_decimal else RATIONAL)


def text(characters: str, language: str = "", family: str = "text") -> DataValue:
    if family != "text":
        return DataValue(family, len(characters), 0, (characters, ""))
    forms = enumerate(_TEXT_FORMS)
    kind = TAGGED if language else next(kind for kind, form in forms if re.fullmatch(form, characters))
    return DataValue(family, len(characters), kind, (characters, language.lower()))


def floating(family: str, value: float) -> DataValue:
    """Its identity is its rank among all of its family, in which -0 comes just before 0."""
    if math.isnan(value):
        return DataValue(family, None)
    form, whole, bits = ("f", "I", 32) if family == "float" else ("d", "Q", 64)
    try:
        packed = struct.pack(f">{form}", value)
    except OverflowError:
        return floating(family, math.copysign(math.inf, value))
    sign, size = divmod(struct.unpack(f">{whole}", packed)[0], 2 ** (bits - 1))
    return DataValue(family, struct.unpack(f">{form}", packed)[0], 0, -size - 1 if sign else size)


def _time(lexical: str) -> DataValue:
    if not (parts := re.fullmatch(_TIME, lexical, re.ASCII)):
        raise ValueError(lexical)
    year, month, day, hour, minute = map(int, parts.groups()[:5])
    cycles, year = divmod(year, 400)  # the calendar repeats, and Python's holds only some years
    days = date(400 + year, month, day).toordinal() + cycles * 146_097
    zone = parts[7] or "Z"
    offset = 0 if zone == "Z" else int(zone[0] + "1") * (int(zone[1:3]) * 3600 + int(zone[4:]) * 60)
    if abs(offset) > FOURTEEN_HOURS:
        raise ValueError(lexical)
    instant = days * 86_400 + hour * 3600 + minute * 60 + Fraction(parts[6]) - offset
    return DataValue("time", instant, 0 if parts[7] else 1, offset)


def _value(lexical: str, iri: str) -> DataValue | None:
    space, bare = space_of(iri), lexical.strip()
    match space.family:
        case "number":
            form = r"[+-]?[0-9]+/[0-9]+" if iri == OWL + "rational" else _DECIMAL if space.kinds[1:] else r"[+-]?[0-9]+"
            return number(Fraction(bare)) if re.fullmatch(form, bare) and iri != OWL + "real" else None
        case "float" | "double":
            is_number = re.fullmatch(rf"{_DECIMAL}([eE][+-]?[0-9]+)?|[+-]?INF|NaN", bare)
            return floating(space.family, float(bare)) if is_number else None
        case "boolean":
            return DataValue("boolean", identity=bare in ("true", "1")) if bare in ("true", "1", "false", "0") else None
        case "text" | "anyURI":
            return text(*lexical.rsplit("@", 1)) if iri == RDF + "PlainLiteral" else text(lexical, "", space.family)
        case "hexBinary" | "base64Binary":
            compact = "".join(bare.split())
            data = bytes.fromhex(compact) if space.family == "hexBinary" else base64.b64decode(compact, validate=True)
            return DataValue(space.family, len(data), 0, data)
        case "time":
            return _time(bare)
        case "xml":
            return DataValue("xml", identity=canonicalize(f"<a>{lexical}</a>", with_comments=True))
    is_comparable = iri not in _UNCOMPARABLE and iri != RDFS + "Literal"
    return DataValue(iri, identity=re.sub(r"[+-]00:00$", "Z", bare)) if is_comparable else None


@lru_cache(maxsize=100_000)
def value_of(literal: Term) -> DataValue | None:
    """None for a literal that is not of its own datatype."""
    try:
        value = _value(*literal)
    except (ValueError, ZeroDivisionError, ParseError):
        return None
    return value if value and holds(("datatype", literal[1], ()), value) else None


def is_well_formed(datatype: Term) -> bool:
    """Whether OWL 2 gives a meaning to each of its facets."""
    _, iri, facets = datatype
    family = space_of(iri).family
    for facet, literal in facets:
        if facet not in _FACETS.get(family, ()) or (bound := value_of(literal)) is None:
            return False
        if bound.family != (family if facet in BOUNDS else "number" if facet in LENGTHS else "text"):
            return False
        if facet in LENGTHS and (bound.kind != INTEGER or bound.position < 0):
            return False
        if facet == PATTERN and patterns.parsed(bound.identity[0]) is None:
            return False
    return True


def _in_language_range(tag: str, wanted: str) -> bool:
    """RFC 4647's extended filtering."""
    first, *rest = wanted.lower().split("-")
    later = "".join(rf"(-[^-]{{2,}})*-{re.escape(part)}" for part in rest if part != "*")
    return bool(re.fullmatch(f"{'[^-]+' if first == '*' else re.escape(first)}{later}(-.*)?", tag))


def satisfies(value: DataValue, facet: str, literal: Term) -> bool:
    bound = value_of(literal)
    assert bound is not None
    if facet == PATTERN:
        return patterns.matches(bound.identity[0], value.identity[0])
    if facet == LANGUAGE_RANGE:
        return _in_language_range(value.identity[1], bound.identity[0])
    if value.position is None or bound.position is None:  # NaN is neither above nor below anything
        return False
    position, limit = value.position, bound.position
    if value.family == "time" and value.kind != bound.kind and abs(position - limit) <= FOURTEEN_HOURS:
        return False  # a time with no zone could be on either side
    name = facet.removeprefix(XSD)
    if position == limit:
        return not name.endswith("Exclusive")
    return name != "length" and (position > limit) == name.startswith("min")


def holds(datatype: Term, value: DataValue) -> bool:
    """Whether a well-formed ("datatype", iri, facets) holds the value."""
    space = space_of(datatype[1])
    if value.family != space.family or value.kind not in space.kinds:
        return False
    in_bounds = value.family != "number" or space.low <= value.position <= space.high
    return in_bounds and all(satisfies(value, *facet) for facet in datatype[2])
