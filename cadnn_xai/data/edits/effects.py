"""What an edit's stated effects mean for every concept's label."""

from collections.abc import Sequence

import numpy as np

from ...errors import InputError, listing
from ...logic.entailment import included_in
from ..dataset import ConceptDataset
from ..groups import exclusive_groups
from .edit import Effects


class Relabelling:
    """An edited picture need not obey the ontology, so only inclusions and exclusive groups are followed."""

    def __init__(self, data: ConceptDataset, stated: Sequence[Effects]) -> None:
        meaning, self._count = data.ontology.expression, len(data.concepts)
        names = {meaning(name): name for name in (*data.concepts, *(name for effects in stated for name in effects))}
        self._positions = {name: list(names).index(meaning(name)) for effects in stated for name in effects}
        self._within = included_in(data.ontology, list(names.values()))
        self._rivals = np.zeros((len(names), self._count), bool)
        for group in exclusive_groups(data.ontology, data.concepts, data.concept_labels):
            self._rivals[np.ix_(group.columns, group.columns)] = ~np.eye(len(group.columns), dtype=bool)
        related = (self._within | self._within.T)[:, : self._count].any(axis=1)
        if strays := [name for name, position in self._positions.items() if not related[position]]:
            raise InputError(
                f"An edit names {listing(strays)}, which no concept here bears on. Name some of: "
                f"{listing(data.concepts)}."
            )

    def after(self, effects: Effects, before: np.ndarray) -> np.ndarray:
        """(N, M) labels. One that the edit may have changed without saying so becomes unknown."""
        after = before.copy()
        stated = [(self._positions[name], value) for name, value in effects.items()]
        for position, value in stated:
            wider, narrower = self._within[position, : self._count], self._within[: self._count, position]
            changes = (before[:, [position]] != value) if position < self._count else True
            if value is not True:
                after[(wider & changes | self._rivals[position]) & (before == 1)] = np.nan
            if value is not False:
                after[narrower & changes & (before == 0)] = np.nan
        for position, value in stated:
            if value is True:
                after[:, self._rivals[position]] = 0
                after[:, self._within[position, : self._count]] = 1
            elif value is False:
                after[:, self._within[: self._count, position]] = 0
        for position, value in stated:
            if position < self._count:
                after[:, position] = value
        return after

    def changes(self, effects: Effects) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For a pair that states only what changed: labels before and after, and the concepts that stay the same."""
        blank = np.full((1, self._count), np.nan, np.float32)
        undone = {name: None if value is None else not value for name, value in effects.items()}
        positions = [self._positions[name] for name in effects]
        near = (self._within | self._within.T)[positions, : self._count] | self._rivals[positions]
        before = self.after(undone, blank)
        return before[0], self.after(effects, before)[0], ~near.any(axis=0)
