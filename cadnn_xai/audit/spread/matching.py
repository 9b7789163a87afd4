"""Find the few edits that make one set's backgrounds most like another's. No network takes part."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize

from ..results import EditStep
from .background import Background, visible
from .edits import EDITS, OF_DETAIL, OF_TONE, Adjustment, edited, restoring, ripples_between
from .giveaway import FAINTEST

MATCHED = 300  # images of each set are enough
NEARLY_ALL, _ALL = 0.85, 0.95
_PAIRS, _MOST_BEYOND_BACKGROUND = 48, 5
_MOST_STEPS, _REFINED, _REFINEMENTS = 3, 4, 3
_PIXELS_TO_FIT_ON, _FEWEST_IMAGES, _MOST_IMAGES = 1 << 17, 10, 32
_SHRINKAGE = 0.1
_COST_OF_A_NUMBER = 0.02
_LEAST_GAIN, _LEAST_SHARE = 0.2, 0.01  # of what is left of the gap, and of all of it
Gap = Callable[[np.ndarray], np.ndarray]


class Match(NamedTuple):
    """`closed` has the share of the squared gap between the two sets that is gone after each step."""

    steps: list[EditStep]
    closed: list[float]

    def closes(self, share: float) -> bool:
        return bool(self.closed) and self.closed[-1] >= share


class _Fitted(NamedTuple):
    amount: np.ndarray
    gap: np.ndarray

    @property
    def size(self) -> float:
        return float(self.gap @ self.gap)


def as_matrix(background: Background, images: np.ndarray) -> np.ndarray:
    return np.hstack(list(background.statistics(images).values()))


def _whitening(sets: Sequence[np.ndarray]) -> np.ndarray:
    """Measures a difference against how much the pictures of one set differ anyway."""
    within = np.vstack([statistics - statistics.mean(axis=0) for statistics in sets]).astype(float)
    covariance = within.T @ within / len(within)
    shrinkage = _SHRINKAGE + len(covariance) / len(within) / 2
    return np.asarray(
        linalg.inv(linalg.cholesky(covariance + np.diag(shrinkage * covariance.diagonal() + FAINTEST**2)))
    )


def _refined(edit: Adjustment, gap_at: Gap, trial: _Fitted) -> _Fitted:
    """One step of Gauss and Newton's method, or half of it if the whole overshoots."""
    if not edit.steps:
        return trial
    slopes = np.stack([gap_at(trial.amount + step) - trial.gap for step in np.diag(edit.steps)], axis=1) / edit.steps
    room = edit.limits[0] - trial.amount, edit.limits[1] - trial.amount
    move = optimize.lsq_linear(slopes, -trial.gap, room, "bvls").x
    for amount in (np.clip(trial.amount + share * move, *edit.limits) for share in (1, 0.4)):
        if (moved := _Fitted(amount, gap_at(amount))).size < trial.size:
            return moved
    return trial


def _best_steps(
    gap_after: Callable[[EditStep], np.ndarray], gap: np.ndarray, edits: dict[str, Adjustment]
) -> list[tuple[EditStep, np.ndarray]]:
    """Each edit at its best amount, with the gap that it leaves. The best is first."""

    def gap_at(name: str) -> Gap:
        return lambda amount: gap_after({"edit": name, "amount": amount.tolist()})

    def first_trial(name: str, edit: Adjustment) -> _Fitted:
        amounts = (np.array(start, float) for start in edit.starts)
        starts = [_Fitted(amount, gap_at(name)(amount)) for amount in amounts] or [
            _Fitted(np.zeros(len(edit.steps)), gap)
        ]
        return _refined(edit, gap_at(name), min(starts, key=lambda trial: trial.size))

    def cost(name: str) -> float:
        return trials[name].size * (1 + _COST_OF_A_NUMBER * len(edits[name].steps))

    trials = {name: first_trial(name, edit) for name, edit in edits.items()}
    for name in sorted(trials, key=cost)[:_REFINED]:
        for _ in range(_REFINEMENTS):
            before, trials[name] = trials[name], _refined(edits[name], gap_at(name), trials[name])
            if trials[name].size > 0.95 * before.size:
                break
    return [
        ({"edit": name, "amount": trials[name].amount.round(4).tolist()}, trials[name].gap)
        for name in sorted(trials, key=cost)
    ]


