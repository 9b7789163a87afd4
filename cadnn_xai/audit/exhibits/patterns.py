"""The images that show each pattern, and those to label, for the page of `discover`."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...backends.batching import in_batches
from ...backends.classifier import Classifier
from ...concepts.discovery.search import Found
from ...concepts.discovery.whereabouts import enlarged, grids, strengths
from ...data.dataset import ConceptDataset
from ...io.pictures import Album
from ...io.progress import track
from ...io.storage import take
from ..patterns import Pattern
from ..results import Patch
from ..shortcuts.patches import Target, around
from .originals import Originals

_STRONGEST, _WITHIN_A_CLASS, _FEWEST_TO_COMPARE = 6, 3, 12
_PATCHES_PER_SIDE = 3
_SHOWN_PIXELS, _LABELLED_PIXELS = 224 * 224, 384 * 384
_TOP_OF_A_CLASS, _ALIKE = 0.15, 0.98


def _strongest(scores: np.ndarray, data: ConceptDataset, rows: np.ndarray, count: int, share: float) -> list[int]:
    """From all over the top `share`, since the very strongest are freaks. No two are of one group, or one picture."""
    ranked, stride = rows[np.argsort(-scores[rows], kind="stable")], max(1, int(share * len(rows) / count))
    best = ranked[stride // 2 :: stride][: 10 * count]
    pixels = np.asarray(data.images[best], np.float32).reshape(len(best), -1)
    pixels -= pixels.mean(axis=0)
    pixels /= np.linalg.norm(pixels, axis=1, keepdims=True) + 1e-9
    chosen: list[int] = []
    for index, row in enumerate(best):
        is_repeat = data.group is not None and data.group[row] in data.group[best[chosen]]
        if len(chosen) < count and not is_repeat and (pixels[chosen] @ pixels[index] < _ALIKE).all():
            chosen.append(index)
    return list(best[chosen].tolist())


def _most_varied(scores: np.ndarray, predicted: np.ndarray, targets: Sequence[Target]) -> tuple[str, np.ndarray] | None:
    """The class within which a pattern's score varies most, and its rows."""
    members = {name: np.flatnonzero(predicted[:, column] == holds) for name, column, holds in targets}
    large = [item for item in members.items() if len(item[1]) >= _FEWEST_TO_COMPARE]
    return max(large, key=lambda item: scores[item[1]].std(), default=None)


class PatternExhibits:
    """`names` has each image's name in the tables."""

    def __init__(self, classifier: Classifier, found: Found, data: ConceptDataset, names: Sequence[str]) -> None:
        self._classifier, self._found, self._data, self._names = classifier, found, data, names
        self._album, self._originals = Album(), Originals(data)

    def _picture(self, row: int, most_pixels: int) -> int:
        pixels = self._originals.read(row, most_pixels)
        return self._album.add(self._data.images[row] if pixels is None else pixels, most_pixels)

    def _shown(self, pattern: Pattern, rows: list[int]) -> list[dict[str, Any]]:
        """The lights are on one scale, so that an image without the pattern stays dark."""
        where, shape = pattern["where"], self._data.images.shape[1:]
        grid = in_batches(lambda batch: grids(self._classifier, where["layer"], batch), take(self._data.images, rows))
        maps = [enlarged(where, strength, shape) for strength in strengths(where, grid)]
        full, side = np.median([one.max() for one in maps[:_STRONGEST]]), max(3, min(shape[:2]) // _PATCHES_PER_SIDE)
        return [
            {
                "row": row,
                "name": self._names[row],
                "class": ", ".join(np.array(self._data.classes)[self._found.predicted[row]]) or "no class",
                "picture": self._picture(row, _SHOWN_PIXELS),
                "shade": self._album.add_shade(strength / (full or 1)),
                "box": around(*divmod(int(strength.argmax()), int(shape[1])), side, shape),
            }
            for row, strength in zip(rows, maps, strict=True)
        ]

    def _view(self, column: int, pattern: Pattern, targets: Sequence[Target]) -> dict[str, Any]:
        scores, data = self._found.scores[:, column], self._data
        top = _TOP_OF_A_CLASS / max(2, len(targets))
        strongest = _strongest(scores, data, np.arange(len(data)), _STRONGEST, top)
        name, rows = _most_varied(scores, self._found.predicted, targets) or (None, np.empty(0, int))
        sides = [
            _strongest(sign * scores, data, rows, _WITHIN_A_CLASS, _TOP_OF_A_CLASS) if name else [] for sign in (1, -1)
        ]
        shown = self._shown(pattern, [*strongest, *sides[0], *sides[1]])
        first, middle = len(strongest), len(strongest) + len(sides[0])
        pattern["patches"] = [Patch(image=one["name"], row=one["row"], box=list(one["box"])) for one in shown[:first]]
        return {key: value for key, value in pattern.items() if key not in ("where", "patches")} | {
            "key": hashlib.sha256(json.dumps(pattern["where"]).encode()).hexdigest()[:12],
            "strongest": shown[:first],
            "within": name and {"class": name, "most": shown[first:middle], "least": shown[middle:]},
        }

    def views(self, patterns: Mapping[int, Pattern], targets: Sequence[Target]) -> list[dict[str, Any]]:
        """Each pattern gains its `patches`."""
        return [self._view(*item, targets) for item in track(patterns.items(), "Picturing the patterns")]

    def to_label(self, scores: np.ndarray) -> dict[str, Any]:
        """The images, with their `scores` for each pattern, and all the pictures so far."""
        images = [
            {
                "name": self._names[row],
                "row": row,
                "picture": self._picture(row, _LABELLED_PIXELS),
                "scores": scores[row].astype(float).round(3).tolist(),
            }
            for row in track(self._found.to_label.tolist(), "Packing images")
        ]
        return {"images": images, "pictures": self._album.uris, "size": self._data.images.shape[2:0:-1]}
