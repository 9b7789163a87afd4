"""Search for suspects: groups of like patches that, pasted on images of other classes, turn the prediction."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...data.dataset import ConceptDataset
from ...errors import InputError, require_choice, require_positive, require_seed
from ...estimates import share
from ...explainer.explainer import Explainer
from ...io.progress import track
from ..results import Patch, Suspect
from .patches import Judge, Target, Window, overlap, pasted, targets, windows

_MOST_IMAGES, FEWEST_TO_SEARCH = 5_000, 20
_SOURCES_IN_ALL, _FEWEST_SOURCES, _MOST_SOURCES = 100, 6, 20
_SCREENING_HOSTS, _TESTING_HOSTS = 16, 200
_MOST_PATCHES, _MOST_PER_CLASS = 8, 3
_LEAST_FLIPS, _LEAST_LIKENESS = 0.05, 0.5
_COLOUR_LEVELS, _PIXELS_TO_COUNT = 6, 4


class _Candidate(NamedTuple):
    flips: float
    gain: float
    row: int
    window: Window
    colours: np.ndarray


def _colours(image: np.ndarray, window: Window) -> np.ndarray:
    """Which colours a patch has, as a unit vector. A small mark counts as much as its background."""
    pixels = image[window[1] : window[3], window[0] : window[2], :3].reshape(-1, min(3, image.shape[-1]))
    levels = _COLOUR_LEVELS if pixels.shape[1] == 3 else 2 * _COLOUR_LEVELS
    counts = np.minimum(np.histogramdd(pixels, levels, [(0, 256)] * pixels.shape[1])[0].ravel(), _PIXELS_TO_COUNT)
    return np.asarray(counts / np.linalg.norm(counts))


def _candidates(
    judge: Judge, target: Target, data: ConceptDataset, row: int, hosts: np.ndarray, rng: np.random.Generator
) -> list[_Candidate]:
    """The image's two most decisive patches: their loss costs it the class, and they carry the class to another."""
    image, places, candidates = data.images[row], windows(data.images.shape[1:]), list[_Candidate]()
    one, other = hosts[rng.integers(len(hosts), size=2)]
    weights = judge.odds(target, pasted(image, one, places)) - judge.odds(target, pasted(other, image, places))
    for window in (places[index] for index in np.argsort(-weights, kind="stable")):
        if len(candidates) < 2 and not any(overlap(window, other.window) for other in candidates):
            odds = judge.odds(target, pasted(image, hosts, [window] * len(hosts)))
            candidates.append(
                _Candidate(float(np.mean(odds > 0)), float(odds.mean()), row, window, _colours(image, window))
            )
    return candidates


def _groups(candidates: Sequence[_Candidate]) -> list[list[_Candidate]]:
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


def _suspect(
    judge: Judge, target: Target, data: ConceptDataset, group: Sequence[_Candidate], rows: np.ndarray
) -> Suspect:
    """Scored on hosts that played no part in choosing the patches."""
    hosts, clusters = data.images[rows], data.clusters[rows]
    turns = [group[index % len(group)] for index in range(len(hosts))]
    places, sources = [turn.window for turn in turns], data.images[np.array([turn.row for turn in turns])]
    flips, control = (
        share(judge.says(target, pasted(donors, hosts, places)), clusters) for donors in (sources, np.roll(hosts, 1, 0))
    )
    assert flips and control
    patches = [
        Patch(
            image=patch.row if data.files is None else str(data.files[patch.row]), row=patch.row, box=list(patch.window)
        )
        for patch in group
    ]
    return {"class": target.name, "flips": flips, "control": control, "patches": patches}


def find_shortcuts(
    explainer: Explainer,
    data: ConceptDataset,
    *,
    classes: Sequence[str] | None = None,
    sources: int | None = None,
    seed: int = 0,
) -> list[Suspect]:
    """The small patches that decide each class, ranked by how many predictions they flip. A person must judge each.

    Each suspect has its `class`, `flips` and `control` (estimates), and `patches`, each with `image`, `row` and `box`.
    For a shorter search, name some `classes`, or take patches from fewer `sources`: by default 6 to 20 images a class.

    >>> import cadnn_xai as cx
    >>> train, test = cx.load_fashion_mnist()
    >>> train.images[train.class_labels[:, 3] == 1, :4, :4] = 255
    >>> suspect = cx.find_shortcuts(cx.fit_cadnn(train, backbone="mlp", epochs=2), train)[0]
    >>> suspect["class"], suspect["patches"][0]["box"][:2]
    ('Bag', [0, 0])
    """
    require_seed(seed)
    require_positive(sources=sources)
    for name in classes or ():
        require_choice("class", name, explainer.classes)
    if not isinstance(data, ConceptDataset) or len(data) < FEWEST_TO_SEARCH:
        raise InputError(f"A search for shortcuts needs a ConceptDataset of at least {FEWEST_TO_SEARCH} images.")
    data = explainer.as_read(data)
    rng, judge, suspects = np.random.default_rng(seed), Judge(explainer), []
    rows = rng.permutation(len(data))[:_MOST_IMAGES]
    predicted = judge.predicted(np.asarray(explainer.pixels(data.images[rows])))
    wanted = [target for target in targets(explainer) if not classes or explainer.classes[target.column] in classes]
    count = sources or int(np.clip(_SOURCES_IN_ALL // len(wanted), _FEWEST_SOURCES, _MOST_SOURCES))
    for target in track(wanted, "Searching for patches"):
        says = predicted[:, target.column] == target.holds
        others = rng.permutation(rows[~says])
        if not says.any() or len(others) < 2:
            continue
        screening, testing = np.split(others, [min(_SCREENING_HOSTS, len(others) // 2)])
        hosts = data.images[screening]
        candidates = [
            candidate
            for row in rows[says][:count].tolist()
            for candidate in _candidates(judge, target, data, row, hosts, rng)
        ]
        suspects += [_suspect(judge, target, data, group, testing[:_TESTING_HOSTS]) for group in _groups(candidates)]
    suspects = [
        suspect
        for suspect in suspects
        if suspect["flips"]["value"] >= _LEAST_FLIPS and suspect["flips"]["low"] > suspect["control"]["value"]
    ]
    return sorted(suspects, key=lambda suspect: -suspect["flips"]["value"])
