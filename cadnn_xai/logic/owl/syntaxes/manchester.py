"""Parse class expressions in Manchester syntax, as W3C defines it. Keywords may be in any letter case.

W3C's are in lower case, so where a name may stand, `AND` or `Inverse` is the entity of that name if there is one.
"""

import re
from collections.abc import Callable
from typing import TypeVar

from ...names import RDF, XSD
from ..structure import Malformed, Node, literal, make, side_of
from .functional import unescaped

TOKEN = re.compile(
    r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"(?:@[\w-]+)?|<[^<>\s=\d][^<>\s]*>|\^\^|[<>]=?|[(){}\[\],]|[^\s(){}\[\],^<>]+|\S""",
    re.DOTALL,
)
CONNECTIVES = {"and", "or", "not", "that", "inverse", "self"}
RESTRICTIONS = {"some": "SomeValuesFrom", "only": "AllValuesFrom", "value": "HasValue", "min": "MinCardinality",
                "max": "MaxCardinality", "exactly": "ExactCardinality", "self": "HasSelf"}  # fmt: skip
FACETS = {
    ">=": XSD + "minInclusive", ">": XSD + "minExclusive", "<=": XSD + "maxInclusive", "<": XSD + "maxExclusive",
    **{name: XSD + name for name in ("length", "minLength", "maxLength", "pattern", "totalDigits", "fractionDigits")},
    "langRange": RDF + "langRange",
}  # fmt: skip
NUMBERS = {
    "integer": re.compile(r"[+-]?[0-9]+"),
    "decimal": re.compile(r"[+-]?[0-9]*\.[0-9]+"),
    "float": re.compile(r"[+-]?([0-9]+|[0-9]*\.[0-9]+)([eE][+-]?[0-9]+)?[fF]"),
    "double": re.compile(r"[+-]?([0-9]+|[0-9]*\.[0-9]+)[eE][+-]?[0-9]+"),
    "boolean": re.compile("true|false"),
}
PROPERTIES = ("ObjectProperty", "DataProperty")
# From a token, the kinds of entity that may stand there, and whether it is inside a restriction.
Resolver = Callable[[str, tuple[str, ...], bool], Node]
Item = TypeVar("Item")


class Parser:
    """`resolve` raises an error for a name that it does not know. `is_name` says if it knows one as it is spelt."""

    def __init__(self, tokens: list[str], resolve: Resolver, is_name: Callable[[str], bool]) -> None:
        self._tokens, self._resolve, self._is_name = tokens, resolve, is_name
        self.position = 0
        self._restrictions = 0

    def peek(self, ahead: int = 0) -> str:
        return self._tokens[self.position + ahead] if self.position + ahead < len(self._tokens) else ""

    def take(self) -> str:
        if not (token := self.peek()):
            raise self.wrong()
        self.position += 1
        return token

    def accept(self, *words: str) -> bool:
        is_next = self.peek().casefold() in words
        self.position += is_next
        return is_next

    def expect(self, word: str) -> None:
        if not self.accept(word):
            raise self.wrong()

    def wrong(self) -> Malformed:
        return Malformed(f"it goes wrong at {self.peek()!r}" if self.peek() else "it goes wrong at its end")

    def listed(self, read: Callable[[], Item], *separators: str) -> list[Item]:
        items = [read()]
        while self.accept(*separators or (",",)):
            items.append(read())
        return items

    def _keyword(self) -> str:
        """The next token as a keyword would be spelt, unless it is a name."""
        token = self.peek()
        return token if token.casefold() in CONNECTIVES and self._is_name(token) else token.casefold()

    def accept_unless_a_name(self, word: str) -> bool:
        return self._keyword() == word and self.accept(word)

    def _at_an_end(self) -> bool:
        token = self._keyword()
        return token in ("", ")", "}", "]", ",", "and", "or", "that") or token.endswith(":")

    def entity(self, *kinds: str) -> Node:
        if self._at_an_end() or self.peek()[0] in '({["^':
            raise self.wrong()
        return self._resolve(self.take(), kinds, self._restrictions > 0)

    def link(self) -> Node:
        if not self.accept_unless_a_name("inverse"):
            return self.entity(*PROPERTIES)
        bracketed = self.accept("(")
        inverse = make("ObjectInverseOf", [self.entity("ObjectProperty")])
        if bracketed:
            self.expect(")")
        return inverse

    def individual(self) -> Node:
        return self.entity("NamedIndividual")

    def literal(self, compared_with: str = "") -> Node:
        token = self.peek()
        for name, form in NUMBERS.items():
            if form.fullmatch(token):
                self.take()
                # No bound of another type is allowed on these two, so `double[> 2.5]` can mean only one thing.
                datatype = compared_with if compared_with in (XSD + "float", XSD + "double") else XSD + name
                return literal(token.rstrip("fF") if name == "float" else token, datatype)
        text, quote, language = token[1:].rpartition('"')
        if token[:1] != '"' or not quote:
            raise self.wrong()
        self.take()
        datatype = self.entity("Datatype")[1] if self.accept("^^") else XSD + "string"
        return literal(unescaped(text), datatype, language[1:])

    def expression(self, side: str = "Object") -> Node:
        """A class expression, or for the side `Data` a data range."""
        options, parts = list[list[Node]](), [self._primary(side)]
        while self.peek().casefold() in ("and", "that", "or"):
            if self.take().casefold() == "or":
                options, parts = [*options, parts], []
            parts.append(self._primary(side))
        return make(f"{side}UnionOf", [make(f"{side}IntersectionOf", conjuncts) for conjuncts in (*options, parts)])

    def _primary(self, side: str) -> Node:
        if self._at_an_end() and self.position and (last := self._tokens[self.position - 1]).isalpha():
            raise Malformed(f"a {'class' if side == 'Object' else 'datatype'} must follow {last!r}")
        if self.accept_unless_a_name("not"):
            return make(f"{side}ComplementOf", [self._primary(side)])
        if self.accept("("):
            inner = self.expression(side)
            self.expect(")")
            return inner
        if self.accept("{"):
            members = self.listed(self.individual if side == "Object" else self.literal)
            self.expect("}")
            return make(f"{side}OneOf", members)
        if side == "Data":
            return self._datatype()
        if self._keyword() == "inverse" or self.peek(1).casefold() in RESTRICTIONS:
            return self._restriction()
        return self.entity("Class")

    def _datatype(self) -> Node:
        datatype = self.entity("Datatype")
        if not self.accept("["):
            return datatype

        def facet() -> Node:
            if self.peek() not in FACETS:
                raise self.wrong()
            return make("FacetRestriction", [FACETS[self.take()], self.literal(datatype[1])])

        facets = self.listed(facet)
        self.expect("]")
        return make("DatatypeRestriction", [datatype, *facets])

    def _restriction(self) -> Node:
        link = self.link()
        side = side_of(link)
        if self.peek().casefold() not in RESTRICTIONS:
            raise self.wrong()
        kind = RESTRICTIONS[self.take().casefold()]
        if kind == "HasSelf" or (kind == "SomeValuesFrom" and self.accept_unless_a_name("self")):
            return make("ObjectHasSelf", [link])
        if kind == "HasValue":
            return make(side + kind, [link, self.literal() if side == "Data" else self.individual()])
        parts: list[object] = [link]
        if kind.endswith("Cardinality"):
            if not self.peek().isdecimal() or len(self.peek()) >= 100:
                raise self.wrong()
            parts.insert(0, int(self.take()))
            if self._at_an_end():
                return make(side + kind, parts)
        self._restrictions += 1
        parts.append(self._primary(side))
        self._restrictions -= 1
        return make(side + kind, parts)
