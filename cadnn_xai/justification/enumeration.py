"""Enumerate minimal unsatisfiable subsets with a hitting-set walk (MARCO: Liffiton, Previti, Malik and Marques-Silva).

A second SAT solver holds the map of subsets already settled. The map is kept between images, so each image pays only
for what no earlier one has shown.
"""

from collections.abc import Callable, Iterator, Sequence

from pysat.solvers import MinisatGH

from .encoding import Items, Verdict, true_among_first
from .tableau import Deadline

Test = Callable[[Items, Deadline], Verdict]
_MOST_REMEMBERED_LITERALS = 150_000


class Walk:
    """`test` returns a minimal subset for items that cannot hold. No subset tried holds both of two `rivals`."""

    def __init__(self, items: Items, test: Test, rivals: Sequence[tuple[int, int]] = ()) -> None:
        self._items, self._test, self._rivals = items, test, rivals
        self._count = max(items, default=0)
        self._forget()

    def _forget(self) -> None:
        self._map = MinisatGH()
        # With every choice leaning to true, each seed is maximal, and so settles as much as it can.
        # Minisat22 would not do: it overwrites these leanings with the values of its last search.
        self._map.set_phases(sorted(self._items))
        for one, other in self._rivals:
            self._map.add_clause([-one, -other])
        self._found: list[Items] = []
        self._remembered = 0

    def _settle(self, clause: list[int]) -> None:
        self._map.add_clause(clause)
        self._remembered += len(clause)

    def minimal_sets(self, among: Items, deadline: Deadline, assuming: Items = frozenset()) -> Iterator[Items]:
        """Every minimal unsatisfiable subset of `among`. Those that lack an item of `assuming` may be left out."""
        if self._remembered > _MOST_REMEMBERED_LITERALS:
            self._forget()
        yield from [known for known in self._found if known <= among]
        assumptions = [*assuming, *(-item for item in self._items - among)]
        while self._map.solve_limited(assumptions, expect_interrupt=True):
            deadline.check()
            verdict = self._test(true_among_first(self._map.get_model(), self._count) & among, deadline)
            if verdict.satisfiable:
                self._settle(list(self._items - verdict.items))
            else:
                self._settle([-item for item in verdict.items])
                self._found.append(verdict.items)
                yield verdict.items
