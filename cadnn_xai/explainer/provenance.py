"""What an explainer remembers of its data: how the files were read, and which images it was fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from ..data.copies.search import pixel_digests
from ..data.dataset import ConceptDataset
from ..errors import InputError, warn
from ..io.progress import log
from ..io.storage import Array
from ..manifest import Manifest, SavedProvenance

_FILE = "fitted.npy"


@dataclass(frozen=True)
class Provenance:
    """`listed_classes` are the classes as the data had them, which is what numbered folders count in.

    `digests` has one for each fitted image. It is None for an explainer that was saved without them.
    `cropped_to` names the masks that its images were cropped to, if they were.
    """

    resize: str
    white_level: int | None
    listed_classes: Sequence[str]
    digests: np.ndarray | None
    cropped_to: str | None = None

    @classmethod
    def of(cls, parts: Sequence[ConceptDataset], listed_classes: Sequence[str]) -> Self:
        digests = np.unique(np.concatenate([pixel_digests(part.images) for part in parts]))
        cropped_to = parts[0].masks if parts[0].is_cropped else None
        return cls(parts[0].resize, parts[0].white_level, tuple(listed_classes), digests, cropped_to)

    def including(self, data: ConceptDataset) -> Self:
        assert self.digests is not None
        return replace(self, digests=np.union1d(self.digests, pixel_digests(data.images)))

    def was_fitted_on(self, images: Array) -> np.ndarray:
        return np.zeros(len(images), bool) if self.digests is None else np.isin(pixel_digests(images), self.digests)

    def warn_if_cropped(self) -> None:
        if self.cropped_to:
            warn(
                "This explainer learnt from images that were cropped to their masks, and these files are read whole. "
                "Crop each to 1.5 times the size of its object first, or the answers may be wrong."
            )

    def describe(self) -> SavedProvenance:
        return {
            "resize": self.resize,
            "white_level": self.white_level,
            "listed_classes": self.listed_classes,
            "cropped_to": self.cropped_to,
        }

    def write(self, folder: Path) -> None:
        if self.digests is not None:
            np.save(folder / _FILE, self.digests)

    @classmethod
    def read(cls, folder: Path, manifest: Manifest) -> Self:
        digests = np.load(folder / _FILE, allow_pickle=False) if _FILE in manifest["files"] else None
        return cls(
            manifest["resize"],
            manifest["white_level"],
            tuple(manifest["listed_classes"]),
            digests,
            manifest["cropped_to"],
        )


def unfitted(data: ConceptDataset, provenances: Sequence[Provenance], fewest: int = 1) -> ConceptDataset:
    rows = unfitted_rows(data, provenances, fewest)
    return data if len(rows) == len(data) else data.subset(rows)


def unfitted_rows(data: ConceptDataset, provenances: Sequence[Provenance], fewest: int) -> np.ndarray:
    """The images that none of these explainers was fitted on, and that were not picked for labelling."""
    if any(provenance.digests is None for provenance in provenances):
        warn("This explainer was saved with no record of its images, so any that it was fitted on are scored too.")
    known = [provenance.digests for provenance in provenances if provenance.digests is not None]
    fitted = np.isin(pixel_digests(data.images), np.concatenate([np.empty(0, "<u8"), *known])) | data.is_chosen
    if not fitted.any():
        return np.arange(len(data))
    used = "used in fitting" + " or picked for labelling" * bool(data.is_chosen.any())
    if (~fitted).sum() < fewest:
        raise InputError(
            f"{fitted.sum():,} of the {len(data):,} images to score are also {used}, which leaves too few. "
            "Give other images. To correct the labels of fitted ones, give them to `evaluate` as --show TABLE."
        )
    log.info("Leaving out %s of %s images, since they were %s", f"{fitted.sum():,}", f"{len(data):,}", used)
    return np.flatnonzero(~fitted)
