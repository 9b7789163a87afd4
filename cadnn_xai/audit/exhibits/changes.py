"""Pictures before and after a change, with what the network made of each: the evidence for edits."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ...data.dataset import ConceptDataset
from ...data.edits.edit import Edit, Edits
from ...data.edits.pairs import Editing, Pairs
from ...explainer.explainer import Explainer
from ...io.files import PathLike
from ...io.pictures import Album
from ...logic.justify.explanation import percent
from ...scores import Scores
from ..results import Audit

# A picture's number in the album, and its caption.
Shown = tuple[int, str]
PAIRS_SHOWN, MOST_EDITED_CONCEPTS = 3, 60
_IMAGES_TRIED, _MOST_EDITED = 40, 300


def class_caption(scores: Scores, row: int) -> str:
    probabilities = scores.class_probabilities[row]
    named = [
        f"{scores.schema.classes[k]}, score {percent(probabilities[k], True)}"
        for k in np.flatnonzero(scores.predicted[row])
    ]
    return "; ".join(named) or "no class"


def _tried(data: ConceptDataset) -> ConceptDataset:
    return data.subset(np.random.default_rng(0).permutation(len(data))[:_IMAGES_TRIED])


def edit_exhibits(explainer: Explainer, audit: Audit, data: ConceptDataset, album: Album) -> list[dict[str, Any]]:
    """For each built-in edit, pairs that are typical of its verdict."""
    part, exhibits = _tried(data), []
    before = explainer.predict(part.images)
    # Bright images with strong colours show an edit best.
    vivid = np.asarray(part.images, np.float32).std(axis=3).mean(axis=(1, 2))
    for name, effect in audit["edits"].items():
        after = explainer.predict(images := Edit(name).applied(part))
        typical = (before.predicted != after.predicted).any(axis=1) == (effect["verdict"] in ("breaks", "sways"))
        pairs = [
            [
                (album.add(part.images[row]), class_caption(before, row)),
                (album.add(images[row]), class_caption(after, row)),
            ]
            for row in np.lexsort((-vivid, ~typical))[:PAIRS_SHOWN]
        ]
        exhibits.append({"name": name, "verdict": effect["verdict"], "changed": effect["changed"], "pairs": pairs})
    return exhibits


def sample_pairs(
    explainer: Explainer, test: ConceptDataset, edit: Edits, table: PathLike | None, seed: int
) -> Sequence[Pairs]:
    """A few of the pairs that the audit tested with: those that the data redraws, and the user's."""
    as_explained = partial(ConceptDataset.select, classes=explainer.classes, concepts=explainer.concepts)
    data = as_explained(test)
    redrawn = [
        Pairs.of(as_explained(pair[0]), as_explained(pair[1]), column)
        for column, name in enumerate(data.concepts)
        if (pair := test.pairs(name, PAIRS_SHOWN, seed=seed))
    ]
    return [*redrawn, *Editing(data, edit, table).to_test(data.at_most(_MOST_EDITED, seed), seed)]


def _scored(caption: str, score: float) -> str:
    return f"{caption}, not seen" if np.isnan(score) else f"{caption}, score {percent(score, True)}"


def concept_pairs(explainer: Explainer, pairs: Sequence[Pairs], concept: str, album: Album) -> list[list[Shown]]:
    """The first few pairs in which the concept changes, each picture with its score."""
    column, shown = explainer.concepts.index(concept), list[list[Shown]]()
    for relevant in (part for part in pairs if part.redrawn in (None, column)):
        changes = relevant.changes[:, column]
        for row in np.flatnonzero(np.abs(changes) == 1)[: PAIRS_SHOWN - len(shown)]:
            images = np.stack([relevant.before.images[row], relevant.after.images[row]])
            words = ("With it", "Without it")[:: int(changes[row])]
            sides = zip(images, words, explainer.predict(images)["concepts"][:, column], strict=True)
            shown.append([(album.add(image), _scored(word, score)) for image, word, score in sides])
    return shown


def concept_edits(
    explainer: Explainer, edits: Sequence[str], one: ConceptDataset, concept: str, album: Album
) -> list[Shown]:
    """One image under each built-in edit, with the concept's score."""
    images = np.concatenate([np.asarray(one.images), *(np.asarray(Edit(name).applied(one)) for name in edits)])
    scores = explainer.predict(images)["concepts"][:, explainer.concepts.index(concept)]
    sides = zip(images, ("as it is", *edits), scores, strict=True)
    return [(album.add(image), _scored(name, score)) for image, name, score in sides]
