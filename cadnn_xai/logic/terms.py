"""Axioms and class expressions in a few primitives, as nested tuples, for the encoder, locality and wording.

Class expressions:
    TOP, ("class", iri), ("not", e), ("and", es), ("or", es), ("one", individual), ("self", role),
    ("min", n, role, e), ("values", n, data property, data range)
Data ranges:
    TOP, "not", "and" and "or" as above, ("literal", literal), ("datatype", iri, ((facet, literal), ...))
Axioms:
    ("always", e), ("disjoint", es), ("chain", roles, role), ("apart", role, role),
    ("data sub", p, q), ("data apart", p, q)

A role is (iri, is inverse), and a literal is (lexical form, datatype iri). Anything else is left to HermiT.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

Term = tuple[Any, ...]
TOP: Term = ("top",)
BOTTOM: Term = ("not", TOP)


@dataclass(frozen=True, eq=False, slots=True)
class Formula:
    """An axiom or a class expression. An ontology has one for each, however it is spelt, so compare them with `is`.

    `terms` is None where they cannot say it exactly. `stronger` may then hold terms that entail it, so that a model of
    those is a model of it. `flaw` says why HermiT cannot read it either. `source` is how OWL states it.
    """

    terms: tuple[Term, ...] | None
    symbols: frozenset[str]
    names_individuals: bool
    source: tuple[Any, ...] = ()
    stronger: tuple[Term, ...] | None = None
    flaw: str | None = None

    @property
    def sufficient(self) -> tuple[Term, ...] | None:
        return self.stronger if self.terms is None else self.terms

    @property
    def iri(self) -> str | None:
        """That of a named class."""
        match self.terms:
            case [("class", iri)]:
                return str(iri)
        return None


# A class expression, and whether the image is in it.
Statement = tuple[Formula, bool]


def negate(term: Term) -> Term:
    return term[1] if term[0] == "not" else ("not", term)


def subterms(term: Term) -> Iterator[Term]:
    waiting = [term]
    while waiting:
        yield (part := waiting.pop())
        if part[0] in ("and", "or", "disjoint"):
            waiting += part[1][::-1]
        elif part[0] in ("not", "always", "min", "values"):
            waiting.append(part[-1])


def restrictions(term: Term, positive: bool = True, nested: bool = False) -> Iterator[tuple[Term, bool]]:
    """Those in a statement or an expression, each with whether it helps for it to be true, and not false."""
    waiting = [(term, positive)]
    while waiting:
        part, positive = waiting.pop()
        if (kind := part[0]) in ("and", "or", "disjoint"):
            waiting += [(inner, positive and kind != "disjoint") for inner in part[1]]
        elif kind in ("not", "always", "here"):
            waiting.append((part[1], positive != (kind == "not")))
        elif kind in ("min", "values"):
            yield part, positive
            waiting += [(part[3], positive)] * (nested and kind == "min")


def symbols_of(terms: Iterable[Term]) -> frozenset[str]:
    """The IRIs of the classes and properties used."""
    found: set[str] = set()
    for term in terms:
        for part in subterms(term):
            match part:
                case ("class", iri) | ("self", (iri, _)) | ("min", _, (iri, _), _) | ("values", _, iri, _):
                    found.add(iri)
                case ("chain", roles, role):
                    found.update(iri for iri, _ in (*roles, role))
                case ("apart", (one, _), (other, _)) | ("data sub" | "data apart", one, other):
                    found.update((one, other))
    return frozenset(found)
