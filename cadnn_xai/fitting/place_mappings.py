"""Mapping networks that each read the features of one place alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from ..scores import Group
from .mappings import Correction, MappingNetwork, Mappings, stacked_logits
from .prototypes import Prototypes


class PlaceReader(NamedTuple):
    """It reads the concepts in `columns` from the features from `start` to `stop`, by `prototypes` if it has them."""

    columns: Sequence[int]
    start: int
    stop: int
    networks: Sequence[MappingNetwork]
    prototypes: Prototypes | None

    def logits(self, standardised: Any, xp: Any = np) -> Any:
        own = standardised[:, self.start : self.stop]
        return self.prototypes.logits(own, xp) if self.prototypes else stacked_logits(self.networks, own, xp)


@dataclass(frozen=True)
class PlaceMappings(Mappings):
    """Its features are those of the whole picture, and then each place's. `readers` take the place of `networks`."""

    readers: Sequence[PlaceReader] = ()
    whole_width: int = 0

    def uncorrected(self, standardised: Any, xp: Any = np) -> Any:
        order = np.argsort([column for reader in self.readers for column in reader.columns])
        return xp.take(xp.concatenate([reader.logits(standardised, xp) for reader in self.readers], 0), order, 0)

    @property
    def reads(self) -> np.ndarray:
        """(concepts, features) truth values."""
        reads = np.zeros((sum(len(reader.columns) for reader in self.readers), len(self.mean)), bool)
        for reader in self.readers:
            reads[reader.columns, reader.start : reader.stop] = True
        return reads

    @classmethod
    def restored(cls, fields: Sequence[Any]) -> Self:
        """From its fields as nested lists."""
        _, groups, mean, scale, correction, readers, whole_width = fields
        return cls(
            (),
            [Group(tuple(columns), exhaustive) for columns, exhaustive in groups],
            mean,
            scale,
            correction and Correction(*correction),
            [
                PlaceReader(*span, [MappingNetwork(*network) for network in networks], kinds and Prototypes(*kinds))  # type: ignore[call-arg]
                for *span, networks, kinds in readers
            ],
            whole_width,
        )
