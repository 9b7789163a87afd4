"""What the ontology demands of a network's outputs, as plain values for its losses."""

import random
from collections.abc import Sequence

from .deadline import Deadline, OutOfTime
from .justify.ontology import Ontology

_SECONDS = 120
_MOST_CONFLICTS = 20_000


def consistent_assignments(ontology: Ontology, names: Sequence[str], count: int, seed: int) -> list[list[bool]]:
    """Random values for all the names, each drawn in turn from those that the earlier ones still allow."""
    rng = random.Random(seed)
    concepts = ontology.distinct(names)
    with ontology.theory(concepts) as theory:
        assignments = []
        for _ in range(count):
            chosen: frozenset[int] = frozenset()
            for concept in rng.sample(concepts, len(concepts)):
                literal = theory.observation(concept, rng.random() < 0.5)
                allowed = theory.test(chosen | {literal}, Deadline(_SECONDS)).satisfiable
                chosen |= {literal if allowed else theory.opposite(literal)}
            assignments.append([theory.observation(concept, True) in chosen for concept in concepts])
    return assignments


def forbidden(ontology: Ontology, names: Sequence[str]) -> tuple[list[tuple[int, ...]], bool]:
    """The minimal combinations that the ontology forbids, as signed positions from 1, and whether those are all."""
    concepts = ontology.distinct(names)
    with ontology.theory(concepts) as theory:
        signed = {
            theory.observation(concept, holds): position if holds else -position
            for position, concept in enumerate(concepts, 1)
            for holds in (True, False)
        }
        conflicts = []
        try:
            for conflict in theory.conflicts(frozenset(signed), Deadline(_SECONDS)):
                conflicts.append(tuple(sorted(signed[literal] for literal in conflict)))
                if len(conflicts) == _MOST_CONFLICTS:
                    return sorted(conflicts), False
        except OutOfTime:
            return sorted(conflicts), False
    return sorted(conflicts), True
