"""What the ontology entails for each of many rows of labels."""

from collections.abc import Sequence

import numpy as np

from ..io.progress import track
from ..justify.ontology import Ontology


def entailed_labels(
    ontology: Ontology, names: Sequence[str], labels: np.ndarray, wanted: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the entailed values of `wanted` (NaN where there is none), and whether the row is consistent."""
    patterns, pattern_of = np.unique(np.nan_to_num(labels, nan=-1), axis=0, return_inverse=True)
    values = np.full((len(patterns), len(wanted)), np.nan, np.float32)
    consistent = np.ones(len(patterns), bool)
    for index, pattern in enumerate(track(patterns.tolist(), "Checking labels")):
        known = {name: None if value < 0 else value > 0 for name, value in zip(names, pattern, strict=True)}
        if (entailed := ontology.consequences(known, wanted)) is None:
            consistent[index] = False
        else:
            values[index] = [np.nan if value is None else value for value in entailed]
    return values[pattern_of.ravel()], consistent[pattern_of.ravel()]


def included_in(ontology: Ontology, names: Sequence[str]) -> np.ndarray:
    """`[i, j]` says whether all that is in `names[i]` is in `names[j]`.

    A name that can hold while a whole run of others is false is in none of them. So runs are halved only where that
    fails, and names that include no other cost one question each.
    """
    within = np.eye(len(names), dtype=bool)
    can_hold = entailed_labels(ontology, names, np.where(within, np.float32(1), np.float32("nan")), [])[1]
    runs = [(own, 0, len(names)) for own in np.flatnonzero(can_hold).tolist()]
    while runs:
        rows = np.full((len(runs), len(names)), np.nan, np.float32)
        for row, (own, start, stop) in zip(rows, runs, strict=True):
            row[start:stop], row[own] = 0, 1
        failed = [
            run for run, fine in zip(runs, entailed_labels(ontology, names, rows, [])[1], strict=True) if not fine
        ]
        runs = []
        for own, start, stop in failed:
            if stop - start == 1:
                within[own, start] = True
            else:
                runs += [(own, start, (start + stop) // 2), (own, (start + stop) // 2, stop)]
    return within
