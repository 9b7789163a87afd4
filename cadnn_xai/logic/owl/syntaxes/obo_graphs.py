"""Read OBO Graphs, the JSON in which the OBO Foundry's ontologies are also published."""

import json
from typing import Any

from ...names import STANDARD_PREFIXES, obo_iri
from ..structure import Malformed, Node, OwlContent, make

_ENTITY_OF = {"CLASS": "Class", "INDIVIDUAL": "NamedIndividual", "PROPERTY": "ObjectProperty",
              "OBJECT": "ObjectProperty", "DATA": "DataProperty", "ANNOTATION": "AnnotationProperty"}  # fmt: skip
_NO_LOGIC = ("id", "lbl", "meta", "nodes")


def _text(item: Any, key: str) -> str:
    if not isinstance(item, dict) or not isinstance(item.get(key), str):
        raise Malformed(f"{json.dumps(item)[:80]} has no text for {key!r}")
    return str(item[key])


def _listed(item: Any, key: str, kind: Any = dict) -> list[Any]:
    members = (item.get(key) or []) if isinstance(item, dict) else None
    if not isinstance(members, list) or not all(isinstance(member, kind) for member in members):
        raise Malformed(f"{json.dumps(item)[:80]} has no proper list for {key!r}")
    return members


def _iri(item: Any, key: str) -> str:
    return obo_iri(_text(item, key))


def _iris(item: Any, key: str) -> list[str]:
    return list(map(obo_iri, _listed(item, key, str)))


class _Reader:
    def __init__(self, content: OwlContent) -> None:
        self._content = content
        self._kinds: dict[str, str] = {}

    def node(self, node: dict[str, Any]) -> None:
        iri = _iri(node, "id")
        if kind := _ENTITY_OF.get(str(node.get("propertyType") or node.get("type"))):
            self._kinds[iri] = kind
            self._content.entities.add((kind, iri))
        if node.get("lbl"):
            self._content.names.append((iri, False, _text(node, "lbl"), ""))
        for synonym in _listed(node.get("meta") or {}, "synonyms"):
            if synonym.get("pred") == "hasExactSynonym":
                self._content.names.append((iri, True, _text(synonym, "val"), ""))

    def _state(self, kind: str, *parts: Any) -> None:
        self._content.axioms.append(make(kind, parts))

    def _link(self, item: Any, key: str) -> Node:
        iri = _iri(item, key)
        if (":" not in iri and iri not in self._kinds) or iri.startswith(tuple(STANDARD_PREFIXES.values())):
            raise Malformed(f"{item[key]!r} is not a relation of the graph")
        return "ObjectProperty", iri

    def edge(self, edge: dict[str, Any]) -> None:
        subject, link, value = _iri(edge, "sub"), _iri(edge, "pred"), _iri(edge, "obj")
        kind = self._kinds.get(subject) or self._kinds.get(value, "Class")
        if "AnnotationProperty" in (kind, self._kinds.get(link), self._kinds.get(value)):
            return
        if link == "subPropertyOf" or (link == "is_a" and kind.endswith("Property")):
            self._state("SubDataPropertyOf" if kind == "DataProperty" else "SubObjectPropertyOf", subject, value)
        elif link == "is_a":
            self._state("SubClassOf", subject, value)
        elif link == "inverseOf":
            self._state("InverseObjectProperties", subject, value)
        elif link == "type":
            self._kinds.setdefault(subject, "NamedIndividual")
            self._state("ClassAssertion", value, subject)
        elif kind == "NamedIndividual":
            self._state("ObjectPropertyAssertion", self._link(edge, "pred"), subject, value)
        else:
            self._state("SubClassOf", subject, make("ObjectSomeValuesFrom", [self._link(edge, "pred"), value]))

    def equivalents(self, members: dict[str, Any]) -> None:
        self._state("EquivalentClasses", *_iris(members, "nodeIds"))

    def definition(self, definition: dict[str, Any]) -> None:
        """Some writers put null for a part that the format cannot hold. The other parts are then only necessary."""
        restrictions = _listed(definition, "restrictions", dict | None)
        parts: list[Any] = _iris(definition, "genusIds")
        for restriction in filter(None, restrictions):
            link, filler = self._link(restriction, "propertyId"), _iri(restriction, "fillerId")
            parts.append(make("ObjectSomeValuesFrom", [link, filler]))
        if parts:
            kind = "EquivalentClasses" if all(restrictions) else "SubClassOf"
            self._state(kind, _iri(definition, "definedClassId"), make("ObjectIntersectionOf", parts))

    def ends(self, ends: dict[str, Any]) -> None:
        for end in ("Domain", "Range"):
            for iri in _iris(ends, f"{end.lower()}ClassIds"):
                self._state(f"ObjectProperty{end}", self._link(ends, "predicateId"), iri)
        for edge in _listed(ends, "allValuesFromEdges"):
            only = make("ObjectAllValuesFrom", [self._link(edge, "pred"), _iri(edge, "obj")])
            self._state("SubClassOf", _iri(edge, "sub"), only)

    def chain(self, chain: dict[str, Any]) -> None:
        links = make("ObjectPropertyChain", _iris(chain, "chainPredicateIds"))
        self._state("SubObjectPropertyOf", links, self._link(chain, "predicateId"))


def read_obo_graphs(text: str, content: OwlContent) -> list[str]:
    """Adds to `content`. There are no imports to return, since each is a graph of the same file."""
    try:
        graphs = _listed(json.loads(text), "graphs")
    except (ValueError, RecursionError) as error:
        raise Malformed(str(error)) from None
    reader = _Reader(content)
    sections = {
        "edges": reader.edge,
        "equivalentNodesSets": reader.equivalents,
        "logicalDefinitionAxioms": reader.definition,
        "domainRangeAxioms": reader.ends,
        "propertyChainAxioms": reader.chain,
    }
    for graph in graphs:
        content.ontologies.update([_text(graph, "id")] if graph.get("id") else ())
        for node in _listed(graph, "nodes"):
            reader.node(node)
    for graph in graphs:
        for key in (key for key in graph if graph[key] and key not in _NO_LOGIC):
            if key not in sections:
                raise Malformed(f"{key!r} is no part of a graph")
            # Types first, since they show which nodes are individuals.
            for item in sorted(_listed(graph, key), key=lambda item: item.get("pred") != "type"):
                sections[key](item)
    return []
