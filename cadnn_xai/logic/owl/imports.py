"""Find the local files that an import may mean. Nothing is downloaded."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from ...io.files import read_bytes
from .documents import MOST_BYTES, text_of, xml_root

_SUFFIXES = (".owl", ".rdf", ".xml", ".owx", ".ttl", ".ofn", ".omn", ".nt", ".obo", ".jsonld", ".json")
_DECORATION = re.compile(rf"^https?:|(?:{'|'.join(map(re.escape, _SUFFIXES))})?(?:\.gz)?[/#]?$")


def bare(iri: str) -> str:
    """An ontology's IRI without what differs among the addresses of its copies."""
    return _DECORATION.sub("", iri)


def _local(location: str, folder: Path) -> Path | None:
    from urllib.request import url2pathname  # slow to import, and few ontologies have imports

    with suppress(ValueError, OSError):
        parts = urlsplit(location)
        if parts.scheme in ("", "file") and not parts.netloc:
            return folder / url2pathname(parts.path)
    return None


def stated_files(iri: str, folder: Path) -> Iterator[Path]:
    """Those that Protégé's catalog gives for the import, then the one that a `file:` or relative IRI names."""
    locations, catalog = [], folder / "catalog-v001.xml"
    if catalog.is_file():
        root = xml_root(text_of(read_bytes(catalog, MOST_BYTES), str(catalog)).lstrip(), str(catalog))
        locations = [entry.get("uri", "") for entry in root.iterfind(".//{*}uri") if entry.get("name") == iri]
    paths = (_local(location, folder) for location in (*locations, iri))
    return (path for path in paths if path and os.path.isfile(path))


def namesakes(iri: str, folder: Path) -> Iterator[Path]:
    """Those named like the IRI's last part. Any of them may be another ontology."""
    last = re.split(r"[/:]", iri.rstrip("/#"))[-1]
    names = dict.fromkeys([last, *(bare(last) + suffix for suffix in _SUFFIXES)])
    paths = (_local(name + packing, folder) for packing in ("", ".gz") for name in names)
    return (path for path in paths if path and os.path.isfile(path))
