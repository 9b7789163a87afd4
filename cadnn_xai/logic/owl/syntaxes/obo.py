"""Read OBO. fastobo parses it, and its clauses become axioms as the OBO 1.4 specification maps them to OWL.

fastobo's own export to OWL is not used: it states a conditional relationship (`gci_relation`) as if it always held.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ...names import OBO, loosely, obo_iri
from ..structure import Malformed, Node, OwlContent, make
from .functional import read_functional
from .obo_lines import parse_obo

_FLAGS = {f"is_{re.sub('(?<=e)F', '_F', name).lower()}": f"{name}ObjectProperty" for name in (
    "Transitive", "Symmetric", "Asymmetric", "Reflexive", "Functional", "InverseFunctional"
)}  # fmt: skip
_OF_TERMS = {"is_a": "SubClassOf", "equivalent_to": "EquivalentClasses", "disjoint_from": "DisjointClasses"}
_OF_RELATIONS = {
    "is_a": "SubObjectPropertyOf",
    "equivalent_to": "EquivalentObjectProperties",
    "disjoint_from": "DisjointObjectProperties",
    "inverse_of": "InverseObjectProperties",
    "domain": "ObjectPropertyDomain",
    "range": "ObjectPropertyRange",
}
_CHAINS = ("holds_over_chain", "equivalent_to_chain", "transitive_over")
_METADATA, _CLASS_LEVEL = "is_metadata_tag", "is_class_level"
_LOGICAL_TAGS = frozenset({
    *_FLAGS, *_OF_RELATIONS, *_CHAINS, _METADATA, _CLASS_LEVEL,
    "id", "relationship", "intersection_of", "union_of", "instance_of",
})  # fmt: skip
_COUNTS = {"cardinality": "Exact", "mincardinality": "Min", "maxcardinality": "Max"}
_HEADER_PREFIXES = (
    f"Prefix(:=<{OBO}>) Prefix(oboInOwl:=<http://www.geneontology.org/formats/oboInOwl#>) "
    "Prefix(dc:=<http://purl.org/dc/elements/1.1/>)"
)
# A tag, its values as IRIs, and its qualifiers by their loose names.
OboClause = tuple[str, list[str], dict[str, str]]


class OboDocument:
    """Its header is added to `content` at once. `read` adds the rest, since an import may describe its relations."""

    def __init__(self, text: str, content: OwlContent, scope: str) -> None:
        self._content = content
        header, frames = parse_obo(text, _LOGICAL_TAGS)
        self._frames: dict[tuple[str, str], list[Any]] = defaultdict(list)  # those of one identifier are one frame
        for kind, frame in frames:
            self._frames[kind, str(frame.id)] += list(frame)
        stated = defaultdict(list)
        for clause in header:
            stated[clause.raw_tag()].append(clause.axioms if clause.raw_tag() == "owl-axioms" else clause.raw_value())
        if misplaced := _LOGICAL_TAGS.intersection(stated):
            raise Malformed(f"{min(misplaced)!r} comes before any [Term]")
        self._spaces = dict(value.split()[:2] for value in stated["idspace"])
        content.prefixes |= self._spaces
        names = [name if ":" in name else OBO + name for name in map(str.strip, stated["ontology"])]
        content.ontologies.update(names)
        self._namespace = (names[-1] if names else OBO + "TEMP") + "#"
        self._relations: dict[str, str] = {}
        self._marks: set[tuple[str, str]] = set()
        for (kind, name), clauses in self._frames.items():
            if kind == "Typedef":
                self._describe(name, clauses)
        self.imports = stated["import"]
        if axioms := "\n".join(stated["owl-axioms"]):  # what OBO cannot express, in functional syntax
            is_whole = axioms.lstrip().startswith(("Prefix", "Ontology"))
            whole = axioms if is_whole else f"{_HEADER_PREFIXES} Ontology({axioms}\n)"
            try:
                self.imports += read_functional(whole, content, scope)
            except Malformed as error:
                raise Malformed(f"in its owl-axioms, {error}") from None

    def _describe(self, name: str, clauses: list[Any]) -> None:
        """A relation whose identifier has no prefix is shorthand for its cross-reference."""

        def precedence(xref: str) -> tuple[bool, bool]:
            prefix = xref.partition(":")[0]
            return prefix in ("BFO", "RO"), prefix in self._spaces

        xrefs = [str(clause.xref.id) for clause in clauses if clause.raw_tag() == "xref" and ":" not in name]
        self._relations[name] = iri = self._iri(max(xrefs, key=precedence, default=name))
        self._marks |= {(iri, clause.raw_tag()) for clause in clauses if clause.raw_value() == "true"}

    def _iri(self, name: str) -> str:
        if name in self._relations:
            return self._relations[name]
        name = name.replace("\\", "")
        return obo_iri(name, self._spaces) if ":" in name else self._namespace + name

    def _restriction(self, link: str, filler: str, options: dict[str, str]) -> Node:
        counts = {_COUNTS[key]: value for key, value in options.items() if key in _COUNTS}
        if not all(value.isdecimal() and len(value) < 100 for value in counts.values()):
            raise Malformed("a cardinality is not a whole number")
        if "0" in (counts.get("Exact"), counts.get("Max")):
            return make("ObjectAllValuesFrom", [link, make("ObjectComplementOf", [filler])])
        parts = [make(f"Object{kind}Cardinality", [int(value), link, filler]) for kind, value in counts.items()]
        if options.get("allonly") == "true":
            parts.append(make("ObjectAllValuesFrom", [link, filler]))
        if not parts and (link, _CLASS_LEVEL) in self._marks:
            return make("ObjectHasValue", [link, filler])
        if not parts or options.get("allsome") == "true":
            parts.append(make("ObjectSomeValuesFrom", [link, filler]))
        return make("ObjectIntersectionOf", parts)

    def _state(self, kind: str, *parts: Any) -> None:
        self._content.axioms.append(make(kind, parts))

    def _conditioned(self, subject: str, options: dict[str, str]) -> Any:
        condition = [self._iri(options[key]) for key in ("gcirelation", "gcifiller") if key in options]
        if len(condition) == 1:
            raise Malformed("a condition needs both gci_relation and gci_filler")
        if not condition:
            return subject
        return make("ObjectIntersectionOf", [subject, make("ObjectSomeValuesFrom", condition)])

    def _term(self, subject: str, clauses: list[OboClause]) -> None:
        definitions = defaultdict(list)
        for tag, values, options in clauses:
            stated = self._restriction(values[0], values[1], options) if values[1:] else values[0]
            holder = self._conditioned(subject, options)
            if tag in ("intersection_of", "union_of"):
                definitions[holder, "ObjectUnionOf" if tag == "union_of" else "ObjectIntersectionOf"].append(stated)
            else:
                self._state(_OF_TERMS.get(tag, "SubClassOf"), holder, stated)
        for (holder, kind), parts in definitions.items():
            if len(set(parts)) == 1:
                raise Malformed("an intersection or a union has only one line")
            self._state("EquivalentClasses", holder, make(kind, parts))

    def _relation(self, subject: str, clauses: list[OboClause]) -> None:
        for tag, values, _ in clauses:
            if tag in _OF_RELATIONS:
                self._state(_OF_RELATIONS[tag], subject, values[0])
            elif tag in _CHAINS:
                self._state("SubObjectPropertyOf", make("ObjectPropertyChain", [subject, *values][-2:]), subject)
            elif tag == "intersection_of":
                self._state("SubObjectPropertyOf", subject, values[0])
            elif tag == "union_of":
                self._state("SubObjectPropertyOf", values[0], subject)

    def _instance(self, subject: str, clauses: list[OboClause]) -> None:
        for _, (first, *others), _ in clauses:
            self._state("ObjectPropertyAssertion" if others else "ClassAssertion", first, subject, *others)

    def _frame(self, kind: str, name: str, parsed: list[Any]) -> None:
        subject, clauses = self._iri(name), list[OboClause]()
        if (subject, _METADATA) in self._marks:
            return
        tags = [clause.raw_tag() for clause in parsed]
        if "xref" in tags and ":" not in name:
            self._content.names.append((subject, "name" in tags, name, ""))
        for tag, clause in zip(tags, parsed, strict=True):
            if tag in ("name", "synonym"):
                text = clause.name if tag == "name" else clause.synonym.desc
                self._content.names.append((subject, tag == "synonym", text, ""))
            elif tag in _FLAGS:
                if clause.raw_value() == "true":
                    self._state(_FLAGS[tag], subject)
            elif tag != "xref":
                values = list(map(self._iri, re.findall(r"(?:\\.|\S)+", clause.raw_value())))
                options = {loosely(str(option.key)): option.value for option in clause.qualifiers or ()}
                if (values[0], _METADATA) not in self._marks:
                    clauses.append((tag, values, options))
        entity, state = {
            "Term": ("Class", self._term),
            "Typedef": ("ObjectProperty", self._relation),
            "Instance": ("NamedIndividual", self._instance),
        }[kind]
        self._content.entities.add((entity, subject))
        state(subject, clauses)

    def read(self, documents: Sequence["OboDocument"]) -> None:
        for other in documents:
            self._relations = other._relations | self._relations
            self._marks |= other._marks
        for (kind, name), clauses in self._frames.items():
            try:
                self._frame(kind, name, clauses)
            except Malformed as error:
                raise Malformed(f"in {name}, {error}") from None
