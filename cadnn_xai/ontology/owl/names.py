"""Between what people type and OWL entities: short names, labels, IRIs, aliases and Manchester expressions."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from ...errors import InputError, listing, suggest
from ..names import loosely, short_name
from .documents import nesting
from .jvm import JavaError, implement, java, owlapi
from .translation import iri_of

MOST_EXPRESSION_NESTING = 50
MOST_EXPRESSION_LENGTH = 10_000
_KEYWORDS = {"and", "or", "not", "some", "only", "value", "min", "max", "exactly", "that", "inverse", "self"}
_TOKEN = re.compile(
    r"""'[^']*'|"(?:[^"\\]|\\.)*"(?:@[\w-]+)?|<[^<>\s=][^<>\s]*>|\^\^|[<>]=?|[(){}\[\],]|[^\s(){}\[\],^<>]+"""
)
_OPAQUE = re.compile(r"\d{4}|[0-9a-f]{8}[-_][0-9a-f]{4}|^R(?=.*\d)(?=.*[a-z].*[A-Z])\w{20,}$")
_FACETS = {"length", "minLength", "maxLength", "pattern", "langRange"}


def _in_filler(tokens: list[str]) -> Iterator[bool]:
    """Whether each token is inside a restriction. It is then about a part, so an alias does not hide a class there."""
    enclosing, follows_restriction = [False], False
    for token in map(str.casefold, tokens):
        inside = enclosing[-1] or follows_restriction
        yield inside
        if token == "(":
            enclosing.append(inside)
        elif token == ")" and enclosing[1:]:
            enclosing.pop()
        follows_restriction = token in ("some", "only") or token.isdecimal() or (token == "not" and follows_restriction)


