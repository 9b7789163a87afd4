"""Class expressions as English, by rule: `has min 2 PassengerCar` becomes "it has at least 2 passenger cars"."""

from collections.abc import Sequence
from functools import lru_cache

from ..knowledge_base import Vocabulary
from ..names import short_name
from ..terms import TOP, Formula, Term, negate
from .phrasing import TAXA, Phrasing
from .words import as_verb, denied, plural, with_article, words

_FACETS = {"minInclusive": "at least", "maxInclusive": "at most", "minExclusive": "above", "maxExclusive": "below"}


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
    def __init__(self, names: Vocabulary, phrasing: Phrasing) -> None:
        self._names, self._phrasing = names, phrasing

    def clause(self, expression: Formula, holds: bool) -> str:
        """Says that the image, "it", is in the expression, or is not."""
        if expression.terms is None:
            return f"it is {'' if holds else 'not '}'{self._names.render(expression)}'"
        return self._clause(expression.terms[0] if holds else negate(expression.terms[0]))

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
                return f"it is linked to itself by '{self._phrasing.name(iri)}'"
            case ("not", ("self", (iri, _))):
                return f"it is not linked to itself by '{self._phrasing.name(iri)}'"
            case ("class", iri) | ("not", ("class", iri)):
                return self._phrasing.clause(iri, term[0] == "class")
            case ("not", inner):
                return f"it is not {self._some(inner)}"
        return f"it is {self._some(term)}"

    def _bracketed(self, term: Term) -> str:
        clause, inner = self._clause(term), term[1] if term[0] == "not" else term
        if inner[0] not in ("and", "or") and " or " not in clause:
            return clause
        return f"it ({clause[3:]})" if clause.startswith("it ") else f"it is such that ({clause})"

    def _restriction(self, link: str | Term, quantity: str, filler: Term) -> str:
        iri, inverse = (link, False) if isinstance(link, str) else link
        relation, is_plural = self._phrasing.name(iri), quantity not in ("", "no")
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
        is_a_value = isinstance(link, str) or (is_named and self._phrasing.is_adjective(filler[1]))
        if relation.startswith("lacks "):
            text = f"it does not lack {self._some(filler)}" if quantity == "no" else f"it lacks {things}"
            return text if role == "part" else f"{text} as {with_article(role)}"
        if role in ("quality", "characteristic") and is_named and not is_plural:
            return self._phrasing.clause(filler[1], not quantity)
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
                name = self._phrasing.name(iri)
                if self._phrasing.is_adjective(iri):
                    return f"something {name}" if alone else name
                return name if iri.startswith(TAXA) else with_article(name)
        return f"a {self._noun(term)}"

    def _noun(self, term: Term, is_plural: bool = False) -> str:
        ending = "s" if is_plural else ""
        match term:
            case ("top",):
                return f"thing{ending}"
            case ("class", iri):
                name = self._phrasing.name(iri)
                return plural(name) if is_plural else f"{name} thing" if self._phrasing.is_adjective(iri) else name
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
