"""Which concepts bear on a class, and which classes the concepts can settle."""

from collections.abc import Iterator, Sequence

from ..deadline import Deadline, OutOfTime
from ..engine.encoding import Selectors
from ..engine.theory import Theory
from ..locality import out_of_reach
from ..terms import Formula


def _sufficient_sets(
    theory: Theory, concepts: Sequence[Formula], target: Formula, holds: bool, deadline: Deadline
) -> Iterator[set[Formula]]:
    if not out_of_reach(theory.axioms, concepts, target, holds):
        literals = frozenset(theory.observation(concept, value) for concept in concepts for value in (True, False))
        for items in theory.sufficient_sets(literals, theory.goal(target, holds), deadline):
            yield {theory.statement(item)[0] for item in items}


def can_entail(
    theory: Theory, concepts: Sequence[Formula], target: Formula, holds: bool, deadline: Deadline
) -> bool | None:
    """Whether some consistent observations of the concepts give the target this value. None if time ran out."""
    if theory.table and (plain := theory.table.can_entail(concepts, target, holds)) is not None:
        return plain
    try:
        deadline.check()  # telling what is out of reach takes a pass over the axioms, which nothing else would stop
        return next(_sufficient_sets(theory, concepts, target, holds, deadline), None) is not None
    except OutOfTime:
        return None


def relevance(
    theory: Theory, concepts: Sequence[Formula], target: Formula, background: Formula | None, deadline: Deadline
) -> list[bool | None]:
    """Section 4.1 of the mapping paper. None where time ran out.

    A concept can tip consistent observations into entailing the target, or its negation, exactly when it is in some
    minimal consistent set that does so beside the background.
    """
    assumed: Selectors = frozenset([theory.goal(background)] if background else [])
    literals = frozenset(theory.observation(concept, value) for concept in concepts for value in (True, False))
    relevant: set[Formula] = set()
    unsettled: bool | None = False
    try:
        for holds in (True, False):
            if out_of_reach(theory.axioms, [*concepts, *([background] if background else [])], target, holds):
                continue
            goal = theory.goal(target, holds)
            for items in theory.sufficient_sets(literals | assumed, goal, deadline):
                beside = items | assumed
                if theory.test(beside, deadline).satisfiable and not any(
                    theory.entails(beside - {item}, goal, deadline) for item in items - assumed
                ):
                    relevant.update(theory.statement(item)[0] for item in items - assumed)
                if all(concept in relevant for concept in concepts):
                    break
    except OutOfTime:
        unsettled = None
    return [concept in relevant or unsettled for concept in concepts]
