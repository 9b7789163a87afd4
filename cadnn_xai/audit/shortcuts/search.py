"""Search for both kinds of shortcut, and rank the suspects."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ...causes.sample import Sample
from ...data.dataset import ConceptDataset
from ...errors import InputError, require_choice, require_positive, require_seed
from ...explainer.explainer import Explainer
from ...explainer.plain import as_explainer
from ...io.storage import take
from ..findings import LEVELS, NOTE
from ..results import Suspect
from ..spread.search import find_spread
from .patch_search import OF_OBJECT, find_patches
from .patches import Judge, Target, targets
from .searched import Searched, effects

FEWEST_TO_SEARCH, MOST_SEARCHED_TARGETS = 20, 50
_MOST_IMAGES, _IMAGES_PER_CLASS = 3_000, 30
_SOURCES_IN_ALL, _FEWEST_SOURCES, _MOST_SOURCES, _MOST_TESTED = 100, 6, 20, 40
# With these, the short search runs the network at most 27,000 times, however many the images and classes.
_SHORT_SOURCES_IN_ALL, _SHORT_MOST_SOURCES, _SHORT_MOST_TESTED = 24, 6, 12


def _sampled_rows(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """In a random order. Where some must be left out, they are of the commonest classes."""
    order = rng.permutation(len(labels))
    members = labels[order] == 1
    kinds = np.where(members.any(axis=1), np.where(members, members.sum(axis=0), np.inf).argmin(axis=1), -1)
    turns = np.empty(len(order), int)
    for kind in np.unique(kinds):
        turns[kinds == kind] = np.arange((kinds == kind).sum())
    most = max(_MOST_IMAGES, _IMAGES_PER_CLASS * labels.shape[1])
    return order[np.sort(np.argsort(turns, kind="stable")[:most])]


def _ranked(spread: Sequence[Suspect], patches: Sequence[Suspect]) -> list[Suspect]:
    """A mark in one corner also makes the background give the class away. It is listed once, as the mark."""
    marked = {suspect["class"].removeprefix("not ") for suspect in patches if suspect["level"] != NOTE}
    spread = [s for s in spread if s["class"] not in marked or (s["spread"] and s["spread"]["everywhere"])]

    def rank(suspect: Suspect) -> tuple[int, bool, bool, float]:
        strength = max(effect.excess for effect in effects(suspect))
        return LEVELS.index(suspect["level"]), suspect["kind"] == "patch", suspect["cause"] == OF_OBJECT, -strength

    return sorted([*spread, *patches], key=rank)


def _targets_among(explainer: Explainer, classes: Sequence[str]) -> list[Target]:
    return [target for target in targets(explainer) if explainer.classes[target.column] in classes]


def short_search(explainer: Explainer, sample: Sample, seed: int) -> list[Suspect]:
    """For an audit. It also lists what gives a class away though the network does not act on it."""
    rng = np.random.default_rng(seed)
    rows = _sampled_rows(sample.class_labels, rng)
    searched = Searched(Judge(explainer), sample.data, rows, sample.class_labels[rows], sample.predicted[rows])
    wanted = targets(explainer)[:MOST_SEARCHED_TARGETS]
    sources = int(np.clip(_SHORT_SOURCES_IN_ALL // len(wanted), 1, _SHORT_MOST_SOURCES))
    patches = list(find_patches(searched, wanted, sources, _SHORT_MOST_TESTED, rng))
    return _ranked(find_spread(searched, targets(explainer)), patches)


def find_shortcuts(
    explainer: Any,
    data: ConceptDataset,
    *,
    classes: Sequence[str] | None = None,
    sources: int | None = None,
    preprocessing: str | None = None,
    class_scores: str | None = None,
    model_output: str | None = None,
    seed: int = 0,
) -> list[Suspect]:
    """What decides each class and may be no real sign of it, the most suspect first. A person must judge each.

    `explainer` may also be a bare model, as in `fit_mappings`, which has the options that say how to run one.
    A suspect's `kind` is `patch` or, for something like a tint, `spread`. It has its `class`, `level` and `cause`, the
    estimates `flips`, `lost` and their controls, and `patches` that show it, each with `image`, `row` and `box`.
    For a shorter search, name some `classes`, or take patches from fewer `sources`: by default 6 to 20 images a class.

    >>> import cadnn_xai as cx
    >>> train, test = cx.load_fashion_mnist()
    >>> train.images[train.class_labels[:, 3] == 1, :4, :4] = 255
    >>> suspect = cx.find_shortcuts(cx.fit_cadnn(train, backbone="mlp", epochs=2), train)[0]
    >>> suspect["kind"], suspect["class"], suspect["patches"][0]["box"][:2]
    ('patch', 'Bag', [0, 0])
    """
    require_seed(seed)
    require_positive(sources=sources)
    if not isinstance(data, ConceptDataset) or len(data) < FEWEST_TO_SEARCH:
        raise InputError(f"A search for shortcuts needs a ConceptDataset of at least {FEWEST_TO_SEARCH} images.")
    explainer, data, _ = as_explainer(
        explainer, data, preprocessing=preprocessing, class_scores=class_scores, model_output=model_output
    )
    for name in classes or ():
        require_choice("class", name, explainer.classes)
    rng, judge = np.random.default_rng(seed), Judge(explainer)
    labels = np.full((len(data), len(explainer.classes)), np.nan)
    with suppress(InputError):  # patches can be sought without labels
        labels = data.labels(explainer.classes)
    rows = _sampled_rows(labels, rng)
    searched = Searched(judge, data, rows, labels[rows], judge.predicted(explainer.pixels(take(data.images, rows))))
    wanted = _targets_among(explainer, classes or explainer.classes)
    count = sources or int(np.clip(_SOURCES_IN_ALL // len(wanted), _FEWEST_SOURCES, _MOST_SOURCES))
    patches = list(find_patches(searched, wanted, count, _MOST_TESTED, rng))
    return [suspect for suspect in _ranked(find_spread(searched, wanted), patches) if suspect["kind"] != "giveaway"]
