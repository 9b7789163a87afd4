"""OWL 2's structural specification as nested tuples, named as in functional syntax: ("SubClassOf", sub, super).

An entity is (kind, iri), and a literal is ("Literal", lexical form, datatype, language). Operands that form a set are
sorted, so equal axioms are equal tuples. ("Unreadable", text, mentioned) is a class that RDF describes wrongly, with
the union of the classes and properties that it mentions.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..names import OWL, RDF, RDFS, XSD

Node = tuple[Any, ...]
MOST_NESTING = 200
THING, NOTHING, ANY_LITERAL = ("Class", OWL + "Thing"), ("Class", OWL + "Nothing"), ("Datatype", RDFS + "Literal")
ENTITIES = ("Class", "ObjectProperty", "DataProperty", "NamedIndividual", "Datatype")
CHARACTERISTICS = ("Functional", "InverseFunctional", "Reflexive", "Irreflexive", "Symmetric", "Asymmetric",
                   "Transitive")  # fmt: skip
LABELS = (RDFS + "label", "http://www.w3.org/2004/02/skos/core#prefLabel")
SYNONYMS = (
    "http://www.geneontology.org/formats/oboInOwl#hasExactSynonym",
    "http://www.w3.org/2004/02/skos/core#altLabel",
)

# Sorts: C class, O object property, P data property, R data range, I individual, L literal, V variable, F facet,
# H chain, K keys, T atom, B atoms, A axiom, n number, u bare IRI. A `*` repeats the last, and `+` makes that a set.
# The order is OWL API's, so that operands stand as Protégé shows them.
_GRAMMAR = {
    "Class": "C:", "ObjectProperty": "O:", "ObjectInverseOf": "O:O", "DataProperty": "P:", "NamedIndividual": "I:",
    "AnonymousIndividual": "I:", "ObjectIntersectionOf": "C:C+", "ObjectUnionOf": "C:C+", "ObjectComplementOf": "C:C",
    "ObjectOneOf": "C:I+", "ObjectSomeValuesFrom": "C:OC", "ObjectAllValuesFrom": "C:OC", "ObjectHasValue": "C:OI",
    "ObjectMinCardinality": "C:nOC", "ObjectExactCardinality": "C:nOC", "ObjectMaxCardinality": "C:nOC",
    "ObjectHasSelf": "C:O", "DataSomeValuesFrom": "C:PR", "DataAllValuesFrom": "C:PR", "DataHasValue": "C:PL",
    "DataMinCardinality": "C:nPR", "DataExactCardinality": "C:nPR", "DataMaxCardinality": "C:nPR", "Datatype": "R:",
    "DataComplementOf": "R:R", "DataOneOf": "R:L+", "DataIntersectionOf": "R:R+", "DataUnionOf": "R:R+",
    "DatatypeRestriction": "R:RF+", "FacetRestriction": "F:uL", "Literal": "L:", "Unreadable": "C:uC",
    "SubClassOf": "A:CC", "EquivalentClasses": "A:C+", "DisjointClasses": "A:C+", "DisjointUnion": "A:CC+",
    "ObjectPropertyChain": "H:O*", "SubObjectPropertyOf": "A:HO", "EquivalentObjectProperties": "A:O+",
    "DisjointObjectProperties": "A:O+", "InverseObjectProperties": "A:OO", "ObjectPropertyDomain": "A:OC",
    "ObjectPropertyRange": "A:OC", **{f"{name}ObjectProperty": "A:O" for name in CHARACTERISTICS},
    "SubDataPropertyOf": "A:PP", "EquivalentDataProperties": "A:P+", "DisjointDataProperties": "A:P+",
    "DataPropertyDomain": "A:PC", "DataPropertyRange": "A:PR", "FunctionalDataProperty": "A:P",
    "DatatypeDefinition": "A:RR", "ObjectKeys": "K:O+", "DataKeys": "K:P+", "HasKey": "A:CKK",
    "SameIndividual": "A:I+", "DifferentIndividuals": "A:I+", "ClassAssertion": "A:CI",
    "ObjectPropertyAssertion": "A:OII", "NegativeObjectPropertyAssertion": "A:OII",
    "DataPropertyAssertion": "A:PIL", "NegativeDataPropertyAssertion": "A:PIL",
    "DLSafeRule": "A:BB", "Body": "B:T*", "Head": "B:T*", "Variable": "V:u", "ClassAtom": "T:Ci",
    "DataRangeAtom": "T:Rl", "ObjectPropertyAtom": "T:Oii", "DataPropertyAtom": "T:Pil", "BuiltInAtom": "T:ul*",
    "SameIndividualAtom": "T:ii", "DifferentIndividualsAtom": "T:ii",
}  # fmt: skip
_RANK = {kind: rank for rank, kind in enumerate(_GRAMMAR)}
_ACCEPTED = {"H": "HO", "i": "IV", "l": "LV"}
_ENTITY_OF = {"C": "Class", "O": "ObjectProperty", "H": "ObjectProperty", "P": "DataProperty", "R": "Datatype",
              "I": "NamedIndividual", "i": "NamedIndividual"}  # fmt: skip
_FACETS = ("length", "minLength", "maxLength", "pattern", "minInclusive", "minExclusive", "maxInclusive")
_MAY_BE_EMPTY = ("ObjectKeys", "DataKeys", "Body", "Head")


class Malformed(Exception):
    """Says what is wrong. The reader that catches it adds where."""


@dataclass
class OwlContent:
    """What documents hold. `names` are (iri, whether it is only a synonym, text, language).

    `ontologies` are the IRIs that the latest document gives to itself and to its version.
    """

    axioms: list[Node] = field(default_factory=list)
    entities: set[Node] = field(default_factory=set)
    names: list[tuple[str, bool, str, str]] = field(default_factory=list)
    prefixes: dict[str, str] = field(default_factory=dict)
    ontologies: set[str] = field(default_factory=set)

    def annotate(self, subject: str, link: str, value: Any) -> None:
        if (link in LABELS or link in SYNONYMS) and isinstance(value, tuple) and value[0] == "Literal":
            self.names.append((subject, link in SYNONYMS, value[1], value[3]))


def literal(lexical: str, datatype: str = XSD + "string", language: str = "") -> Node:
    if datatype == RDF + "PlainLiteral" and not language and "@" in lexical:
        lexical, _, language = lexical.rpartition("@")
    if language or datatype == RDF + "PlainLiteral":
        datatype = RDF + "PlainLiteral" if language else XSD + "string"
    return "Literal", lexical, datatype, language.lower()


def _order(node: Any) -> Any:
    if not isinstance(node, tuple):
        return node
    kind, *parts = node
    if kind in ENTITIES:
        cut = max(parts[0].rfind("#"), parts[0].rfind("/")) + 1
        return _RANK[kind], parts[0][:cut], parts[0][cut:]
    if kind == "FacetRestriction":
        return [*_FACETS, name := parts[0].rpartition("#")[2]].index(name), parts
    if kind.endswith("Cardinality"):
        parts = [parts[1], parts[0], parts[2]]
    return _RANK[kind], *map(_order, parts)


def sort_of(node: Node) -> str:
    return _GRAMMAR.get(node[0], "?")[0]


def _argument(kind: str, sort: str, given: Any) -> Any:
    if isinstance(given, str) and (sort == "u" or sort in _ENTITY_OF):
        return given if sort == "u" else (_ENTITY_OF[sort], given)
    if isinstance(given, tuple) and sort_of(given) in _ACCEPTED.get(sort, sort):
        return given
    if isinstance(given, int) and sort == "n":
        return given
    raise Malformed(f"{kind} cannot hold {given[0] if isinstance(given, tuple) else given} there")


def make(kind: str, arguments: Sequence[Any]) -> Node:
    """A checked node. A bare IRI becomes the entity that its place calls for."""
    sorts = _GRAMMAR.get(kind, "")[2:]
    if not sorts:
        raise Malformed(f"{kind} is not part of OWL 2")
    if sorts[0] == "n" and len(arguments) == 2:
        arguments = [*arguments, THING if sorts[2] == "C" else ANY_LITERAL]
    fixed = sorts[:-2] if sorts[-1] in "+*" else sorts
    if len(arguments) != len(fixed) if fixed == sorts else len(arguments) <= len(fixed) - (kind in _MAY_BE_EMPTY):
        raise Malformed(f"{kind} cannot have {len(arguments)} parts")
    first = [_argument(kind, sort, given) for sort, given in zip(fixed, arguments, strict=False)]
    rest = [_argument(kind, sorts[-2], given) for given in arguments[len(fixed) :]]
    if sorts[-1] == "+":  # what differs from itself is empty, so there a repeat has a meaning
        rest = sorted(rest if kind.startswith(("Disjoint", "Different")) else set(rest), key=_order)
    if len(rest) == 1 and kind.endswith(("IntersectionOf", "UnionOf", "Chain")):
        return tuple(rest[0])
    if kind == "ObjectInverseOf" and first[0][0] == kind:
        return tuple(first[0][1])
    return kind, *first, *rest


def side_of(link: Node) -> str:
    """The word that names the constructs for this kind of property."""
    return "Data" if link[0] == "DataProperty" else "Object"


def key_axiom(owner: Node, keys: Sequence[Node]) -> Node:
    halves = [make(f"{side}Keys", [key for key in keys if side_of(key) == side]) for side in ("Object", "Data")]
    return make("HasKey", [owner, *halves])


def parts_of(node: Node) -> Iterator[Node]:
    """The node, and all that are inside it."""
    waiting = [node]
    while waiting:
        yield (part := waiting.pop())
        waiting += [inner for inner in part if isinstance(inner, tuple)]


def entities_in(node: Node) -> set[Node]:
    return {part for part in parts_of(node) if part[0] in ENTITIES}
