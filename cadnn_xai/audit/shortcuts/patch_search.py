"""Search for small patches that decide a class, and for evidence that they are foreign to the object."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...io.progress import track
from ..findings import LOOK_FIRST, NOTE, Severity
from ..results import Suspect
from ..spread.background import Background
from .patches import Target, Window, all_pasted, around, overlap, painted_over, pasted, windows
from .searched import Effect, Searched
from .stamps import COMPARED, Details, Stamp, copies_in, stamp_at

_SCREENING_HOSTS, _TESTING_HOSTS, _TESTED_MEMBERS = 16, 150, 100
_MOST_PATCHES, _MOST_PER_CLASS = 8, 3
_LEAST_FLIPS, _LEAST_LIKENESS = 0.05, 0.5
_DECIDES_ALONE = 0.5
_COLOUR_LEVELS, _PIXELS_TO_COUNT = 6, 4
DRAWN, IN_BACKGROUND, OF_OBJECT = "a mark that repeats exactly", "a patch of the background", "a part of the object"


class _Candidate(NamedTuple):
    flips: float
    gain: float
    row: int
    window: Window
    colours: np.ndarray
    stamp: Stamp


class _Group(NamedTuple):
    """Like patches, the strongest first. `members` and `hosts` are rows that played no part in choosing them."""

    target: Target
    patches: list[_Candidate]
    cause: str
    members: np.ndarray
    hosts: np.ndarray


def _colours(image: np.ndarray, window: Window) -> np.ndarray:
    """Which colours a patch has, as a unit vector. A small mark counts as much as its background."""
    pixels = image[window[1] : window[3], window[0] : window[2], :3].reshape(-1, min(3, image.shape[-1]))
    levels = _COLOUR_LEVELS if pixels.shape[1] == 3 else 2 * _COLOUR_LEVELS
    counts = np.minimum(np.histogramdd(pixels, levels, [(0, 256)] * pixels.shape[1])[0].ravel(), _PIXELS_TO_COUNT)
    return np.asarray(counts / np.linalg.norm(counts))


def _decisive_windows(searched: Searched, target: Target, row: int, two_hosts: np.ndarray) -> list[Window]:
    """The image's two most decisive patches: their loss costs it the class, and they carry the class to another."""
    image, odds, chosen = searched.data.images[row], searched.judge.odds, list[Window]()
    places = windows(image.shape)
    weights = odds(target, pasted(image, two_hosts[0], places)) - odds(target, pasted(two_hosts[1], image, places))
    for window in (places[index] for index in np.argsort(-weights, kind="stable")):
        if len(chosen) < 2 and not any(overlap(window, other) for other in chosen):
            chosen.append(window)
    return chosen


def _candidates(
    searched: Searched, target: Target, sources: np.ndarray, compared: np.ndarray, others: np.ndarray
) -> Iterator[_Candidate]:
    details = Details(searched.images(compared)), Details(searched.images(others))
    hosts = searched.images(others[:_SCREENING_HOSTS])
    for number, row in enumerate(sources.tolist()):
        image = searched.data.images[row]
        for window in _decisive_windows(searched, target, row, hosts[(2 * number + np.arange(2)) % len(hosts)]):
            odds = searched.judge.odds(target, pasted(image, hosts, [window] * len(hosts)))
            flips, stamp = float(np.mean(odds > 0)), stamp_at(image, window, *details)
            # Among a few images, two can be alike by chance.
            stamp = stamp if min(len(compared), len(others)) >= COMPARED // 4 else stamp._replace(gap=1)
            yield _Candidate(flips, float(odds.mean()), row, window, _colours(image, window), stamp)


def _look_alikes(candidates: Sequence[_Candidate]) -> list[list[_Candidate]]:
    """The strongest patch leads a group of those that look like it and are nearly as strong."""
    groups: list[list[_Candidate]] = []
    left = sorted(
        (patch for patch in candidates if patch.flips >= _LEAST_FLIPS), key=lambda patch: (-patch.flips, -patch.gain)
    )
    while left and len(groups) < _MOST_PER_CLASS:
        leader = left[0]
        alike = [patch.colours @ leader.colours >= _LEAST_LIKENESS for patch in left]
        groups.append(
            [patch for patch, like in zip(left, alike, strict=True) if like and patch.flips >= leader.flips / 2]
        )
        left = [patch for patch, like in zip(left, alike, strict=True) if not like]
    return [group[:_MOST_PATCHES] for group in groups]


def _cause(searched: Searched, patches: Sequence[_Candidate], hosts: np.ndarray) -> str:
    if patches[0].stamp.is_drawn:
        return DRAWN
    mask = Background.of(searched.images(hosts)).mask  # in the patch's own class, it would pass for an object
    outer = [
        mask[top:bottom, left:right].mean() > 0.5 for left, top, right, bottom in (patch.window for patch in patches)
    ]
    return IN_BACKGROUND if sum(outer) > max(1, 0.7 * len(outer)) else OF_OBJECT


