"""Which concepts bear on a class, and which classes the concepts can settle."""

from collections.abc import Iterator, Sequence

from .encoding import Items
from .knowledge import Knowledge
from .logic import Formula
from .tableau import Deadline, OutOfTime


def _sufficient_sets(
    knowledge: Knowledge, concepts: Sequence[Formula], target: Formula, holds: bool, deadline: Deadline
) -> Iterator[set[Formula]]:
    theory = knowledge.theory(concepts, [target])
    if not knowledge.out_of_reach(theory.axioms, concepts, target, holds):
        literals = frozenset(theory.observation(concept, value) for concept in concepts for value in (True, False))
        for items in theory.sufficient_sets(literals, theory.goal(target, holds), deadline):
            yield {theory.expressions[theory.oracle.meaning(item)[0]] for item in items}


def can_entail(
    knowledge: Knowledge, concepts: Sequence[Formula], target: Formula, holds: bool, deadline: Deadline
) -> bool | None:
    """Whether some consistent observations of the concepts give the target this value. None if time ran out."""
    try:
        return next(_sufficient_sets(knowledge, concepts, target, holds, deadline), None) is not None
    except OutOfTime:
        return None


def relevance(
    knowledge: Knowledge, concepts: Sequence[Formula], target: Formula, background: Formula | None, deadline: Deadline
) -> list[bool | None]:
    """Section 4.1 of the mapping paper. None where time ran out.

    A concept can tip consistent observations into entailing the target, or its negation, exactly when it is in some
    minimal consistent set that does so beside the background.
    """
    theory = knowledge.theory(concepts, [target, *([background] if background else [])])
    assumed: Items = frozenset([theory.goal(background)] if background else [])
    literals = frozenset(theory.observation(concept, value) for concept in concepts for value in (True, False))
    relevant: set[int] = set()
    unsettled: bool | None = False
    try:
        for holds in (True, False):
            if knowledge.out_of_reach(theory.axioms, [*concepts, *([background] if background else [])], target, holds):
                continue
            goal = theory.goal(target, holds)
            for items in theory.sufficient_sets(literals | assumed, goal, deadline):
                beside = items | assumed
                if theory.test(beside, deadline).satisfiable and not any(
                    theory.entails(beside - {item}, goal, deadline) for item in items - assumed
                ):
                    relevant.update(theory.oracle.meaning(item)[0] for item in items - assumed)
                if all(theory.concepts[concept] in relevant for concept in concepts):
                    break
    except OutOfTime:
        unsettled = None
    return [theory.concepts[concept] in relevant or unsettled for concept in concepts]
