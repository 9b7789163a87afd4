"""How to say that the image is in a named class, going by the class's name and its place in the ontology."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from ..knowledge_base import Vocabulary
from ..names import short_name
from ..outline import Outline
from ..terms import Term
from . import attributes
from .words import head_word, is_abstract, is_adjective, is_quality, with_article, words

# A synonym with this language tag is the clause for its class. Unlike other annotations, it survives saving.
WORDING_TAG = "en-x-wording"
_OBO = "http://purl.obolibrary.org/obo/"
# Ontologies whose classes are known to be all qualities, and all taxa. Many others borrow their terms.
_QUALITIES, TAXA = f"{_OBO}PATO_", f"{_OBO}NCBITaxon_"
_MOST_KINDS_OF_ONE_THING = 4


class Phrasing:
    """`wordings` has, by IRI, the clauses that the ontology gives for its classes."""

    def __init__(self, names: Vocabulary, wordings: Mapping[str, str], outline: Outline) -> None:
        self._names, self._wordings, self._outline = names, wordings, outline

    def _label(self, iri: str) -> str:
        return self._names.label(iri) or short_name(iri)

    def name(self, iri: str) -> str:
        return self._label(iri) if iri.startswith(TAXA) else words(self._label(iri))

    def is_adjective(self, iri: str) -> bool:
        return not is_abstract(self.name(iri)) if iri.startswith(_QUALITIES) else is_adjective(self.name(iri))

    def clause(self, iri: str, holds: bool) -> str:
        if iri.startswith(_QUALITIES) and not self.is_adjective(iri) and iri not in self._wordings:
            return f"it {'has' if holds else 'does not have'} {with_article(self.name(iri))}"
        return self._affirmed(iri) if holds else attributes.negated(self._affirmed(iri))

    def _affirmed(self, iri: str) -> str:
        name = self.name(iri)
        if iri in self._wordings:
            return attributes.as_clause(self._wordings[iri])
        if clause := attributes.column_value(self._label(iri)) or attributes.stated_verb(name):
            return clause
        if iri.startswith(TAXA):
            return f"it is in the taxon {name}"
        if self.is_adjective(iri):
            return f"it is {name}"
        if is_quality(name):
            return f"it has {name}"
        # OBO's classes are always kinds of thing: it says "has" with a property.
        return (not iri.startswith(_OBO) and self._by_its_place(("class", iri), name)) or f"it is {with_article(name)}"

    def _by_its_place(self, term: Term, name: str) -> str | None:
        outline = self._outline
        if term in outline.defined:
            return f"it is '{name}'" if self._defined_by_titles else None
        if outline.is_linked(term):
            return None
        if term in self._markings:
            return attributes.marking(name)
        return attributes.any_attribute(name) if term in self._crowded else attributes.part_or_habit(name)

    def _named(self, terms: Iterable[Term]) -> dict[Term, str]:
        return {term: self.name(term[1]) for term in terms if term[0] == "class"}

    @cached_property
    def _defined_by_titles(self) -> bool:
        return attributes.are_titles(self._named(self._outline.defined).values())

    @cached_property
    def _markings(self) -> set[Term]:
        lists = map(self._named, self._outline.disjoint)
        return {term for named in lists if attributes.are_markings(named.values()) for term in named}

    @cached_property
    def _crowded(self) -> set[Term]:
        """Topmost nouns, too many of which are said of one class for them to be kinds of thing."""
        parents, crowded = self._outline.parents, set[Term]()
        for uppers in parents.values():
            topmost = self._named(upper for upper in uppers if upper not in parents)
            if len({head_word(name) for name in topmost.values() if not is_adjective(name)}) > _MOST_KINDS_OF_ONE_THING:
                crowded.update(topmost)
        return crowded
