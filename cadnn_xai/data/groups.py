"""Find the concepts that exclude each other, so that every method can learn each such group as one choice."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from ..justify.ontology import Ontology
from ..ontology.deadline import Deadline, OutOfTime
from ..scores import Group, is_one_of

_SECONDS = 60
_FEWEST_ROWS = 30  # among fewer, columns can take turns by chance
_MOST_COVER_STEPS = 20_000
_TOLERATED_CLASHES = 0.02


def _by_heading(names: Sequence[str]) -> list[list[int]]:
    """The values of a categorical column are named `heading: value`."""
    columns = defaultdict(list)
    for column, name in enumerate(names):
        if ": " in name:
            columns[name.partition(": ")[0]].append(column)
    return list(columns.values())


def _cliques(columns: Sequence[int], apart: Callable[[int, int], bool]) -> list[list[int]]:
    cliques: list[list[int]] = []
    for column in columns:
        # Latest first, since a group's columns usually stand together.
        home = next((own for own in reversed(cliques) if all(apart(column, other) for other in own)), None)
        if home is None:
            cliques.append([column])
        else:
            home.append(column)
    return cliques


def _by_ontology(ontology: Ontology, names: Sequence[str], together: np.ndarray) -> list[list[int]]:
    concepts, deadline = ontology.distinct(names), Deadline(_SECONDS)
    with ontology.theory(concepts) as theory:

        def apart(one: int, other: int) -> bool:
            both = frozenset(theory.observation(concepts[column], True) for column in (one, other))
            try:
                return not together[one, other] and not theory.test(both, deadline).satisfiable
            except OutOfTime:
                return False

        return _cliques(range(len(names)), apart)


def _exact_cover(parts: Sequence[list[int]], labels: np.ndarray) -> list[int] | None:
    """Positions of parts such that each row has a true label in exactly one of them."""
    masks = [int.from_bytes(np.packbits(labels[:, part].any(axis=1)).tobytes()) for part in parts]
    waiting: list[tuple[int, list[int]]] = [(int.from_bytes(np.packbits(np.ones(len(labels), bool)).tobytes()), [])]
    for _ in range(_MOST_COVER_STEPS):
        if not waiting:
            break
        left, chosen = waiting.pop()
        if not left and len(chosen) > 1:
            return chosen
        row = left & -left
        options = [index for index, mask in enumerate(masks) if mask & row and not mask & ~left]
        waiting += [(left ^ masks[index], [*chosen, index]) for index in reversed(options)]
    return None


def _by_labels(parts: list[list[int]], labels: np.ndarray) -> list[list[int]]:
    """Join the parts that take turns in every fully labelled row."""
    whole, joined = labels[~np.isnan(labels).any(axis=1)] == 1, []
    while len(whole) >= _FEWEST_ROWS and (cover := _exact_cover(parts, np.unique(whole, axis=0))):
        joined.append(sorted(column for index in cover for column in parts[index]))
        parts = [part for index, part in enumerate(parts) if index not in cover]
    return joined + parts


def exclusive_groups(ontology: Ontology, names: Sequence[str], labels: np.ndarray) -> list[Group]:
    """Groups that do not overlap: from categorical columns, then from the ontology, then from the labels alone.

    A group is exhaustive unless some row is labelled with none of it.
    """
    if is_one_of(labels):
        return [Group(tuple(range(len(names))), True)]
    true = (labels == 1).astype(np.float32)
    # A few wrong labels must not break up a group that the names or the ontology vouch for.
    together = true.T @ true > _TOLERATED_CLASHES * np.minimum.outer(true.sum(axis=0), true.sum(axis=0))
    named = [own for own in _by_heading(names) if own[1:] and not np.triu(together[np.ix_(own, own)], 1).any()]
    rest = sorted(set(range(len(names))).difference(*named))
    cliques = _by_ontology(ontology, [names[column] for column in rest], together[np.ix_(rest, rest)]) if rest else []
    found = _by_labels([[rest[index] for index in clique] for clique in cliques], labels)
    groups = []
    for columns in sorted(own for own in (*named, *found) if own[1:]):
        counts = labels[:, columns].sum(axis=1)
        groups.append(Group(tuple(columns), bool((counts > 0).any() and not (counts == 0).any())))
    return groups
