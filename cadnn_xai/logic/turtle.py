"""Write classes and axioms as Turtle that a person can read and edit."""

import json
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from urllib.parse import quote

from .justify.phrasing import WORDING_TAG
from .names import loosely
from .rule_learning import Condition, Conditions

NAMESPACE = "http://example.org/drafted/"
_RESTATING, _CHECKLIST = "/restating#", "/checklist#"
_RESERVED = ("thing", "nothing", "learntfromdata", "support", "exceptions", "heldoutrows", "heldoutprecision")
_WIDTH = 118


def restates_class(iri: str) -> bool:
    """Whether a draft made this class for a value that restates the image's class, and so is no reason for it."""
    return iri.startswith(NAMESPACE) and _RESTATING in iri.removeprefix(NAMESPACE)


def is_checklist(iri: str) -> bool:
    return iri.startswith(NAMESPACE) and _CHECKLIST in iri.removeprefix(NAMESPACE)


def _local_name(name: str) -> str:
    """Turtle allows any letter, but few of the other signs that Python counts as part of a word, such as ❶."""
    signs = unicodedata.normalize("NFKC", name)
    word = "_".join("".join(sign if sign.isalpha() else str(unicodedata.digit(sign, " ")) for sign in signs).split())
    return f"_{word}" if word[:1].isdigit() else word or "value"


def _text(text: str) -> str:
    """A string literal. JSON's escapes are Turtle's too."""
    return json.dumps(text, ensure_ascii=False)


def _wrapped(statement: str) -> str:
    return textwrap.fill(statement, _WIDTH, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False)


class Turtle:
    """Each class is labelled with its name in the table, and has an IRI made from that name."""

    def __init__(
        self,
        title: str,
        comment: str,
        names: Iterable[str],
        restating: Collection[str] = (),
        checklists: Collection[str] = (),
    ) -> None:
        self._ids: dict[str, str] = {}
        names = [*names, *restating, *checklists]
        # An IRI must not read as another class's name.
        owners = dict.fromkeys(_RESERVED, "") | {loosely(name): name for name in names}
        repeats = Counter[str]()
        for name in names:
            word = stem = _local_name(name)
            while owners.setdefault(loosely(word), name) != name or loosely(word) in _RESERVED:
                repeats[stem] += 1
                word = f"{stem}_x{repeats[stem] if repeats[stem] > 1 else ''}"
            self._ids[name] = f"{'restating' * (name in restating)}{'checklist' * (name in checklists)}:{word}"
        self._rules = 0
        self._iri = iri = NAMESPACE + quote(title, safe="")
        self._lines = [
            f"@prefix : <{iri}#> .",
            *([f"@prefix restating: <{iri}{_RESTATING}> ."] if restating else []),
            *([f"@prefix checklist: <{iri}{_CHECKLIST}> ."] if checklists else []),
            "@prefix owl: <http://www.w3.org/2002/07/owl#> .",
            "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .",
            "@prefix skos: <http://www.w3.org/2004/02/skos/core#> .",
            "",
            f"<{iri}> a owl:Ontology ;\n    rdfs:comment {_text(comment)} .",
            "",
            f"# Text tagged @{WORDING_TAG} is what explanations say of an image in that class. Reword it freely.",
            "skos:altLabel a owl:AnnotationProperty .",
        ]

    def __str__(self) -> str:
        return "\n".join(self._lines) + "\n"

    def iri(self, name: str) -> str:
        return f"<{self._iri}#{self._ids[name].removeprefix(':')}>"

    def section(self, title: str) -> None:
        self._lines += ["", f"# {' '.join(title.split())}"]

    def declare(self, names: Iterable[str], wordings: Mapping[str, str], synonyms: Mapping[str, str] = {}) -> None:
        for name in names:
            wording = f" ;\n    skos:altLabel {_text(wordings[name])}@{WORDING_TAG}" if name in wordings else ""
            synonym = f" ; skos:altLabel {_text(synonyms[name])}" if name in synonyms else ""
            self._lines.append(f"{self._ids[name]} a owl:Class ; rdfs:label {_text(name)}{synonym}{wording} .")

    def disjoint(self, names: Sequence[str]) -> None:
        ids = [self._ids[name] for name in names]
        if len(ids) == 2:  # OWL's mapping to RDF keeps the list for three or more
            self._lines.append(f"{ids[0]} owl:disjointWith {ids[1]} .")
        elif len(ids) > 2:
            self._lines.append(_wrapped(f"[] a owl:AllDisjointClasses ; owl:members ( {' '.join(ids)} ) ."))

    def _condition(self, condition: Condition) -> str:
        name, holds = condition
        return self._ids[name] if holds else f"[ a owl:Class ; owl:complementOf {self._ids[name]} ]"

    def _properties(self, conditions: Sequence[Condition]) -> str:
        """Those of the blank node that stands for the conditions together."""
        if len(conditions) == 1:
            return f"a owl:Class ; owl:complementOf {self._ids[conditions[0][0]]}"
        return f"a owl:Class ; owl:intersectionOf ( {' '.join(map(self._condition, conditions))} )"

    def _all_of(self, conditions: Sequence[Condition]) -> str:
        return self._condition(conditions[0]) if len(conditions) == 1 else f"[ {self._properties(conditions)} ]"

    def describe(self, name: str, conditions: Sequence[Condition], sufficient: bool) -> None:
        link = "owl:equivalentClass" if sufficient else "rdfs:subClassOf"
        self._lines.append(_wrapped(f"{self._ids[name]} {link} {self._all_of(conditions)} ."))

    def define_by_any(self, name: str, ways: Sequence[Conditions]) -> None:
        if len(ways) == 1:
            return self.describe(name, ways[0], sufficient=True)
        opening = f"{self._ids[name]} owl:equivalentClass [ a owl:Class ; owl:unionOf ("
        self._lines += [opening, *(f"    {self._all_of(way)}" for way in ways), ") ] ."]

    def declare_rule_annotations(self) -> None:
        for word, meaning in (
            ("learntFromData", "The axiom is a pattern in labelled rows. Nobody has vouched for it."),
            ("support", "How many rows meet the rule's conditions and are in its class."),
            ("exceptions", "How many rows meet the rule's conditions and are not in its class."),
            ("heldOutRows", "How many rows met the rule when it was learnt again without them."),
            ("heldOutPrecision", "The share of those rows that are in its class."),
        ):
            self._lines.append(f":{word} a owl:AnnotationProperty ;\n    rdfs:comment {_text(meaning)} .")

    def rule(self, name: str, conditions: Sequence[Condition], figures: Mapping[str, float], comment: str) -> None:
        self._rules += 1
        (first, holds), *rest = conditions
        source = self._ids[first] if holds and not rest else f"_:rule{self._rules}"
        properties = "" if holds and not rest else f"{self._properties(conditions)} ; "
        self._lines += [
            _wrapped(f"{source} {properties}rdfs:subClassOf {self._ids[name]} ."),
            f"[] a owl:Axiom ; owl:annotatedSource {source} ; owl:annotatedProperty rdfs:subClassOf ;",
            f"    owl:annotatedTarget {self._ids[name]} ;",
            f"    :learntFromData true ;{''.join(f' :{word} {figure} ;' for word, figure in figures.items())}",
            f"    rdfs:comment {_text(comment)} .",
        ]
