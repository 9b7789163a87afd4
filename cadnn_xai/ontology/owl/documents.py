"""Turn an ontology file into text that OWL API 3 parses safely, and find the local files that it imports."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname
from xml.etree import ElementTree

from ...errors import InputError, warn
from ...io.files import decode, read_bytes

MOST_BYTES = 64 << 20
MOST_NESTING = 200
SUFFIXES = (".owl", ".rdf", ".xml", ".owx", ".ttl", ".ofn", ".omn", ".nt")
_SYNTAXES = "RDF/XML, OWL/XML, Turtle, functional or Manchester syntax"
_RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
_OWL = "{http://www.w3.org/2002/07/owl#}"
_XML_START = re.compile(r"<(\?xml|!--|!DOCTYPE|[\w:.-]+(\s|>\s*<[\w!]+[\s>]))", re.IGNORECASE)
_STRING_IRI_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*"|<[^<>\s]*>)|#[^\n]*', re.DOTALL)


@dataclass(frozen=True)
class Document:
    """`syntax` is `rdf`, `owlxml`, `functional` or `manchester`. `name` is for messages."""

    name: str
    base: str
    syntax: str
    text: str


def nesting(text: str) -> int:
    depth = deepest = 0
    for bracket in re.findall(r"[()]", text):
        depth += 1 if bracket == "(" else -1
        deepest = max(deepest, depth)
    return deepest


def _check_nesting(depth: int, name: str) -> None:
    if depth > MOST_NESTING:
        raise InputError(f"{name}: is nested deeper than the limit of {MOST_NESTING}. Name the inner expressions.")


def _xml_root(data: bytes, name: str) -> ElementTree.Element:
    """Expat expands internal entities within bounds and never follows an external one; Java gets none."""
    declares_other_encoding = re.match(rb"<\?xml[^>]*encoding=.(?!utf)", data, re.IGNORECASE)
    try:
        return ElementTree.fromstring(data if declares_other_encoding else decode(data, name).lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{name}: is not well-formed XML ({error}). Mend it there, or save it again.") from error


def _xml_document(data: bytes, name: str, base: str) -> Document:
    root = _xml_root(data, name)
    syntax = {_RDF + "RDF": "rdf", _OWL + "Ontology": "owlxml"}.get(root.tag)
    if syntax is None:
        raise InputError(f"{name}: is a <{root.tag.split('}')[-1]}> document, not an ontology. Give {_SYNTAXES}.")
    level, depth = [root], 0
    while level:
        level, depth = [child for element in level for child in element], depth + 1
    _check_nesting(depth, name)
    return Document(name, base, syntax, ElementTree.tostring(root, encoding="unicode"))


def _turtle_document(text: str, name: str, base: str) -> Document:
    import rdflib  # OWL API 3 rejects Turtle 1.1

    try:
        graph = rdflib.Graph().parse(data=text, format="turtle", publicID=base)
        return Document(name, base, "rdf", graph.serialize(format="xml"))
    except Exception as error:  # rdflib raises assertion and index errors too
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{name}: is not valid Turtle ({cause}). Give an ontology in {_SYNTAXES}.") from error


def document_of(data: bytes, name: str, base: str) -> Document:
    """The syntax is told by content, since Protégé saves all five as `.owl`."""
    text = decode(data, name).replace("\r\n", "\n").replace("\r", "\n")
    start = text.lstrip()
    if not start:
        raise InputError(f"{name}: is empty. Give an ontology in {_SYNTAXES}.")
    if _XML_START.match(start):
        return _xml_document(data, name, base)
    if start[0] == "{":
        raise InputError(f"{name}: looks like JSON, which is not read. Save the ontology in {_SYNTAXES}.")
    bare = _STRING_IRI_OR_COMMENT.sub(lambda match: match[1] or "", text)
    keyword = re.match(r"\s*(?:Prefix|Ontology)\s*([(:])", bare)
    if keyword is None:
        return _turtle_document(text, name, base)
    _check_nesting(nesting(_STRING_IRI_OR_COMMENT.sub("", text)), name)
    if keyword[1] == "(":
        return Document(name, base, "functional", bare)
    warn(
        f"{name}: Protégé leaves general class axioms out when it saves Manchester syntax. "
        "If the ontology had any, save it in another syntax."
    )
    return Document(name, base, "manchester", bare)


def read_document(path: Path) -> Document:
    return document_of(read_bytes(path, MOST_BYTES), str(path), path.resolve().as_uri())


def _local(location: str, folder: Path) -> Path | None:
    parts = urlsplit(location)
    return folder / url2pathname(parts.path) if parts.scheme in ("", "file") and not parts.netloc else None


def locate_import(iri: str, folder: Path) -> Path | None:
    """Look in Protégé's catalog, then for a `file:` IRI, then for a file named like the IRI's last part."""
    candidates = []
    catalog = folder / "catalog-v001.xml"
    if catalog.is_file():
        entries = _xml_root(read_bytes(catalog, MOST_BYTES), str(catalog)).iterfind(".//{*}uri")
        candidates = [_local(entry.get("uri", ""), folder) for entry in entries if entry.get("name") == iri]
    last = url2pathname(re.split(r"[/:]", iri.rstrip("/#"))[-1])
    candidates += [_local(iri, folder), *(folder / (last + suffix) for suffix in ("", *SUFFIXES))]
    return next((path for path in candidates if path is not None and path.is_file()), None)
