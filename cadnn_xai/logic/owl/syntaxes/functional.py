"""Read and write OWL 2's functional syntax. Ontologies are saved in it, since it can hold any axiom and any text."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, unquote

from ...names import STANDARD_PREFIXES, XSD
from ..structure import ENTITIES, LABELS, MOST_NESTING, SYNONYMS, Malformed, Node, OwlContent, literal, make, sort_of

_TOKEN = re.compile(
    r"""\s*+(?:\Z|\#[^\n]*|(?P<open>\w*+)\s*+\(|(?P<close>\))|<(?P<iri>[^<>\n]*)>
    |"(?P<text>[^"\\]*(?:\\.[^"\\]*)*)"(?:@(?P<language>[\w-]+)|\s*\^\^\s*(?P<datatype><[^<>]*>|[^\s()]+))?
    |(?P<word>[^\s()<>"=]+)|=|(?P<stray>\S))""",
    re.VERBOSE | re.DOTALL,
)
_UNREADABLE = "urn:cadnn-xai:unreadable:"
_DECLARED = (*ENTITIES, "AnnotationProperty")
_NO_LOGIC = ("Annotation", "SubAnnotationPropertyOf", "AnnotationPropertyDomain", "AnnotationPropertyRange")


def unescaped(text: str) -> str:
    return re.sub(r"""\\(["'\\])""", r"\1", text)


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


class Builder:
    """Makes nodes from the constructs that functional syntax and OWL/XML share, innermost first."""

    def __init__(self, content: OwlContent, scope: str) -> None:
        self.content, self.scope = content, scope
        self.prefixes = dict(STANDARD_PREFIXES)
        self.imports: list[str] = []

    def expand(self, name: str) -> str:
        prefix, colon, rest = name.partition(":")
        if not colon or prefix not in self.prefixes:
            raise Malformed(f"the prefix of {name!r} is not declared")
        return self.prefixes[prefix] + rest

    def anonymous(self, name: str) -> Node:
        return "AnonymousIndividual", name.removeprefix("_:") + self.scope

    def build(self, kind: str, parts: list[Any]) -> Any:
        """None for what is no part of another construct."""
        match kind, parts:
            case "Prefix", [str(name), str(iri)]:
                self.prefixes[name] = self.content.prefixes[name] = iri
            case "Import", [str(iri)]:
                self.imports.append(iri)
            case "Declaration", [(entity_kind, iri)] if entity_kind in _DECLARED:
                self.content.entities.add((entity_kind, iri))
            case "AnnotationAssertion", [str(link) | ("AnnotationProperty", str(link)), subject, value]:
                self.content.annotate(subject, link, value)
            case "Ontology", _:
                axioms = [part for part in parts if not isinstance(part, str)]
                if not all(isinstance(axiom, tuple) and sort_of(axiom) == "A" for axiom in axioms):
                    raise Malformed("the ontology holds something that is no axiom")
                self.content.axioms += axioms
                self.content.ontologies.update(part for part in parts if isinstance(part, str))
            case "ObjectSomeValuesFrom", [str(link), mentioned] if link.startswith(_UNREADABLE):
                return make("Unreadable", [unquote(link.removeprefix(_UNREADABLE)), mentioned])
            case _, [str(iri)] if kind in _DECLARED:
                return kind, iri
            case "Prefix" | "Import" | "Declaration" | "AnnotationAssertion", _:
                raise Malformed(f"{kind} has the wrong parts")
            case _ if kind not in _NO_LOGIC:
                return make(kind, parts)
        return None


def _construct(builder: Builder, kind: str, parts: list[Any], outer: tuple[str, list[Any]]) -> Any:
    if not kind and outer[0] == "HasKey":
        kind = "ObjectKeys" if len(outer[1]) == 1 else "DataKeys"
    elif kind == "DatatypeRestriction" and len(parts) % 2:
        parts = [parts[0], *(make("FacetRestriction", parts[at : at + 2]) for at in range(1, len(parts), 2))]
    return builder.build(kind, parts)


def read_functional(text: str, content: OwlContent, scope: str) -> list[str]:
    """Adds to `content`, and returns the imports. `scope` keeps anonymous individuals apart from other files'."""
    builder = Builder(content, scope)
    stack: list[tuple[str, list[Any]]] = [("", [])]
    position = 0
    try:
        for token in _TOKEN.finditer(text):
            position, part, word = token.end(), token["iri"], token["word"]
            if token["open"] is not None:
                stack.append((token["open"], []))
                if len(stack) > MOST_NESTING + 1:
                    raise Malformed(f"it is nested deeper than the limit of {MOST_NESTING}")
            elif token["close"] and stack[1:]:
                part = _construct(builder, *stack.pop(), stack[-1])
            elif token["text"] is not None:
                datatype = token["datatype"] or f"<{XSD}string>"
                datatype = datatype[1:-1] if datatype[0] == "<" else builder.expand(datatype)
                part = literal(unescaped(token["text"]), datatype, token["language"] or "")
            elif word and stack[-1][0] == "Prefix":
                part = word.removesuffix(":")
            elif word:
                is_number = word.isdecimal() and len(word) < 100
                part = int(word) if is_number else builder.anonymous(word) if word[:2] == "_:" else builder.expand(word)
            elif token["stray"] or token["close"]:
                raise Malformed(f"{token[0].strip()!r} is out of place")
            if part is not None:
                stack[-1][1].append(part)
        if stack[1:] or stack[0][1]:
            raise Malformed("its brackets do not match")
    except Malformed as error:
        raise Malformed(f"line {text.count(chr(10), 0, position) + 1}: {error}") from None
    return builder.imports


def written(node: Any, replace: Callable[[Node], str | None] = lambda _: None) -> str:
    """`replace` may give its own text for any node."""
    if not isinstance(node, tuple):
        return str(node) if isinstance(node, int) else f"<{node}>"
    if (text := replace(node)) is not None:
        return text
    kind, *parts = node
    if kind in ENTITIES:
        return f"<{parts[0]}>"
    if kind == "AnonymousIndividual":
        return f"_:{parts[0]}"
    if kind == "Literal":
        return quoted(parts[0]) + (
            f"@{parts[2]}" if parts[2] else "" if parts[1] == XSD + "string" else f"^^<{parts[1]}>"
        )
    texts = []
    for part in parts:
        texts.append(written(part, replace))
    if kind == "FacetRestriction":
        return " ".join(texts)
    return f"{'' if kind.endswith('Keys') else kind}({' '.join(texts)})"


def _unreadable(node: Node) -> str | None:
    """OWL has no place for one, so it is saved as a restriction on a property that spells it out."""
    if node[0] != "Unreadable":
        return None
    return f"ObjectSomeValuesFrom(<{_UNREADABLE}{quote(node[1])}> {written(node[2])})"


def write_functional(content: OwlContent) -> str:
    lines = [f"Prefix({name}:=<{iri}>)" for name, iri in sorted(content.prefixes.items())]
    lines += ["Ontology(", *(f"Declaration({kind}(<{iri}>))" for kind, iri in sorted(content.entities))]
    for iri, is_synonym, text, language in content.names:
        link = (SYNONYMS if is_synonym else LABELS)[0]
        lines.append(f"AnnotationAssertion(<{link}> <{iri}> {written(literal(text, language=language))})")
    return "\n".join([*lines, *(written(axiom, _unreadable) for axiom in content.axioms), ")\n"])