def _groups(searched: Searched, target: Target, sources: int) -> list[_Group]:
    says = searched.predicted[:, target.column] == target.holds
    members, others = searched.rows[says], searched.rows[~says]
    if not len(members) or len(others) < 2:
        return []
    chosen, rest = np.split(members, [min(sources, max(1, len(members) // 2))])
    rest = rest if len(rest) else members
    screening, hosts = np.split(others, [min(COMPARED, len(others) // 2)])
    # Frames of one object repeat each other, and that makes no mark.
    apart = rest[~np.isin(searched.clusters[rest], searched.clusters[chosen])]
    candidates = list(_candidates(searched, target, chosen, apart[:COMPARED] if len(apart) else rest[:1], screening))
    repeating = sorted((patch for patch in candidates if patch.stamp.repeats), key=lambda patch: -patch.stamp.gap)
    natural = [patch for patch in candidates if not patch.stamp.repeats]
    if repeating and natural:
        copies = copies_in(searched.images(np.array([patch.row for patch in natural])), repeating[0].stamp)
        natural = [p for p, boxes in zip(natural, copies, strict=True) if not any(overlap(p.window, b) for b in boxes)]
    groups = [repeating[:_MOST_PATCHES]] * bool(repeating) + _look_alikes(natural)
    return [
        _Group(
            target,
            patches,
            _cause(searched, patches, hosts[:_TESTING_HOSTS]),
            rest[:_TESTED_MEMBERS],
            hosts[:_TESTING_HOSTS],
        )
        for patches in groups[:_MOST_PER_CLASS]
    ]


def _pasting(searched: Searched, group: _Group) -> Effect:
    """The control is the same places of another host. A mark is pasted as often as its image has it."""
    sources = searched.images(np.array([patch.row for patch in group.patches]))
    places = [[patch.window] for patch in group.patches]
    if group.cause == DRAWN:
        copies = copies_in(sources, group.patches[0].stamp)
        places = [several if several[1:] else one for several, one in zip(copies, places, strict=True)]
    hosts, turns = searched.images(group.hosts), np.arange(len(group.hosts)) % len(sources)
    shares = []
    for donors in (sources[turns], np.roll(hosts, 1, 0)):
        changed = np.stack(
            [all_pasted(*given) for given in zip(donors, hosts, [places[n] for n in turns], strict=True)]
        )
        shares.append(searched.share(searched.judge.says(group.target, changed), group.hosts))
    return Effect(*shares)


def _removing(searched: Searched, group: _Group, rng: np.random.Generator) -> Effect:
    """From each image of the class, wherever it is matched. The control is to paint over as much beside it."""
    images = searched.images(group.members)
    places = copies_in(images, group.patches[0].stamp)
    if group.cause == IN_BACKGROUND and not group.patches[0].stamp.repeats:
        places = [[group.patches[0].window]] * len(images)

    def beside(window: Window) -> Window:
        side, shape = max(window[2] - window[0], window[3] - window[1]), images.shape[1:]
        centres = np.array([window[1], window[0]]) + side // 2 + side * np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])
        options = [around(row, column, side, shape) for row, column in rng.permutation(centres).tolist()]
        return min(options, key=lambda option: overlap(option, window))

    shares = []
    for covered in (places, [list(map(beside, boxes)) for boxes in places]):
        changed = np.stack([painted_over(*given) for given in zip(images, covered, strict=True)])
        shares.append(searched.share(~searched.judge.says(group.target, changed), group.members))
    return Effect(*shares)


def _level(group: _Group, pasting: Effect, removing: Effect) -> Severity:
    """A real sign of a class often turns other images too. But it is seldom all that its class rests on."""
    if group.cause != OF_OBJECT:
        return LOOK_FIRST if pasting.is_clear or removing.is_clear else NOTE
    is_needed = removing.is_clear and removing.excess >= _DECIDES_ALONE
    return LOOK_FIRST if is_needed and (pasting.excess >= _DECIDES_ALONE or group.patches[0].stamp.repeats) else NOTE


def find_patches(
    searched: Searched, targets: Sequence[Target], sources: int, most_tested: int, rng: np.random.Generator
) -> Iterator[Suspect]:
    groups = [
        group for target in track(targets, "Searching for patches") for group in _groups(searched, target, sources)
    ]
    groups.sort(
        key=lambda group: (group.cause == OF_OBJECT, not group.patches[0].stamp.repeats, -group.patches[0].flips)
    )
    for group in track(groups[:most_tested], "Testing patches"):
        pasting, removing = _pasting(searched, group), _removing(searched, group, rng)
        assert pasting.moved and pasting.control
        sways = pasting.moved["value"] >= _LEAST_FLIPS and pasting.moved["low"] > pasting.control["value"]
        if sways or removing.is_clear:
            yield {
                "kind": "patch",
                "class": group.target.name,
                "level": _level(group, pasting, removing),
                "cause": group.cause,
                "flips": pasting.moved,
                "control": pasting.control,
                "lost": removing.moved,
                "lost_control": removing.control,
                "patches": [searched.patch(patch.row, patch.window) for patch in group.patches],
                "spread": None,
            }
