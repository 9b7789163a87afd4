"""Parse an ontology and its imports into one OWL API ontology, with no way to reach the network."""

import io
import re
from pathlib import Path
from typing import Any

from ...errors import InputError, listing, warn
from .documents import Document, document_of, locate_import, read_document
from .jvm import JavaError, implement, java, new_manager, owlapi

MOST_AXIOMS = 100_000
_PARSERS = {
    "rdf": "org.coode.owlapi.rdfxml.parser.RDFXMLParser",
    "owlxml": "org.coode.owlapi.owlxmlparser.OWLXMLParser",
    "functional": "org.coode.owlapi.functionalparser.OWLFunctionalSyntaxOWLParser",
    "manchester": "org.coode.owlapi.manchesterowlsyntax.ManchesterOWLSyntaxOntologyParser",
}
_LOGICAL_VOCABULARY = re.compile(
    r"http://www\.w3\.org/(2002/07/owl#(?!version|deprecated|priorVersion|backwardComp|incompatibleWith|annotated)"
    r"|2000/01/rdf-schema#(subClassOf|subPropertyOf|domain|range))"
)


class _Loader:
    """OWL API calls this for each import, in place of its own factory, which would download it."""

    def __init__(self, folder: Path | None, in_memory: dict[str, Document]) -> None:
        self.manager = new_manager()
        self.manager.addOntologyFactory(implement("model.OWLOntologyFactory", self))
        self.parsed: dict[str, Any] = {}
        self._folders = [folder] if folder else []
        self._in_memory = in_memory
        self._failure: InputError | None = None

    def parse(self, document: Document) -> Any:
        if document.base in self.parsed:
            return self.parsed[document.base]
        ontology = self.parsed[document.base] = self.manager.createOntology()
        parser = java(_PARSERS[document.syntax])()
        parser.setOWLOntologyManager(self.manager)
        source = owlapi("io.StringDocumentSource")(document.text, owlapi("model.IRI").create(document.base))
        try:
            parsed_as = parser.parse(source, ontology, owlapi("model.OWLOntologyLoaderConfiguration")())
        except JavaError as error:
            cause = " ".join(str(error.getMessage()).split())[:300]
            if document.syntax in ("rdf", "owlxml"):  # its positions are in our copy of the XML, not in the user's file
                cause = re.sub(r"org\.\S+: |\[line=\d+:column=\d+\] |\(Line \d+\)", "", cause)
            raise self._failure or InputError(
                f"{document.name}: cannot be parsed ({cause}). Mend it there, or save it again from Protégé."
            ) from error
        if self._failure:
            raise self._failure
        if document.syntax == "rdf":
            _check_nothing_lost(document.name, ontology, parsed_as.getOntologyLoaderMetaData().getUnparsedTriples())
        return ontology

    def _import(self, iri: str) -> Any:
        if document := self._in_memory.get(iri.rstrip("/#")):
            return self.parse(document)
        for folder in self._folders:
            if path := locate_import(iri, folder):
                self._folders = list(dict.fromkeys([*self._folders, path.parent]))
                return self.parse(read_document(path))
        raise InputError(
            f"the import <{iri}> was not found, and imports are never downloaded. Save a copy beside the ontology, and "
            f'list it in catalog-v001.xml as <uri name="{iri}" uri="FILE"/>.'
        )

    def loadOWLOntology(self, source: Any, *_: Any) -> Any:
        try:
            return self._import(str(source.getDocumentIRI().toString()))
        except InputError as error:  # would lose its type on the way through Java
            self._failure = self._failure or error
            return self.manager.createOntology()

    def canLoad(self, _: Any) -> bool:
        return True

    def canCreateFromDocumentIRI(self, _: Any) -> bool:
        return False

    def setOWLOntologyManager(self, _: Any) -> None:
        pass


