"""Read a whole document in Manchester syntax."""

import re
from collections.abc import Callable
from itertools import pairwise, takewhile
from typing import Any

from ...datatypes.values import standard_datatype
from ...names import OWL, STANDARD_PREFIXES
from ..structure import CHARACTERISTICS, Malformed, Node, OwlContent, key_axiom, make, side_of
from .manchester import NUMBERS, PROPERTIES, TOKEN, Parser

_TOKEN_OR_COMMENT = re.compile(rf"#[^\n]*|{TOKEN.pattern}", re.DOTALL)
_FRAMES = {
    "Class:": "Class",
    "ObjectProperty:": "ObjectProperty",
    "DataProperty:": "DataProperty",
    "AnnotationProperty:": "AnnotationProperty",
    "Individual:": "NamedIndividual",
    "Datatype:": "Datatype",
}
_LISTS = ("EquivalentClasses:", "DisjointClasses:", "EquivalentProperties:", "DisjointProperties:", "SameIndividual:",
          "DifferentIndividuals:", "Rule:")  # fmt: skip
_OF_CLASSES = {"SubClassOf:": "SubClassOf", "EquivalentTo:": "EquivalentClasses", "DisjointWith:": "DisjointClasses"}
_OF_PROPERTIES = {
    "SubPropertyOf:": "Sub{}PropertyOf",
    "EquivalentTo:": "Equivalent{}Properties",
    "DisjointWith:": "Disjoint{}Properties",
    "InverseOf:": "Inverse{}Properties",
}
_OF_INDIVIDUALS = {"SameAs:": "SameIndividual", "DifferentFrom:": "DifferentIndividuals"}


