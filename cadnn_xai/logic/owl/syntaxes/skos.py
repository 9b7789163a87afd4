"""Read a SKOS thesaurus as classes, each below its broader concepts."""

from typing import Any

from ....errors import listing
from ...names import short_name
from ..structure import OwlContent, make
from .rdf_graph import TYPE, Graph, is_blank

SKOS, SKOS_XL = "http://www.w3.org/2004/02/skos/core#", "http://www.w3.org/2008/05/skos-xl#"


def _links(graph: Graph, upward: str, downward: str) -> list[tuple[Any, Any]]:
    """Each with the narrower concept first."""
    return graph.using[SKOS + upward] + [pair[::-1] for pair in graph.using[SKOS + downward]]


def read_thesaurus(graph: Graph, content: OwlContent) -> list[str]:
    """Adds to `content`, and returns what the user should know of how it was read."""
    for name in ("prefLabel", "altLabel"):
        for subject, label in graph.using[SKOS_XL + name]:
            for text in graph.values(label, SKOS_XL + "literalForm"):
                content.annotate(subject, SKOS + name, text)
    broader = _links(graph, "broader", "narrower") + _links(graph, "broaderTransitive", "narrowerTransitive")
    terms = {subject for subject, kind in graph.using[TYPE] if kind == SKOS + "Concept"}.union(*broader)
    concepts = {term for term in terms if isinstance(term, str) and not is_blank(term)}
    concepts -= {iri for kind, iri in content.entities if kind != "NamedIndividual"}
    content.entities |= {("Class", iri) for iri in concepts}

    def is_read(pair: tuple[Any, Any]) -> bool:
        """Between OWL's own classes a link is only a remark, and a match with what is not here says nothing."""
        return not concepts.isdisjoint(pair) and all(("Class", end) in content.entities for end in pair)

    axioms = [
        make("SubClassOf", pair) for pair in broader + _links(graph, "broadMatch", "narrowMatch") if is_read(pair)
    ]
    axioms += [make("EquivalentClasses", pair) for pair in graph.using[SKOS + "exactMatch"] if is_read(pair)]
    content.axioms += axioms
    notes = ["each SKOS concept is read as a class, and as a subclass of its broader concepts."] * bool(axioms)
    stated = {(axiom[1][1], axiom[2][1]) for axiom in content.axioms if axiom[0] == "SubClassOf"} if broader else set()
    if unread := [pair for pair in dict.fromkeys(broader) if pair not in stated]:
        ends = ([short_name(end) if isinstance(end, str) else repr(end[1]) for end in pair] for pair in unread)
        notes.append(
            f"skos:broader is read only of named SKOS concepts, so not from {listing(map(' to '.join, ends))}. "
            "If those are subclasses, say so with rdfs:subClassOf."
        )
    return notes
