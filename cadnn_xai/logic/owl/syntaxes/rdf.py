"""Axioms from triples, by W3C's mapping of OWL 2 to RDF graphs. RDFS and SWRL are read too.

What forms no axiom is never dropped in silence. It becomes an unreadable class, so that the questions on which it may
bear can be told from the others.
"""

from collections.abc import Callable
from typing import Any

from ...names import OWL, RDF, RDFS, XSD, short_name
from ..structure import (
    ANY_LITERAL,
    CHARACTERISTICS,
    MOST_NESTING,
    NOTHING,
    THING,
    Malformed,
    Node,
    OwlContent,
    key_axiom,
    make,
    side_of,
)
from .rdf_graph import ANNOTATIONS, TYPE, Graph, Kinds, is_blank
from .skos import SKOS, SKOS_XL

_SWRL = "http://www.w3.org/2003/11/swrl#"
_MOST_PARTS = 1_000_000
_BOOLEANS = {OWL + "intersectionOf": "IntersectionOf", OWL + "unionOf": "UnionOf", OWL + "oneOf": "OneOf",
             OWL + "complementOf": "ComplementOf", OWL + "datatypeComplementOf": "ComplementOf"}  # fmt: skip
_RESTRICTIONS = {
    **{OWL + name: name[0].upper() + name[1:] for name in ("someValuesFrom", "allValuesFrom", "hasValue", "hasSelf")},
    **{
        f"{OWL}{edge}{word}Cardinality": f"{edge.title()}Cardinality"
        for edge in ("min", "max")
        for word in ("", "Qualified")
    },
    **dict.fromkeys((OWL + "cardinality", OWL + "qualifiedCardinality"), "ExactCardinality"),
}
_CONSTRUCTS = {*_BOOLEANS, *_RESTRICTIONS, OWL + "onDatatype"}
_INSIDE_A_CONSTRUCT = {OWL + name for name in (
    "onProperty", "onClass", "onDataRange", "withRestrictions", "members", "distinctMembers", "annotatedSource",
    "annotatedProperty", "annotatedTarget", "sourceIndividual", "assertionProperty", "targetIndividual", "targetValue",
)}  # fmt: skip
_BETWEEN_CLASSES = {RDFS + "subClassOf": "SubClassOf", OWL + "equivalentClass": "EquivalentClasses",
                    OWL + "disjointWith": "DisjointClasses"}  # fmt: skip
_BETWEEN_PROPERTIES = {
    RDFS + "subPropertyOf": "Sub{}PropertyOf",
    OWL + "equivalentProperty": "Equivalent{}Properties",
    OWL + "propertyDisjointWith": "Disjoint{}Properties",
    OWL + "inverseOf": "Inverse{}Properties",
}
_BETWEEN_INDIVIDUALS = {OWL + "sameAs": "SameIndividual", OWL + "differentFrom": "DifferentIndividuals"}
_CHARACTERISTICS = {f"{OWL}{name}Property": name for name in CHARACTERISTICS}
_ATOMS = {
    "ClassAtom": "ClassAtom",
    "IndividualPropertyAtom": "ObjectPropertyAtom",
    "BuiltinAtom": "BuiltInAtom",
    "DatavaluedPropertyAtom": "DataPropertyAtom",
    "DataRangeAtom": "DataRangeAtom",
    "SameIndividualAtom": "SameIndividualAtom",
    "DifferentIndividualsAtom": "DifferentIndividualsAtom",
}


class TooDeep(Malformed):
    """Past a limit, so the whole file is refused."""


