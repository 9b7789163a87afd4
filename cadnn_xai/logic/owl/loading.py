"""Read an ontology and its imports as one, with no way to reach the network."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...errors import InputError, warn
from .documents import SYNTAXES, Document, document_of, read_document, xml_root
from .imports import bare, namesakes, stated_files
from .structure import NOTHING, THING, Malformed, OwlContent, entities_in
from .syntaxes.functional import read_functional
from .syntaxes.manchester_frames import ManchesterDocument
from .syntaxes.obo_graphs import read_obo_graphs
from .syntaxes.owl_xml import read_owl_xml
from .syntaxes.rdf import read_rdf
from .syntaxes.rdf_graph import Graph
from .syntaxes.skos import read_thesaurus

if TYPE_CHECKING:
    from .syntaxes.obo import OboDocument

MOST_AXIOMS = 1_000_000
_OTHER_SYNTAXES = {"turtle": "Turtle", "json-ld": "JSON-LD", "obo graphs": "OBO Graphs JSON"}
_LOSSES = {
    "manchester": "Protégé leaves general class axioms out when it saves Manchester syntax. If the ontology had any, "
    "save it in another syntax.",
    "obo graphs": "OBO Graphs JSON cannot say that classes are disjoint, that a relation is transitive, and more. If "
    "the ontology is also published as OWL, give that.",
}


@contextmanager
def _blaming(document: Document) -> Iterator[None]:
    try:
        yield
    except Malformed as error:
        if document.syntax == "json-ld" and "remote context" in str(error):
            remedy = "Its @context is a link, and nothing is downloaded. Paste the context into the file."
        elif document.syntax in _OTHER_SYNTAXES:
            remedy = f"Mend it there, or give an ontology in {SYNTAXES}."
        else:
            remedy = "Mend it there, or save it again from Protégé."
        name = _OTHER_SYNTAXES.get(document.syntax)
        fault = f"is not valid {name}" if name and type(error) is Malformed else "cannot be parsed"
        raise InputError(f"{document.name}: {fault} ({error}). {remedy}") from None


class Loader:
    """RDF, OBO and Manchester syntax depend on declarations, so they are interpreted once every file is read."""

    def __init__(self, folder: Path | None, in_memory: dict[str, Document], skip_missing_imports: bool) -> None:
        self._content, self._graph = OwlContent(), Graph()
        self._manchester: list[tuple[Document, ManchesterDocument]] = []
        self._obo: list[tuple[Document, OboDocument]] = []
        self._folders = [folder] if folder else []
        self._folder_of: dict[str, Path] = {}
        self._in_memory, self._skip_missing_imports = in_memory, skip_missing_imports

    def _read(self, document: Document, scope: str) -> list[str]:
        content, text = self._content, document.text
        content.ontologies = set()
        match document.syntax:
            case "functional":
                return read_functional(text, content, scope)
            case "owl/xml":
                return read_owl_xml(xml_root(text, document.name), document.base, content, scope)
            case "obo":
                from .syntaxes.obo import OboDocument

                self._obo.append((document, OboDocument(text, content, scope)))
                return self._obo[-1][1].imports
            case "obo graphs":
                return read_obo_graphs(text, content)
            case "manchester":
                self._manchester.append((document, ManchesterDocument(text, content, scope)))
                return self._manchester[-1][1].imports
        return self._graph.read(text, document.syntax, document.base, content)

    @classmethod
    def _is_named(cls, document: Document, iri: str) -> bool:
        """Whether a file that is named like an import is that ontology. One that gives itself no IRI must use it."""
        if iri.startswith("file:") or ":" not in iri:  # such an import names a file, which has moved
            return True
        alone = cls(None, {}, False)
        with _blaming(document):
            alone._read(document, "")
        names = alone._content.ontologies - {document.base}
        return bare(iri) in map(bare, names) if names else bare(iri) in document.text

    def _opened(self, path: Path, document: Document) -> Document:
        self._folders = list(dict.fromkeys([*self._folders, path.parent]))
        self._folder_of[document.base] = path.parent
        return document

    def _import(self, iri: str, importer: Document) -> Document | None:
        if document := self._in_memory.get(iri.rstrip("/#")):
            return document
        beside = self._folder_of.get(importer.base)
        folders = sorted(self._folders, key=lambda folder: folder != beside)
        if stated := next((path for folder in folders for path in stated_files(iri, folder)), None):
            return self._opened(stated, read_document(stated))
        missing, strangers = f"{importer.name}: the import <{iri}> was not found", ""
        for path in (path for folder in folders for path in namesakes(iri, folder)):
            if path.resolve().as_uri() == importer.base:
                continue
            try:
                if self._is_named(document := read_document(path), iri):
                    return self._opened(path, document)
                strangers += f" {path} is another ontology, by its own IRI."
            except InputError as error:  # it may be no ontology at all, and the next may be the one
                strangers += f" ({error})"
        if not self._skip_missing_imports:
            raise InputError(
                f"{missing}, and imports are never downloaded.{strangers} Save a copy beside the ontology, and list it "
                f'in catalog-v001.xml as <uri name="{iri}" uri="FILE"/>. Or go on without it, with '
                "--skip-missing-imports (skip_missing_imports=True in Python)."
            )
        warn(f"{missing}.{strangers} What follows only with its axioms will be missed.")
        return None

    def load(self, root: Document) -> OwlContent:
        content, waiting, seen, wanted = self._content, [root], {root.base}, set()
        for number, document in enumerate(waiting):
            with _blaming(document):
                imports = self._read(document, f".{number}" if number else "")
            if document.syntax in _LOSSES:
                warn(f"{document.name}: {_LOSSES[document.syntax]}")
            if imports:  # a circle of them may lead back to this file by a name that is not the file's
                wanted |= content.ontologies
            for iri in imports:
                if iri not in wanted and (imported := self._import(iri, document)) and imported.base not in seen:
                    waiting.append(imported)
                    seen.add(imported.base)
                if ":" in iri:  # a relative one means another file in another folder
                    wanted.add(iri)
        for document, obo in self._obo:
            with _blaming(document):
                obo.read([other for _, other in self._obo])
        content.entities.update(*map(entities_in, content.axioms))
        known = len(content.axioms)
        with _blaming(root):
            read_rdf(self._graph, content)
        for note in read_thesaurus(self._graph, content):
            warn(f"{root.name}: {note}")
        for document, parsed in self._manchester:
            with _blaming(document):
                parsed.read()
        content.entities.update(*map(entities_in, content.axioms[known:]))
        content.entities = {entity for entity in content.entities if entity[0] != "AnnotationProperty"}
        return content


def _owlready_document(ontology: Any) -> Document:
    buffer = io.BytesIO()
    ontology.save(buffer, format="rdfxml")
    return document_of(buffer.getvalue(), ontology.base_iri, ontology.base_iri.rstrip("/#"))


def load(source: Any, skip_missing_imports: bool = False) -> tuple[str, OwlContent]:
    """A name for messages, and the merged ontology, from a path or an owlready2 ontology."""
    folder, imported = None, []
    if isinstance(source, Path):
        document, folder = read_document(source), source.parent
    elif isinstance(source, Document):
        document = source
    elif hasattr(source, "indirectly_imported_ontologies"):
        document = _owlready_document(source)
        imported = [_owlready_document(other) for other in source.indirectly_imported_ontologies()]
    else:
        raise InputError(f"An ontology is a path or an owlready2 ontology, but a {type(source).__name__} was given.")
    content = Loader(folder, {other.base: other for other in imported}, skip_missing_imports).load(document)
    if not any(kind == "Class" for kind, _ in content.entities):
        raise InputError(f"{document.name}: has no OWL classes. Check that it is the ontology, and was saved whole.")
    if (count := len(content.axioms)) > MOST_AXIOMS:
        raise InputError(
            f"{document.name}: has {count:,} axioms; the limit is {MOST_AXIOMS:,}. Extract a module of it."
        )
    content.entities -= {THING, NOTHING}
    # Either of two inverses may be stated first. Sorted, so that every run numbers the axioms alike.
    distinct = {
        frozenset(axiom) if axiom[0] == "InverseObjectProperties" else axiom: axiom
        for axiom in reversed(content.axioms)
    }
    content.axioms = sorted(distinct.values())
    return document.name, content
