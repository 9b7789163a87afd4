"""Concepts that are one choice, for scores that came with no groups: those that the ontology declares disjoint."""

from collections.abc import Iterable, Sequence
from itertools import product, starmap

import numpy as np

from ..outline import Outline
from ..terms import Formula, Term

_ROUNDING = 0.02


def declared_groups(outline: Outline, concepts: Sequence[Formula]) -> tuple[tuple[int, ...], ...]:
    """Columns whose concepts are declared disjoint, themselves or through classes above them.

    Groups do not overlap, and do not depend on the order of the columns. The longest declared lists are taken first.
    """
    columns = {concept.terms[0]: column for column, concept in enumerate(concepts) if concept.terms}
    places = {term: outline.places_in_lists(term) for term in columns}

    def apart(one: Term, other: Term) -> bool:
        return any(places[other].get(index, member) != member for index, member in places[one].items())

    left = {term for term in columns if places[term]}
    lists = {index for term in left for index in places[term]}
    parts = [sorted(left.intersection(outline.disjoint[index]), key=str) for index in lists]
    groups: list[list[Term]] = []
    for part in sorted([*parts, *([term] for term in left)], key=lambda part: (-len(part), str(part))):
        if members := [term for term in part if term in left]:
            left.difference_update(members)
            for group in groups:
                if all(starmap(apart, product(members, group))):
                    group += members
                    break
            else:
                groups.append(members)
    return tuple(tuple(sorted(map(columns.__getitem__, group))) for group in groups if group[1:])


def can_be_distributions(probabilities: np.ndarray, groups: Iterable[Sequence[int]]) -> np.ndarray:
    """(N, M) booleans: where a group's scores can be one distribution.

    Scores that sum to more than 1 were made one by one. A certainty stands alone too, or a rival would weaken it.
    """
    fitting = np.zeros(probabilities.shape, bool)
    for columns in map(list, groups):
        scores = np.nan_to_num(probabilities[:, columns])
        fitting[:, columns] = ((scores.sum(axis=1) <= 1 + _ROUNDING) & (scores.max(axis=1) < 1))[:, None]
    return fitting
