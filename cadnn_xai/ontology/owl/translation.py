"""Restate OWL API objects as the nested tuples of `terms.py`."""

from itertools import combinations, pairwise
from typing import Any

from ..terms import TOP, Formula, Term, negate, subterms, symbols_of
from . import datatypes

_OWL = "http://www.w3.org/2002/07/owl#"


class _Untranslatable(Exception):
    pass


def iri_of(entity: Any) -> str:
    return str(entity.getIRI().toString())


def _property(owl: Any) -> str:
    iri = iri_of(owl)
    if iri.startswith(_OWL):  # the universal and empty properties
        raise _Untranslatable
    return iri


def _role(owl: Any) -> Term:
    if not owl.isAnonymous():
        return _property(owl), False
    return _inverse(_role(owl.getInverse()))


def _inverse(role: Term) -> Term:
    return role[0], not role[1]


def _one(individual: Any) -> Term:
    return "one", str(individual.toStringID())


def _literal(owl: Any) -> Term:
    lexical = str(owl.getLiteral()) + (f"@{owl.getLang()}" if owl.isRDFPlainLiteral() else "")
    literal = (lexical, iri_of(owl.getDatatype()))
    if datatypes.value_of(literal) is None:
        raise _Untranslatable
    return literal


def _data_range(owl: Any) -> Term:
    match str(owl.getDataRangeType().name()):
        case "DATATYPE" if owl.isTopDatatype():
            return TOP
        case "DATA_ONE_OF":
            return "or", tuple(sorted(("literal", _literal(value)) for value in owl.getValues()))
        case "DATA_COMPLEMENT_OF":
            return negate(_data_range(owl.getDataRange()))
        case "DATA_UNION_OF":
            return "or", tuple(map(_data_range, owl.getOperands()))
        case "DATA_INTERSECTION_OF":
            return "and", tuple(map(_data_range, owl.getOperands()))
        case "DATATYPE":
            term: Term = ("datatype", iri_of(owl), ())
        case _:
            facets = ((iri_of(part.getFacet()), _literal(part.getFacetValue())) for part in owl.getFacetRestrictions())
            term = ("datatype", iri_of(owl.getDatatype()), tuple(sorted(facets)))
    if datatypes.value_space(term) is None:
        raise _Untranslatable
    return term


def _restriction(kind: str, owl: Any) -> Term:
    is_object = kind.startswith("Object")
    head = "min" if is_object else "values"
    link = _role(owl.getProperty()) if is_object else _property(owl.getProperty())
    if kind.endswith("HasValue"):
        return head, 1, link, _one(owl.getValue()) if is_object else ("literal", _literal(owl.getValue()))
    filler = _class(owl.getFiller()) if is_object else _data_range(owl.getFiller())
    if kind.endswith("SomeValuesFrom"):
        return head, 1, link, filler
    if kind.endswith("AllValuesFrom"):
        return "not", (head, 1, link, negate(filler))
    count = int(owl.getCardinality())
    at_least, at_most = (head, count, link, filler), ("not", (head, count + 1, link, filler))
    if kind.endswith("ExactCardinality"):
        return "and", (at_least, at_most)
    return at_least if kind.endswith("MinCardinality") else at_most


def _class(owl: Any) -> Term:
    match kind := str(owl.getClassExpressionType().getName()):
        case "Class":
            iri = iri_of(owl)
            return {_OWL + "Thing": TOP, _OWL + "Nothing": negate(TOP)}.get(iri, ("class", iri))
        case "ObjectComplementOf":
            return negate(_class(owl.getOperand()))
        case "ObjectIntersectionOf":
            return "and", tuple(map(_class, owl.getOperands()))
        case "ObjectUnionOf":
            return "or", tuple(map(_class, owl.getOperands()))
        case "ObjectOneOf":
            return "or", tuple(sorted(map(_one, owl.getIndividuals())))
        case "ObjectHasSelf":
            return "self", _role(owl.getProperty())
    return _restriction(kind, owl)


def _implies(premise: Term, conclusion: Term) -> Term:
    return "always", ("or", (negate(premise), conclusion))


def _ring(members: list[Any]) -> list[tuple[Any, Any]]:
    return list(pairwise([*members, members[0]]))


def _statements(owl: Any) -> list[Term]:
    match kind := str(owl.getAxiomType().getName()):
        case "SubClassOf":
            return [_implies(_class(owl.getSubClass()), _class(owl.getSuperClass()))]
        case "EquivalentClasses":
            return [_implies(*pair) for pair in _ring([_class(part) for part in owl.getClassExpressions()])]
        case "DisjointClasses":
            return [("disjoint", tuple(map(_class, owl.getClassExpressions())))]
        case "DisjointUnion":
            return _statements(owl.getOWLEquivalentClassesAxiom()) + _statements(owl.getOWLDisjointClassesAxiom())
        case "SameIndividual":
            return [_implies(*pair) for pair in _ring([_one(member) for member in owl.getIndividuals()])]
        case "DifferentIndividuals":
            return [("disjoint", tuple(map(_one, owl.getIndividuals())))]
        case "SubObjectPropertyOf":
            return [("chain", (_role(owl.getSubProperty()),), _role(owl.getSuperProperty()))]
        case "SubPropertyChainOf":
            return [("chain", tuple(map(_role, owl.getPropertyChain())), _role(owl.getSuperProperty()))]
        case "EquivalentObjectProperties":
            return [("chain", (one,), other) for one, other in _ring([_role(part) for part in owl.getProperties()])]
        case "InverseObjectProperties":
            pair = [_role(owl.getFirstProperty()), _inverse(_role(owl.getSecondProperty()))]
            return [("chain", (one,), other) for one, other in _ring(pair)]
        case "DisjointObjectProperties":
            return [("apart", *pair) for pair in combinations(map(_role, owl.getProperties()), 2)]
        case "TransitiveObjectProperty" | "SymmetricObjectProperty" | "AsymmetricObjectProperty":
            role = _role(owl.getProperty())
            if kind.startswith("Asymmetric"):
                return [("apart", role, _inverse(role))]
            return [("chain", (role, role) if kind.startswith("Transitive") else (_inverse(role),), role)]
        case "SubDataPropertyOf":
            return [("data sub", _property(owl.getSubProperty()), _property(owl.getSuperProperty()))]
        case "EquivalentDataProperties":
            return [("data sub", *pair) for pair in _ring([_property(part) for part in owl.getProperties()])]
        case "DisjointDataProperties":
            return [("data apart", *pair) for pair in combinations(map(_property, owl.getProperties()), 2)]
    if hasattr(owl, "asOWLSubClassOfAxiom"):  # domains, ranges, characteristics and assertions
        return _statements(owl.asOWLSubClassOfAxiom())
    raise _Untranslatable


def _formula(owl: Any, translate: Any) -> Formula:
    try:
        terms = tuple(translate(owl))
    except _Untranslatable:
        return Formula(None, frozenset(map(iri_of, owl.getSignature())), True)
    names_individuals = any(part[0] == "one" for term in terms for part in subterms(term))
    return Formula(terms, symbols_of(terms), names_individuals)


def axiom_formula(owl: Any) -> Formula:
    return _formula(owl, _statements)


def class_formula(owl: Any) -> Formula:
    return _formula(owl, lambda expression: [_class(expression)])
