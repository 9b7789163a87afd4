"""Class expressions as English, by rule: `has min 2 PassengerCar` becomes "it has at least 2 passenger cars"."""

from collections.abc import Sequence
from functools import lru_cache

from ..ontology.knowledge_base import Vocabulary
from ..ontology.names import short_name
from ..ontology.terms import TOP, Formula, Term, negate
from .words import as_verb, denied, is_abstract, is_adjective, is_quality, plural, with_article, words

_FACETS = {"minInclusive": "at least", "maxInclusive": "at most", "minExclusive": "above", "maxExclusive": "below"}
# Ontologies whose classes are known to be all qualities, and all taxa. Many others borrow their terms.
_QUALITIES, _TAXA = (f"http://purl.obolibrary.org/obo/{name}_" for name in ("PATO", "NCBITaxon"))


def _listed(parts: Sequence[str], conjunction: str) -> str:
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} {conjunction} {parts[-1]}"


def joined(clauses: Sequence[str], conjunction: str = "and") -> str:
    """Join clauses that start with "it" or "its". "It" is said once, and so is a verb that all of those share."""
    parts = [clause.removeprefix("it ") for clause in clauses if clause.startswith("it ")]
    others = [clause for clause in clauses if not clause.startswith("it ")]
    verb = parts[0].split()[0] + " " if parts else ""
    if verb in ("is ", "has ") and all(part.startswith(verb) for part in parts):
        # Denials go last, so that a "not" cannot seem to reach over what follows it.
        parts.sort(key=lambda part: part.split()[1:2] in (["no"], ["not"]))
        parts[1:] = [part.removeprefix(verb) for part in parts[1:]]
    if len(parts) > 1 and others:
        return f"it {_listed(parts, conjunction)}, {conjunction} {_listed(others, conjunction)}"
    return _listed([*([f"it {_listed(parts, conjunction)}"] if parts else []), *others], conjunction)


@lru_cache(4_096)  # beliefs are given in whole percents, so many images share a sentence
def sentence(*clauses: str) -> str:
    return f"I{joined(clauses)[1:]}."


