"""What the axioms state outright about how classes stand to each other. Nothing here is inferred."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import product

from .graphs import reachable
from .terms import Formula, Term, atoms, negate, symbols_of


def _operands(term: Term, kind: str) -> Sequence[Term]:
    return term[1] if term[0] == kind else [term]


class Outline:
    """Each part is worked out when it is first needed, since a large ontology seldom needs any."""

    def __init__(self, axioms: Sequence[Formula]) -> None:
        self._axioms = axioms

    @cached_property
    def _statements(self) -> list[Term]:
        return [statement for axiom in self._axioms for statement in axiom.terms or ()]

    @cached_property
    def disjoint(self) -> list[Sequence[Term]]:
        """The lists of classes that are declared disjoint."""
        return [statement[1] for statement in self._statements if statement[0] == "disjoint"]

    @cached_property
    def _lists_with(self) -> dict[Term, list[int]]:
        positions = defaultdict(list)
        for index, members in enumerate(self.disjoint):
            for member in members:
                positions[member].append(index)
        return positions

    @cached_property
    def _implications(self) -> list[tuple[Term, Term]]:
        pairs = []
        for statement in self._statements:
            match statement:
                case ("always", ("or", (denied, upper))):
                    pairs.append((negate(denied), upper))
        return pairs

    @cached_property
    def parents(self) -> dict[Term, set[Term]]:
        """For each class or expression, what an axiom says that all of it is."""
        parents = defaultdict(set)
        for lower, upper in self._implications:
            children = () if lower[0] == "not" else _operands(lower, "or")
            for child, parent in product(children, _operands(upper, "and")):
                parents[child].add(parent)
        return dict(parents)

    @cached_property
    def defined(self) -> set[Term]:
        """The classes that follow from several conditions together."""
        return {upper for lower, upper in self._implications if lower[0] == "and" and upper[0] == "class"}

    @cached_property
    def _fillers(self) -> set[Term]:
        fillers = (atom[3] for atom in atoms(*self._statements) if atom[0] == "min")
        return {atom for atom in atoms(*fillers, nested=True) if atom[0] == "class"}

    @cached_property
    def _conditions(self) -> dict[str, set[str]]:
        """By IRI, the symbols in each class's sufficient conditions."""
        symbols = defaultdict[str, set[str]](set)
        for lower, upper in self._implications:
            if upper[0] == "class":
                symbols[upper[1]] |= symbols_of([lower])
        return dict(symbols)

    def foundations(self, iris: Iterable[str]) -> set[str]:
        """The symbols in these classes' sufficient conditions, in theirs, and so on."""

        def conditions(iri: str) -> Iterable[str]:
            return self._conditions.get(iri, ())

        return reachable((symbol for iri in iris for symbol in conditions(iri)), conditions)

    def children(self, iri: str) -> set[str]:
        """Those that an axiom makes a kind of this class, alone or with more conditions, or one of its alternatives."""
        below = (child for child, parents in self.parents.items() if ("class", iri) in parents)
        return {child[1] for child in below if child[0] == "class"} - {iri}

    def _with_those_above(self, term: Term) -> set[Term]:
        return reachable([term], lambda lower: self.parents.get(lower, ()))

    def is_linked(self, term: Term) -> bool:
        """Whether a property leads to this class, or to one above it."""
        return not self._fillers.isdisjoint(self._with_those_above(term))

    def places_in_lists(self, term: Term) -> dict[int, Term]:
        """By position in `disjoint`, the member that is this class or is above it."""
        return {index: upper for upper in self._with_those_above(term) for index in self._lists_with.get(upper, ())}
