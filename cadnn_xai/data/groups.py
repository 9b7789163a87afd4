"""Find the concepts that exclude each other, so that every method can learn each such group as one choice."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from ..logic.deadline import Deadline, OutOfTime
from ..logic.entailment import entailed_labels
from ..logic.justify.ontology import Ontology
from ..scores import FEWEST_TO_PROVE, Group, could_be_one_of, is_one_of

_SECONDS = 60
_MOST_COVER_STEPS = 20_000
TOLERATED_CLASHES = 0.02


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
        home = next((clique for clique in reversed(cliques) if all(apart(column, other) for other in clique)), None)
        if home is None:
            cliques.append([column])
        else:
            home.append(column)
    return cliques


def _by_ontology(ontology: Ontology, names: Sequence[str], together: np.ndarray) -> list[list[int]]:
    concepts, deadline = ontology.distinct(names), Deadline(_SECONDS)
    with ontology.theory(concepts) as theory:
        if theory.table and (columns := theory.table.columns_of(concepts)) is not None:
            group_of, is_listed = theory.table.group_of[columns], columns < len(theory.table.columns)
            disjoint = (group_of[:, None] == group_of) & is_listed & ~together
            return _cliques(range(len(names)), lambda one, other: disjoint[one, other])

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
    """Join the parts that take turns in enough fully labelled rows, unless another row has two of them."""
    whole, settled = labels[~np.isnan(labels).any(axis=1)] == 1, []
    while len(whole) >= FEWEST_TO_PROVE and (cover := _exact_cover(parts, np.unique(whole, axis=0))):
        taking_turns = [parts[index] for index in cover]
        clash = (sum((labels[:, part] == 1).any(axis=1) for part in taking_turns) > 1).any()  # type: ignore[union-attr]
        settled += taking_turns if clash else [sorted(column for part in taking_turns for column in part)]
        parts = [part for index, part in enumerate(parts) if index not in cover]
    return settled + parts


def _always_one(ontology: Ontology, names: Sequence[str], labels: np.ndarray, categorical: bool) -> bool:
    """Whether one of these exclusive concepts holds of every image."""
    if (labels == 0).all(axis=1).any() or not (shown := (labels == 1).any(axis=1).sum()):
        return False
    # A row that only denies some of them might be one that has none.
    doubtful = ((labels == 0).any(axis=1) & ~(labels == 1).any(axis=1)).sum()
    if categorical or shown >= max(FEWEST_TO_PROVE, 10 * doubtful):
        return True
    return not entailed_labels(ontology, names, np.zeros((1, len(names)), np.float32), [])[1][0]


def exclusive_groups(ontology: Ontology, names: Sequence[str], labels: np.ndarray) -> list[Group]:
    """Groups that do not overlap: from categorical columns, then from the ontology, then from the labels alone.

    A group is exhaustive if its column, the ontology or enough rows show that one of it always holds.
    """
    true = (labels == 1).astype(np.float32)
    # A few wrong labels must not break up a group that the names or the ontology vouch for.
    together = true.T @ true > TOLERATED_CLASHES * np.minimum.outer(true.sum(axis=0), true.sum(axis=0))
    named = [
        siblings
        for siblings in _by_heading(names)
        if siblings[1:] and not np.triu(together[np.ix_(siblings, siblings)], 1).any()
    ]
    rest = sorted(set(range(len(names))).difference(*named))
    if could_be_one_of(labels) and (~np.isnan(labels).any(axis=1)).sum() >= FEWEST_TO_PROVE:
        exclusive = [list(range(len(names)))]
    else:
        cliques = _by_ontology(ontology, [names[c] for c in rest], together[np.ix_(rest, rest)]) if rest else []
        exclusive = named + _by_labels([[rest[index] for index in clique] for clique in cliques], labels)
    return [
        Group(tuple(columns), _always_one(ontology, [names[c] for c in columns], labels[:, columns], columns in named))
        for columns in sorted(exclusive)
        if columns[1:]
    ]


def is_one_choice(ontology: Ontology, names: Sequence[str], labels: np.ndarray) -> bool:
    """Whether exactly one of these concepts holds of each image."""
    return could_be_one_of(labels) and exclusive_groups(ontology, names, labels) == [(tuple(range(len(names))), True)]


def are_exclusive_classes(ontology: Ontology, names: Sequence[str], labels: np.ndarray) -> bool:
    """Classes are usually one choice, so a small table shows it too, if no row is partly labelled."""
    return is_one_of(labels) or is_one_choice(ontology, names, labels)
