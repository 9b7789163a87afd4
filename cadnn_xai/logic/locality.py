"""Syntactic locality modules (Cuenca Grau, Horrocks, Kazakov and Sattler, 2008).

An axiom is local if it holds once every symbol outside a signature is read as empty (or, dually, as everything).
The other axioms form a module, which holds every justification of every statement over that signature.
"""

from collections import defaultdict
from collections.abc import Sequence
from collections.abc import Set as AbstractSet
from functools import cache

from .terms import Formula, Term, fold


def _is_always(term: Term, holds: bool, inside: AbstractSet[str], outside: bool) -> bool:
    """Whether a class expression has this value everywhere, when the symbols that are not `inside` are `outside`."""

    def of_atom(atom: Term, holds: bool) -> bool:
        match atom:
            case ("class", iri) | ("self", (iri, _)):
                return holds == outside and iri not in inside
            case ("min" | "values", 0, _, _):
                return holds
            case ("min", count, (iri, _), filler) if holds:
                return count == 1 and outside and iri not in inside and fold(filler, of_atom, all, any)
            case ("min", _, (iri, _), filler):
                return (not outside and iri not in inside) or fold(filler, of_atom, all, any, False)
            case ("values", _, iri, _):  # data properties are read as empty either way
                return not holds and iri not in inside
        return False

    return fold(term, of_atom, all, any, holds)


def _is_local(statement: Term, inside: AbstractSet[str], outside: bool) -> bool:
    match statement:
        case ("always", term):
            return _is_always(term, True, inside, outside)
        case ("disjoint", parts):
            return sum(not _is_always(part, False, inside, outside) for part in parts) <= 1
        case ("chain", roles, (iri, _)):
            return iri not in inside if outside else any(role[0] not in inside for role in roles)
        case ("apart", (one, _), (other, _)):
            return not outside and not (one in inside and other in inside)
        case ("data sub", one, _):
            return one not in inside
    return not (statement[1] in inside and statement[2] in inside)


def _holds_anyway(axiom: Formula, inside: AbstractSet[str], outside: bool) -> bool:
    terms = axiom.sufficient
    return terms is not None and all(_is_local(statement, inside, outside) for statement in terms)


class _Extractor:
    """Once made, it takes time in proportion to a module, and not to all the axioms."""

    def __init__(self, axioms: Sequence[Formula], outside: bool) -> None:
        self._outside = outside
        self._places = {axiom: place for place, axiom in enumerate(axioms)}
        self._in_every_module = [axiom for axiom in axioms if not _holds_anyway(axiom, frozenset(), outside)]
        self._users = defaultdict(list)
        for axiom in axioms:
            for symbol in axiom.symbols:
                self._users[symbol].append(axiom)

    def module(self, symbols: AbstractSet[str]) -> tuple[list[Formula], set[str]]:
        inside, kept = set(symbols), set()
        waiting = set(self._in_every_module).union(*(self._users.get(symbol, ()) for symbol in symbols))
        while waiting:
            axiom = waiting.pop()
            if axiom not in kept and not _holds_anyway(axiom, inside, self._outside):
                kept.add(axiom)
                for symbol in axiom.symbols - inside:
                    waiting.update(self._users[symbol])
                inside |= axiom.symbols
        return sorted(kept, key=self._places.__getitem__), inside


def one_sided_module(
    axioms: Sequence[Formula], symbols: AbstractSet[str], outside: bool
) -> tuple[list[Formula], set[str]]:
    """The module's axioms, and its signature."""
    return _Extractor(axioms, outside).module(symbols)


def _nested_module(axioms: list[Formula], symbols: AbstractSet[str]) -> list[Formula]:
    """From a module in which other symbols are empty, until neither reading makes it smaller."""
    outside = True
    while len(smaller := one_sided_module(axioms, symbols, outside)[0]) < len(axioms):
        axioms, outside = smaller, not outside
    return axioms


class Modules:
    def __init__(self, general: Sequence[Formula], assertions: Sequence[Formula]) -> None:
        self._general = cache(lambda: _Extractor(general, False))
        self._all = cache(lambda: _Extractor([*general, *assertions], False))

    def _extract(self, expressions: Sequence[Formula], nested: bool) -> list[Formula]:
        symbols = {symbol for expression in expressions for symbol in expression.symbols}
        for extractor in (self._general, self._all):
            axioms = extractor().module(symbols)[0]
            axioms = _nested_module(axioms, symbols) if nested else axioms
            # Unless something names an individual, a new one can live in a model of its own, beside the assertions'.
            if not any(formula.names_individuals for formula in (*axioms, *expressions)):
                break
        return axioms

    def for_question(self, expressions: Sequence[Formula]) -> list[Formula]:
        """The axioms of a consistent ontology that can bear on whether a new individual is in these expressions."""
        return self._extract(expressions, nested=True)

    def self_contained(self, expressions: Sequence[Formula]) -> list[Formula]:
        """A larger module, which also settles every question about the other classes that it mentions."""
        return self._extract(expressions, nested=False)


def out_of_reach(axioms: Sequence[Formula], concepts: Sequence[Formula], target: Formula, holds: bool) -> bool:
    """A quick, sufficient sign that no observations entail this value: any model of them extends to the other."""
    if target.terms is None:
        return False
    symbols = {symbol for concept in concepts for symbol in concept.symbols}
    return any(
        _is_always(target.terms[0], not holds, one_sided_module(axioms, symbols, outside)[1], outside)
        for outside in (False, True)
    )