def _shows_in(background: Background, before: np.ndarray, after: np.ndarray) -> bool:
    """A black background says nothing of the exposure, say, and must not license any change to the object."""
    change = np.abs(after - before.astype(np.float32)).mean(axis=(0, 3))
    return bool(change.mean() <= _MOST_BEYOND_BACKGROUND * change[background.mask].mean())


def _match(background: Background, images: np.ndarray, wanted: np.ndarray) -> Match:
    """Greedily. The gap is measured on all the images, and what an edit does to it on a few, before and after."""
    statistics = [as_matrix(background, part) for part in (images, wanted)]
    whitening, count = _whitening(statistics), _PIXELS_TO_FIT_ON // (images.shape[1] * images.shape[2])
    count = int(np.clip(count, _FEWEST_IMAGES, _MOST_IMAGES))
    aim = statistics[0][:count].mean(axis=0) + statistics[1].mean(axis=0) - statistics[0].mean(axis=0)
    edits = {name: edit for name, edit in EDITS.items() if visible(images).shape[-1] == 3 or not edit.needs_colour}
    edits["ripples"] = edits["ripples"]._replace(starts=[ripples_between(images[:64], wanted[:64]).tolist()])
    current, donors, matched = images[:count], wanted[:count], Match([], [])

    def gap_after(*steps: EditStep) -> np.ndarray:
        return np.asarray((as_matrix(background, edited(current, steps, donors)).mean(axis=0) - aim) @ whitening)

    whole = float(np.square(gap := gap_after()).sum())
    for _ in range(_MOST_STEPS):
        needed = max(_LEAST_GAIN * (gap @ gap), _LEAST_SHARE * whole)
        for step, left in _best_steps(gap_after, gap, edits):
            if gap @ gap - left @ left > needed and _shows_in(
                background, current, after := edited(current, [step], donors)
            ):
                break
        else:
            break
        current, gap = after, left
        matched.steps.append(step)
        matched.closed.append(1 - float(gap @ gap) / whole)
        if 1 - matched.closed[-1] < _LEAST_SHARE:
            break
    return matched


def _undoing(steps: list[EditStep], images: np.ndarray, donors: np.ndarray) -> list[EditStep]:
    """What best takes pictures that have had these edits back to what they were."""
    spoilt = edited(images, steps, donors)

    def after_denoising(threshold: float) -> list[EditStep]:
        cleaning: list[EditStep] = [{"edit": "denoise", "amount": [threshold]}]
        return [*cleaning, restoring(edited(spoilt, cleaning, donors), images)]

    return min(
        map(after_denoising, (0, 3, 8, 20)),
        key=lambda undoing: np.square(edited(spoilt, undoing, donors) - images.astype(np.float32)).mean(),
    )


def match_both_ways(background: Background, inside: np.ndarray, outside: np.ndarray) -> tuple[Match, Match]:
    """What makes the pictures `outside` a class like those `inside` it, and the reverse.

    Little in a plain background shows how to undo a blur. So the worse direction is derived from the better.
    """
    adding, removing = _match(background, outside, inside), _match(background, inside, outside)

    def undone(known: Match, unknown: Match, images: np.ndarray, donors: np.ndarray) -> Match:
        if not known.closes(NEARLY_ALL) or unknown.closes(min(_ALL, known.closed[-1])):
            return unknown
        closed = [known.closed[0] / 2] * 2  # enough to be tried, and too little to name the cause
        if all(step["edit"] in OF_TONE for step in known.steps):
            opposite = [EditStep(edit=step["edit"], amount=[-part for part in step["amount"]]) for step in known.steps]
            return Match(opposite[::-1], closed)
        return (
            Match(_undoing(known.steps, images[:_PAIRS], donors), closed)
            if known.steps[0]["edit"] in OF_DETAIL
            else unknown
        )

    return undone(removing, adding, inside, outside), undone(adding, removing, outside, inside)
