"""Enumerate minimal unsatisfiable subsets with a hitting-set walk (MARCO: Liffiton, Previti, Malik and Marques-Silva).

A second SAT solver holds the map of subsets already settled. The map is kept between images, so each image pays only
for what no earlier one has shown.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pysat.card import ITotalizer
from pysat.solvers import MinisatGH

from ..deadline import Deadline
from .encoding import Satisfiability, Selectors, true_among_first

Test = Callable[[Selectors, Deadline], Satisfiability]
_MOST_REMEMBERED_LITERALS = 150_000


def shrink(
    clash: Selectors,
    core: Callable[[Selectors], Selectors | None],
    deadline: Deadline,
    among: Sequence[int] | None = None,
) -> Selectors:
    """A minimal unsatisfiable subset of `clash`, or else the one of a larger `among` that best avoids its end.

    `core` gives None for selectors that can hold, and otherwise some of them that cannot. Which it gives affects only
    the time taken. While it narrows nothing, as HermiT never does, selectors are deleted in runs that double.
    """
    rest = sorted(clash, reverse=True) if among is None else list(among)
    needed, step = list[int](), 1
    while rest:
        if rest[-1] not in clash:
            rest.pop()
            continue
        deadline.check()
        step = min(step, len(rest))
        if (smaller := core(kept := frozenset(needed + rest[:-step]))) is not None:
            clash, step = smaller, step * 2 if len(smaller) == len(kept) else 1
        elif step > 1:
            step //= 2
        else:
            needed.append(rest.pop())
    return frozenset(needed)


class SizeLimit(NamedTuple):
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
        self._cores: list[Selectors] = []
        self._remembered = 0
        self._counter: ITotalizer | None = None

    def _settle(self, clause: list[int]) -> None:
        self._map.add_clause(clause)
        self._remembered += len(clause)

    def _at_most(self, limit: SizeLimit) -> list[int]:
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
        self, among: Selectors, deadline: Deadline, assuming: Selectors = frozenset(), limit: SizeLimit | None = None
    ) -> Iterator[Selectors]:
        """Every minimal unsatisfiable subset of `among`. Those that lack a selector of `assuming` may be left out."""
        if self._remembered > _MOST_REMEMBERED_LITERALS:
            self._forget()
        known = [core for core in self._cores if core <= among]
        yield from [core for core in known if limit is None or len(core & limit.counted) <= limit.most]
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
                self._cores.append(outcome.selectors)
                yield outcome.selectors
