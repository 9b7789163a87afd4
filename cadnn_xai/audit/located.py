"""Is each concept read at its place? Where its map peaks, and whether hiding the place moves it more than another."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from ..causes.sample import Sample
from ..data.dataset import ConceptDataset
from ..data.edits.pictures import hidden
from ..data.regions import Regions, places_of
from ..estimates import Estimate, share, unbounded_mean
from ..explainer.explainer import Explainer
from ..explainer.responses import CANNOT_TELL
from ..io.progress import track
from ..logic.names import loosely
from ..places import MAPS, Place, PlaceMap
from .hiding import LEAST_MOVE, another_place, concept_odds, occlusion_peaks
from .results import Located, LocatedRates

_MOST_IMAGES = 2_000
_HIDDEN_FOR_A_CONCEPT, _HIDDEN_FOR_A_PLACE = 40, 80
_OCCLUDED, _OCCLUDED_PIXELS = (40, 120), 1_000_000
# A network that reads from everywhere wins half of the comparisons, and one that reads at the place nearly all.
_EVEN, _FEW_WINS, _MOST_PEAKS = 0.5, 0.7, 0.5
_MOVES = ("move", "control_move", "excess")
_ESTIMATES = ("peak", "even_map", "centre", "hiding", "seen", "guessed", "guessed_hidden")


def places_to_test(explainer: Explainer, data: ConceptDataset) -> dict[str, Place]:
    """Those that the data gives, and otherwise the parts that the explainer was taught, if the data marks them."""
    finder, drawn = explainer.network.finder, set(map(loosely, data.marked_names()))
    taught = {
        name: Place(finder.places[owner].parts)
        for name, owner in zip(explainer.concepts, finder.owners if finder else (), strict=False)
        if finder and owner >= 0 and not drawn.isdisjoint(map(loosely, finder.places[owner].parts))
    }
    return taught | places_of(data, explainer.concepts)


def _is_on(region: np.ndarray, point: Sequence[float] | np.ndarray) -> bool:
    """The point is (x, y), as shares of the sides."""
    row, column = (min(int(part * side), side - 1) for part, side in zip(point[::-1], region.shape, strict=True))
    return bool(region[row, column])


def verdict_of(peak: Estimate | None, hiding: Estimate | None, excess: Estimate | None) -> str:
    """A map can be drawn on the right place while the score comes from another, so hiding decides.

    The control meets any one other part only now and then. So `excess` squares the moves, and a few large ones tell.
    """
    peaks_elsewhere = peak is not None and peak["high"] < _MOST_PEAKS
    if excess and excess["high"] < -(LEAST_MOVE**2):
        return "no"
    if hiding and hiding["low"] > _EVEN:
        return "weakly" if peaks_elsewhere or (excess and excess["value"] < 0) else "yes"
    if (hiding and hiding["high"] < _FEW_WINS) or (peaks_elsewhere and not (hiding and hiding["value"] > _EVEN)):
        return "no"
    return CANNOT_TELL


class PlaceTrials:
    """`results` has, for each measure and concept, the rows that were tried and what each gave.

    A concept is tried on images that have it. Where it is absent, nothing need be read anywhere.
    """

    def __init__(self, explainer: Explainer, sample: Sample, seed: int, occluded: int | None = None) -> None:
        self._explainer, self._sample, self._seed, data = explainer, sample, seed, sample.data
        labels, self._regions = data.labels(explainer.concepts), Regions(data)
        self._present = np.where(np.isnan(labels), sample.observed, labels == 1)
        rows = np.random.default_rng(seed).permutation(len(data))
        self._rows = (rows if data.marked is None else rows[data.marked[rows].astype(bool)])[:_MOST_IMAGES].tolist()
        occluded = occluded or int(np.clip(_OCCLUDED_PIXELS // math.prod(data.images.shape[1:3]), *_OCCLUDED))
        self._occluded, finder = set(self._rows[:occluded]), explainer.network.finder
        self._owners = {column: owner for column, owner in enumerate(finder.owners if finder else ()) if owner >= 0}
        self._peaks = cache(lambda row: occlusion_peaks(explainer, self._image(row)))
        self._odds = cache(lambda row: concept_odds(explainer, self._image(row)[None])[0][0])
        self._centres = cache(self._centre)
        self.results: dict[str, dict[int, list[tuple[int, float]]]] = defaultdict(lambda: defaultdict(list))

    def _image(self, row: int) -> np.ndarray:
        return np.asarray(self._sample.data.images[row])

    def _centre(self, row: int) -> np.ndarray:
        """Of the box around all that is marked."""
        inside = np.argwhere(marked := self._regions.everything(row))
        return np.asarray((inside.min(axis=0) + inside.max(axis=0) + 1) / 2 / marked.shape)[::-1]

    def _peak(self, row: int, column: int) -> Sequence[float] | None:
        if column in self._owners and (finder := self._explainer.network.finder):
            return PlaceMap(self._sample.outputs[MAPS][row, self._owners[column]], finder.frame).peak
        peak = self._peaks(row)[column] if row in self._occluded else None
        return None if peak is None or np.isnan(peak).any() else peak

    def _hide(self, row: int, region: np.ndarray, columns: Sequence[int], can_vanish: bool) -> bool:
        image, rng = self._image(row), np.random.default_rng([self._seed, row])
        if (other := another_place(image, region, self._regions.everything(row), rng)) is None:
            return False
        edited = np.stack([hidden(image, region), hidden(image, other)])
        odds, seen = concept_odds(self._explainer, edited)
        moves = np.abs(odds - self._odds(row))
        for column in columns:
            if column in self._owners and can_vanish:
                self.results["guessed_hidden"][column].append((row, seen[0, column]))
            self.results["move"][column].append((row, moves[0, column]))
            self.results["control_move"][column].append((row, moves[1, column]))
            self.results["excess"][column].append((row, moves[0, column] ** 2 - moves[1, column] ** 2))
            if moves[:, column].max() >= LEAST_MOVE:
                self.results["hiding"][column].append((row, moves[0, column] > moves[1, column]))
        return True

    def run(self, place: Place, columns: Sequence[int]) -> None:
        results, hides = self.results, 0
        own = [column for column in columns if column in self._owners]
        for row in self._rows:
            present = [column for column in columns if self._present[row, column]]
            is_wanted = hides < _HIDDEN_FOR_A_PLACE and any(
                len(results["move"][column]) < _HIDDEN_FOR_A_CONCEPT for column in present
            )
            if not (own or is_wanted or row in self._occluded) or (region := self._regions.of(row, place)) is None:
                continue
            for column in own:
                is_seen = not np.isnan(self._sample.outputs["concepts"][row, column])
                results["seen" if region.any() else "guessed"][column].append((row, is_seen))
            for column in present if region.any() else ():
                if (peak := self._peak(row, column)) is not None:
                    results["peak"][column].append((row, _is_on(region, peak)))
                    results["even_map"][column].append((row, region.mean()))
                    results["centre"][column].append((row, _is_on(region, self._centres(row))))
            hides += is_wanted and bool(region.any()) and self._hide(row, region, present, not place.concepts)

    def _tried(self, measure: str, columns: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        tried = np.array([pair for column in columns for pair in self.results[measure][column]], float).reshape(-1, 2)
        return tried[:, 1], self._sample.clusters[tried[:, 0].astype(int)]

    def shares(self, columns: Sequence[int]) -> dict[str, Estimate | None]:
        return {measure: share(*self._tried(measure, columns)) for measure in _ESTIMATES}

    def moves(self, columns: Sequence[int]) -> dict[str, Estimate | None]:
        return {measure: unbounded_mean(*self._tried(measure, columns)) for measure in _MOVES}


def located(
    explainer: Explainer, sample: Sample, places: Mapping[str, Place], seed: int
) -> tuple[list[Located | None], Estimate | None, LocatedRates]:
    """For each concept, then the share of all maps that peak on their place, then the other measures over all."""
    trials, sharing = PlaceTrials(explainer, sample, seed), defaultdict(list)
    for name, place in places.items():
        sharing[place].append(explainer.concepts.index(name))
    for place, columns in track(sharing.items(), "Testing places"):
        trials.run(place, columns)
    tests: list[Located | None] = []
    for column, name in enumerate(explainer.concepts):
        measures = trials.shares([column]) | trials.moves([column])
        verdict = verdict_of(measures["peak"], measures["hiding"], measures["excess"])
        tests.append({"verdict": verdict, "place": str(places[name]), **measures} if name in places else None)  # type: ignore[arg-type]
    overall = trials.shares(every := range(len(explainer.concepts))) | trials.moves(every)
    return tests, overall.pop("peak"), overall  # type: ignore[return-value]
