"""Enumerate minimal unsatisfiable subsets with a hitting-set walk (MARCO: Liffiton, Previti, Malik and Marques-Silva).

A second SAT solver holds the map of subsets already settled. The map is kept between images, so each image pays only
for what no earlier one has shown.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pysat.card import ITotalizer
from pysat.solvers import MinisatGH

from ..deadline import Deadline
from .encoding import Outcome, Selectors, true_among_first

Test = Callable[[Selectors, Deadline], Outcome]
_MOST_REMEMBERED_LITERALS = 150_000


def shrink(selectors: Selectors, core: Callable[[Selectors], Selectors | None], deadline: Deadline) -> Selectors:
    """A minimal unsatisfiable subset, by deleting runs of selectors that double while deletion succeeds.

    `core` gives None for selectors that can hold, and otherwise some of them that cannot.
    """
    needed: list[int] = []
    rest, step = sorted(selectors), 1
    while rest:
        deadline.check()
        step = min(step, len(rest))
        if (found := core(frozenset(needed + rest[step:]))) is not None:
            rest, step = [selector for selector in rest[step:] if selector in found], step * 2
        elif step > 1:
            step //= 2
        else:
            needed.append(rest.pop(0))
    return frozenset(needed)


def earliest(
    ordered: Sequence[int], core: Callable[[Selectors], Selectors | None], deadline: Deadline
) -> Selectors | None:
    """The minimal unsatisfiable subset that best avoids the later selectors, whichever cores `core` happens to give."""
    places, needed = {selector: place for place, selector in enumerate(ordered)}, list[int]()
    found = core(frozenset(ordered))
    while found is not None and (rest := found.difference(needed)):
        deadline.check()
        last = max(map(places.__getitem__, rest))
        if (without := core(frozenset([*needed, *ordered[:last]]))) is None:
            needed.append(ordered[last])
        else:
            found = without
    return found


class Limit(NamedTuple):
    """At most `most` of `counted`, which is the same set in every call. `grown` enlarges a satisfiable set."""

    counted: Selectors
    most: int
    grown: Callable[[Selectors, Selectors, Deadline], Selectors]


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
        self._counter: ITotalizer | None = None

    def _settle(self, clause: list[int]) -> None:
        self._map.add_clause(clause)
        self._remembered += len(clause)

    def _at_most(self, limit: Limit) -> list[int]:
        """Assumptions that keep the map's seeds within the limit."""
        if self._counter is None:
            self._counter = ITotalizer(sorted(limit.counted), limit.most, self._count)
            self._map.append_formula(self._counter.cnf.clauses)
        elif limit.most > self._counter.ubound and self._counter.ubound < len(limit.counted):
            known = len(self._counter.cnf.clauses)
            self._counter.increase(limit.most)
            self._map.append_formula(self._counter.cnf.clauses[known:])
        return [-output for output in self._counter.rhs[limit.most : limit.most + 1]]

    def minimal_sets(
        self, among: Selectors, deadline: Deadline, assuming: Selectors = frozenset(), limit: Limit | None = None
    ) -> Iterator[Selectors]:
        """Every minimal unsatisfiable subset of `among`. Those that lack a selector of `assuming` may be left out."""
        if self._remembered > _MOST_REMEMBERED_LITERALS:
            self._forget()
        known = [own for own in self._found if own <= among]
        yield from [own for own in known if limit is None or len(own & limit.counted) <= limit.most]
        assumptions = [*assuming, *(-selector for selector in self._items - among)]
        assumptions += self._at_most(limit) if limit else []
        while self._map.solve_limited(assumptions, expect_interrupt=True):
            deadline.check()
            outcome = self._test(true_among_first(self._map.get_model(), self._count) & among, deadline)
            if outcome.satisfiable:
                # A seed within a limit is far from maximal, and as it stands would settle little.
                held = limit.grown(outcome.selectors, among, deadline) if limit else outcome.selectors
                self._settle(list(self._items - held))
            else:
                self._settle([-selector for selector in outcome.selectors])
                self._found.append(outcome.selectors)
                yield outcome.selectors
