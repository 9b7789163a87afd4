"""Read OWL/XML."""

import re
from typing import Any
from urllib.parse import urljoin
from xml.etree.ElementTree import Element

from ...names import XSD
from ..structure import Malformed, OwlContent, key_axiom, literal
from .functional import Builder

_XML = "{http://www.w3.org/XML/1998/namespace}"
_ABSOLUTE = re.compile(r"[A-Za-z][\w+.-]*:")


def read_owl_xml(root: Element, base: str, content: OwlContent, scope: str) -> list[str]:
    """Adds to `content`, and returns the imports."""
    builder = Builder(content, scope)
    base = root.get(_XML + "base", root.get("ontologyIRI", base))
    content.ontologies.update(filter(None, map(root.get, ("ontologyIRI", "versionIRI"))))

    def joined(iri: str) -> str:
        try:
            return iri if _ABSOLUTE.match(iri) else urljoin(base, iri)
        except ValueError:
            raise Malformed(f"{iri!r} cannot be resolved against {base!r}") from None

    def resolved(iri: str) -> str:
        """The OWL API, which writes these files, shortens an IRI by cutting `xml:base` off its front."""
        if iri[:1] == "#":
            return base.partition("#")[0] + iri
        is_cut = _XML + "base" in root.attrib and not _ABSOLUTE.match(iri) and not iri.startswith(("./", "../"))
        return base + iri if is_cut else joined(iri)

    def read(element: Element) -> Any:
        kind, text, get = element.tag.rpartition("}")[2], element.text or "", element.attrib.get
        match kind:
            case "Prefix":
                return builder.build(kind, [get("name", ""), get("IRI", "")])
            case "Import":
                return builder.build(kind, [joined(text.strip())])
            case "IRI":
                return resolved(text.strip())
            case "AbbreviatedIRI":
                return builder.expand(text.strip())
            case "Literal":
                return literal(text, get("datatypeIRI", XSD + "string"), get(_XML + "lang", ""))
            case "AnonymousIndividual":
                return builder.anonymous(get("nodeID", ""))
        parts: list[Any] = [resolved(iri) for iri in (get("IRI"), get("facet")) if iri is not None]
        if name := get("abbreviatedIRI"):
            parts.append(builder.expand(name if ":" in name else f":{name}"))
        if count := get("cardinality", "").strip():
            parts.append(int(count) if count.isdecimal() and len(count) < 100 else count)
        for child in element:
            if (part := read(child)) is not None:
                parts.append(part)
        try:
            return key_axiom(parts[0], parts[1:]) if kind == "HasKey" and parts else builder.build(kind, parts)
        except Malformed as error:
            named = [written for part in element.iter() if (written := part.get("IRI") or part.get("abbreviatedIRI"))]
            raise Malformed(f"{error}, near {named[0]}" if named else error) from None

    read(root)
    return builder.imports
