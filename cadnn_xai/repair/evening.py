"""Edit images at random, so that a suspect is as common outside its class as in it."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from ..audit.results import EditStep, Suspect
from ..audit.shortcuts.patches import Judge, Target, Window, all_pasted, pasted, windows
from ..audit.shortcuts.stamps import COMPARED, Details, copies_in, stamp_at
from ..audit.spread.background import Background
from ..audit.spread.edits import background_swap, edited, is_swap
from ..audit.spread.matching import MATCHED, NEARLY_ALL, match_both_ways
from ..data.dataset import ConceptDataset
from ..errors import InputError
from ..io.progress import track
from ..io.storage import take

_MOST_SEARCHED, _TRIED_AS_STAMP = 150, 6


class Drawn(NamedTuple):
    """The labels are learnt from the `evened` images, and each should be scored as it was when `given`.

    Without that, a network may go on needing a sign that no edit can take out of the class, such as JPEG's blocks.
    """

    given: np.ndarray
    evened: np.ndarray
    labels: np.ndarray


Draw = Callable[[int, np.random.Generator], Drawn]


class Evening(Protocol):
    """For the images of one data set, by their rows."""

    def drawn(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The rows to learn from, in place of these."""
        return rows

    def evened(self, images: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        chosen, images = rng.random(len(rows)) < 0.5, images.copy()
        images[chosen] = self.reversed(images[chosen], rows[chosen], rng)
        return images

    def reversed(self, images: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The suspect is taken from all of its class, and given to all the others."""


def _grown(window: Window, shape: tuple[int, ...]) -> Window:
    left, top, right, bottom = window
    margin = (right - left) // 5
    return max(0, left - margin), max(0, top - margin), min(shape[1], right + margin), min(shape[0], bottom + margin)


class _Patch(Evening):
    """It is covered in its own class, with another's pixels, and pasted on the other classes."""

    def __init__(
        self, judge: Judge, target: Target, suspect: Suspect, data: ConceptDataset, sides: list[np.ndarray]
    ) -> None:
        self._images, (members, self._others) = data.images, sides
        shape = data.images.shape[1:]
        known = list(dict.fromkeys((box[0], box[1], box[2], box[3]) for box in (p["box"] for p in suspect["patches"])))
        stays = np.ptp(known, axis=0).max() < known[0][2] - known[0][0]
        options = known if stays else windows(shape)
        decisive = [self._decisive(judge, target, row, options) for row in members[:_TRIED_AS_STAMP].tolist()]
        self._places = self._stamped(members, [window for window, _ in decisive])
        self._donors = np.array([row for row, places in self._places.items() if places])
        if not len(self._donors):
            # A patch that moves about takes a search of the whole image, so only some images then get one.
            rows = members[: None if stays else _MOST_SEARCHED]
            located = track(rows.tolist(), f"Locating the patch of {target.name}")
            places, drops = zip(*(self._decisive(judge, target, row, options) for row in located), strict=True)
            self._places = {row: [_grown(place, shape)] for row, place in zip(rows.tolist(), places, strict=True)}
            self._donors = rows[np.array(drops) >= np.median(drops)]

    def _decisive(self, judge: Judge, target: Target, row: int, options: list[Window]) -> tuple[Window, float]:
        """The place whose covering costs the class most, and how much."""
        image, cover = self._images[row], self._images[self._others[row % len(self._others)]]
        covered = pasted(cover, image, [_grown(option, image.shape) for option in options])
        odds = judge.odds(target, np.concatenate([image[None], covered]))
        return options[int(odds[1:].argmin())], odds[0] - odds[1:].min()

    def _stamped(self, members: np.ndarray, places: list[Window]) -> dict[int, list[Window]]:
        """A drawn mark is found by its look, which is quick, and finds every copy in a picture."""
        compared = members[len(places) :][:COMPARED], self._others[:COMPARED]
        if min(map(len, compared)) < COMPARED // 4:
            return {}
        details = [Details(self._images[rows]) for rows in compared]
        stamps = (stamp_at(self._images[row], place, *details) for row, place in zip(members, places, strict=False))
        if not (stamp := max(stamps, key=lambda candidate: candidate.gap)).repeats:
            return {}
        return dict(zip(members.tolist(), copies_in(take(self._images, members), stamp), strict=True))

    def drawn(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Half of the images whose patch was never located give way to ones whose patch was."""
        lost = ~np.isin(rows, [*self._places, *self._others]) & (rng.random(len(rows)) < 0.5)
        return np.where(lost, rng.choice(list(self._places), len(rows)), rows)

    def reversed(self, images: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        images, outside = images.copy(), np.isin(rows, self._others)
        for index, row in enumerate(rows.tolist()):
            if row in self._places:
                images[index] = all_pasted(self._images[rng.choice(self._others)], images[index], self._places[row])
            elif outside[index]:
                donor = int(rng.choice(self._donors))
                images[index] = all_pasted(self._images[donor], images[index], self._places[donor])
        return images


class _Spread(Evening):
    """The edits are fitted afresh, since these images need not be the ones that were searched."""

    def __init__(self, suspect: Suspect, data: ConceptDataset, sides: list[np.ndarray]) -> None:
        self._members, (self._inside, self._outside) = sides[0], (data.images[rows[:MATCHED]] for rows in sides)
        background, spread = Background.of(np.concatenate([self._inside, self._outside])), suspect["spread"]
        self._add, self._remove, self._swap = list[EditStep](), list[EditStep](), [background_swap(background)]
        # Edits that did not move the network miss the cause, and their traces would be a new shortcut.
        if spread and not (is_swap(spread["add"]) and is_swap(spread["remove"])):
            adding, removing = match_both_ways(background, self._inside, self._outside)
            self._add, self._remove = adding.steps, removing.steps
            self._swap *= not adding.closes(NEARLY_ALL)

    def _edit(
        self,
        images: np.ndarray,
        chosen: np.ndarray,
        steps: list[EditStep],
        like_members: bool,
        rng: np.random.Generator,
    ) -> None:
        if chosen.any():
            donors = rng.choice(self._inside if like_members else self._outside, chosen.sum())
            images[chosen] = edited(images[chosen], steps, donors)

    def evened(self, images: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A blur cannot be quite undone. So all get the difference first, or the traces would be a new shortcut."""
        images, undone = images.copy(), rng.random(len(rows)) < 0.6
        self._edit(images, ~np.isin(rows, self._members), self._add, True, rng)
        self._edit(images, undone, self._remove, False, rng)
        like_members = rng.random(len(rows)) < 0.4
        for side in (True, False) * bool(self._swap):
            self._edit(images, like_members == side, self._swap, side, rng)
        return images

    def reversed(self, images: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        images, inside = images.copy(), np.isin(rows, self._members)
        self._edit(images, inside, [*self._remove, *self._swap], False, rng)
        self._edit(images, ~inside, [*self._add, *self._swap], True, rng)
        return images


def evening_for(
    judge: Judge, target: Target, suspect: Suspect, data: ConceptDataset, rng: np.random.Generator
) -> Evening:
    inside = data.class_labels[:, target.column] == target.holds
    sides = [rng.permutation(np.flatnonzero(side)) for side in (inside, ~inside)]
    if not all(map(len, sides)):
        raise InputError(f"A repair needs images that are labelled {target.name}, and images that are not. Give more.")
    return _Spread(suspect, data, sides) if suspect.get("spread") else _Patch(judge, target, suspect, data, sides)
