"""How a network responds to pairs of pictures, and whether each concept's output moves as the concept does."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self, TypedDict

import numpy as np
import scipy

from ..data.edits.pairs import EditTests, Pairs
from ..errors import listing, warn
from ..estimates import Estimate, mean, share
from ..io.storage import Array, batches
from ..scores import Scores

CANNOT_TELL = "cannot tell"
_LEAST_SHIFT, _FULL_SHIFT = 0.1, 0.5


class Aligned(TypedDict):
    """`advice` says what would settle a verdict of `cannot tell`."""

    shift: Estimate | None
    control: Estimate | None
    flips: Estimate | None
    verdict: str
    advice: str | None


def _clusters(pairs: Sequence[Pairs]) -> np.ndarray:
    """A number for each pair, the same for those that are linked by a picture or a group that they have in common."""
    sides = [[part.before for part in pairs], [part.after for part in pairs]]
    digests = [
        hashlib.sha1(image.tobytes(), usedforsecurity=False).hexdigest()
        for data in (*sides[0], *sides[1])
        for batch in batches(data.images, 256)
        for image in batch
    ]
    before, after = np.reshape(digests, (2, -1))
    groups = np.concatenate([[""] * len(data) if data.group is None else data.group for data in sides[0]])
    names = np.stack([before, after, np.where(groups == "", before, np.char.add("group ", groups))])
    nodes = np.unique(names.ravel(), return_inverse=True)[1].reshape(3, -1)
    links = scipy.sparse.coo_array(
        (np.ones(nodes[1:].size), (np.tile(nodes[0], 2), nodes[1:].ravel())), (nodes.size,) * 2
    )
    return np.asarray(scipy.sparse.csgraph.connected_components(links, directed=False)[1][nodes[0]])


@dataclass(frozen=True)
class Responses:
    """All pairs in one list. `redrawn` has the column that a pair was redrawn for, or -1 for a user's edit."""

    before: Scores
    after: Scores
    changes: np.ndarray
    redrawn: np.ndarray
    clusters: np.ndarray

    @classmethod
    def of(cls, predict: Callable[[Array], Scores], pairs: Sequence[Pairs]) -> Self | None:
        if not pairs:
            return None
        sides = [[predict(part.before.images) for part in pairs], [predict(part.after.images) for part in pairs]]
        before, after = (
            side[0].schema.scores({key: np.concatenate([scores[key] for scores in side]) for key in side[0]})
            for side in sides
        )
        redrawn = np.concatenate(
            [np.full(len(part.before), -1 if part.redrawn is None else part.redrawn) for part in pairs]
        )
        changes = np.vstack([part.changes for part in pairs])
        changes[np.isnan(before["concepts"] + after["concepts"])] = np.nan  # what is not seen cannot respond
        return cls(before, after, changes, redrawn, _clusters(pairs))

    def moves(self, column: int) -> np.ndarray:
        """How far a concept's output falls in each pair."""
        return np.asarray(self.before["concepts"][:, column] - self.after["concepts"][:, column])


def _verdict(shift: Estimate, control: Estimate | None) -> str:
    if shift["low"] > max(_LEAST_SHIFT, control["high"] if control else 0):
        return "yes" if shift["low"] > _FULL_SHIFT else "weakly"
    return "no" if shift["high"] < max(_LEAST_SHIFT, control["low"] if control else 0) else CANNOT_TELL


def aligned(responses: Responses | None, column: int) -> Aligned:
    """The control is how far the output moves in the pairs where the concept stays the same."""
    unknown = Aligned(shift=None, control=None, flips=None, verdict=CANNOT_TELL, advice=None)
    unknown["advice"] = "No pair of pictures differs in it. Give an edit that changes it (--edit), or pairs (--pairs)."
    if responses is None:
        return unknown
    change, clusters = responses.changes[:, column], responses.clusters
    changed, same = (np.abs(change) == 1) & np.isin(responses.redrawn, (-1, column)), change == 0
    moves = responses.moves(column)
    if (shift := mean((moves * change)[changed], -1, 1, clusters[changed])) is None:
        return unknown
    control = share(np.abs(moves[same]), clusters[same])
    crossed = responses.before.thresholded[:, column] * 1 - responses.after.thresholded[:, column] == change
    verdict = _verdict(shift, control)
    advice = f"{changed.sum():,} pairs leave it in doubt. Give more." if verdict == CANNOT_TELL else None
    return Aligned(
        shift=shift, control=control, flips=share(crossed[changed], clusters[changed]), verdict=verdict, advice=advice
    )


def _unmoved(responses: Responses, column: int) -> bool:
    """Whether the output ignores the edits. Each cluster has one vote, or a few large ones would drown the rest."""
    change = responses.changes[:, column]
    changed = np.abs(change) == 1
    shifts = (responses.moves(column) * change)[changed]
    codes = np.unique(responses.clusters[changed], return_inverse=True)[1]
    shift = mean(np.bincount(codes, shifts) / np.bincount(codes), -1, 1)
    return shift is not None and shift["high"] < _LEAST_SHIFT


def find_unseen(predict: Callable[[Array], Scores], names: Sequence[str], tests: EditTests) -> list[str]:
    """The concepts that edits refute while fitting, with a warning for those and for any that are left in doubt.

    Where validation pairs cannot tell, training pairs are added. They flatter a network, so they can only refute.
    """
    held = Responses.of(predict, tests.held)
    results = {name: aligned(held, column) for column, name in enumerate(names)}
    unseen = [name for name, result in results.items() if result["verdict"] == "no"]
    doubtful = [name for name, result in results.items() if result["shift"] and result["verdict"] == CANNOT_TELL]
    if doubtful and (pooled := Responses.of(predict, [*tests.held, *tests.training()])):
        unseen += [name for name in doubtful if _unmoved(pooled, names.index(name))]
    if unseen:
        warn(f"The network does not see these change in edited pictures, so they are refuted: {listing(unseen)}.")
    if doubtful := [name for name in doubtful if name not in unseen]:
        warn(
            "The edited pictures cannot tell whether the network sees these, so reasons may still cite them: "
            f"{listing(doubtful)}. Run evaluate with the same edit on more images, and --keep-evidence."
        )
    return unseen
