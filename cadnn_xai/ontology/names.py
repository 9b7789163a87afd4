"""The forms of a name that need no ontology to work out."""

import re
import unicodedata
from urllib.parse import unquote

OWL = "http://www.w3.org/2002/07/owl#"
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
XSD = "http://www.w3.org/2001/XMLSchema#"
STANDARD_PREFIXES = {"owl": OWL, "rdf": RDF, "rdfs": RDFS, "xsd": XSD}
_SEPARATORS = re.compile(r"[\s_-]")


def short_name(iri: str) -> str:
    bare = iri.rstrip("#/")
    return unicodedata.normalize("NFC", unquote(bare[max(map(bare.rfind, "#/:")) + 1 :]))


def loosely(name: str) -> str:
    """A name without its letter case, spaces, hyphens and underscores."""
    return _SEPARATORS.sub("", unicodedata.normalize("NFKC", name).casefold())
