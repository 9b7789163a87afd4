"""The forms of a name that need no ontology to work out."""

import re
import unicodedata
from collections.abc import Mapping
from urllib.parse import unquote

OBO = "http://purl.obolibrary.org/obo/"
OWL = "http://www.w3.org/2002/07/owl#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
XSD = "http://www.w3.org/2001/XMLSchema#"
STANDARD_PREFIXES = {"owl": OWL, "rdf": RDF, "rdfs": RDFS, "xsd": XSD}
_SEPARATORS = re.compile(r"[\s_-]")


def short_name(iri: str) -> str:
    bare = iri.rstrip("#/")
    return unicodedata.normalize("NFC", unquote(bare[max(map(bare.rfind, "#/:")) + 1 :]))


def obo_iri(name: str, id_spaces: Mapping[str, str] = {}) -> str:
    """The IRI for an identifier such as `CL:0000775`."""
    prefix, colon, rest = name.partition(":")
    if not colon or rest.startswith("//"):
        return name
    return (id_spaces.get(prefix) or STANDARD_PREFIXES.get(prefix, f"{OBO}{prefix}_")) + rest


def loosely(name: str) -> str:
    """A name without its letter case, spaces, hyphens and underscores."""
    return _SEPARATORS.sub("", unicodedata.normalize("NFKC", name).casefold())