class _Mapping:
    def __init__(self, graph: Graph, content: OwlContent) -> None:
        self._graph, self._content, self._kinds = graph, content, Kinds(graph, content)
        self._open: list[str] = []
        self._parts = 0

    def _described(self, term: Any, depth: int = 2) -> str:
        if not is_blank(term):
            return repr(term[1]) if isinstance(term, tuple) else short_name(term)
        links = self._graph.about.get(term, {}) if depth else {}
        parts = [f"{short_name(link)} {self._described(links[link][0], depth - 1)}" for link in links if link != TYPE]
        return f"[{'; '.join(parts[:6]) or '...'}]"

    def _property(self, term: Any) -> Node:
        if is_blank(term):
            inverted = self._graph.one(term, OWL + "inverseOf")
            if is_blank(inverted):
                raise Malformed
            return make("ObjectInverseOf", [self._property(inverted)])
        if (kind := self._kinds.of.get(term, "ObjectProperty")) in ("both", "AnnotationProperty") or type(
            term
        ) is tuple:
            raise Malformed
        return kind, term

    def _member(self, term: Any) -> Node:
        """An individual, a literal or a rule's variable."""
        if isinstance(term, tuple):
            return term
        if _SWRL + "Variable" in self._graph.values(term, TYPE):
            return "Variable", term
        return ("AnonymousIndividual", "node" + term[2:]) if is_blank(term) else ("NamedIndividual", term)

    def _class(self, term: Any) -> Node:
        try:
            return self._expression(term, "Object")
        except TooDeep:
            raise
        except Malformed:
            return self._unreadable(term)

    def _range(self, term: Any) -> Node:
        return self._expression(term, "Data")

    def _expression(self, term: Any, side: str) -> Node:
        """A class expression, or for the side `Data` a data range."""
        if isinstance(term, tuple) or (term in self._open and is_blank(term)):
            raise Malformed
        if not is_blank(term):
            if term == RDFS + "Resource":
                return THING if side == "Object" else ANY_LITERAL
            if side == "Object" and self._kinds.is_data(term):
                raise Malformed
            return "Class" if side == "Object" else "Datatype", term
        if len(links := _CONSTRUCTS.intersection(self._graph.about.get(term, ()))) != 1:
            raise Malformed
        return self._construct(term, link := links.pop(), self._graph.one(term, link), side)

    def _construct(self, term: str, link: str, value: Any, side: str) -> Node:
        self._parts += 1
        if len(self._open) >= MOST_NESTING or self._parts > _MOST_PARTS:
            raise TooDeep(f"an expression is nested deeper than the limit of {MOST_NESTING}, or repeats itself vastly")
        graph, inner = self._graph, self._class if side == "Object" else self._range
        self._open.append(term)
        try:
            if link in _RESTRICTIONS:
                return self._restriction(term, link, value)
            if link not in _BOOLEANS:
                facets = [
                    graph.about.get(member, {}) for member in graph.members(graph.one(term, OWL + "withRestrictions"))
                ]
                pairs = [
                    (facet, bound) for links in facets for facet in links if facet != TYPE for bound in links[facet]
                ]
                return make("DatatypeRestriction", [value, *(make("FacetRestriction", pair) for pair in pairs)])
            kind = _BOOLEANS[link]
            members = [value] if kind == "ComplementOf" else graph.members(value)
            if not members:
                everything = THING if side == "Object" else ANY_LITERAL
                return everything if kind == "IntersectionOf" else make(f"{side}ComplementOf", [everything])
            return make(side + kind, list(map(self._member if kind == "OneOf" else inner, members)))
        finally:
            self._open.pop()

    def _restriction(self, term: str, link: str, value: Any) -> Node:
        graph, kind = self._graph, _RESTRICTIONS[link]
        restricted = self._property(graph.one(term, OWL + "onProperty"))
        side, inner = ("Data", self._range) if restricted[0] == "DataProperty" else ("Object", self._class)
        if kind == "HasSelf" and isinstance(value, tuple) and value[1] in ("true", "1"):
            return make("ObjectHasSelf", [restricted])
        if not kind.endswith("Cardinality"):
            return make(side + kind, [restricted, self._member(value) if kind == "HasValue" else inner(value)])
        fillers = graph.values(term, OWL + "onClass") + graph.values(term, OWL + "onDataRange")
        count = value[1].strip().removeprefix("+") if isinstance(value, tuple) else ""
        if not count.isdecimal() or len(count) >= 100 or ("ualified" in link and not fillers):
            raise Malformed
        return make(side + kind, [int(count), restricted, *map(inner, fillers)])

    def _atom(self, term: Any) -> Node:
        graph = self._graph
        kind = next(
            (_ATOMS[name] for type_iri in graph.values(term, TYPE) if (name := short_name(type_iri)) in _ATOMS), ""
        )
        readers: dict[str, Callable[[Any], Any]] = {
            "classPredicate": self._class, "propertyPredicate": self._property, "dataRange": self._range,
            "builtin": str, "argument1": self._member, "argument2": self._member,
        }  # fmt: skip
        parts = [read(value) for name, read in readers.items() for value in graph.values(term, _SWRL + name)]
        parts += [
            self._member(argument)
            for head in graph.values(term, _SWRL + "arguments")
            for argument in graph.members(head)
        ]
        return make(kind, parts)

    def _typed(self, subject: str, kind: Any) -> Node | None:
        graph = self._graph

        def listed(*links: str) -> list[Any]:
            return [member for link in links for head in graph.values(subject, link) for member in graph.members(head)]

        if kind in _CHARACTERISTICS:
            described = self._property(subject)
            return make(f"{_CHARACTERISTICS[kind]}{side_of(described)}Property", [described])
        if kind == OWL + "AllDisjointClasses":
            return make("DisjointClasses", list(map(self._class, listed(OWL + "members"))))
        if kind == OWL + "AllDisjointProperties" and (links := list(map(self._property, listed(OWL + "members")))):
            return make(f"Disjoint{side_of(links[0])}Properties", links)
        if kind == OWL + "AllDifferent" and (members := listed(OWL + "members", OWL + "distinctMembers")):
            return make("DifferentIndividuals", list(map(self._member, members)))
        if kind == OWL + "NegativePropertyAssertion":
            described = self._property(graph.one(subject, OWL + "assertionProperty"))
            ends = ("sourceIndividual", "targetValue" if described[0] == "DataProperty" else "targetIndividual")
            pair = [self._member(graph.one(subject, OWL + end)) for end in ends]
            return make(f"Negative{side_of(described)}PropertyAssertion", [described, *pair])
        if kind == _SWRL + "Imp":
            halves = [make(half, list(map(self._atom, listed(_SWRL + half.lower())))) for half in ("Body", "Head")]
            return make("DLSafeRule", halves)
        if isinstance(kind, str) and kind.startswith((OWL, RDF, RDFS, _SWRL, SKOS, SKOS_XL)):
            is_class = kind in (OWL + "Thing", OWL + "Nothing") or ("Class", kind) in self._content.entities
            if not is_class or (kind.startswith((OWL, RDF, RDFS)) and not kind.endswith("hing")):
                return None
        return make("ClassAssertion", [self._class(kind), self._member(subject)])

    def _axiom(self, subject: str, link: str, value: Any) -> Node | None:
        kinds, members = self._kinds, self._graph.members
        if link == TYPE:
            return self._typed(subject, value)
        if link in _BETWEEN_CLASSES:
            if kinds.is_data(subject) and link == OWL + "equivalentClass":
                return make("DatatypeDefinition", [self._range(subject), self._range(value)])
            return make(_BETWEEN_CLASSES[link], [self._class(subject), self._class(value)])
        if link in _CONSTRUCTS:
            if is_blank(subject):
                return None
            side, kind = ("Data", "DatatypeDefinition") if kinds.is_data(subject) else ("Object", "EquivalentClasses")
            return make(kind, [subject, self._construct(subject, link, value, side)])
        if link in _BETWEEN_INDIVIDUALS:
            return make(_BETWEEN_INDIVIDUALS[link], [self._member(subject), self._member(value)])
        if link == OWL + "disjointUnionOf":
            return make("DisjointUnion", list(map(self._class, [subject, *members(value)])))
        if link == OWL + "hasKey":
            keys = list(map(self._property, members(value)))
            return key_axiom(self._class(subject), keys)
        if link == OWL + "propertyChainAxiom":
            chain = make("ObjectPropertyChain", list(map(self._property, members(value))))
            return make("SubObjectPropertyOf", [chain, self._property(subject)])
        if link in _BETWEEN_PROPERTIES or link in (RDFS + "domain", RDFS + "range"):
            return self._about_a_property(subject, link, value)
        if kinds.of.get(link) in ("ObjectProperty", "DataProperty", "both"):
            if OWL + "Ontology" in self._graph.values(subject, TYPE):
                return None
            asserted = self._property(link)
            return make(f"{side_of(asserted)}PropertyAssertion", [asserted, self._member(subject), self._member(value)])
        if link.startswith((OWL, RDFS)) and link not in ANNOTATIONS and link not in _INSIDE_A_CONSTRUCT:
            raise Malformed  # such as rdfs:subclassOf
        return None

    def _about_a_property(self, subject: str, link: str, value: Any) -> Node | None:
        ends = (subject, value) if link in _BETWEEN_PROPERTIES else (subject,)
        if "AnnotationProperty" in map(self._kinds.of.get, ends) or (is_blank(subject) and link == OWL + "inverseOf"):
            return None
        side = side_of(described := self._property(subject))
        if link in _BETWEEN_PROPERTIES:
            return make(_BETWEEN_PROPERTIES[link].format(side), [described, self._property(value)])
        if link == RDFS + "domain":
            return make(f"{side}PropertyDomain", [described, self._class(value)])
        return make(f"{side}PropertyRange", [described, self._range(value) if side == "Data" else self._class(value)])

    def _unreadable(self, *terms: Any) -> Node:
        named, waiting, seen = [], list(terms), set()
        while waiting:
            if (term := waiting.pop()) in seen or isinstance(term, tuple):
                continue
            seen.add(term)
            kind = self._kinds.of.get(term)
            if is_blank(term):
                waiting += [value for values in self._graph.about.get(term, {}).values() for value in values]
            if is_blank(term) or term.startswith((OWL, RDF, RDFS, XSD, _SWRL)) or kind == "AnnotationProperty":
                continue
            if kind in ("ObjectProperty", "both"):
                named.append(make("ObjectSomeValuesFrom", [term, THING]))
            if kind in ("DataProperty", "both"):
                named.append(make("DataSomeValuesFrom", [term, ANY_LITERAL]))
            if kind is None and not self._kinds.is_data(term):
                named.append(("Class", term))
        return "Unreadable", " ".join(map(self._described, terms)), make("ObjectUnionOf", named or [NOTHING])

    def read(self) -> None:
        for link, pairs in list(self._graph.using.items()):
            is_logic = link == TYPE or (link.startswith((OWL, RDFS)) and link not in ANNOTATIONS)
            is_logic = is_logic or self._kinds.of.get(link, "AnnotationProperty") != "AnnotationProperty"
            for subject, value in pairs:
                self._content.annotate(subject, link, value)
                if not is_logic or link in _INSIDE_A_CONSTRUCT:
                    continue
                self._parts = 0
                try:
                    axiom = self._axiom(subject, link, value)
                except TooDeep:
                    raise
                except Malformed:  # whatever it means, it is taken to say nothing once all that it names is empty
                    unreadable = self._unreadable(subject, link, value)
                    axiom = "SubClassOf", unreadable[2], unreadable
                if axiom:
                    self._content.axioms.append(axiom)


def read_rdf(graph: Graph, content: OwlContent) -> None:
    """Adds the graph's axioms and names to `content`."""
    content.entities.update(graph.declarations())
    for node, link in graph.using[OWL + "annotatedProperty"]:  # some tools write only the annotated copy of an axiom
        if link in _BETWEEN_CLASSES:
            for subject in graph.values(node, OWL + "annotatedSource"):
                for value in graph.values(node, OWL + "annotatedTarget") if isinstance(subject, str) else ():
                    graph.add(subject, link, value)
    _Mapping(graph, content).read()
