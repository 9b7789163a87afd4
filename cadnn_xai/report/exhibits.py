"""Pictures before and after a change, with what the network made of each: the evidence for edits and for patches."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..audit.results import Audit
from ..audit.shortcuts.patches import pasted
from ..audit.shortcuts.search import find_shortcuts
from ..data.dataset import ConceptDataset
from ..data.edits.edit import Edit
from ..data.edits.pairs import Pairs
from ..explainer.explainer import Explainer
from ..logic.justify.explanation import percent
from ..scores import Scores
from .pictures import Album

# A picture's number in the album, and its caption.
Shown = tuple[int, str]
PAIRS_SHOWN = 3
MOST_SEARCHED_CLASSES, MOST_EDITED_CONCEPTS, MOST_SUSPECTS = 50, 60, 40
FEWEST_TO_SEARCH = 20
_SOURCES_IN_ALL, _FEWEST_SOURCES, _MOST_SOURCES = 24, 2, 6
_IMAGES_TRIED = 40


def _class_caption(scores: Scores, row: int) -> str:
    own = scores.class_probabilities[row]
    named = [
        f"{scores.schema.classes[k]}, score {percent(own[k], True)}" for k in np.flatnonzero(scores.predicted[row])
    ]
    return "; ".join(named) or "no class"


def _tried(data: ConceptDataset) -> ConceptDataset:
    return data.subset(np.random.default_rng(0).permutation(len(data))[:_IMAGES_TRIED])


def edit_exhibits(explainer: Explainer, audit: Audit, data: ConceptDataset, album: Album) -> list[dict[str, Any]]:
    """For each built-in edit, pairs that are typical of its verdict."""
    part, found = _tried(data), []
    before = explainer.predict(part.images)
    # Bright images with strong colours show an edit best.
    vivid = np.asarray(part.images, np.float32).std(axis=3).mean(axis=(1, 2))
    for name, own in audit["edits"].items():
        after = explainer.predict(images := Edit(name).applied(part))
        typical = (before.predicted != after.predicted).any(axis=1) == (own["verdict"] in ("breaks", "sways"))
        pairs = [
            [
                (album.add(part.images[row]), _class_caption(before, row)),
                (album.add(images[row]), _class_caption(after, row)),
            ]
            for row in np.lexsort((-vivid, ~typical))[:PAIRS_SHOWN]
        ]
        found.append({"name": name, "verdict": own["verdict"], "changed": own["changed"], "pairs": pairs})
    return found


def concept_pairs(explainer: Explainer, pairs: Sequence[Pairs], concept: str, album: Album) -> list[list[Shown]]:
    """The first few pairs in which the concept changes, each picture with its score."""
    column, found = explainer.concepts.index(concept), list[list[Shown]]()
    for own in (own for own in pairs if own.redrawn in (None, column)):
        changes = own.changes[:, column]
        for row in np.flatnonzero(np.abs(changes) == 1)[: PAIRS_SHOWN - len(found)]:
            images = np.stack([own.before.images[row], own.after.images[row]])
            words = ("With it", "Without it")[:: int(changes[row])]
            sides = zip(images, words, explainer.predict(images)["concepts"][:, column], strict=True)
            found.append([(album.add(image), f"{word}, score {percent(score, True)}") for image, word, score in sides])
    return found


def concept_edits(
    explainer: Explainer, edits: Sequence[str], one: ConceptDataset, concept: str, album: Album
) -> list[Shown]:
    """One image under each built-in edit, with the concept's score."""
    images = np.concatenate([np.asarray(one.images), *(np.asarray(Edit(name).applied(one)) for name in edits)])
    scores = explainer.predict(images)["concepts"][:, explainer.concepts.index(concept)]
    sides = zip(images, ("as it is", *edits), scores, strict=True)
    return [(album.add(image), f"{name}, score {percent(score, True)}") for image, name, score in sides]


def patch_exhibits(explainer: Explainer, data: ConceptDataset, album: Album, seed: int) -> list[dict[str, Any]]:
    """A short search for shortcuts. Each suspect comes with an image whose class it turns, if a few tries find one."""
    if len(data) < FEWEST_TO_SEARCH:
        return []
    classes = explainer.classes[:MOST_SEARCHED_CLASSES]
    sources = int(np.clip(_SOURCES_IN_ALL // len(classes), _FEWEST_SOURCES, _MOST_SOURCES))
    hosts, found = np.asarray(_tried(data).images), []
    before = explainer.predict(hosts)
    for suspect in find_shortcuts(explainer, data, classes=classes, sources=sources, seed=seed)[:MOST_SUSPECTS]:
        holds, first = suspect["class"] in classes, suspect["patches"][0]
        k = classes.index(suspect["class"] if holds else suspect["class"].removeprefix("not "))
        marked = pasted(data.images[first["row"]], hosts, [tuple(first["box"])] * len(hosts))  # type: ignore[list-item]
        after = explainer.predict(marked)
        turned = np.flatnonzero((before.predicted[:, k] != holds) & (after.predicted[:, k] == holds))
        found.append(
            {
                **suspect,
                "column": k,
                "patches": [
                    {"picture": album.add(data.images[own["row"]]), "box": own["box"]} for own in suspect["patches"]
                ],
                "pairs": [
                    [
                        (album.add(hosts[row]), _class_caption(before, row)),
                        (album.add(marked[row]), _class_caption(after, row)),
                    ]
                    for row in turned[:2]
                ],
            }
        )
    return found
