"""The triples of all the RDF files together, and what kind of thing each property is.

A file may use a property that only another declares, so nothing is interpreted until all are merged.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pyoxigraph

from ...names import OWL, RDF, RDFS, XSD
from ..structure import CHARACTERISTICS, LABELS, SYNONYMS, Malformed, OwlContent, literal

TYPE = RDF + "type"
_FORMATS = {
    "rdf/xml": pyoxigraph.RdfFormat.RDF_XML,
    "turtle": pyoxigraph.RdfFormat.TRIG,  # which holds Turtle and N-Triples
    "json-ld": pyoxigraph.RdfFormat.JSON_LD,
}
_DECLARED = {
    OWL + "Class": "Class",
    OWL + "DeprecatedClass": "Class",
    RDFS + "Class": "Class",
    RDFS + "Datatype": "Datatype",
    OWL + "NamedIndividual": "NamedIndividual",
    OWL + "DatatypeProperty": "DataProperty",
    OWL + "AnnotationProperty": "AnnotationProperty",
    OWL + "OntologyProperty": "AnnotationProperty",
    **{f"{OWL}{name}Property": "ObjectProperty" for name in ("Object", *CHARACTERISTICS[1:])},
}
ANNOTATIONS = {
    *LABELS,
    *SYNONYMS,
    *(RDFS + name for name in ("comment", "seeAlso", "isDefinedBy", "member")),
    *(OWL + name for name in ("versionInfo", "versionIRI", "deprecated", "priorVersion", "imports")),
    *(OWL + name for name in ("backwardCompatibleWith", "incompatibleWith")),
}
_DATATYPES = {RDFS + "Literal", OWL + "real", OWL + "rational"} | {
    RDF + name for name in ("PlainLiteral", "XMLLiteral", "langString", "HTML", "JSON")
}
_LIKE_ANOTHER = (RDFS + "subPropertyOf", OWL + "equivalentProperty", OWL + "propertyDisjointWith")
_FILLERS = [OWL + name for name in ("someValuesFrom", "allValuesFrom", "hasValue", "onClass", "onDataRange")]


def is_blank(term: Any) -> bool:
    return isinstance(term, str) and term.startswith("_:")


class Graph:
    """An IRI is its text, a blank node is text that starts with `_:`, and a literal is a node."""

    def __init__(self) -> None:
        self.about: dict[str, dict[str, list[Any]]] = defaultdict(dict)
        self.using: dict[str, list[tuple[str, Any]]] = defaultdict(list)
        self._blanks = 0

    def read(self, text: str, syntax: str, base: str, content: OwlContent) -> list[str]:
        """Adds a file's triples, and returns its imports."""
        blanks: dict[str, str] = {}

        def plain(term: Any) -> Any:
            if type(term) is pyoxigraph.NamedNode:
                return sys.intern(term.value)
            if type(term) is pyoxigraph.Literal:
                return literal(term.value, sys.intern(term.datatype.value), term.language or "")
            return blanks.setdefault(str(term), f"_:{self._blanks + len(blanks)}")

        known = len(self.using[OWL + "imports"])
        try:
            parser = pyoxigraph.parse(text, _FORMATS[syntax], base_iri=base, lenient=True)
            for quad in parser:
                self.add(plain(quad.subject), sys.intern(quad.predicate.value), plain(quad.object))
        except (SyntaxError, ValueError) as error:
            raise Malformed(" ".join(str(error).split())[:200]) from None
        self._blanks += len(blanks)
        content.prefixes |= parser.prefixes
        imports = self.using[OWL + "imports"][known:]
        content.ontologies = self._with_versions({subject for subject, _ in imports} or self._headers())
        return [iri if isinstance(iri, str) else iri[1] for _, iri in imports]

    def add(self, subject: str, link: str, value: Any) -> None:
        self.about[subject].setdefault(link, []).append(value)
        self.using[link].append((subject, value))

    def values(self, subject: Any, link: str) -> list[Any]:
        return list(dict.fromkeys(self.about[subject].get(link, ()))) if subject in self.about else []

    def one(self, subject: Any, link: str) -> Any:
        if len(values := self.values(subject, link)) != 1:
            raise Malformed
        return values[0]

    def members(self, head: Any) -> list[Any]:
        """Those of an RDF list."""
        by_cell: dict[str, Any] = {}
        while head != RDF + "nil":
            if head in by_cell:
                raise Malformed
            by_cell[head], head = self.one(head, RDF + "first"), self.one(head, RDF + "rest")
        return list(by_cell.values())

    def _headers(self) -> set[str]:
        """A type triple may also only mention an ontology, such as an earlier version."""
        references = ("priorVersion", "backwardCompatibleWith", "incompatibleWith")
        typed = {subject for subject, kind in self.using[TYPE] if kind == OWL + "Ontology"}
        return typed - {value for link in references for _, value in self.using[OWL + link]}

    def _with_versions(self, headers: set[str]) -> set[str]:
        names = headers | {version for header in headers for version in self.values(header, OWL + "versionIRI")}
        return {name for name in names if isinstance(name, str) and not is_blank(name)}

    def declarations(self) -> Iterator[tuple[str, str]]:
        for subject, kind in self.using[TYPE]:
            if kind in _DECLARED and not is_blank(subject):
                yield _DECLARED[kind], subject


