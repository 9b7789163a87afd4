"""Enumerate minimal unsatisfiable subsets with a hitting-set walk (MARCO: Liffiton, Previti, Malik and Marques-Silva).

A second SAT solver holds the map of subsets already settled. The map is kept between images, so each image pays only
for what no earlier one has shown.
"""

from collections.abc import Callable, Iterator, Sequence

from pysat.solvers import MinisatGH

from ..deadline import Deadline
from .encoding import Outcome, Selectors, true_among_first

Test = Callable[[Selectors, Deadline], Outcome]
_MOST_REMEMBERED_LITERALS = 150_000


class MusEnumerator:
    """`test` returns a minimal subset for selectors that cannot hold. No subset tried holds both of two `rivals`."""

    def __init__(self, selectors: Selectors, test: Test, rivals: Sequence[tuple[int, int]] = ()) -> None:
        self._items, self._test, self._rivals = selectors, test, rivals
        self._count = max(selectors, default=0)
        self._forget()

    def _forget(self) -> None:
        self._map = MinisatGH()
        # With every choice leaning to true, each seed is maximal, and so settles as much as it can.
        # Minisat22 would not do: it overwrites these leanings with the values of its last search.
        self._map.set_phases(sorted(self._items))
        for one, other in self._rivals:
            self._map.add_clause([-one, -other])
        self._found: list[Selectors] = []
        self._remembered = 0

    def _settle(self, clause: list[int]) -> None:
        self._map.add_clause(clause)
        self._remembered += len(clause)

    def minimal_sets(
        self, among: Selectors, deadline: Deadline, assuming: Selectors = frozenset()
    ) -> Iterator[Selectors]:
        """Every minimal unsatisfiable subset of `among`. Those that lack an selector of `assuming` may be left out."""
        if self._remembered > _MOST_REMEMBERED_LITERALS:
            self._forget()
        yield from [known for known in self._found if known <= among]
        assumptions = [*assuming, *(-selector for selector in self._items - among)]
        while self._map.solve_limited(assumptions, expect_interrupt=True):
            deadline.check()
            outcome = self._test(true_among_first(self._map.get_model(), self._count) & among, deadline)
            if outcome.satisfiable:
                self._settle(list(self._items - outcome.selectors))
            else:
                self._settle([-selector for selector in outcome.selectors])
                self._found.append(outcome.selectors)
                yield outcome.selectors
