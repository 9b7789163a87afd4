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
An atom is a part that "not", "and" and "or" do not build. `signed_atoms` lists a term's atoms, and `fold` evaluates it.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Any, TypeVar

Folded = TypeVar("Folded")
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


def fold(
    term: Term,
    of_atom: Callable[[Term, bool], Folded],
    all_of: Callable[[list[Folded]], Folded],
    any_of: Callable[[list[Folded]], Folded],
    holds: bool = True,
) -> Folded:
    """The value of "the term holds", or of "it does not", from the same for its atoms.

    Negations are pushed down to the atoms, so values need no opposite. A `disjoint` statement comes whole, as an atom.
    """
    while (kind := term[0]) in ("not", "always"):
        term, holds = term[1], holds != (kind == "not")
    if kind not in ("and", "or", "top"):
        return of_atom(term, holds)
    values = [] if kind == "top" else [fold(part, of_atom, all_of, any_of, holds) for part in term[1]]
    return any_of(values) if holds == (kind == "or") else all_of(values)


def signed_atoms(term: Term, positive: bool = True, nested: bool = False) -> Iterator[tuple[Term, bool]]:
    """From left to right, each with whether it helps for it to be true. `nested` goes into restrictions too."""
    waiting = [(term, positive)]
    while waiting:
        part, positive = waiting.pop()
        while (kind := part[0]) in ("not", "always", "here"):
            part, positive = part[1], positive != (kind == "not")
        if kind in ("and", "or", "disjoint"):
            waiting += zip(part[1][::-1], repeat(positive and kind != "disjoint"))
        elif kind != "top":
            yield part, positive
            if nested and kind in ("min", "values"):
                waiting.append((part[3], positive))


def atoms(*terms: Term, nested: bool = False) -> list[Term]:
    return [atom for term in terms for atom, _ in signed_atoms(term, True, nested)]


def is_propositional(terms: Iterable[Term] | None) -> bool:
    """Whether they only combine named classes. None stands for what terms cannot say."""
    return terms is not None and all(atom[0] == "class" for term in terms for atom, _ in signed_atoms(term))


def symbols_of(terms: Iterable[Term]) -> frozenset[str]:
    """The IRIs of the classes and properties used."""
    symbols: set[str] = set()
    for atom in atoms(*terms, nested=True):
        match atom:
            case ("class", iri) | ("self", (iri, _)) | ("min", _, (iri, _), _) | ("values", _, iri, _):
                symbols.add(iri)
            case ("chain", roles, role):
                symbols.update(iri for iri, _ in (*roles, role))
            case ("apart", (one, _), (other, _)) | ("data sub" | "data apart", one, other):
                symbols.update((one, other))
    return frozenset(symbols)
