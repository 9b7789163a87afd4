"""Class expressions as English, by rule: `has min 2 PassengerCar` becomes "has at least 2 passenger cars"."""

import re
from collections.abc import Sequence

from ..ontology.knowledge_base import Vocabulary
from ..ontology.names import short_name
from ..ontology.terms import TOP, Formula, Term, negate

_FACETS = {"minInclusive": "at least", "maxInclusive": "at most", "minExclusive": "above", "maxExclusive": "below"}
# Plurals, mass nouns, adjectives and designations such as "type B" take no article.
_NO_ARTICLE = re.compile(
    r"([^sua]s|wear|ular|eral|ous|ful|less|\w{3}ed|\b[A-Z]|\d|\b(red|green|blue|yellow|black|white))$"
)


def _words(name: str) -> str:
    if " " in name:
        return name
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_", " ", name)
    return " ".join(word if word.split("-")[0].isupper() else word[0].lower() + word[1:] for word in spaced.split())


def _plural(noun: str) -> str:
    if re.search(r"[^aeiou]y$", noun):
        return noun[:-1] + "ies"
    return noun + "es" if re.search(r"(ss|us|x|ch|sh)$", noun) else noun if noun.endswith("s") else noun + "s"


def _with_article(noun: str) -> str:
    if _NO_ARTICLE.search(noun):
        return noun
    return f"{'an' if re.match(r'(?!uni|use|eu|one)[aeiou]', noun, re.IGNORECASE) else 'a'} {noun}"


def joined(predicates: Sequence[str], conjunction: str = "and") -> str:
    """Join predicates, and say a shared verb once."""
    parts = list(predicates)
    verb = parts[0].split()[0] + " "
    if all(part.startswith(verb) for part in parts):
        # Denials go last, so that a "not" cannot seem to reach over what follows it.
        parts.sort(key=lambda part: part.split()[1:2] in (["no"], ["not"]))
        parts[1:] = [part.removeprefix(verb) for part in parts[1:]]
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} {conjunction} {parts[-1]}"


class English:
    def __init__(self, names: Vocabulary) -> None:
        self._names = names

    def predicate(self, expression: Formula, holds: bool) -> str:
        """What follows "It" in a sentence that says the image is in the expression, or is not."""
        if expression.terms is None:
            return f"is {'' if holds else 'not '}'{self._names.render(expression)}'"
        return self._predicate(expression.terms[0] if holds else negate(expression.terms[0]))

    def _name(self, iri: str) -> str:
        return _words(self._names.label(iri) or short_name(iri))

    def _predicate(self, term: Term) -> str:
        match term:
            case ("and" | "or" as kind, parts) if parts:
                texts = [self._predicate(part) for part in parts]
                return joined([f"({t})" if " and " in t or " or " in t else t for t in texts], kind)
            case ("not", ("and" | "or" as kind, parts)):
                return self._predicate(("or" if kind == "and" else "and", tuple(map(negate, parts))))
            case ("min" | "values", count, link, filler):
                if count == 1:
                    return self._restriction(link, self._some(filler), filler)
                return self._restriction(link, f"at least {count} {self._noun(filler, True)}", filler)
            case ("not", ("min" | "values", 1, link, ("not", filler))):
                return self._restriction(link, f"only {self._noun(filler, True)}", filler)
            case ("not", ("min" | "values", 1, link, filler)):
                return self._restriction(link, f"no {self._noun(filler)}", filler)
            case ("not", ("min" | "values", count, link, filler)):
                return self._restriction(link, f"fewer than {count} {self._noun(filler, True)}", filler)
            case ("self", link):
                return self._restriction(link, "itself", TOP)
            case ("not", ("self", link)):
                return self._restriction(link, "nothing that is itself", TOP)
            case ("not", inner):
                return f"is not {self._some(inner)}"
        return f"is {self._some(term)}"

    def _restriction(self, link: str | Term, quantity: str, filler: Term) -> str:
        iri, inverse = (link, False) if isinstance(link, str) else link
        verb = self._name(iri)
        if inverse:
            return f"is linked by '{verb}' from {quantity}"
        if isinstance(link, str) or verb.startswith("has "):
            role = verb.removeprefix("has ")
            return f"has {quantity}" if self._noun(filler).endswith(role) else f"has {quantity} as {role}"
        if (verb.split()[0].endswith("s") and not verb.endswith(" of")) or verb.startswith("is "):
            return f"{verb} {quantity}"
        return f"is {verb} {quantity}" if " " in verb else f"has {quantity} as {verb}"

    def _some(self, term: Term) -> str:
        match term:
            case ("one", iri):
                return self._names.display(iri)
            case ("literal", (lexical, datatype)):
                return repr(lexical.rpartition("@")[0]) if datatype.endswith("PlainLiteral") else lexical
            case ("or", parts) if parts:
                return " or ".join(map(self._some, parts))
        return _with_article(self._noun(term)) if term[0] == "class" else f"a {self._noun(term)}"

    def _noun(self, term: Term, plural: bool = False) -> str:
        ending = "s" if plural else ""
        match term:
            case ("top",):
                return f"thing{ending}"
            case ("class", iri):
                return _plural(self._name(iri)) if plural else self._name(iri)
            case ("one" | "literal", _):
                return self._some(term)
            case ("or", parts):
                return " or ".join(self._noun(part, plural) for part in parts)
            case ("datatype", iri, facets):
                limits = [f"{_FACETS.get(short_name(f), _words(short_name(f)))} {value[0]}" for f, value in facets]
                return f"value{ending} " + (" and ".join(limits) or f"of type {short_name(iri)}")
        return f"things, each of which {self._predicate(term)}" if plural else f"thing that {self._predicate(term)}"
