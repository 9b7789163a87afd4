"""Read OBO. fastobo parses it, and its clauses become axioms as the OBO 1.4 specification maps them to OWL.

fastobo's own export to OWL is not used: it states a conditional relationship (`gci_relation`) as if it always held.
"""

import re
from collections import defaultdict
from typing import Any

import fastobo

from ..structure import NOTHING, THING, Content, Malformed, Node, make
from .functional import read_functional

_OBO = "http://purl.obolibrary.org/obo/"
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
_READ = {
    *_FLAGS, *_OF_RELATIONS, "id", "name", "synonym", "relationship", "intersection_of", "union_of", "instance_of",
    "holds_over_chain", "equivalent_to_chain", "transitive_over", "is_metadata_tag", "ontology", "import", "idspace",
    "owl-axioms",
}  # fmt: skip
_COUNTS = {"cardinality": "Exact", "minCardinality": "Min", "maxCardinality": "Max"}
_EXACT_SYNONYM = re.compile(r'(?:exact_synonym:\s*("(?:[^"\\]|\\.)*")|synonym:\s*("(?:[^"\\]|\\.)*")\s+EXACT)')


def _needed(line: str) -> str:
    """Published files break the grammar mostly in their cross-references and definitions, which hold no logic."""
    line = line.strip()
    if synonym := _EXACT_SYNONYM.match(line):
        return f"synonym: {synonym[1] or synonym[2]} EXACT []"
    tag = line.partition(":")[0]
    if (tag in _READ and tag != "synonym") or line.startswith("[") or re.match(r"xref: (BFO|RO):\d+(\s|$)", line):
        return line
    if line and line[0] != "!" and not re.match(r"[\w-]+:", line):
        return line  # for the parser to refuse
    return ""