class Kinds:
    """Plain RDFS declares no property as an object or a data property, so its use decides."""

    def __init__(self, graph: Graph, content: OwlContent) -> None:
        self._graph = graph
        self._datatypes = _DATATYPES | {iri for kind, iri in content.entities if kind == "Datatype"}
        self.of = dict.fromkeys(ANNOTATIONS, "AnnotationProperty")
        self.of |= {iri: kind for kind, iri in content.entities if kind == "AnnotationProperty"}
        for kind, iri in content.entities:
            if kind in ("ObjectProperty", "DataProperty"):
                self.of[iri] = kind if self.of.get(iri, kind) in (kind, "AnnotationProperty") else "both"
        for kind in ("Object", "Data"):
            self.of |= {f"{OWL}{edge}{kind}Property": f"{kind}Property" for edge in ("top", "bottom")}
        self._spread()
        for link, filler in self._fillers():
            self.of.setdefault(link, "DataProperty" if self.is_data(filler) else "ObjectProperty")
        self._spread()
        for link in self._used_in_logic():
            if link not in self.of:
                has_literals = any(isinstance(value, tuple) for _, value in graph.using.get(link, ()))
                self.of[link] = "DataProperty" if has_literals else "ObjectProperty"
                self._spread()

    def is_data(self, term: Any) -> bool:
        """Whether this is a literal or a data range."""
        if not is_blank(term):
            return isinstance(term, tuple) or term in self._datatypes or term.startswith(XSD)
        links = self._graph.about.get(term, {})
        if {RDFS + "Datatype", OWL + "DataRange"}.intersection(links.get(TYPE, ())):
            return True
        listed = [first for head in links.get(OWL + "oneOf", ()) for first in self._graph.values(head, RDF + "first")]
        return OWL + "onDatatype" in links or OWL + "datatypeComplementOf" in links or tuple in map(type, listed)

    def _fillers(self) -> Iterator[tuple[str, Any]]:
        using = self._graph.using
        for restriction, link in using[OWL + "onProperty"]:
            yield from ((link, filler) for key in _FILLERS for filler in self._graph.about[restriction].get(key, ()))
        yield from using[RDFS + "range"]
        yield from ((link, OWL + "Thing") for pair in using[OWL + "inverseOf"] for link in pair)
        yield from ((link, OWL + "Thing") for link, _ in using[OWL + "propertyChainAxiom"])

    def _used_in_logic(self) -> Iterator[str]:
        using = self._graph.using
        yield from (link for _, link in using[OWL + "onProperty"])
        yield from (link for link, _ in using[RDFS + "domain"])
        yield from (link for key in _LIKE_ANOTHER for pair in using[key] for link in pair)
        yield from (link for link, kind in using[TYPE] if kind in (OWL + "FunctionalProperty", RDF + "Property"))

    def _spread(self) -> None:
        pairs = [pair for link in _LIKE_ANOTHER for pair in self._graph.using[link]]
        while halves := [pair for pair in pairs if (pair[0] in self.of) != (pair[1] in self.of)]:
            for one, other in halves:
                kind = self.of.get(one) or self.of[other]
                self.of.setdefault(one, kind)
                self.of.setdefault(other, kind)
