"""Cards and maps for images that have no labels."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...data.readers.corrections import short_names
from ...explainer.explainer import Explainer
from ...explainer.occlusion import object_maps
from ...io.pictures import Album
from ...io.progress import track
from ...logic.justify.explanation import Explanation
from .cards import Deck
from .content import Content, frame


def gallery(
    explainer: Explainer,
    images: Any,
    explanations: Sequence[Explanation],
    files: Sequence[Path],
    overrides: Mapping[str, float],
) -> tuple[Content, list[str]]:
    """The cards, and the same as plain text."""
    content, album = frame([explainer]), Album()
    deck, schema = Deck(explainer, content["names"], album), explainer.schema
    chances = np.array([list(explanation.classes.values()) for explanation in explanations])
    predicted = schema.of_probabilities.predicted(chances)
    meanings = set(map(explainer.ontology.expression, overrides))
    fixed = [name for name in explainer.concepts if explainer.ontology.expression(name) in meanings]
    for row, explanation in enumerate(track(explanations, "Drawing")):
        deck.add(row, explanation, predicted[row])
        deck.add_maps(row, images[row], explanation, fixed=fixed)
        deck.cards[row]["notes"] += [f"{name} was set to {value:.0%}." for name, value in overrides.items()]
    if not overrides:
        deck.add_questions(images, dict(enumerate(explanations)))
    names = short_names(files)
    texts = [f"{name}\n{explanation}" for name, explanation in zip(names, explanations, strict=True)]
    shown = {row: {"name": name, "picture": album.add(images[row])} for row, name in enumerate(names)}
    method = {"name": "", "problems": [], **deck.content()}
    return content | {"images": shown, "methods": [method], "pictures": album.uris}, texts


def scored_maps(explainer: Explainer, image: np.ndarray) -> dict[str, tuple[float, np.ndarray]]:
    """The score and the occlusion map of each class and concept."""
    heats, scores = object_maps(explainer.predict, image), explainer.predict(image[None])
    values = np.concatenate([scores.class_probabilities[0], scores["concepts"][0]]).tolist()
    values = np.nan_to_num(values, nan=0.5).tolist()  # what is not seen has even odds
    return dict(zip((*explainer.classes, *explainer.concepts), zip(values, heats, strict=True), strict=True))
