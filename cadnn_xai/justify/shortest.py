"""Find the justifications with the fewest observations, without listing all the others.

A set of observations entails the goal exactly when every counterexample disagrees with one of them. So the sets
wanted are the smallest hitting sets of those disagreements, and counterexamples are kept for later images.
"""

import heapq
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count, islice

from cachetools import LRUCache

from ..ontology.deadline import Deadline
from ..ontology.engine.encoding import Selectors
from ..ontology.engine.theory import Theory

Costs = Mapping[int, float]
_MOST_COUNTEREXAMPLES = 2_000
_MOST_REMEMBERED = 5_000
_LONGEST_COMPARED_PROOF, _MOST_COMPARED_PROOFS = 12, 20


def _still_needed(unmet: Sequence[Selectors], costs: Costs) -> tuple[int, float]:
    """A lower bound on the size of a hitting set and, at that size, on its cost."""
    used: set[int] = set()
    size, cost = 0, 0.0
    for own in unmet:
        if used.isdisjoint(own):
            used |= own
            size, cost = size + 1, cost + min(map(costs.__getitem__, own))
    return (2, 0.0) if size == 1 and not frozenset.intersection(*unmet) else (size, cost)


def hitting_sets(
    sets: Sequence[Selectors], costs: Costs, skip: Sequence[Selectors], deadline: Deadline
) -> Iterator[Selectors]:
    """The sets that meet each of `sets` and include none of `skip`: the smallest first, and then the cheapest."""
    waiting: list[tuple[int, float, tuple[int, ...], Sequence[Selectors]]] = [(0, 0.0, (), sorted(sets, key=len))]
    seen: set[Selectors] = set()
    while waiting and all(sets):
        deadline.check()
        _, _, chosen, unmet = heapq.heappop(waiting)
        if any(own.issubset(chosen) for own in skip):
            continue
        if not unmet:
            yield frozenset(chosen)
        for literal in unmet[0] if unmet else ():
            if (larger := frozenset([*chosen, literal])) not in seen:
                seen.add(larger)
                left = [own for own in unmet if literal not in own]
                size, cost = _still_needed(left, costs)
                cost += sum(map(costs.__getitem__, larger))
                heapq.heappush(waiting, (len(larger) + size, round(cost, 9), tuple(sorted(larger)), left))


class Shortest:
    """Over one theory. Observations are consistent, entail the goal, and cost more the less they are believed."""

    def __init__(self, theory: Theory) -> None:
        self._theory = theory
        self._counterexamples: deque[Selectors] = deque(maxlen=_MOST_COUNTEREXAMPLES)
        self._remembered: LRUCache[object, list[Selectors]] = LRUCache(_MOST_REMEMBERED)

    def _kept(self, key: object, find: Callable[[], list[Selectors]]) -> list[Selectors]:
        if key not in self._remembered:
            self._remembered[key] = find()
        return self._remembered[key]

    def sufficient_sets(self, costs: Costs, goal: int, deadline: Deadline) -> Iterator[Selectors]:
        """The minimal sets of these observations that entail the goal, best first."""
        theory, among, denial = self._theory, frozenset(costs), self._theory.opposite(goal)
        disagreements = {among - own for own in self._counterexamples if denial in own}
        found: list[Selectors] = []
        while True:
            for candidate in hitting_sets(list(disagreements), costs, found, deadline):
                if (outcome := theory.test(candidate | {denial}, deadline)).satisfiable:
                    self._counterexamples.append(theory.grown(outcome.selectors, among | {denial}, deadline))
                    disagreements.add(among - self._counterexamples[-1])
                    break
                found.append(candidate)
                yield candidate
            else:
                return

    def proof(self, sufficient: Selectors, goal: int, deadline: Deadline) -> Selectors:
        """A justification for a minimal sufficient set. A short one is the shortest of several."""
        theory, denial = self._theory, self._theory.opposite(goal)

        def find() -> list[Selectors]:
            first = theory.follows_unassumed(sufficient, goal, deadline) if theory.assumed else None
            first = first or theory.core(sufficient | {denial}, deadline) - {denial}
            if len(first) > _LONGEST_COMPARED_PROOF:
                return [first]
            found = [first, *islice(theory.justifications(sufficient, goal, deadline), _MOST_COMPARED_PROOFS)]
            return [min(found, key=lambda own: (bool(own & theory.assumed), len(own), theory.axiom_texts(own)))]

        return self._kept((sufficient, goal), find)[0]

    def listed(self, among: Selectors, goal: int, wanted: int, most: int | None, deadline: Deadline) -> list[Selectors]:
        """Any `wanted` justifications that have at most `most` observations, or all if there are fewer."""
        found = self._theory.justifications(among, goal, deadline, most)
        return self._kept((among, goal, wanted, most), lambda: list(islice(found, wanted)))

    def _ascending(self, costs: Costs, goal: int, wanted: int, deadline: Deadline) -> Iterator[Selectors]:
        """At least the first `wanted`, by their number of observations. At each number, minimal sets come first."""
        axioms, among = self._theory.axiom_selectors, frozenset(costs)
        sufficient = self.sufficient_sets(costs, goal, deadline)
        upcoming, given = next(sufficient, None), list[Selectors]()
        for size in () if upcoming is None else count(len(upcoming)):
            minimal = []
            while upcoming is not None and len(upcoming) == size:
                minimal.append(upcoming)
                given.append(self.proof(upcoming, goal, deadline))
                yield given[-1]
                upcoming = next(sufficient, None)
            # Other axioms can make other justifications, of the same observations or of more.
            scopes = [(own, None) for own in minimal] if len(minimal) == len(given) else [(among, size)]
            for scope, most in scopes:
                others = set(self.listed(scope, goal, wanted, most, deadline)).difference(given)
                for other in sorted(others, key=lambda own: (sum(map(costs.__getitem__, own - axioms)), sorted(own))):
                    given.append(other)
                    yield other
            if upcoming is None and len(self.listed(among, goal, len(given) + 1, None, deadline)) <= len(given):
                return

    def best(
        self, costs: Costs, preferred: Sequence[Selectors], goal: int, wanted: int, deadline: Deadline
    ) -> Iterator[Selectors]:
        """The `wanted` shortest justifications. Those within each of the `preferred` sets come before any other."""
        among, given = frozenset(costs), set()
        whole = self._remembered.get((among, goal, wanted + 1, None))
        if whole is not None and len(whole) <= wanted:
            yield from whole
            return
        for scope in dict.fromkeys([*preferred, among]):
            for found in self._ascending({own: costs[own] for own in scope}, goal, wanted, deadline):
                if found not in given:
                    given.add(found)
                    yield found
                if len(given) == wanted:
                    return
