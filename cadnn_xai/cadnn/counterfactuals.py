"""Work out, from the ontology, what a faithful CADNN must output when its conceptual neurons are set."""

from collections.abc import Sequence

import numpy as np

from ..backends.keras.levels import Output
from ..data.dataset import ConceptDataset, entailed_labels
from ..errors import InputError
from ..logic.constraints import consistent_assignments
from .losses import Counterfactuals

_ROWS = 1_024
_MOST_SAMPLED_VALUES = 4_000


def _assignments(
    data: ConceptDataset, levels: Sequence[Output], columns: list[int], rng: np.random.Generator
) -> np.ndarray:
    """Values for these columns: the patterns in the labels, and random ones that the ontology allows."""
    if len(levels) == 1 and levels[0].choices.exclusive:
        return np.eye(len(columns), dtype=np.float32)
    names = [data.concepts[column] for column in columns]
    sampled = consistent_assignments(
        data.ontology, names, min(256, _MOST_SAMPLED_VALUES // len(names) + 1), int(rng.integers(2**31))
    )
    labels = data.concept_labels[:, columns]
    seen = rng.permutation(np.unique(labels[~np.isnan(labels).any(axis=1)], axis=0))[: _ROWS // 2]
    return np.unique(np.vstack([seen, np.array(sampled, np.float32)]), axis=0)


def counterfactuals_for(data: ConceptDataset, outputs: Sequence[Output], seed: int) -> Counterfactuals:
    """One kind that sets each level alone and, with several levels, one that sets them all."""
    rng = np.random.default_rng(seed)
    levels, names = list(outputs[:-1]), (*data.concepts, *data.classes)
    kinds = []
    for chosen in [[level] for level in levels] + ([levels] if len(levels) > 1 else []):
        columns = [column for level in chosen for column in range(level.columns.start, level.columns.stop)]
        values = _assignments(data, chosen, columns, rng)
        overrides = np.full((len(values), len(data.concepts)), np.nan, np.float32)
        entailed = np.full((len(values), len(names)), np.nan, np.float32)
        overrides[:, columns] = values
        later = columns[-1] + 1
        entailed[:, later:], usable = entailed_labels(data.ontology, [names[c] for c in columns], values, names[later:])
        for level in chosen:
            for group in level.choices.groups:
                held = overrides[:, level.columns][:, group.columns].sum(axis=1)
                usable &= (held == 1) if group.exhaustive else (held <= 1)
        for output in outputs:
            if output.choices.exclusive:  # knowing only what it is not, the term is silent and the free neurons decide
                entailed[~(entailed[:, output.columns] == 1).any(axis=1), output.columns] = np.nan
        rows = np.flatnonzero(usable & ~np.isnan(entailed).all(axis=1))
        if len(rows):
            rows = np.resize(rng.permutation(rows), _ROWS)
            kinds.append((overrides[rows], entailed[rows]))
    if not kinds:
        raise InputError(
            "Faithful training needs concepts that entail something, but no values of these entail a class. "
            "Add concepts or axioms that settle the classes, or train without it."
        )
    return Counterfactuals(*(np.stack(part) for part in zip(*kinds, strict=True)))
