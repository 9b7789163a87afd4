"""Find the classes that their backgrounds give away, say how, and test whether the network acts on that."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ...backends.batching import in_batches
from ...estimates import Estimate
from ...io.progress import track
from ...io.storage import take
from ..findings import LOOK_FIRST, NOTE, SERIOUS, Severity, few
from ..results import EditStep, Spread, Suspect
from ..shortcuts.patches import Target
from ..shortcuts.searched import Effect, Searched
from .background import Background
from .edits import EDITS, OF_DETAIL, background_swap, edited
from .giveaway import giveaways
from .matching import MATCHED, NEARLY_ALL, Match, as_matrix, match_both_ways
from .objects import FEWEST_MASKS, Masks

_MOST_CLASSES, _TESTED, _SHOWN = 5, 120, 6
# Of the AUC's interval: enough to test the network, and enough to speak of even if the network passes.
_GIVES_AWAY, _PLAINLY = 0.75, 0.9
_EXPLAINS, _WORTH_NAMING = 0.35, 0.15  # shares of the gap between the backgrounds
_ALL_BUT_CERTAIN, _TELLS = 0.98, 0.8  # AUCs
_STANDS_OUT, _PLAIN_TO_SEE = 12, 25  # grey levels
_SERIOUS_EXCESS = 0.2
FEWEST_IN_A_CLASS = 15  # with fewer, no interval reaches _GIVES_AWAY
_ASPECTS = {
    "colour": "different in colour",
    "texture": "different in fine texture",
    "lighting": "lit differently",
    "edges": "different at the very edge, as with a border",
}


class _Trial(NamedTuple):
    steps: list[EditStep]
    effect: Effect


def _explains(matched: Match) -> bool:
    return matched.closes(_EXPLAINS)


def _telling(statistics: np.ndarray, labels: np.ndarray, clusters: np.ndarray) -> float:
    """The AUC of some statistics alone."""
    (estimate,) = giveaways(statistics, labels[:, None].astype(float), clusters) if statistics.size else [None]
    return estimate["value"] if estimate else 0.0


def _cause(telling: Mapping[str, float], adding: Match, removing: Match) -> str:
    """What the class's pictures are: by the edits that fit best, or else by the aspect that tells most."""
    best = max(adding, removing, key=lambda matched: sum(matched.closed[:1]) + 0.1 * (matched is adding))
    is_named = best.closes(NEARLY_ALL) and best.steps[0]["edit"] not in OF_DETAIL  # a border passes for sharpness
    if not is_named and telling["edges"] >= _ALL_BUT_CERTAIN:
        return _ASPECTS["edges"]
    if not _explains(best):
        return _ASPECTS[max(telling, key=telling.__getitem__)]
    gains = np.diff([0, *best.closed])
    steps = [step for step, gain in zip(best.steps, gains, strict=True) if gain >= min(_WORTH_NAMING, gains.max())]
    words = (EDITS[step["edit"]].words(np.array(step["amount"]), best is removing) for step in steps)
    return few(list(dict.fromkeys(words)))


def _swaps_by_masks(
    searched: Searched, target: Target, members: np.ndarray, others: np.ndarray
) -> tuple[Effect, Effect] | None:
    """Of giving the class's backgrounds to others, and theirs to it. None unless both sides have enough masks."""
    inside, outside = (searched.objects.masked(rows, _TESTED) for rows in (members, others))
    if min(len(inside), len(outside)) < FEWEST_MASKS:
        return None

    def changed(hosts: Masks, donors: Masks) -> Estimate | None:
        says = searched.judge.predicted(searched.objects.swapped(hosts, donors))[:, target.column]
        return searched.share(says == (hosts is outside), np.array(list(hosts)))

    adding = Effect(changed(outside, inside), changed(outside, outside))
    return adding, Effect(changed(inside, outside), changed(inside, inside))


def _trials(
    searched: Searched, target: Target, members: np.ndarray, others: np.ndarray, adding: Match, removing: Match
) -> tuple[_Trial, _Trial]:
    """Of adding the difference, and of removing it. The network is right about all these images as they are.

    Swapping the background needs no name for the difference, so it serves wherever the edits move less.
    """
    inside, outside = searched.images(members), searched.images(others)

    def decided(images: np.ndarray, steps: list[EditStep], donors: np.ndarray) -> np.ndarray:
        return searched.judge.predicted(edited(images, steps, np.roll(donors, 1, 0)))

    def turned(steps: list[EditStep], donors: np.ndarray) -> Estimate | None:
        return searched.share(decided(outside, steps, donors)[:, target.column], others)

    def lost(steps: list[EditStep], donors: np.ndarray) -> Estimate | None:
        return searched.share(~decided(inside, steps, donors)[:, target.column], members)

    # A swap can cut into an object, so its control is a swap within one side.
    swap = [background_swap(searched.background)]
    effects = _swaps_by_masks(searched, target, members, others) or (
        Effect(turned(swap, inside), turned(swap, outside)),
        Effect(lost(swap, outside), lost(swap, inside)),
    )
    trials = [_Trial(swap, effect) for effect in effects]
    add, remove = (matched.steps if _explains(matched) else [] for matched in (adding, removing))
    if add:
        trials[0] = _preferred(_Trial(add, Effect(turned(add, inside), turned(remove, outside))), trials[0])
    if remove:
        # A frail network gives way under any edit. So the others suffer the removal too, after any exact addition.
        alike = edited(outside, add, inside) if adding.closes(NEARLY_ALL) else outside
        harmed = (decided(alike, remove, outside) != searched.predicted_for(others)).any(axis=1)
        trials[1] = _preferred(_Trial(remove, Effect(lost(remove, outside), searched.share(harmed, others))), trials[1])
    return trials[0], trials[1]


