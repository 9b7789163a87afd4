"""Order a justification into steps, from its observations to its conclusion."""

from collections.abc import Sequence

from ..deadline import Deadline
from ..owl.store import OwlStore
from ..terms import Formula, Statement
from .subset_solver import SubsetSolver


def steps_between(
    observations: Sequence[Statement],
    axioms: Sequence[Formula],
    conclusion: Statement,
    store: OwlStore,
    fast: bool,
    deadline: Deadline,
) -> list[Statement]:
    """Statements about the image that part of the justification entails, and that can stand in for that part.

    They are drawn from the classes and `some` restrictions in the axioms. One that needs fewer axioms comes earlier.
    """
    if len(axioms) < 2:
        return []
    given = [*observations, conclusion]
    stated = [expression for expression, _ in given]
    candidates = [formula for formula in store.mentioned_in(axioms) if formula not in stated]
    solver = SubsetSolver(axioms, stated + candidates, store, fast)
    observed = frozenset(solver.literal(index, holds) for index, (_, holds) in enumerate(observations))
    premises = solver.axioms | observed
    denial = solver.literal(len(observations), not conclusion[1])
    steps = []
    for index, candidate in enumerate(candidates, len(given)):
        for holds in (True, False):
            literal = solver.literal(index, holds)
            outcome = solver.test(premises | {solver.opposite(literal)}, deadline)
            used = outcome.selectors & solver.axioms
            if outcome.satisfiable or not outcome.selectors & observed or not used or used == solver.axioms:
                continue
            if any(not solver.test(premises - {axiom} | {literal, denial}, deadline).satisfiable for axiom in used):
                steps.append((len(used), index, holds, candidate))
    return [(candidate, holds) for _, _, holds, candidate in sorted(steps, key=lambda step: step[:3])]
