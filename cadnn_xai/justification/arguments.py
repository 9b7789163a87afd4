"""Order a justification into steps, from its observations to its conclusion."""

from collections.abc import Callable, Sequence
from typing import Any

from .logic import Formula
from .oracle import Oracle
from .tableau import Deadline, Tableau

Statement = tuple[Formula, bool]


def steps_between(
    observations: Sequence[Statement],
    axioms: Sequence[Formula],
    conclusion: Statement,
    formula_of: Callable[[Any], Formula],
    tableau: Tableau,
    fast: bool,
    deadline: Deadline,
) -> list[Statement]:
    """Statements about the image that part of the justification entails, and that can stand in for that part.

    They are drawn from the classes and `some` restrictions in the axioms. One that needs fewer axioms comes earlier.
    """
    if len(axioms) < 2:
        return []
    given = [*observations, conclusion]
    mentioned = {
        part
        for axiom in axioms
        for part in axiom.owl.getNestedClassExpressions()
        if not part.isAnonymous() or part.getClassExpressionType().getName() == "ObjectSomeValuesFrom"
    }
    stated = [expression for expression, _ in given]
    candidates = [formula for formula in map(formula_of, sorted(mentioned, key=str)) if formula not in stated]
    oracle = Oracle(axioms, stated + candidates, tableau, fast)
    observed = frozenset(oracle.literal(index, holds) for index, (_, holds) in enumerate(observations))
    premises = oracle.axioms | observed
    denial = oracle.literal(len(observations), not conclusion[1])
    steps = []
    for index, candidate in enumerate(candidates, len(given)):
        for holds in (True, False):
            literal = oracle.literal(index, holds)
            verdict = oracle.test(premises | {oracle.opposite(literal)}, deadline)
            used = verdict.items & oracle.axioms
            if verdict.satisfiable or not verdict.items & observed or not used or used == oracle.axioms:
                continue
            if any(not oracle.test(premises - {axiom} | {literal, denial}, deadline).satisfiable for axiom in used):
                steps.append((len(used), index, holds, candidate))
    return [(candidate, holds) for _, _, holds, candidate in sorted(steps, key=lambda step: step[:3])]
