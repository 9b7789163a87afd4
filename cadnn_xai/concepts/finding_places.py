"""Teach a place finder from the images that have marks."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from ..backends.batching import in_batches
from ..backends.classifier import Classifier
from ..data.dataset import ConceptDataset
from ..data.edits.pictures import hidden
from ..data.regions import Regions, mirrored
from ..fitting.place_finder import PlaceFinder, Sightings, fit_finder
from ..io.progress import log
from ..places import Place
from ..training.augmentation import augmented

_FEWEST_CELLS = 25
_MOST_FOR_EACH_PLACE, _MOST_VALUES = 200, 25_000_000
_HIDDEN_FOR_EACH_PLACE = 8
_CORE = 0.4  # of a point's reach: the cells to find lie this near it


class _Lesson(NamedTuple):
    """`regions` has one for each place: empty if it is out of sight, and None if that is not known."""

    image: np.ndarray
    regions: list[np.ndarray | None]
    source: int


def grid_layer(shapes: Mapping[str, Sequence[int]], among: Sequence[str]) -> str | None:
    """The last feature map that is fine enough to point with, or else the finest."""
    cells = {layer: math.prod(shapes[layer][:2]) for layer in among if len(shapes[layer]) == 3}
    fine = [layer for layer, count in cells.items() if count >= min(_FEWEST_CELLS, max(cells.values())) and count > 1]
    return fine[-1] if fine else None


def _margins(classifier: Classifier, layer: str) -> list[int]:
    """How many rows and columns at each edge the layer never sees, since a model can start with a crop."""
    noise = np.random.default_rng(0).integers(256, size=(1, *classifier.image_shape), dtype=np.uint8)
    usual, margins = classifier.run(noise, [layer])[1][layer], []
    for axis in (1, 2):
        unseen, seen = 0, noise.shape[axis] // 2
        while seen - unseen > 1:
            changed, tried = noise.copy(), (unseen + seen) // 2 if unseen else 1
            changed.swapaxes(0, axis)[:tried] ^= 255
            is_same = np.array_equal(classifier.run(changed, [layer])[1][layer], usual)
            unseen, seen = (tried, seen) if is_same else (unseen, tried)
        margins.append(unseen if seen < noise.shape[axis] // 2 else 0)  # a layer that nothing moves shows no crop
    return margins


def _marked_rows(
    data: ConceptDataset, regions: Regions, places: Sequence[Place], most: int, rng: np.random.Generator
) -> dict[int, list[np.ndarray | None]]:
    """Enough images for each place, with their regions."""
    rows, counts = dict[int, list[np.ndarray | None]](), np.zeros(len(places), int)
    for row in rng.permutation(len(data)).tolist():
        if len(rows) == most or counts.min() >= min(_MOST_FOR_EACH_PLACE, most // 4):
            break
        if data.marked is None or data.marked[row]:
            # A concept's own mark is a label too, and so is withheld with the others under a budget of labels.
            is_labelled = not np.isnan(data.concept_labels[row]).all()
            found = [regions.of(row, place, _CORE) if is_labelled or not place.concepts else None for place in places]
            shown = np.array([region is not None and region.any() for region in found])
            # Past half way, the room that is left goes to the places that are seldom marked.
            if (shown & (counts < (most // 4 if 2 * len(rows) >= most else _MOST_FOR_EACH_PLACE))).any():
                rows[row], counts = found, counts + shown
    return rows


def _with_parts_hidden(
    lessons: Sequence[_Lesson], regions: Regions, places: Sequence[Place], rng: np.random.Generator
) -> Iterator[_Lesson]:
    """A few marked images show few parts out of sight, so some are put out of sight."""
    for index, place in enumerate(places):
        shown = [lesson for lesson in lessons if (region := lesson.regions[index]) is not None and region.any()]
        for position in () if place.concepts else rng.permutation(len(shown))[:_HIDDEN_FOR_EACH_PLACE]:
            image, found, row = shown[position]
            cover = regions.of(row, place)
            assert cover is not None
            left = [None if region is None else region & ~cover for region in found]
            # What is partly hidden is neither, and a concept's own mark is never out of sight.
            known = [
                after if after is not None and (np.array_equal(before, after) or not after.any()) else None
                for before, after in zip(found, left, strict=True)
            ]
            yield _Lesson(hidden(image, cover), known, row)


def _augmented(
    lesson: _Lesson, regions: Regions, places: Sequence[Place], augment: Sequence[str], rng: np.random.Generator
) -> _Lesson:
    """The regions go through each change as further channels of the image."""
    image, found, row = lesson
    if "mirror" in augment:
        others = (regions.of(row, mirrored(place), _CORE) for place in places)
        image, found = image[:, ::-1], [None if region is None else region[:, ::-1] for region in others]
    channels = np.dstack([image, *(np.zeros(image.shape[:2]) if region is None else region for region in found)])
    changed = augmented(channels[None].astype(np.float32), [name for name in augment if name != "mirror"], rng)[0]
    pairs = zip(found, np.moveaxis(changed[..., image.shape[2] :], 2, 0), strict=True)
    moved = [None if before is None else after > 0 for before, after in pairs]
    return _Lesson(changed[..., : image.shape[2]].astype(image.dtype), moved, row)


def _shares(region: np.ndarray | None, margins: Sequence[int], grid: Sequence[int]) -> np.ndarray:
    if region is None:
        return np.zeros(math.prod(grid), np.float32)
    (top, left), (height, width) = margins, region.shape
    picture = Image.fromarray(region[top : height - top, left : width - left].astype(np.float32))
    covered = np.asarray(picture.resize((grid[1], grid[0]), Image.Resampling.BOX)).ravel()
    return np.asarray(covered / max(covered.sum(), np.float32(1e-9)))


def taught_finder(
    classifier: Classifier,
    layer: str,
    data: ConceptDataset,
    wanted: Sequence[Place | None],
    augment: Sequence[str],
    seed: int,
) -> PlaceFinder | None:
    """For the concepts' `wanted` places. It leaves out those that no image shows, and is None if that is all."""
    places, (*grid, channels) = list(dict.fromkeys(filter(None, wanted))), classifier.layers[layer]
    rng, regions, margins = np.random.default_rng(seed), Regions(data), _margins(classifier, layer)
    rows = _marked_rows(data, regions, places, max(20, _MOST_VALUES // (math.prod(grid) * channels)), rng)
    log.info("Learning where %d places are from %d images, in layer %s", len(places), len(rows), layer)
    marked = [_Lesson(np.asarray(data.images[row]), found, row) for row, found in rows.items()]
    lessons = [*marked, *_with_parts_hidden(marked, regions, places, rng)]
    lessons += [_augmented(lesson, regions, places, augment, rng) for lesson in marked if augment]
    shares = np.array([[_shares(region, margins, grid) for region in lesson.regions] for lesson in lessons])
    if not shares.any():
        return None
    known = np.array([[region is not None for region in lesson.regions] for lesson in lessons])
    missing = known & ~shares.any(axis=2) & [not place.concepts for place in places]
    kept = np.flatnonzero(shares.any(axis=(0, 2)))
    images = np.stack([lesson.image for lesson in lessons])
    cells = in_batches(lambda batch: classifier.run(batch, [layer])[1][layer], images, title="Reading marked images")
    sources = np.unique([lesson.source for lesson in lessons], return_inverse=True)[1]
    sightings = Sightings(
        cells.reshape(len(cells), -1, channels), shares.swapaxes(0, 1)[kept], missing.T[kept], sources
    )
    found = [places[index] for index in kept]
    frame = [1 - 2 * margin / side for margin, side in zip(margins, classifier.image_shape, strict=False)]
    owners = [found.index(place) if place in found else -1 for place in wanted]
    return PlaceFinder(layer, frame, found, owners, *fit_finder(sightings))
