"""Which concepts bear on a class, which classes the concepts can settle, and which concepts build on others."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from .encoding import Items
from .knowledge import Knowledge
from .logic import Formula, symbols_of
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


def foundations(knowledge: Knowledge) -> dict[str, set[str]]:
    """For each class, the classes in its sufficient conditions, in theirs, and so on."""
    direct: dict[str, set[str]] = defaultdict(set)
    for axiom in knowledge.general:
        for statement in axiom.terms or ():
            match statement:
                case ("always", ("or", (condition, ("class", iri)))):
                    direct[iri] |= symbols_of([condition]) & knowledge.names.entities["class"].keys()
    closure: dict[str, set[str]] = defaultdict(set)
    for iri in direct:
        waiting = [iri]
        while waiting:
            new = direct.get(waiting.pop(), set()) - closure[iri]
            closure[iri] |= new
            waiting += new
    return closure


def levels(knowledge: Knowledge, concepts: Sequence[Formula]) -> list[int]:
    """Each concept's level, from 0: one above the highest of the other concepts that it is built on."""
    closure = foundations(knowledge)
    classes = knowledge.names.entities["class"].keys()
    own = {concept: concept.symbols & classes for concept in concepts}
    below = {concept: set().union(*(closure[iri] for iri in own[concept])) for concept in concepts}
    under = {
        concept: [other for other in concepts if own[other] & below[concept] and below[other] < below[concept]]
        for concept in concepts
    }
    level: dict[Formula, int] = {}
    for concept in sorted(concepts, key=lambda concept: len(below[concept])):
        level[concept] = 1 + max((level[other] for other in under[concept]), default=-1)
    return [level[concept] for concept in concepts]


def classes_between(knowledge: Knowledge, concepts: Sequence[Formula], targets: Sequence[Formula]) -> list[str]:
    """The named classes that are built on the concepts, and that the targets are built on."""
    closure = foundations(knowledge)
    low = {symbol for concept in concepts for symbol in concept.symbols}
    high = {symbol for target in targets for symbol in target.symbols}
    above = set().union(*(closure[iri] for iri in high)) - low - high
    between = [iri for iri in above if closure[iri] & low and not any(iri in closure[symbol] for symbol in low)]
    return sorted(map(knowledge.names.display, between))
