"""Tell an ontology file's syntax, and make its text safe to parse."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

from ...errors import InputError
from ...io.files import decode, read_bytes
from ..names import OWL, RDF
from .structure import MOST_NESTING

MOST_BYTES = 512 << 20
SYNTAXES = "RDF/XML, OWL/XML, Turtle, JSON-LD, OBO, OBO Graphs, functional or Manchester syntax"
_XML_START = re.compile(r"<(\?xml|!--|!DOCTYPE|[\w:.-]+(\s|>\s*<[\w!]+[\s>]))", re.IGNORECASE)
_OWL_START = re.compile(r"(?:\s|#[^\n]*+)*+(?:Prefix|Ontology)\s*([(:])")
_OBO_START = re.compile(r"(?:\s|![^\n]*+)*+(?:[a-z_-]+: |\[(?:Term|Typedef|Instance)\])")
_JSON_START = re.compile(r"\{|\[\s*\{")
_GRAPHS = re.compile(r'"graphs"\s*:\s*\[')
_UNPACKERS: dict[bytes, Callable[[Any], Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}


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
    parser, outline = expat.ParserCreate(namespace_separator=" "), {}

    def note_the_root(tag: str, _: object) -> None:
        outline["root"], parser.StartElementHandler = tag, None

    parser.StartElementHandler = note_the_root
    parser.StartDoctypeDeclHandler = lambda *_: outline.update(doctype="")
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise _not_xml(name, error) from error
    if outline["root"] == f"{OWL} Ontology":
        return Document(name, base, "owl/xml", text)
    if outline["root"] != f"{RDF} RDF":
        tag = outline["root"].split()[-1]
        raise InputError(f"{name}: is a <{tag}> document, not an ontology. Give {SYNTAXES}.")
    if "doctype" in outline:  # the RDF parser would expand entities without bound
        text = ElementTree.tostring(xml_root(text, name), encoding="unicode")
    return Document(name, base, "rdf/xml", re.sub(r"\A<\?xml[^>]*>", "", text))


def text_of(data: bytes, name: str) -> str:
    declared = re.match(rb"<\?xml[^>]*encoding=.(?!utf)([\w-]+)", data, re.IGNORECASE)
    try:
        return data.decode(declared[1].decode()) if declared else decode(data, name)
    except (UnicodeDecodeError, LookupError) as error:
        raise _not_xml(name, error) from error


def document_of(data: bytes, name: str, base: str) -> Document:
    """The syntax is told by content, since Protégé saves any of them as `.owl`."""
    text = text_of(data, name).replace("\r\n", "\n").replace("\r", "\n")
    start = text.lstrip()
    if not start:
        raise InputError(f"{name}: is empty. Give an ontology in {SYNTAXES}.")
    if _XML_START.match(start):
        return _xml_document(start, name, base)
    if keyword := _OWL_START.match(start):
        return Document(name, base, "functional" if keyword[1] == "(" else "manchester", text)
    if _JSON_START.match(start) and _GRAPHS.search(start):
        return Document(name, base, "obo graphs", text)
    syntax = "json-ld" if _JSON_START.match(start) else "obo" if _OBO_START.match(start) else "turtle"
    return Document(name, base, syntax, text)


def _unpacked(data: bytes, path: Path) -> bytes:
    unpacker = next((unpacker for start, unpacker in _UNPACKERS.items() if data.startswith(start)), None)
    if unpacker is None:
        return data
    try:
        with unpacker(io.BytesIO(data)) as file:
            data = file.read(MOST_BYTES + 1)
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{path}: cannot be unpacked ({error}). Download or compress it again.") from error
    if len(data) > MOST_BYTES:
        raise InputError(f"{path}: unpacks to more than the limit of {MOST_BYTES >> 20} MB. Extract a module of it.")
    return data


def read_document(path: Path) -> Document:
    data = _unpacked(read_bytes(path, MOST_BYTES), path)
    if data.startswith(b"PK\3\4") or data[257:263] == b"ustar\0" or data[257:265] == b"ustar  \0":
        raise InputError(f"{path}: is an archive, which may hold many files. Unpack it, and give the ontology.")
    return document_of(data, str(path), path.resolve().as_uri())
