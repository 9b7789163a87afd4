"""The edited pictures of a study: the same ones for every method to learn from, and others to test it on."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..data.dataset import ConceptDataset
from ..data.edits.edit import Edits, as_edits
from ..data.edits.pair_table import PairTable, read_pairs
from ..data.edits.pairs import Editing
from ..data.sources import TEST_SHARE
from ..errors import warn
from ..explainer.provenance import Provenance
from ..io.files import PathLike
from ..io.storage import Array, batches

_IMAGES_THAT_TELL_AN_EDIT = 8


def _shows(table: PairTable, parts: Sequence[ConceptDataset]) -> np.ndarray:
    """For each pair, whether either of its pictures is among these images."""
    images = Provenance.of(parts, parts[0].classes)
    return images.was_fitted_on(table.before) | images.was_fitted_on(table.after)


def _kept_for_testing(table: PairTable, fitted: Sequence[ConceptDataset], test: ConceptDataset) -> np.ndarray:
    """Pairs go where their pictures are already. Of the others, a fixed share of the first pictures is for testing."""
    files, file_of_pair = np.unique(np.array(table.files, str), return_inverse=True)
    tested, learnt = (np.isin(files, files[file_of_pair[_shows(table, parts)]]) for parts in ([test], fitted))
    elsewhere = np.random.default_rng(0).permutation(np.flatnonzero(~tested & ~learnt))
    tested[elsewhere[: round(TEST_SHARE * len(elsewhere))]] = True
    return tested[file_of_pair]


def _digest(effects: object, *pictures: Array) -> str:
    digest = hashlib.sha256(repr(effects).encode())
    for batch in (batch for array in pictures for batch in batches(array, 256)):
        digest.update(batch.tobytes())
    return digest.hexdigest()


class EditedPictures:
    """`to_learn` and `to_test` are the `edit` and `pairs` of a fit and of an audit. `record` tells them from others.

    The pairs are held as pixels, so that a trial on another machine needs none of their files.
    """

    def __init__(
        self, edit: Edits, pairs: PathLike | None, fitted: Sequence[ConceptDataset], test: ConceptDataset
    ) -> None:
        train, edits = fitted[0], as_edits(edit)
        table = None if pairs is None else read_pairs(Path(pairs), train)
        for part in (train, test):
            Editing(part, edits, table)  # checks them before any long work
        learnt = tested = None
        if table:
            kept = _kept_for_testing(table, fitted, test)
            learnt, tested = table.subset(~kept), table.subset(kept)
            if not tested:
                warn(f"{pairs}: no pair is left to test the methods on. Add pairs made from test images.")
        self.given = bool(edits or table)
        self.to_learn: dict[str, Any] = {"edit": edits, "pairs": learnt}
        self.to_test: dict[str, Any] = {"edit": edits, "pairs": tested}
        # An edit may be a function of the user's, so it is known by what it does.
        samples = [train.subset(change.reachable(train)[:_IMAGES_THAT_TELL_AN_EDIT]) for change in edits]
        self.record = {
            "edit": [
                _digest(sorted(change.effects.items()), change.applied(sample))
                for change, sample in zip(edits, samples, strict=True)
            ],
            "pairs": table and _digest(table.effects, table.before, table.after),
        }
