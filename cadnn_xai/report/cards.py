"""A card shows one image, its explanation, and where the network looks for the concepts that the explanation uses."""

import base64
import io
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PIL import Image

from ..data.dataset import ConceptDataset
from ..explainer.explainer import Explainer
from ..justify.explanation import STATUSES, Explanation

_LOWERS, _RAISES = (230, 120, 0), (0, 114, 178)
_FAINTEST_FULL_COLOUR = 0.1
_LARGEST_SIDE = 224
_MOST_MAPS = 3
_CARDS_OF_A_KIND = 3
_MOST_SEARCHED = 2_000


def picture(image: np.ndarray) -> Image.Image:
    pixels = np.asarray(image).round().astype(np.uint8)
    return Image.fromarray(pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0]).convert("RGB")


def heat_picture(image: np.ndarray, heat: np.ndarray) -> Image.Image:
    """A grey copy, orange where hiding lowers the score and blue where it raises it. Tiny effects stay faint."""
    grey = 60 + 0.7 * np.asarray(picture(image).convert("L"), float)[..., None]
    strength = 0.8 * np.abs(heat)[..., None] / max(np.abs(heat).max(), _FAINTEST_FULL_COLOUR)
    return picture((1 - strength) * grey + strength * np.where(heat[..., None] > 0, _LOWERS, _RAISES))


def data_uri(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()


def _embedded(image: Image.Image) -> str:
    image.thumbnail((_LARGEST_SIDE, _LARGEST_SIDE))
    image.save(buffer := io.BytesIO(), "PNG")
    return data_uri(buffer.getvalue())


@dataclass(frozen=True)
class Card:
    """`truth` is the true classes, and `wrong` whether the prediction differs, where labels are known."""

    title: str
    method: str
    explanation: Explanation
    image: str
    wide: bool
    maps: dict[str, str]
    overrides: Mapping[str, float]
    truth: str | None
    wrong: bool


def card(
    explainer: Explainer,
    image: np.ndarray,
    explanation: Explanation,
    title: str,
    *,
    method: str = "",
    overrides: Mapping[str, float] | None = None,
    truth: str | None = None,
    wrong: bool = False,
) -> Card:
    cited = [name for argument in explanation.arguments for name in argument.justification.observations]
    cited += [name for conflict in explanation.conflicts for name in conflict]
    present = [name for name in cited if explanation.observations[name]]
    likeliest = sorted(explanation.probabilities, key=lambda name: -explanation.probabilities[name])[:2]
    names = [
        name
        for name in dict.fromkeys(present or (cited if len(cited) <= _MOST_MAPS else likeliest) or likeliest)
        if name not in (overrides or {})
    ]
    heats = explainer.occlude(image[None])["concepts"][0]
    maps = {name: _embedded(heat_picture(image, heats[explainer.concepts.index(name)])) for name in names[:_MOST_MAPS]}
    wide = image.shape[1] > 2 * image.shape[0]
    return Card(title, method, explanation, _embedded(picture(image)), wide, maps, overrides or {}, truth, wrong)


def example_cards(method: str, explainer: Explainer, test: ConceptDataset) -> list[Card]:
    """The first few test images of each status, among right predictions and among wrong ones."""
    data = test.subset(slice(_MOST_SEARCHED))
    scores, labels = explainer.predict(data.images), data.labels(explainer.classes)
    wrong = (labels == ~scores.predicted).any(axis=1)
    explanations = explainer.justifier.explain(scores)
    cards = []
    for status in STATUSES:
        for is_wrong in (False, True):
            rows = [row for row, found in enumerate(explanations) if found.status == status and wrong[row] == is_wrong]
            for row in rows[:_CARDS_OF_A_KIND]:
                true = [
                    n
                    for n, own in zip(
                        (*explainer.classes, *data.concepts), [*labels[row], *data.concept_labels[row]], strict=True
                    )
                    if own == 1
                ]
                options = {"method": method, "truth": ", ".join(true) or "none true", "wrong": is_wrong}
                cards.append(card(explainer, data.images[row], explanations[row], f"Test image {row}", **options))  # type: ignore[arg-type]
    return cards
