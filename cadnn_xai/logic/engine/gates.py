"""Turn "and", "or" and counts into clauses, with a variable for each (Tseitin, 1968)."""

from collections.abc import Callable, Iterable, Sequence
from itertools import combinations
from operator import neg

from ..terms import Term, fold

_MOST_PAIRED = 12


class Gates:
    """The first `count` variables are the caller's. `add` is given each clause."""

    def __init__(self, count: int, add: Callable[[list[int]], object]) -> None:
        self._add = add
        self._gates: dict[frozenset[int], int] = {}
        self.true = self._last = count + 1
        self.false = -self.true
        add([self.true])

    def fresh(self) -> int:
        self._last += 1
        return self._last

    def all(self, literals: Iterable[int]) -> int:
        parts = frozenset(literals) - {self.true}
        if self.false in parts:
            return self.false
        if len(parts) <= 1:
            return next(iter(parts), self.true)
        if (gate := self._gates.get(parts)) is None:
            gate = self._gates[parts] = self.fresh()
            self._add([gate, *map(neg, parts)])
            for part in parts:
                self._add([-gate, part])
        return gate

    def any(self, literals: Iterable[int]) -> int:
        return -self.all(map(neg, literals))

    def of(self, term: Term, literal_of: Callable[[Term], int]) -> int:
        """A literal that is true exactly when the term is, given one for each of its atoms."""
        return fold(term, lambda atom, holds: literal_of(atom) if holds else -literal_of(atom), self.all, self.any)

    def at_least(self, count: int, literals: Sequence[int]) -> int:
        literals = [literal for literal in literals if literal != self.false]
        if count > len(literals):
            return self.false
        if count == 1:
            return self.any(literals)
        reached = [self.true] + [self.false] * count
        for place, literal in enumerate(literals):
            too_few = max(count - len(literals) + place, 0)  # the rest could not make up the count
            for number in range(count, too_few, -1):
                reached[number] = self.any([reached[number], self.all([reached[number - 1], literal])])
        return reached[count]

    def require_at_most_one(self, literals: Sequence[int], unless: Sequence[int] = ()) -> None:
        literals = [literal for literal in literals if literal != self.false]
        if len(literals) <= _MOST_PAIRED:
            for one, other in combinations(literals, 2):
                self._add([*unless, -one, -other])
            return
        earlier = self.false
        for literal in literals:
            self._add([*unless, -earlier, -literal])
            earlier = self.any([earlier, literal])