class English:
    def __init__(self, names: Vocabulary) -> None:
        self._names = names

    def clause(self, expression: Formula, holds: bool) -> str:
        """Says that the image, "it", is in the expression, or is not."""
        if expression.terms is None:
            return f"it is {'' if holds else 'not '}'{self._names.render(expression)}'"
        return self._clause(expression.terms[0] if holds else negate(expression.terms[0]))

    def _name(self, iri: str) -> str:
        name = self._names.label(iri) or short_name(iri)
        return name if iri.startswith(_TAXA) else words(name)

    def _is_adjective(self, iri: str) -> bool:
        return not is_abstract(self._name(iri)) if iri.startswith(_QUALITIES) else is_adjective(self._name(iri))

    def _clause(self, term: Term) -> str:
        match term:
            case ("and" | "or" as kind, parts) if parts:
                return joined([self._bracketed(part) for part in parts], kind)
            case ("not", ("and" | "or" as kind, parts)):
                return self._clause(("or" if kind == "and" else "and", tuple(map(negate, parts))))
            case ("min" | "values", count, link, filler):
                return self._restriction(link, "" if count == 1 else f"at least {count}", filler)
            case ("not", ("min" | "values", 1, link, ("not", filler))):
                return self._restriction(link, "only", filler)
            case ("not", ("min" | "values", count, link, filler)):
                return self._restriction(link, "no" if count == 1 else f"fewer than {count}", filler)
            case ("self", (iri, _)):
                return f"it is linked to itself by '{self._name(iri)}'"
            case ("not", ("self", (iri, _))):
                return f"it is not linked to itself by '{self._name(iri)}'"
            case ("class", iri) | ("not", ("class", iri)):
                return self._of_a_class(iri, term[0] == "class")
            case ("not", inner):
                return f"it is not {self._some(inner)}"
        return f"it is {self._some(term)}"

    def _bracketed(self, term: Term) -> str:
        clause, inner = self._clause(term), term[1] if term[0] == "not" else term
        if inner[0] not in ("and", "or") and " or " not in clause:
            return clause
        return f"it ({clause[3:]})" if clause.startswith("it ") else f"it is such that ({clause})"

    def _of_a_class(self, iri: str, holds: bool) -> str:
        name, no = self._name(iri), "" if holds else "not "
        heading, colon, value = name.partition(": ")  # a value from a table's categorical column
        if colon and heading and value:
            return f"its {heading} is {no}{value}"
        if name.startswith(("has ", "is ")):  # as yes-or-no columns are often headed
            verb, rest = name.split(" ", 1)
            if verb == "is":
                return f"it is {no}{with_article(rest)}"
            return f"it has {with_article(rest)}" if holds else f"it has no {rest}"
        if iri.startswith(_TAXA):
            return f"it is {no}in the taxon {name}"
        if iri.startswith(_QUALITIES) and self._is_adjective(iri):
            return f"it is {no}{name}"
        if is_quality(name) or iri.startswith(_QUALITIES):
            return f"it {'has' if holds else 'does not have'} {with_article(name)}"
        return f"it is {no}{with_article(name)}"

    def _restriction(self, link: str | Term, quantity: str, filler: Term) -> str:
        iri, inverse = (link, False) if isinstance(link, str) else link
        relation, is_plural = self._name(iri), quantity not in ("", "no")
        things = f"{quantity} {self._noun(filler, is_plural)}" if quantity else self._some(filler, alone=True)
        if inverse:
            return f"it is linked by '{relation}' from {things}"
        if not isinstance(link, str) and (verb := as_verb(relation.removeprefix("existence "))):
            subject = "its existence" if relation.startswith("existence ") else "it"
            if quantity == "no" and (denial := denied(verb)):
                return f"{subject} {denial} {self._some(filler, alone=True) if filler != TOP else 'anything'}"
            return f"{subject} {verb} {things}"
        role = relation.removeprefix("has ").removeprefix("lacks ")
        is_named = filler[0] == "class"
        is_a_value = isinstance(link, str) or (is_named and self._is_adjective(filler[1]))
        if relation.startswith("lacks "):
            text = f"it does not lack {self._some(filler)}" if quantity == "no" else f"it lacks {things}"
            return text if role == "part" else f"{text} as {with_article(role)}"
        if role in ("quality", "characteristic") and is_named and not is_plural:
            return self._of_a_class(filler[1], not quantity)
        if is_a_value and not is_plural and filler != TOP:
            return f"it has {f'no {role}' if quantity else with_article(role)} that is {self._value(filler)}"
        if role.endswith(" amount") and not is_plural:
            return f"it has {f'no {role}' if quantity else with_article(role)} of {self._noun(filler)}"
        if role.startswith("not ") and not quantity:  # "has not completed"
            return f"it has {role} {things}"
        if role == "part" or self._noun(filler).endswith(role):
            return f"it has {things}"
        if filler == TOP:
            return (
                f"it has {quantity} {plural(role) if is_plural else role}"
                if quantity
                else f"it has {with_article(role)}"
            )
        return f"it has {things} as {plural(role) if is_plural else with_article(role)}"

    def _value(self, term: Term) -> str:
        return self._some(term).removeprefix("a value ")

    def _some(self, term: Term, alone: bool = False) -> str:
        """With `alone`, an adjective gets a noun to lean on."""
        match term:
            case ("top",):
                return "something"
            case ("one", iri):
                return self._names.display(iri)
            case ("literal", (lexical, datatype)):
                return repr(lexical.rpartition("@")[0]) if datatype.endswith("PlainLiteral") else lexical
            case ("or", parts) if parts:
                return " or ".join(self._some(part, alone) for part in parts)
            case ("class", iri):
                name = self._name(iri)
                if self._is_adjective(iri):
                    return f"something {name}" if alone else name
                return name if iri.startswith(_TAXA) else with_article(name)
        return f"a {self._noun(term)}"

    def _noun(self, term: Term, is_plural: bool = False) -> str:
        ending = "s" if is_plural else ""
        match term:
            case ("top",):
                return f"thing{ending}"
            case ("class", iri):
                name = self._name(iri)
                return plural(name) if is_plural else f"{name} thing" if self._is_adjective(iri) else name
            case ("one" | "literal", _):
                return self._some(term)
            case ("or", parts):
                return " or ".join(self._noun(part, is_plural) for part in parts)
            case ("datatype", iri, facets):
                limits = [f"{_FACETS.get(short_name(f), words(short_name(f)))} {value[0]}" for f, value in facets]
                return f"value{ending} " + (" and ".join(limits) or f"of type {short_name(iri)}")
        clause = self._clause(term)
        if not clause.startswith("it "):
            return f"thing{ending} whose {clause.removeprefix('its ')}"
        return f"things, each of which {clause[3:]}" if is_plural else f"thing that {clause[3:]}"