def _check_nothing_lost(name: str, ontology: Any, unparsed: Any) -> None:
    """RDF that maps to no axiom is skipped by OWL API, or becomes an annotation or a placeholder class."""
    # OWL API also lists two kinds of type triple that it does read: into an anonymous class, and of an anonymous node.
    unparsed = [
        triple
        for triple in unparsed
        if not (str(triple.getPredicate()).endswith("#type>") and "_:" in f"{triple.getSubject()} {triple.getObject()}")
    ]
    annotations = [str(entity.getIRI().toString()) for entity in ontology.getAnnotationPropertiesInSignature()]
    lost = sorted(str(triple) for triple in unparsed if _LOGICAL_VOCABULARY.search(str(triple.getPredicate())))
    lost += [f"a use of <{iri}>" for iri in annotations if _LOGICAL_VOCABULARY.match(iri)]
    for entity in ontology.getClassesInSignature():
        if str(entity.getIRI().toString()).startswith("http://org.semanticweb.owlapi/error#"):
            lost += [f"a broken restriction in {axiom}" for axiom in ontology.getReferencingAxioms(entity)]
    if lost:
        raise InputError(
            f"{name}: some statements are not OWL 2 DL and would be lost: {listing(lost)}. "
            "Declare each class and property, and complete each restriction."
        )
    if unparsed:
        warn(f"{name}: these triples form no axiom and are ignored: {listing(sorted(map(str, unparsed)))}.")
    kinds = owlapi("model.AxiomType")
    undeclared = {
        str(axiom.getProperty())
        for kind in (kinds.ANNOTATION_PROPERTY_DOMAIN, kinds.ANNOTATION_PROPERTY_RANGE)
        for axiom in ontology.getAxioms(kind)
        if not ontology.isDeclared(axiom.getProperty(), True)
    }
    if undeclared:
        warn(f"{name}: {listing(sorted(undeclared))} are read as annotations. Declare each one as a property.")


def _owlready_document(ontology: Any) -> Document:
    buffer = io.BytesIO()
    ontology.save(buffer, format="rdfxml")
    return document_of(buffer.getvalue(), ontology.base_iri, ontology.base_iri.rstrip("/#"))


def load(source: Any) -> tuple[str, Any]:
    """A name for messages, and the merged ontology, from a path or an owlready2 ontology."""
    if isinstance(source, Path):
        document, loader = read_document(source), _Loader(source.parent, {})
    elif isinstance(source, Document):
        document, loader = source, _Loader(None, {})
    elif hasattr(source, "indirectly_imported_ontologies"):
        imported = [_owlready_document(other) for other in source.indirectly_imported_ontologies()]
        document, loader = _owlready_document(source), _Loader(None, {other.base: other for other in imported})
    else:
        raise InputError(f"An ontology is a path or an owlready2 ontology, but a {type(source).__name__} was given.")
    try:
        root = loader.parse(document)
    except InputError as error:
        if str(error).startswith(document.name):
            raise
        raise InputError(f"{document.name}: {error}") from error
    for part in loader.parsed.values():
        if part is not root:
            loader.manager.addAxioms(root, part.getAxioms())
    for declaration in list(root.getImportsDeclarations()):
        loader.manager.applyChange(owlapi("model.RemoveImport")(root, declaration))
    if root.getClassesInSignature().isEmpty():
        raise InputError(f"{document.name}: has no OWL classes. Check that it is the ontology, and was saved whole.")
    if (count := root.getLogicalAxiomCount()) > MOST_AXIOMS:
        raise InputError(
            f"{document.name}: has {count:,} axioms; the limit is {MOST_AXIOMS:,}. Extract a module of it."
        )
    return document.name, root


def owl_xml(ontology: Any) -> str:
    """The ontology as OWL/XML. OWL API's other writers split or drop axioms, which would change justifications."""
    writer = java("java.io.StringWriter")()
    renderer = java("org.coode.owlapi.owlxml.renderer.OWLXMLRenderer")(ontology.getOWLOntologyManager())
    renderer.render(ontology, writer, owlapi("io.OWLXMLOntologyFormat")())
    return str(writer.toString())
