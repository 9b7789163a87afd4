"""Pictures before and after a suspect is added or removed, with what the network made of each."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...data.dataset import ConceptDataset
from ...explainer.explainer import Explainer
from ...io.pictures import Album
from ..checks.patches import class_of
from ..results import EditedExample, EditStep, Suspect
from ..shortcuts.patches import pasted
from ..spread.edits import edited, is_swap
from ..spread.objects import FEWEST_MASKS, Masks, Objects
from .changes import PAIRS_SHOWN, class_caption

_IMAGES_TRIED = 40


def _changes(
    explainer: Explainer, before: np.ndarray, after: np.ndarray, column: int, moved: bool
) -> list[EditedExample]:
    """A few in which the class moves, or in which it stays."""
    one, other = explainer.predict(before), explainer.predict(after)
    rows = np.flatnonzero((one.predicted != other.predicted)[:, column] == moved)[:PAIRS_SHOWN]
    return [EditedExample(before[row], class_caption(one, row), after[row], class_caption(other, row)) for row in rows]


def _tried(data: ConceptDataset, among: np.ndarray) -> np.ndarray:
    return np.asarray(data.images[np.random.default_rng(0).permutation(np.flatnonzero(among))[:_IMAGES_TRIED]])


def spread_changes(
    explainer: Explainer, suspect: Suspect, data: ConceptDataset
) -> tuple[list[EditedExample], list[EditedExample]]:
    """The class's pictures with the difference removed, and others with it added."""
    spread, column = suspect["spread"], explainer.classes.index(suspect["class"])
    assert spread
    labels = data.labels([suspect["class"]])[:, 0]
    members, others, moved = _tried(data, labels == 1), _tried(data, labels == 0), suspect["kind"] == "spread"
    objects = Objects(data)
    inside, outside = (objects.masked(np.flatnonzero(labels == side), _IMAGES_TRIED) for side in (1, 0))

    def shown(
        steps: list[EditStep], images: tuple[np.ndarray, np.ndarray], hosts: Masks, donors: Masks
    ) -> list[EditedExample]:
        if is_swap(steps) and min(len(hosts), len(donors)) >= FEWEST_MASKS:
            return _changes(
                explainer, data.images[np.array(list(hosts))], objects.swapped(hosts, donors), column, moved
            )
        return _changes(explainer, images[0], edited(images[0], steps, images[1]), column, moved)

    removed = shown(spread["remove"], (members, others), inside, outside)
    return removed, shown(spread["add"], (others, members), outside, inside)


def changes_for(explainer: Explainer, suspects: Sequence[Suspect], data: ConceptDataset) -> list[list[EditedExample]]:
    """For a sheet: some of both directions for what is spread, and none for a patch."""
    sides = (spread_changes(explainer, suspect, data) if suspect["spread"] else ([], []) for suspect in suspects)
    return [[*removed[:2], *added, *removed[2:]] for removed, added in sides]


def _in_album(changes: Sequence[EditedExample], album: Album) -> list[list[tuple[int, str]]]:
    return [[(album.add(c.before), c.caption_before), (album.add(c.after), c.caption_after)] for c in changes]


def spread_exhibits(
    explainer: Explainer, suspects: Sequence[Suspect], scored: ConceptDataset, album: Album
) -> list[dict[str, Any]]:
    exhibits = []
    for suspect in suspects:
        removed, added = (_in_album(changes, album) for changes in spread_changes(explainer, suspect, scored))
        exhibits.append(
            {**suspect, "column": explainer.classes.index(suspect["class"]), "removed": removed, "added": added}
        )
    return exhibits


def patch_exhibits(
    explainer: Explainer, suspects: Sequence[Suspect], scored: ConceptDataset, album: Album
) -> list[dict[str, Any]]:
    """Each with images whose class it turns, if a few tries find some."""
    tried, exhibits = _tried(scored, np.ones(len(scored))), []
    predicted = explainer.predict(tried).predicted
    for suspect in suspects:
        first, column = suspect["patches"][0], explainer.classes.index(class_of(suspect, explainer.classes))
        hosts = tried[predicted[:, column] != (suspect["class"] in explainer.classes)]
        marked = pasted(scored.images[first["row"]], hosts, [tuple(first["box"])] * len(hosts))  # type: ignore[list-item]
        boxed = [
            {"picture": album.add(scored.images[patch["row"]]), "box": patch["box"]} for patch in suspect["patches"]
        ]
        pairs = _in_album(_changes(explainer, hosts, marked, column, True)[:2], album)
        exhibits.append({**suspect, "column": column, "patches": boxed, "pairs": pairs})
    return exhibits
