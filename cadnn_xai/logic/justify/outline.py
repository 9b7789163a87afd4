"""What the axioms state outright about how classes stand to each other. Nothing here is inferred."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import product

from ..terms import Formula, Term, restrictions, subterms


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
                case ("always", ("or", (("not", lower), upper))):
                    pairs.append((lower, upper))
        return pairs

    @cached_property
    def parents(self) -> dict[Term, set[Term]]:
        """For each class or expression, what an axiom says that all of it is."""
        parents = defaultdict(set)
        for lower, upper in self._implications:
            for child, parent in product(_operands(lower, "or"), _operands(upper, "and")):
                parents[child].add(parent)
        return dict(parents)

    @cached_property
    def defined(self) -> set[Term]:
        """The classes that follow from several conditions together."""
        return {upper for lower, upper in self._implications if lower[0] == "and" and upper[0] == "class"}

    @cached_property
    def _fillers(self) -> set[Term]:
        linked = (restriction for statement in self._statements for restriction, _ in restrictions(statement))
        return {part for restriction in linked for part in subterms(restriction) if part[0] == "class"}

    def _with_those_above(self, term: Term) -> set[Term]:
        reached, waiting = {term}, [term]
        while waiting:
            waiting += (higher := self.parents.get(waiting.pop(), set()) - reached)
            reached |= higher
        return reached

    def is_linked(self, term: Term) -> bool:
        """Whether a property leads to this class, or to one above it."""
        return not self._fillers.isdisjoint(self._with_those_above(term))

    def places_in_lists(self, term: Term) -> dict[int, Term]:
        """By position in `disjoint`, the member that is this class or is above it."""
        return {index: upper for upper in self._with_those_above(term) for index in self._lists_with.get(upper, ())}
