"""All the images that an audit was given, for the checks that fit nothing and so need no half of them for that."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..causes.sample import Sample
from ..data.copies.search import Copies, find_copies
from ..data.dataset import ConceptDataset


@dataclass(frozen=True)
class HeldOut:
    """`sample` is of these `rows` of `data`: those that were not used in fitting.

    Rows past the end of `data` count on into the `training` images.
    """

    data: ConceptDataset
    rows: np.ndarray
    sample: Sample
    training: ConceptDataset | None = None

    @property
    def parts(self) -> list[ConceptDataset]:
        return list(filter(None, (self.data, self.training)))

    @cached_property
    def all_labels(self) -> np.ndarray:
        return np.vstack([part.labels(self.sample.outputs.schema.classes) for part in self.parts])

    @cached_property
    def copies(self) -> Copies:
        return find_copies([part.images for part in self.parts], self.all_labels)

    def files(self, rows: Iterable[int]) -> list[str]:
        files = [file for part in self.parts for file in ([None] * len(part) if part.files is None else part.files)]
        return [str(files[row]) for row in rows if files[row]]
