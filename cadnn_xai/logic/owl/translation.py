"""Restate OWL's many constructs in the few primitives of `terms.py`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations, pairwise
from typing import Any

from ..datatypes.values import is_well_formed, value_of
from ..names import OWL, short_name
from ..terms import BOTTOM, TOP, Formula, Term, atoms, negate, symbols_of
from .rendering import render
from .structure import ANY_LITERAL, NOTHING, THING, Node, entities_in

_UNKNOWN: Term = ("unknown", TOP)


class _BuiltInProperty(Exception):
    """The universal and the empty property are left to HermiT."""


def _property(node: Node) -> str:
    if node[1].startswith((OWL + "top", OWL + "bottom")):
        raise _BuiltInProperty
    return str(node[1])


def role_of(node: Node) -> Term:
    return (_property(node[1]), True) if node[0] == "ObjectInverseOf" else (_property(node), False)


def _inverse(role: Term) -> Term:
    return role[0], not role[1]


def _one(individual: Node) -> Term:
    return "one", individual[1] if individual[0] == "NamedIndividual" else f"_:{individual[1]}"


def _implies(premise: Term, conclusion: Term) -> Term:
    return "always", ("or", (negate(premise), conclusion))


def _ring(members: Iterable[Any]) -> list[tuple[Any, Any]]:
    listed = list(members)
    return list(pairwise([*listed, listed[0]]))


def _strengthened(term: Term, positive: bool = True) -> Term:
    """Each unknown part becomes empty where it is asserted, and as wide as it may be where it is a condition."""
    match term:
        case ("unknown", widest):
            return BOTTOM if positive else widest
        case ("not", inner):
            return negate(_strengthened(inner, not positive))
        case ("and" | "or" | "disjoint" as kind, parts):
            return kind, tuple(_strengthened(part, positive and kind != "disjoint") for part in parts)
        case ("always", _) | ("min" | "values", _, _, _):
            return *term[:-1], _strengthened(term[-1], positive)
    return term


class Translator:
    """A datatype that the ontology defines is replaced by its definition."""

    def __init__(self, axioms: Sequence[Node]) -> None:
        definitions = [axiom[1:] for axiom in axioms if axiom[0] == "DatatypeDefinition"]
        self._definitions: dict[Node, Node | None] = dict(definitions)
        self._definitions |= {
            name: None for name, count in Counter(definition[0] for definition in definitions).items() if count > 1
        }
        self._flaw: str | None = None
        self._is_exact = True

    def defines(self, datatype: Node) -> bool:
        return datatype in self._definitions

    def _unknown(self, flaw: str | None, term: Term = _UNKNOWN) -> Term:
        self._flaw, self._is_exact = self._flaw or flaw, False
        return term

    def data_range(self, node: Node) -> Term:
        """A literal is taken as the range that holds only it."""
        match node:
            case ("Literal", lexical, datatype, language):
                literal = (f"{lexical}@{language}" if language else lexical, datatype)
                if value_of(literal) is None:
                    return self._unknown(f"OWL 2 gives no value to {render(node, short_name)}")
                return "literal", literal
            case ("Datatype", iri) if node in self._definitions:
                definition, self._definitions[node] = self._definitions[node], None
                term = self.data_range(definition) if definition else self._unknown(f"<{iri}> has no one definition")
                self._definitions[node] = definition
                return term
            case ("Datatype", iri):
                return TOP if node == ANY_LITERAL else ("datatype", iri, ())
            case ("DataComplementOf", inner):
                return negate(self.data_range(inner))
            case ("DatatypeRestriction", datatype, *facets):
                bounds = [(facet, self.data_range(bound)) for _, facet, bound in facets]
                term = "datatype", datatype[1], tuple(sorted((facet, bound[1]) for facet, bound in bounds))
                if datatype[0] == "Datatype" and _UNKNOWN not in dict(bounds).values() and is_well_formed(term):
                    return term
                return self._unknown(f"OWL 2 gives no meaning to {render(node, short_name)}")
        return "and" if node[0] == "DataIntersectionOf" else "or", tuple(map(self.data_range, node[1:]))

    def _class(self, node: Node) -> Term:
        kind = node[0]
        if kind == "Class":
            return TOP if node == THING else BOTTOM if node == NOTHING else ("class", node[1])
        if kind == "ObjectComplementOf":
            return negate(self._class(node[1]))
        if kind in ("ObjectIntersectionOf", "ObjectUnionOf"):
            return "or" if kind == "ObjectUnionOf" else "and", tuple(map(self._class, node[1:]))
        if kind == "ObjectOneOf":
            return "or", tuple(map(_one, node[1:]))
        if kind == "Unreadable":
            return self._unknown("its RDF is incomplete, or is not OWL 2 DL", ("unknown", self._class(node[2])))
        is_object, last = kind.startswith("Object"), node[-1]
        if kind == "ObjectHasSelf":
            filler = TOP
        else:
            filler = (
                (_one(last) if kind == "ObjectHasValue" else self._class(last)) if is_object else self.data_range(last)
            )
        try:
            if kind == "ObjectHasSelf":
                return "self", role_of(last)
            head, link = ("min", role_of(node[-2])) if is_object else ("values", _property(node[-2]))
        except _BuiltInProperty:
            return self._unknown(None)
        if kind.endswith("AllValuesFrom"):
            return "not", (head, 1, link, negate(filler))
        if not kind.endswith("Cardinality"):
            return head, 1, link, filler
        at_least, at_most = (head, node[1], link, filler), ("not", (head, node[1] + 1, link, filler))
        if kind.endswith("ExactCardinality"):
            return "and", (at_least, at_most)
        return at_least if kind.endswith("MinCardinality") else at_most

    def _has(self, link: Node) -> Term:
        is_data = link[0] == "DataProperty"
        return self._class(
            ("DataSomeValuesFrom", link, ANY_LITERAL) if is_data else ("ObjectSomeValuesFrom", link, THING)
        )

    def _rule(self, body: Sequence[Node], head: Sequence[Node]) -> list[Term]:
        """Stronger than the rule: whatever has the classes and properties of a variable gets that variable's heads."""
        conditions: dict[Node, list[Term]] = {}
        for kind, *parts in (*body, *head):
            if kind == "BuiltInAtom":
                self._unknown(f"HermiT has no built-in {short_name(parts[0])}")
            for part in parts:
                if isinstance(part, tuple) and (part[0] == "Literal" or (kind == "DataRangeAtom" and part is parts[0])):
                    self.data_range(part)
        for kind, *parts in body:
            if kind in ("ClassAtom", "ObjectPropertyAtom", "DataPropertyAtom"):
                condition = self._class(parts[0]) if kind == "ClassAtom" else self._has(parts[0])
                conditions.setdefault(parts[1], []).append(condition)
            if kind == "ObjectPropertyAtom":
                conditions.setdefault(parts[2], []).append(("min", 1, _inverse(role_of(parts[0])), TOP))
        statements = []
        for atom in head or [("",)]:
            if atom[0] == "ClassAtom" and atom[2] in conditions:
                statements.append(_implies(("and", tuple(conditions[atom[2]])), self._class(atom[1])))
            else:
                statements.append(_implies(("and", tuple(next(iter(conditions.values()), [TOP]))), BOTTOM))
        return statements

    def _statements(self, node: Node) -> list[Term]:
        kind, *parts = node
        match kind:
            case "SubClassOf":
                return [_implies(self._class(parts[0]), self._class(parts[1]))]
            case "EquivalentClasses":
                return [_implies(*pair) for pair in _ring(map(self._class, parts))]
            case "DisjointClasses":
                return [("disjoint", tuple(map(self._class, parts)))]
            case "DisjointUnion":
                union = self._statements(("EquivalentClasses", parts[0], ("ObjectUnionOf", *parts[1:])))
                return union + self._statements(("DisjointClasses", *parts[1:]))
            case "SameIndividual":
                return [_implies(*pair) for pair in _ring(map(_one, parts))]
            case "DifferentIndividuals":
                return [("disjoint", tuple(map(_one, parts)))]
            case "ClassAssertion":
                return [_implies(_one(parts[1]), self._class(parts[0]))]
            case "ObjectPropertyDomain" | "DataPropertyDomain":
                return [_implies(self._has(parts[0]), self._class(parts[1]))]
            case "ObjectPropertyRange" | "DataPropertyRange":
                return [_implies(TOP, self._class((kind.replace("PropertyRange", "AllValuesFrom"), *parts)))]
            case "FunctionalDataProperty":
                return [_implies(TOP, self._class(("DataMaxCardinality", 1, parts[0], ANY_LITERAL)))]
            case "SubObjectPropertyOf" | "SubDataPropertyOf" if parts[1][1] in (
                OWL + "topObjectProperty",
                OWL + "topDataProperty",
            ):
                return []
            case "SubDataPropertyOf":
                return [("data sub", *map(_property, parts))]
            case "EquivalentDataProperties":
                return [("data sub", *pair) for pair in _ring(map(_property, parts))]
            case "DisjointDataProperties":
                return [("data apart", *pair) for pair in combinations(map(_property, parts), 2)]
            case "DatatypeDefinition":
                self.data_range(parts[0])
                return []
            case "HasKey":
                self._unknown(None)
                keys = map(self._has, (*parts[1][1:], *parts[2][1:]))
                return [_implies(("and", (self._class(parts[0]), *keys)), BOTTOM)]
            case "DLSafeRule":
                self._unknown(None)
                return self._rule(parts[0][1:], parts[1][1:])
        if kind.endswith("Assertion"):
            fact = self._class(("DataHasValue" if "Data" in kind else "ObjectHasValue", parts[0], parts[2]))
            return [_implies(_one(parts[1]), negate(fact) if kind.startswith("Negative") else fact)]
        return _about_roles(kind, parts)

    def _formula(self, node: Node, is_axiom: bool) -> Formula:
        self._flaw, self._is_exact = None, True
        terms: tuple[Term, ...] | None
        try:
            terms = tuple(self._statements(node) if is_axiom else [self._class(node)])
        except _BuiltInProperty:
            terms = None
        names_individuals = any(atom[0] == "one" for atom in atoms(*terms or (), nested=True))
        if self._is_exact and terms is not None:
            return Formula(terms, symbols_of(terms), names_individuals, node)
        stronger = tuple(map(_strengthened, terms)) if is_axiom and terms is not None else None
        entities = entities_in(node)
        # Rules, keys and the universal property all reach the individuals that the ontology names.
        reaches = not self._flaw or node[0] in ("HasKey", "DLSafeRule") or names_individuals
        return Formula(None, frozenset(iri for _, iri in entities), reaches, node, stronger, self._flaw)

    def axiom(self, node: Node) -> Formula:
        return self._formula(node, True)

    def expression(self, node: Node) -> Formula:
        return self._formula(node, False)


def _about_roles(kind: str, parts: Sequence[Node]) -> list[Term]:
    if kind == "SubObjectPropertyOf":
        chain = parts[0][1:] if parts[0][0] == "ObjectPropertyChain" else parts[:1]
        return [("chain", tuple(map(role_of, chain)), role_of(parts[1]))]
    role, *others = roles = list(map(role_of, parts))
    match kind.removesuffix("ObjectProperty").removesuffix("ObjectProperties"):
        case "Equivalent":
            return [("chain", (one,), other) for one, other in _ring(roles)]
        case "Inverse":
            return [("chain", (one,), other) for one, other in _ring([role, _inverse(others[0])])]
        case "Disjoint":
            return [("apart", *pair) for pair in combinations(roles, 2)]
        case "Transitive":
            return [("chain", (role, role), role)]
        case "Symmetric":
            return [("chain", (_inverse(role),), role)]
        case "Asymmetric":
            return [("apart", role, _inverse(role))]
        case "Reflexive":
            return [_implies(TOP, ("self", role))]
        case "Irreflexive":
            return [_implies(TOP, negate(("self", role)))]
    return [_implies(TOP, negate(("min", 2, role if kind.startswith("Functional") else _inverse(role), TOP)))]
