"""A network that reads each concept at its place. `xp` is NumPy, or the same functions for an export's graph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..backends.classifier import Classifier
from ..backends.doors import tapped_network
from ..backends.features import LayerFeatures, as_features
from ..backends.levels import LevelWeights, through_levels
from ..backends.network import SCORES, Describing, Network, Serving
from ..fitting.likelihood import probabilities
from ..fitting.place_finder import PlaceFinder
from ..fitting.place_mappings import PlaceMappings
from ..io.array_files import as_arrays, read_arrays, write_arrays
from ..io.files import PathLike
from ..places import GUESSES, MAPS, Place
from ..scores import Group

STEM = "places"
LOGIT_UNIT = 10.0  # later levels get the logits in these units, which are about those of standardised features
_LAYER = "places"


@dataclass(frozen=True)
class PlaceFeatures:
    """What is read of a classifier: `whole` for concepts with no place, and `describing` to describe the image."""

    finder: PlaceFinder
    whole: Sequence[LayerFeatures]
    describing: LayerFeatures

    @property
    def layers(self) -> list[str]:
        return list(dict.fromkeys([self.finder.layer, *(part["layer"] for part in (*self.whole, self.describing))]))

    def of(self, activations: Mapping[str, Any], xp: Any = np) -> dict[str, Any]:
        found = self.finder(activations[self.finder.layer], xp)
        return {
            "features": xp.concatenate([as_features(activations, self.whole, xp), found.features], 1),
            "seen": self.finder.seen(found.sight, xp),
            "description": as_features(activations, [self.describing], xp),
            MAPS: found.maps,
        }

    def read(self, classifier: Classifier, images: np.ndarray) -> dict[str, np.ndarray]:
        """For one batch, with the class `scores`."""
        scores, activations = classifier.run(images, self.layers)
        return self.of(activations) | {"scores": scores}


def level_inputs(mappings: PlaceMappings, features: Any, guesses: Any, seen: Any, xp: Any = np) -> Any:
    """For a CADNN: the whole picture's features, then the logits. What is not seen has even odds, and sways nothing."""
    whole = slice(0, mappings.whole_width)
    standardised = (features[:, whole] - mappings.mean[whole]) / mappings.scale[whole]
    return xp.concatenate([standardised, guesses * xp.asarray(seen, xp.float32) / LOGIT_UNIT], 1)


class _LevelsClassifier(Classifier):
    """A CADNN as a classifier, whose one layer is all that its levels read."""

    def __init__(self, network: "LocatedNetwork", levels: Sequence[LevelWeights]) -> None:
        self._network, self._levels, self.image_shape = network, levels, network.classifier.image_shape
        self.layers = {_LAYER: (len(levels[0].named[0]),)}

    def run(self, images: np.ndarray, layers: Sequence[str] = ()) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        inputs = self._network.level_inputs(images)
        return self.finish(_LAYER, inputs), {_LAYER: inputs}

    def finish(self, layer: str, activations: np.ndarray) -> np.ndarray:
        return np.asarray(through_levels(self._levels, activations)["classes"])


class LocatedNetwork(Network):
    """With no `levels` it is post-hoc. With them it is a CADNN, whose first level's concepts are read at their places.

    A concept whose place is out of sight scores NaN.
    """

    def __init__(
        self,
        classifier: Classifier,
        reading: PlaceFeatures,
        mappings: PlaceMappings,
        levels: Sequence[LevelWeights] = (),
    ) -> None:
        self.classifier, self._reading, self._mappings, self._weights = classifier, reading, mappings, levels
        self._tapped, self.finder = tapped_network(classifier, reading.layers), reading.finder
        self.kind, self.read_layers = "cadnn" if levels else "post-hoc", [part["layer"] for part in reading.whole]
        named = [level for level in levels[:-1] if level.named]
        self.levels = [slice(*ends) for ends in pairwise(accumulate((len(n.named[1]) for n in named), initial=0))]
        self.groups = [*mappings.groups] + [
            Group(tuple(columns.start + column for column in group.columns), group.exhaustive)
            for level, columns in zip(named[1:], self.levels[1:], strict=True)
            for group in level.groups
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.classifier, self._reading, self._mappings, self._weights)

    @property
    def decider(self) -> Classifier:
        return _LevelsClassifier(self, self._weights) if self._weights else self.classifier

    def _guesses(self, features: Any, xp: Any = np) -> Any:
        return xp.asarray(xp.transpose(self._mappings.logits(features, xp)), xp.float32)

    def level_inputs(self, images: np.ndarray) -> np.ndarray:
        read = self._reading.read(self.classifier, images)
        return np.asarray(level_inputs(self._mappings, read["features"], self._guesses(read["features"]), read["seen"]))

    def _computed(self, read: Mapping[str, Any], overrides: np.ndarray | None, xp: Any) -> dict[str, Any]:
        guesses, seen = self._guesses(read["features"], xp), read["seen"]
        outputs = {"features": read["description"], MAPS: read[MAPS], GUESSES: guesses}
        if not self._weights:
            concepts = xp.transpose(probabilities(xp.transpose(guesses), self.groups, xp))
            return outputs | {"classes": read["scores"], "concepts": xp.where(seen, concepts, np.nan)}
        inputs, count = level_inputs(self._mappings, read["features"], guesses, seen, xp), seen.shape[1]
        if overrides is not None:
            inputs, seen = (np.repeat(array, overrides.shape[1], axis=0) for array in (inputs, seen))
            overrides = overrides.reshape(len(inputs), -1).astype(np.float32)
            seen = seen | ~np.isnan(overrides[:, :count])
        computed = through_levels(self._weights, inputs, overrides, xp)
        first, later = computed["concepts"][:, :count], computed["concepts"][:, count:]
        concepts = xp.where(seen, first, np.nan)
        return outputs | computed | {"concepts": xp.concatenate([concepts, later], 1) if self.levels[1:] else concepts}

    def outputs(self, images: np.ndarray, overrides: np.ndarray | None = None) -> dict[str, np.ndarray]:
        return self._computed(self._reading.read(self.classifier, images), overrides, np)

    def traced(self, images: Any, xp: Any) -> dict[str, Any]:
        activations = self._tapped.traced(images, xp)
        return self._computed(self._reading.of(activations, xp) | {"scores": activations[SCORES]}, None, xp)

    def describe(self) -> dict[str, Any]:
        return {**self._tapped.describe(), "readings": self._reading.whole, "describing": self._reading.describing}

    def versions(self) -> dict[str, str]:
        return self._tapped.versions()

    def weights(self) -> list[np.ndarray]:
        return [*self._tapped.weights(), *as_arrays([self.finder, self._mappings, self._weights])]

    def write(self, folder: Path) -> list[str]:
        stems = self._tapped.write(folder)
        write_arrays(folder / f"{STEM}.npz", [self.finder, self._mappings, self._weights])
        return [*stems, STEM]

    @classmethod
    def read(cls, classifier: Classifier, file: Path, arguments: Mapping[str, Any]) -> Self:
        (layer, frame, places, *fitted), mappings, levels = read_arrays(file)
        finder = PlaceFinder(layer, frame, [Place(*map(tuple, place)) for place in places], *fitted)
        return cls(
            classifier,
            PlaceFeatures(finder, arguments["readings"], arguments["describing"]),
            PlaceMappings.restored(mappings),
            [LevelWeights(named, [Group(*group) for group in groups], *rest) for named, groups, *rest in levels],
        )

    def export(self, serve: Serving, describe: Describing, path: PathLike, force: bool) -> Path:
        return self._tapped.export(serve, describe, path, force)