class Names:
    def __init__(self, ontology: Any, source: str, aliases: Mapping[str, str]) -> None:
        self._source = source
        self._aliases = {loosely(alias): meaning for alias, meaning in aliases.items()}
        self._factory = ontology.getOWLOntologyManager().getOWLDataFactory()
        self._labels = _labels_in(ontology)
        groups = {
            "class": [*ontology.getClassesInSignature(), self._factory.getOWLThing(), self._factory.getOWLNothing()],
            "object property": ontology.getObjectPropertiesInSignature(),
            "data property": ontology.getDataPropertiesInSignature(),
            "individual": ontology.getIndividualsInSignature(),
            "datatype": ontology.getDatatypesInSignature(),
        }
        self.entities = {kind: {iri_of(entity): entity for entity in group} for kind, group in groups.items()}
        # From the strictest reading of a name to the loosest.
        self._indexes: list[dict[str, set[str]]] = [defaultdict(set) for _ in range(3)]
        for iri in {iri for group in self.entities.values() for iri in group}:
            for name in (iri, f"<{iri}>", short_name(iri)):
                self._indexes[0][name].add(iri)
            for label in self._labels.get(iri, ()):
                self._indexes[1][label].add(iri)
            for name in (short_name(iri), *self._labels.get(iri, ())):
                self._indexes[2][loosely(name)].add(iri)
        self._renderer = java(
            "uk.ac.manchester.cs.owl.owlapi.mansyntaxrenderer.ManchesterOWLSyntaxOWLObjectRendererImpl"
        )()
        self._renderer.setShortFormProvider(implement("util.ShortFormProvider", self))

    def label(self, iri: str) -> str | None:
        """An English or untagged label; one in another language only where the short name says nothing."""
        labels = self._labels.get(iri, {})
        english = [label for label, language in labels.items() if language.split("-")[0] in ("en", "")]
        return min(english or (labels if _OPAQUE.search(short_name(iri)) else ()), default=None)

    def display(self, iri: str) -> str:
        """A name that reads well and that `parse` takes back to the same entity."""
        name, label = short_name(iri), self.label(iri)
        if label and _OPAQUE.search(name) and self._indexes[1][label] == {iri} and label not in self._indexes[0]:
            return label
        return name if len(self._indexes[0].get(name, ())) <= 1 else f"<{iri}>"

    def iris(self, kind: str) -> list[str]:
        """Those of the ontology's own entities of one kind, such as `class` or `object property`."""
        return [iri for iri, entity in self.entities[kind].items() if kind != "class" or not entity.isBuiltIn()]

    def quoted(self, iri: str) -> str:
        """`display`, as it is written inside an expression."""
        name = self.display(iri)
        return name if _TOKEN.fullmatch(name) else f"'{name}'"

    def getShortForm(self, entity: Any) -> str:
        return self.quoted(iri_of(entity))

    def render(self, owl: Any) -> str:
        return " ".join(str(self._renderer.render(owl)).split())

    def _find(self, name: str, kinds: tuple[str, ...]) -> str | None:
        name = re.sub(r"^(owl)?:", "", name)
        for index, key in zip(self._indexes, (name, name, loosely(name)), strict=True):
            found = sorted(iri for iri in index.get(key, ()) if any(iri in self.entities[kind] for kind in kinds))
            if len(found) > 1:
                choices = listing(f"<{iri}>" for iri in found)
                raise InputError(f"{name!r} is ambiguous in {self._source}. Give one of these IRIs: {choices}.")
            if found:
                return found[0]
        return None

    def _unknown(self, name: str, kinds: tuple[str, ...]) -> InputError:
        iris = [iri for kind in kinds for iri in self.entities[kind]]
        known = [*map(short_name, iris), *(label for iri in iris for label in self._labels.get(iri, ()))]
        hint = suggest(name, known) or " `cadnn-xai inspect` lists the ontology's names."
        return InputError(f"{name!r} names no {'class' if kinds == ('class',) else 'entity'} in {self._source}.{hint}")

    def parse(self, text: str, follow_aliases: bool = True) -> Any:
        """The class expression that a name, alias or Manchester expression stands for."""
        if not isinstance(text, str) or not text.strip():
            raise InputError(f"A class is named by text, such as 'has some Wheel', but {text!r} was given.")
        if len(text) > MOST_EXPRESSION_LENGTH or nesting(text) > MOST_EXPRESSION_NESTING:
            raise InputError(
                f"The expression {text[:40]!r}... is past the limit of {MOST_EXPRESSION_LENGTH:,} characters or "
                f"{MOST_EXPRESSION_NESTING} levels. Define it as a class in the ontology."
            )
        text = unicodedata.normalize("NFC", " ".join(text.split()))
        if follow_aliases and loosely(text) in self._aliases:
            return self.parse(self._aliases[loosely(text)], follow_aliases=False)
        if iri := self._find(text, ("class",)):
            return self.entities["class"][iri]
        if text[:4].casefold() == "not ":
            rest = text[4:]
            if (follow_aliases and loosely(rest) in self._aliases) or self._find(rest, ("class",)):
                return self._factory.getOWLObjectComplementOf(self.parse(rest, follow_aliases))
        tokens = _TOKEN.findall(text)
        if not any(token.casefold() in _KEYWORDS or token[0] in "'({" for token in tokens):
            raise self._unknown(text, ("class",))
        return self._parse_manchester(text, tokens, follow_aliases)

    def _parse_manchester(self, text: str, tokens: list[str], follow_aliases: bool) -> Any:
        """Names are resolved here, and reach OWL API as placeholders: it would read an unknown one as Thing."""
        checker = _Placeholders()
        rewritten = []
        for token, following, in_filler in zip(tokens, [*tokens[1:], ""], _in_filler(tokens), strict=True):
            name = token.strip("'")
            if token.casefold() in _KEYWORDS:
                if token.casefold() in ("some", "only", "not", "and", "or") and following in ("", ")", "and", "or"):
                    raise InputError(f"In {text!r}, a class must follow {token!r}.")
                rewritten.append("Self" if token.casefold() == "self" else token.casefold())
            elif token in _FACETS or re.fullmatch(r'true|false|[-+.\d]*\d[fF]?|".*|[(){}\[\],]|\^\^|[<>]=?', token):
                rewritten.append(token)
            elif follow_aliases and loosely(name) in self._aliases and not (in_filler and self._find(name, ("class",))):
                rewritten += ["(", self.render(self.parse(name)), ")"]
            else:
                rewritten.append(checker.add(token, self._entities_named(name)))
        if len(rewritten) > len(tokens):
            expanded = " ".join(checker.tokens.get(token, token) for token in rewritten)
            return self.parse(expanded, follow_aliases=False)
        parser = java("org.coode.owlapi.manchesterowlsyntax.ManchesterOWLSyntaxEditorParser")(
            self._factory, " ".join(rewritten).replace(" ^^ ", "^^")
        )
        parser.setOWLEntityChecker(implement("expression.OWLEntityChecker", checker))
        try:
            return parser.parseClassExpression()
        except JavaError as error:
            token = str(error.getCurrentToken()) if hasattr(error, "getCurrentToken") else "|EOF|"
            place = "its end" if "EOF" in token else repr(checker.tokens.get(token, token))
            raise InputError(
                f"{text!r} is not a class expression: it goes wrong at {place}. "
                "Write Manchester syntax, such as has min 2 'passenger car'."
            ) from error

    def _entities_named(self, name: str) -> dict[str, Any]:
        kinds = tuple(self.entities)
        if iri := self._find(name, kinds):
            return {kind: group[iri] for kind, group in self.entities.items() if iri in group}
        for known in owlapi("vocab.OWL2Datatype").values():
            if short_name(iri_of(known)) == name.split(":")[-1]:
                return {"datatype": self._factory.getOWLDatatype(known.getIRI())}
        raise self._unknown(name, kinds)


class _Placeholders:
    """OWL API's entity checker, over names that stand for entities already found."""

    def __init__(self) -> None:
        self.tokens: dict[str, str] = {}
        self._entities: dict[str, dict[str, Any]] = {}

    def add(self, token: str, entities: dict[str, Any]) -> str:
        name = f"entity{len(self.tokens)}"
        self.tokens[name], self._entities[name] = token, entities
        return name

    def __getattr__(self, method: str) -> Any:
        kind = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", method.removeprefix("getOWL")).lower()
        if not method.startswith("getOWL"):
            raise AttributeError(method)
        return lambda name: self._entities.get(str(name), {}).get(kind)


def _labels_in(ontology: Any) -> dict[str, dict[str, str]]:
    """For each IRI, its labels with their languages."""
    labels: dict[str, dict[str, str]] = defaultdict(dict)
    for axiom in ontology.getAxioms(owlapi("model.AxiomType").ANNOTATION_ASSERTION):
        value = axiom.getValue()
        if iri_of(axiom.getProperty()).endswith(("#label", "#prefLabel")) and hasattr(value, "getLang"):
            label = unicodedata.normalize("NFC", " ".join(str(value.getLiteral()).split()))
            known = labels[str(axiom.getSubject().toString())]
            if label and known.get(label) not in ("en", ""):
                known[label] = str(value.getLang())
    return labels
