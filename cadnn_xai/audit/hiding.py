"""Hide parts of a picture, and see how far each concept's score moves."""

import numpy as np
from scipy import signal, special

from ..backends.batching import in_batches
from ..explainer.explainer import Explainer
from ..explainer.occlusion import all_log_odds, background, changed_by, occlusion_map, patch_and_stride
from ..places import GUESSES

LEAST_MOVE = 0.1  # in log odds
_MOST_OVERLAP, _NEARLY_BEST = 0.05, 0.8


def concept_odds(explainer: Explainer, images: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(N, M) log odds, and whether each concept is seen.

    The odds are given even where it is not, since saying "not seen" of a hidden place shows nothing about the score.
    """
    outputs = in_batches(explainer.outputs, images)
    odds = all_log_odds(explainer.schema.scores(outputs))[:, len(explainer.classes) :]
    if (guesses := outputs.get(GUESSES)) is not None:
        odds[:, : guesses.shape[1]] = guesses
        for columns, exhaustive in (group for group in explainer.network.groups if group[0][0] < guesses.shape[1]):
            outcomes = np.pad(guesses[:, columns], [(0, 0), (0, int(not exhaustive))])
            for position, column in enumerate(columns):
                odds[:, column] -= special.logsumexp(np.delete(outcomes, position, axis=1), axis=1)
    return odds, ~np.isnan(outputs["concepts"])


def another_place(
    image: np.ndarray, region: np.ndarray, marked: np.ndarray, rng: np.random.Generator
) -> np.ndarray | None:
    """The same shape elsewhere, or None if there is no room.

    Hiding an empty corner would be too easy to beat. So it goes where other things are `marked`, or where there is
    most to see.
    """
    inside = np.argwhere(region)
    (top, left), (bottom, right) = inside.min(axis=0), inside.max(axis=0) + 1
    shape = region[top:bottom, left:right]
    contrast = np.abs(image - np.median(image, axis=1, keepdims=True)).mean(axis=2)
    interest = (marked + contrast / max(contrast.max(), 1) + 1e-3) * ~region
    overlaps, gains = (
        signal.correlate(values.astype(float), shape.astype(float), "valid", "fft") for values in (region, interest)
    )
    if not (apart := overlaps <= _MOST_OVERLAP * len(inside) + 1e-6).any():
        return None
    row, column = rng.choice(np.argwhere(apart & (gains >= _NEARLY_BEST * gains[apart].max())))
    other = np.zeros_like(region)
    other[row : row + len(shape), column : column + shape.shape[1]] = shape
    return other


def occlusion_peaks(explainer: Explainer, image: np.ndarray) -> np.ndarray:
    """(M, 2): for each concept, (x, y) in the patch whose hiding lowers it most. NaN if none matters.

    The patches are those of the cards' maps, but side by side, which takes a quarter of the time.
    """
    fill, (patch, _) = background(image), patch_and_stride(image.shape, None, None)
    falls = occlusion_map(lambda sweep: concept_odds(explainer, sweep)[0], image, patch, patch, fill)
    tops, changed = falls.max(axis=(1, 2)), changed_by(fill, image) + 1e-6
    peaks = np.full((len(falls), 2), np.nan)
    for column in np.flatnonzero(tops >= LEAST_MOVE):
        best = falls[column] >= tops[column] * (1 - 1e-5)
        row, across = np.argwhere(best)[0]
        near = np.argwhere(best[row : row + patch, across : across + patch]) + np.array([row, across])
        peaks[column] = (np.average(near, axis=0, weights=changed[*near.T])[::-1] + 0.5) / image.shape[1::-1]
    return peaks
