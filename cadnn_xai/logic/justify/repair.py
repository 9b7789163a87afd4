"""What to do when no justification exists: repair clashing observations, or find changes that would give one."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import combinations, product
from math import comb

from ..deadline import Deadline
from ..engine.encoding import Selectors
from ..engine.theory import Theory

# With few concepts, images share their candidates, so each is tested once. With many, each image pays for its own.
_FEW_CONCEPTS, _MOST_SHARED_CANDIDATES, _MOST_OWN_CANDIDATES = 16, 6_000, 600


def cheapest_repair(conflicts: Iterable[Selectors], costs: Mapping[int, float], deadline: Deadline) -> tuple[int, ...]:
    """The cheapest set of observations that meets every conflict; ties go to those that come first in `costs`.

    Costs are positive, so the set is minimal. The observations that stay then entail the opposite of each one in it,
    which makes flipping them the most probable consistent assignment.
    """
    order = list(costs)
    rank = {literal: index for index, literal in enumerate(order)}

    @cache
    def best(unmet: tuple[tuple[int, ...], ...]) -> tuple[float, tuple[int, ...]]:
        if not unmet:
            return 0.0, ()
        deadline.check()
        options = []
        for index in unmet[0]:
            cost, chosen = best(tuple(conflict for conflict in unmet if index not in conflict))
            options.append((round(cost + costs[order[index]], 9), tuple(sorted((*chosen, index)))))
        return min(options)

    ranked = tuple(sorted(tuple(sorted(rank[literal] for literal in conflict)) for conflict in conflicts))
    return tuple(order[index] for index in best(ranked)[1])


def smallest_changes(
    theory: Theory, observations: Selectors, unknown: Sequence[int], goal: int, deadline: Deadline
) -> tuple[list[Selectors], bool]:
    """Every way to justify the goal with the fewest changes, as the new literals, and whether that was settled.

    A change flips an observation, or gives a value to an `unknown` concept. Sizes are tried in turn, as long as the
    candidates stay within a budget, since their number doubles with each concept.
    """
    opposite = theory.opposite
    options: list[tuple[int, ...]] = [(opposite(literal),) for literal in sorted(observations)]
    options += [(literal, opposite(literal)) for literal in unknown]
    candidates, most = 0, _MOST_SHARED_CANDIDATES if len(options) <= _FEW_CONCEPTS else _MOST_OWN_CANDIDATES
    for size in range(1, len(options) + 1):
        candidates += sum(
            comb(len(unknown), count) * 2**count * comb(len(observations), size - count) for count in range(size + 1)
        )
        if size > 1 and candidates > most:
            return [], False
        changes = []
        for concepts in combinations(options, size):
            deadline.check()
            for literals in product(*concepts):
                changed = observations.difference(map(opposite, literals)).union(literals)
                if theory.entails(changed, goal, deadline) and theory.test(changed, deadline).satisfiable:
                    changes.append(frozenset(literals))
        if changes:
            return changes, True
    return [], True
