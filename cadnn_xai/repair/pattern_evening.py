"""Edit images at random, so that a pattern from `discover` is in half of the pictures of every class."""

from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage

from ..audit.patterns import Pattern
from ..audit.shortcuts.patches import patch_side
from ..backends.batching import in_batches
from ..backends.classifier import Classifier
from ..concepts.discovery.whereabouts import enlarged, grids, strengths
from ..data.dataset import ConceptDataset
from ..errors import InputError
from ..explainer.explainer import Explainer
from ..explainer.plain import signature
from ..io.files import PathLike, decode, read_bytes
from ..io.records import parse_json
from ..io.tables import MOST_BYTES
from .evening import Evening

_STRONG, _PRESENT, _EXTENT = 0.95, 0.5, 0.3  # a quantile of the images' peaks, and two shares of that
_FEWEST_WITHOUT = 0.2


class PatternEvening(Evening):
    """It is covered with another image's pixels wherever it shows, and pasted on the images that lack it."""

    def __init__(self, classifier: Classifier, pattern: Pattern, data: ConceptDataset) -> None:
        self._images, self._where = data.images, pattern["where"]
        if (layer := self._where["layer"]) is not None and layer not in classifier.layers:
            raise InputError(f"The model has no layer {layer!r}. Give the model that the pattern was found in.")
        read = partial(grids, classifier, layer)
        self._maps = in_batches(lambda batch: strengths(self._where, read(batch)), data.images, title="Locating")
        peaks, amounts = self._maps.max(axis=(1, 2)), self._maps.mean(axis=(1, 2))
        self._full = np.quantile(peaks, _STRONG) or peaks.max()
        if not self._full:
            raise InputError(
                f"Pattern {pattern['number']} is in none of these images. Give those that it was found in."
            )
        # Of a pattern that every image has somewhere, such as a background, the weakest count as without it.
        self._has = (peaks > _PRESENT * self._full) & (amounts > np.quantile(amounts, _FEWEST_WITHOUT))

    def _mask(self, row: int) -> np.ndarray:
        shape = self._images.shape[1:]
        inside = enlarged(self._where, self._maps[row], shape) > _EXTENT * self._full
        return np.asarray(ndimage.maximum_filter(inside, patch_side(shape) // 2 | 1)[..., None])

    def reversed(self, images: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        images = images.copy()
        for index, row in enumerate(rows.tolist()):
            other = int(rng.choice(np.flatnonzero(self._has != self._has[row])))
            images[index] = np.where(self._mask(row if self._has[row] else other), self._images[other], images[index])
        return images


def saved_patterns(path: PathLike, explainer: Explainer) -> list[Pattern]:
    """From the folder that `discover` wrote for this model."""
    file = Path(path) / "results.json" if Path(path).is_dir() else Path(path)
    found = parse_json(decode(read_bytes(file, MOST_BYTES), file), file)
    if not isinstance(found, dict) or not {"patterns", "signature"} <= found.keys():
        raise InputError(f"{file}: holds no patterns. Give the folder that `cadnn-xai discover` wrote.")
    theirs, ours = found["signature"], signature(explainer)
    if len(theirs) != len(ours) or not np.allclose(theirs, ours, rtol=0.02, atol=0.05):
        raise InputError(
            f"{file}: its patterns are of another model, or of this one with other options for its pixels. Give the "
            "model and the options that `discover` had, or run that again."
        )
    return list(found["patterns"])
