"""The forms of a name that need no ontology to work out."""

import re
import unicodedata
from urllib.parse import unquote


def short_name(iri: str) -> str:
    return unicodedata.normalize("NFC", unquote(re.split(r"[#/:]", iri.rstrip("#/"))[-1]))


def loosely(name: str) -> str:
    """A name without its letter case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", name).casefold())
