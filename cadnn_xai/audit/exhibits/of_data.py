"""The images behind findings about the data: leaks, copies whose labels disagree, and slices."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...data.dataset import ConceptDataset
from ...explainer.explainer import Explainer
from ...io.pictures import Album
from ..results import Audit
from .changes import Shown, class_caption

_MOST_PAIRS, _MOST_IN_A_SET = 12, 4


def _spread(items: Sequence[Any], most: int) -> list[Any]:
    """From all along a list, since files come sorted by class."""
    return [items[index] for index in np.unique(np.linspace(0, len(items) - 1, min(most, len(items))).astype(int))]


def data_exhibits(
    explainer: Explainer, audit: Audit, given: ConceptDataset, train: ConceptDataset | None, album: Album
) -> dict[str, Any]:
    """The audit's rows count through `given`, and on into `train`."""

    def shown(row: int, opening: str = "") -> Shown:
        part, row = (train, row - len(given)) if train and row >= len(given) else (given, row)
        labelled = ", ".join(np.array(part.classes)[part.class_labels[row] == 1]) or "no class"
        name = f"image {row}" if part.files is None else Path(part.files[row]).name
        side = "" if train is None else "Test " if part is given else "Training "
        return album.add(part.images[row]), f"{opening or side + name}, labelled {labelled}"

    slices = []
    for piece in audit["slices"] or ():
        wrong_first = piece["rows"][: max(1, round(len(piece["rows"]) * (1 - piece["accuracy"]["value"])))]
        scores = explainer.predict(given.images[np.array(rows := _spread(wrong_first, 8))])
        slices.append([shown(row, f"Predicted {class_caption(scores, index)}") for index, row in enumerate(rows)])
    return {
        "leaks": [
            list(map(shown, pair)) for pair in _spread(audit["leaks"]["pairs"] if audit["leaks"] else [], _MOST_PAIRS)
        ],
        "clashes": [list(map(shown, rows[:_MOST_IN_A_SET])) for rows in _spread(audit["clashing_copies"], _MOST_PAIRS)],
        "slices": slices,
    }