def _preferred(by_edit: _Trial, by_swap: _Trial) -> _Trial:
    return by_swap if by_swap.effect.excess > max(by_edit.effect.excess, 0) + 0.1 else by_edit


def _level(spread: Spread, effects: Sequence[Effect]) -> Severity:
    if not any(effect.is_clear for effect in effects):
        return NOTE
    is_large = max(effect.least_excess for effect in effects) >= _SERIOUS_EXCESS
    is_foreign = spread["giveaway"]["low"] >= _PLAINLY and spread["everywhere"] and not spread["fills_picture"]
    return SERIOUS if is_large and is_foreign else LOOK_FIRST


def _fills_picture(background: Background, images: np.ndarray) -> bool:
    """Whether the middles have the colours of the edges, as in a slide of tissue."""
    edges, middles = (part.colours(images)[..., 1:-1] for part in (background, background.middle()))
    return bool(np.median(np.abs(edges - middles).max(axis=(1, 2))) < _STANDS_OUT)


def _suspect(searched: Searched, target: Target, giveaway: Estimate) -> Suspect | None:
    labels, right = searched.labels[:, target.column], (searched.predicted == searched.labels).all(axis=1)
    members, others = (searched.rows[(labels == side) & right][:_TESTED] for side in (1, 0))
    if not (len(members) and len(others)):
        return None
    sides = [searched.rows[labels == side][:MATCHED] for side in (1, 0)]
    background, images = searched.background, searched.images(rows := np.concatenate(sides))
    inside, outside = np.split(images, [len(sides[0])])
    fills_picture = not searched.objects.masked(rows, 1) and _fills_picture(background, images)
    if fills_picture and np.abs(inside.mean(axis=0) - outside.mean(axis=0)).mean() > _PLAIN_TO_SEE:
        return None  # as between sea and desert: the difference is what the pictures show
    telling = partial(_telling, labels=np.isin(rows, sides[0]), clusters=searched.clusters[rows])
    matches = match_both_ways(background, inside, outside)
    adding, removing = _trials(searched, target, members, others, *matches)
    spread: Spread = {
        "giveaway": giveaway,
        "everywhere": all(telling(as_matrix(half, images)) >= _TELLS for half in background.halves()),
        "fills_picture": fills_picture,
        "add": adding.steps,
        "remove": removing.steps,
    }
    if (level := _level(spread, [adding.effect, removing.effect])) == NOTE and giveaway["low"] < _PLAINLY:
        return None
    assert adding.effect.moved and adding.effect.control
    by_aspect = {aspect: telling(statistics) for aspect, statistics in background.statistics(images).items()}
    return {
        "kind": "giveaway" if level == NOTE else "spread",
        "class": target.name,
        "level": level,
        "cause": _cause(by_aspect, *matches),
        "flips": adding.effect.moved,
        "control": adding.effect.control,
        "lost": removing.effect.moved,
        "lost_control": removing.effect.control,
        "patches": [searched.patch(row, (0, 0, *background.shape[::-1])) for row in members[:_SHOWN].tolist()],
        "spread": spread,
    }


def find_spread(searched: Searched, targets: Sequence[Target]) -> list[Suspect]:
    """The network is tested on the few classes that are given away most."""
    labelled = ~np.isnan(searched.labels).any(axis=1)
    rows, labels = searched.rows[labelled], searched.labels[labelled]
    if len(rows) < 2 * FEWEST_IN_A_CLASS or min(searched.data.images.shape[1:3]) < 8:
        return []
    images = take(searched.data.images, rows)
    statistics = in_batches(lambda batch: as_matrix(searched.background, batch), images, title="Reading backgrounds")
    estimates = giveaways(statistics, labels, searched.clusters[rows])
    given_away = [
        (target, estimate)
        for target in targets
        if target.holds and (estimate := estimates[target.column]) and estimate["low"] >= _GIVES_AWAY
    ]
    given_away.sort(key=lambda pair: -pair[1]["value"])
    suspects = (_suspect(searched, *pair) for pair in track(given_away[:_MOST_CLASSES], "Testing what is spread"))
    return [suspect for suspect in suspects if suspect]