class _Reader:
    def __init__(self, document: Any, content: Content) -> None:
        self._content = content
        header = [(clause.raw_tag(), clause.raw_value()) for clause in document.header]
        self._own = f"{_OBO}{dict(header).get('ontology', 'TEMP')}#"
        self._spaces = dict(value.split()[:2] for tag, value in header if tag == "idspace")
        content.prefixes |= self._spaces
        self._shorthand: dict[str, str] = {}
        self._annotations: set[str] = set()
        for frame in document:
            for clause in frame if isinstance(frame, fastobo.typedef.TypedefFrame) else ():
                if clause.raw_tag() == "xref" and ":" not in str(frame.id):
                    self._shorthand.setdefault(str(frame.id), str(clause.xref.id))
                elif (clause.raw_tag(), clause.raw_value()) == ("is_metadata_tag", "true"):
                    self._annotations.add(str(frame.id))

    def iri(self, name: str) -> str:
        name = self._shorthand.get(name, name).replace("\\", "")
        prefix, colon, rest = name.partition(":")
        if not colon:
            return self._own + name
        if prefix == "owl" and rest in ("Thing", "Nothing"):
            return str((THING if rest == "Thing" else NOTHING)[1])
        return name if rest.startswith("//") else self._spaces.get(prefix, f"{_OBO}{prefix}_") + rest

    def _restriction(self, link: str, filler: str, options: dict[str, str]) -> Node:
        counts = {_COUNTS[key]: value for key, value in options.items() if key in _COUNTS}
        if not all(value.isdecimal() for value in counts.values()):
            raise Malformed("a cardinality is not a whole number")
        if "0" in (counts.get("Exact"), counts.get("Max")):
            return make("ObjectAllValuesFrom", [link, make("ObjectComplementOf", [filler])])
        parts = [make(f"Object{kind}Cardinality", [int(value), link, filler]) for kind, value in counts.items()]
        if options.get("all_only") == "true":
            parts.append(make("ObjectAllValuesFrom", [link, filler]))
        if not parts or options.get("all_some") == "true":
            parts.append(make("ObjectSomeValuesFrom", [link, filler]))
        return make("ObjectIntersectionOf", parts)

    def _state(self, kind: str, *parts: Any) -> None:
        self._content.axioms.append(make(kind, parts))

    def _term(self, subject: str, clauses: list[tuple[str, list[str], dict[str, str]]]) -> None:
        definitions = defaultdict(list)
        for tag, values, options in clauses:
            stated: Any = self._restriction(values[0], values[1], options) if values[1:] else values[0]
            own: Any = subject
            if "gci_relation" in options and "gci_filler" in options:
                condition = self._restriction(self.iri(options["gci_relation"]), self.iri(options["gci_filler"]), {})
                own = make("ObjectIntersectionOf", [subject, condition])
            if tag in ("intersection_of", "union_of"):
                definitions["ObjectUnionOf" if tag == "union_of" else "ObjectIntersectionOf"].append(stated)
            elif tag != "xref":
                self._state(_OF_TERMS.get(tag, "SubClassOf"), own, stated)
        for kind, parts in definitions.items():
            if len(parts) == 1:
                raise Malformed("an intersection or a union has only one line")
            self._state("EquivalentClasses", subject, make(kind, parts))

    def _relation(self, subject: str, clauses: list[tuple[str, list[str], dict[str, str]]]) -> None:
        for tag, values, _ in clauses:
            if tag in _OF_RELATIONS:
                self._state(_OF_RELATIONS[tag], subject, values[0])
            elif tag in ("holds_over_chain", "equivalent_to_chain", "transitive_over"):
                self._state("SubObjectPropertyOf", make("ObjectPropertyChain", [subject, *values][-2:]), subject)
            elif tag == "intersection_of":
                self._state("SubObjectPropertyOf", subject, values[0])
            elif tag == "union_of":
                self._state("SubObjectPropertyOf", values[0], subject)

    def frame(self, frame: Any) -> None:
        if str(frame.id) in self._annotations:
            return
        subject, clauses = self.iri(str(frame.id)), []
        if str(frame.id) in self._shorthand:
            self._content.names.append((subject, True, str(frame.id), ""))
        for clause in frame:
            tag = clause.raw_tag()
            if tag in ("name", "synonym"):
                text = clause.name if tag == "name" else clause.synonym.desc
                self._content.names.append((subject, tag == "synonym", text, ""))
            elif tag in _FLAGS:
                if clause.raw_value() == "true":
                    self._state(_FLAGS[tag], subject)
            elif (values := clause.raw_value().split())[0] not in self._annotations:
                options = {str(option.key): option.value for option in clause.qualifiers or ()}
                clauses.append((tag, list(map(self.iri, values)), options))
        if isinstance(frame, fastobo.term.TermFrame):
            self._content.entities.add(("Class", subject))
            self._term(subject, clauses)
        elif isinstance(frame, fastobo.typedef.TypedefFrame):
            self._content.entities.add(("ObjectProperty", subject))
            self._relation(subject, clauses)
        else:
            for tag, values, _ in clauses:
                if tag == "instance_of":
                    self._state("ClassAssertion", values[0], subject)
                elif tag == "relationship":
                    self._state("ObjectPropertyAssertion", values[0], subject, values[1])


def read_obo(text: str, content: Content, scope: str) -> list[str]:
    """Adds to `content`, and returns the imports."""
    try:
        document = fastobo.loads("\n".join(map(_needed, text.split("\n"))) + "\n", threads=1)
    except SyntaxError as error:
        raise Malformed(f"line {error.lineno}: {(error.text or '').strip()[:80]!r} is not valid OBO") from None
    reader = _Reader(document, content)
    for frame in document:
        try:
            reader.frame(frame)
        except Malformed as error:
            raise Malformed(f"in {frame.id}, {error}") from None
    imports = []
    for clause in document.header:
        if clause.raw_tag() == "import":
            imports.append(clause.raw_value())
        elif clause.raw_tag() == "owl-axioms":  # what OBO cannot express, in functional syntax
            imports += read_functional(clause.axioms, content, scope)
    return imports