class ManchesterDocument:
    """Its declarations are added to `content` at once. `read` adds the axioms, once every import has been declared."""

    def __init__(self, text: str, content: OwlContent, scope: str) -> None:
        self._text, self._content, self._scope = text, content, scope
        self._matches = [token for token in _TOKEN_OR_COMMENT.finditer(text) if token[0][0] != "#"]
        tokens = [token[0] for token in self._matches]
        self._parser = Parser(tokens, self._resolve, self._is_name)
        prefixes = {
            tokens[at + 1].removesuffix(":"): tokens[at + 2][1:-1]
            for at in range(len(tokens) - 2)
            if tokens[at] == "Prefix:"
        }
        content.prefixes |= prefixes
        self._prefixes = STANDARD_PREFIXES | prefixes
        self.imports = []
        if "Ontology:" in tokens:
            names = takewhile(lambda token: token[0] == "<", tokens[tokens.index("Ontology:") + 1 :])
            content.ontologies.update(map(self._iri, names))
        for keyword, name in pairwise(tokens):
            if keyword == "Import:":
                self.imports.append(self._iri(name))
            elif keyword in _FRAMES and not name.startswith("_:") and name != "inverse":
                content.entities.add((_FRAMES[keyword], self._iri(name)))

    def _iri(self, token: str) -> str:
        if token[0] == "<":
            return token[1:-1]
        prefix, _, name = token.strip("'").rpartition(":")
        if prefix not in self._prefixes:
            raise Malformed(f"the prefix of {token!r} is not declared")
        return self._prefixes[prefix] + name

    def _is_name(self, token: str) -> bool:
        return any((kind, self._prefixes.get("", "") + token) in self._content.entities for kind in _FRAMES.values())

    def _resolve(self, token: str, kinds: tuple[str, ...], _: bool) -> Node:
        if token.startswith("_:") and "NamedIndividual" in kinds:
            return "AnonymousIndividual", token[2:] + self._scope
        if kinds == ("Datatype",) and token in ("integer", "decimal", "float", "string"):
            return "Datatype", standard_datatype(token)
        iri = self._iri(token)
        for kind in kinds:
            if len(kinds) == 1 or (kind, iri) in self._content.entities or (iri.startswith(OWL) and iri.endswith(kind)):
                return kind, iri
        raise Malformed(f"{token!r} is not declared")

    def _state(self, kind: str, *parts: Any) -> None:
        self._content.axioms.append(make(kind, parts))

    def _is_literal(self) -> bool:
        token = self._parser.peek()
        return token[:1] == '"' or any(form.fullmatch(token) for form in NUMBERS.values())

    def _annotations(self, subject: str = "") -> None:
        parser = self._parser

        def annotation() -> None:
            link = self._iri(parser.take())
            value = parser.literal() if self._is_literal() else parser.take()
            if subject:
                self._content.annotate(subject, link, value)

        self._each(annotation)

    def _each(self, read: Callable[[], Any]) -> list[Any]:
        def annotated() -> Any:
            while self._parser.accept("annotations:"):
                self._annotations()
            return read()

        return self._parser.listed(annotated)

    def _fact(self, subject: Node) -> None:
        parser = self._parser
        sign, link = "Negative" * parser.accept_unless_a_name("not"), parser.link()
        value = parser.literal() if side_of(link) == "Data" else parser.individual()
        self._state(f"{sign}{side_of(link)}PropertyAssertion", link, subject, value)

    def _keys(self, subject: Node) -> None:
        parser = self._parser
        keys = self._each(parser.link)
        while parser.peek() and not parser.peek().endswith(":"):
            keys.append(parser.link())
        self._content.axioms.append(key_axiom(subject, keys))

    def _section(self, subject: Node, keyword: str) -> None:
        parser, side = self._parser, side_of(subject)
        is_property = subject[0] in (*PROPERTIES, "ObjectInverseOf")
        if keyword == "Annotations:":
            self._annotations(subject[1] if isinstance(subject[1], str) else "")
        elif subject[0] == "AnnotationProperty":
            self._each(parser.take)
        elif keyword == "HasKey:":
            self._keys(subject)
        elif keyword == "DisjointUnionOf:":
            self._state("DisjointUnion", subject, *self._each(parser.expression))
        elif keyword == "Facts:":
            self._each(lambda: self._fact(subject))
        elif keyword == "Types:":
            self._each(lambda: self._state("ClassAssertion", parser.expression(), subject))
        elif keyword == "Individuals:":  # this and the next two are the OWL API's, not W3C's
            self._each(lambda: self._state("ClassAssertion", subject, parser.individual()))
        elif keyword == "SuperClassOf:":
            self._each(lambda: self._state("SubClassOf", parser.expression(), subject))
        elif keyword == "SuperPropertyOf:":
            self._each(lambda: self._state(f"Sub{side}PropertyOf", parser.link(), subject))
        elif keyword in _OF_INDIVIDUALS:
            self._each(lambda: self._state(_OF_INDIVIDUALS[keyword], subject, parser.individual()))
        elif keyword == "Characteristics:":
            for name in self._each(parser.take):
                self._state(f"{name}{side}Property" if name in CHARACTERISTICS else name, subject)
        elif keyword == "SubPropertyChain:":
            for links in self._each(lambda: parser.listed(parser.link, "o")):
                self._state("SubObjectPropertyOf", make("ObjectPropertyChain", links), subject)
        elif keyword in ("Domain:", "Range:"):
            filler = side if keyword == "Range:" else "Object"
            self._each(lambda: self._state(f"{side}Property{keyword[:-1]}", subject, parser.expression(filler)))
        elif keyword in _OF_PROPERTIES and is_property:
            self._each(lambda: self._state(_OF_PROPERTIES[keyword].format(side), subject, parser.link()))
        elif keyword == "EquivalentTo:" and subject[0] == "Datatype":
            self._each(lambda: self._state("DatatypeDefinition", subject, parser.expression("Data")))
        elif keyword in _OF_CLASSES:
            self._each(lambda: self._state(_OF_CLASSES[keyword], subject, parser.expression()))
        else:
            raise Malformed(f"it goes wrong at {keyword!r}")

    def _atom(self) -> Node:
        """Of a rule, as Protégé writes them."""
        parser = self._parser

        def argument() -> Node:
            if parser.peek()[:1] == "?":
                return "Variable", parser.take()[1:] or parser.take()[1:-1]
            return parser.literal() if self._is_literal() else parser.individual()

        word = parser.peek()
        predicate: list[Any]
        if parser.accept("sameas", "differentfrom"):
            kind, predicate = "SameIndividualAtom" if word.casefold() == "sameas" else "DifferentIndividualsAtom", []
        elif word == "(":
            parser.take()
            kind, predicate = "ClassAtom", [parser.expression()]
            parser.expect(")")
        else:
            iri = self._iri(parser.take())
            known = [
                candidate
                for candidate in ("Class", *PROPERTIES, "Datatype")
                if (candidate, iri) in self._content.entities
            ]
            kind, predicate = f"{known[0]}Atom".replace("Datatype", "DataRange") if known else "BuiltInAtom", [iri]
        parser.expect("(")
        arguments = parser.listed(argument)
        parser.expect(")")
        return make(kind, [*predicate, *arguments])

    def _list(self, keyword: str) -> None:
        parser = self._parser
        if keyword == "Rule:":
            body = self._each(self._atom)
            parser.expect("-")
            parser.expect(">")
            self._state("DLSafeRule", make("Body", body), make("Head", self._each(self._atom)))
        elif keyword.endswith("Properties:"):
            links = self._each(parser.link)
            self._state(keyword[:-1].replace("Prop", f"{side_of(links[0])}Prop"), *links)
        else:
            self._state(keyword[:-1], *self._each(parser.expression if "Classes" in keyword else parser.individual))

    def read(self) -> None:
        parser, subject = self._parser, ("Ontology", "")
        try:
            while keyword := parser.peek():
                parser.take()
                if keyword in ("Prefix:", "Import:"):
                    parser.position += 1 + (keyword == "Prefix:")
                elif keyword == "Ontology:":
                    while parser.peek()[:1] == "<":
                        parser.take()
                elif keyword in _FRAMES:
                    subject = parser.link() if keyword == "ObjectProperty:" else parser.entity(_FRAMES[keyword])
                elif keyword in _LISTS:
                    self._list(keyword)
                else:
                    self._section(subject, keyword)
        except (Malformed, RecursionError) as error:
            offset = self._matches[min(parser.position, len(self._matches)) - 1].start()
            cause = error if isinstance(error, Malformed) else "it is nested too deeply"
            raise Malformed(f"line {self._text.count(chr(10), 0, offset) + 1}: {cause}") from None
