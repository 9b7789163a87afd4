"""Tell an ontology file's syntax, make its text safe to parse, and find the local files that it imports."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from xml.etree import ElementTree
from xml.parsers import expat

from ...errors import InputError, warn
from ...io.files import decode, read_bytes
from ..names import OWL, RDF
from .structure import MOST_NESTING

MOST_BYTES = 512 << 20
SUFFIXES = (".owl", ".rdf", ".xml", ".owx", ".ttl", ".ofn", ".omn", ".nt", ".obo", ".jsonld")
SYNTAXES = "RDF/XML, OWL/XML, Turtle, JSON-LD, OBO, functional or Manchester syntax"
_XML_START = re.compile(r"<(\?xml|!--|!DOCTYPE|[\w:.-]+(\s|>\s*<[\w!]+[\s>]))", re.IGNORECASE)
_OWL_START = re.compile(r"(?:\s|#[^\n]*+)*+(?:Prefix|Ontology)\s*([(:])")
_OBO_START = re.compile(r"(?:\s|![^\n]*+)*+(?:[a-z_-]+: |\[(?:Term|Typedef|Instance)\])")
_JSON_START = re.compile(r"\{|\[\s*\{")


@dataclass(frozen=True)
class Document:
    """`name` is for messages, and `base` is the IRI against which relative ones are resolved."""

    name: str
    base: str
    syntax: str
    text: str


def _not_xml(name: str, error: Exception) -> InputError:
    return InputError(f"{name}: is not well-formed XML ({error}). Mend it there, or save it again.")


def xml_root(text: str, name: str) -> ElementTree.Element:
    """Expat expands internal entities within bounds, and never follows an external one."""
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise _not_xml(name, error) from error
    level, depth = [root], 0
    while level:
        level, depth = [child for element in level for child in element], depth + 1
    if depth > MOST_NESTING:
        raise InputError(f"{name}: is nested deeper than the limit of {MOST_NESTING}. Name the inner expressions.")
    return root


def _xml_document(text: str, name: str, base: str) -> Document:
    parser, found = expat.ParserCreate(namespace_separator=""), {}

    def note_the_root(tag: str, _: object) -> None:
        found["root"], parser.StartElementHandler = tag, None

    parser.StartElementHandler = note_the_root
    parser.StartDoctypeDeclHandler = lambda *_: found.update(doctype="")
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise _not_xml(name, error) from error
    if found["root"] == OWL + "Ontology":
        return Document(name, base, "owl/xml", text)
    if found["root"] != RDF + "RDF":
        tag = re.split("[#/:]", found["root"])[-1]
        raise InputError(f"{name}: is a <{tag}> document, not an ontology. Give {SYNTAXES}.")
    if "doctype" in found:  # the RDF parser would expand entities without bound
        text = ElementTree.tostring(xml_root(text, name), encoding="unicode")
    return Document(name, base, "rdf/xml", re.sub(r"\A<\?xml[^>]*>", "", text))


def _text(data: bytes, name: str) -> str:
    declared = re.match(rb"<\?xml[^>]*encoding=.(?!utf)([\w-]+)", data, re.IGNORECASE)
    try:
        return data.decode(declared[1].decode()) if declared else decode(data, name)
    except (UnicodeDecodeError, LookupError) as error:
        raise _not_xml(name, error) from error


def document_of(data: bytes, name: str, base: str) -> Document:
    """The syntax is told by content, since Protégé saves any of them as `.owl`."""
    text = _text(data, name).replace("\r\n", "\n").replace("\r", "\n")
    start = text.lstrip()
    if not start:
        raise InputError(f"{name}: is empty. Give an ontology in {SYNTAXES}.")
    if _XML_START.match(start):
        return _xml_document(start, name, base)
    if keyword := _OWL_START.match(start):
        if keyword[1] == ":":
            warn(
                f"{name}: Protégé leaves general class axioms out when it saves Manchester syntax. "
                "If the ontology had any, save it in another syntax."
            )
        return Document(name, base, "functional" if keyword[1] == "(" else "manchester", text)
    syntax = "json-ld" if _JSON_START.match(start) else "obo" if _OBO_START.match(start) else "turtle"
    return Document(name, base, syntax, text)


def read_document(path: Path) -> Document:
    return document_of(read_bytes(path, MOST_BYTES), str(path), path.resolve().as_uri())


def locate_import(iri: str, folder: Path) -> Path | None:
    """Look in Protégé's catalog, then for a `file:` IRI, then for a file named like the IRI's last part."""
    from urllib.request import url2pathname  # slow to import, and few ontologies have imports

    def local(location: str) -> Path | None:
        parts = urlsplit(location)
        return folder / url2pathname(parts.path) if parts.scheme in ("", "file") and not parts.netloc else None

    candidates = []
    catalog = folder / "catalog-v001.xml"
    if catalog.is_file():
        root = xml_root(_text(read_bytes(catalog, MOST_BYTES), str(catalog)).lstrip(), str(catalog))
        candidates = [local(entry.get("uri", "")) for entry in root.iterfind(".//{*}uri") if entry.get("name") == iri]
    last = url2pathname(re.split(r"[/:]", iri.rstrip("/#"))[-1])
    candidates += [local(iri), *(folder / (last + suffix) for suffix in ("", *SUFFIXES))]
    return next((path for path in candidates if path is not None and path.is_file()), None)
