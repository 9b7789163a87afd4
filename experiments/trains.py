"""What the mapping experiments share: the main networks, the paper's concepts, and balanced sets for each concept."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import keras
import numpy as np
from common import OUTPUT, ROOT, balanced_accuracy, sized

import cadnn_xai as cx

TABLE_1 = {
    "TypeA": ["has some FreightWagon", "WarTrain", "EmptyTrain", "has some ReinforcedCar"],
    "TypeB": ["has some FreightWagon", "PassengerTrain", "LongTrain", "FreightTrain"],
    "TypeC": ["has some FreightWagon", "RuralTrain", "MixedTrain", "has some LongWagon"],
}
ELEVEN = [*dict.fromkeys(name for names in TABLE_1.values() for name in names), "has some OpenRoofCar"]
AS_IN_THE_PAPER = {"reading": "threshold", "reasons": "all"}
MAIN_NETWORKS = OUTPUT / "data" / "main-networks"
# No main network has seen these seeds.
LABELLED_SEED, TEST_SEED, POOL = 10, 11, sized(8_000, 150)


def model_folder(name: str, root: Path = ROOT) -> Path:
    return root / "models" / f"trains-{name[-1].lower()}"


@cache
def main_network(name: str) -> keras.Model:
    """One that trains_main_networks.py has just made, or else the one in the committed explainer."""
    fresh = MAIN_NETWORKS / f"{name[-1].lower()}.keras"
    return keras.saving.load_model(fresh if fresh.exists() else model_folder(name) / "classifier.keras")


@cache
def pool(seed: int) -> cx.ConceptDataset:
    """Enough trains for 1,000 balanced ones for any concept, with room for repetitions to differ."""
    return cx.make_trains(POOL, seed=seed)


def balanced(data: cx.ConceptDataset, concepts: Sequence[str], count: int, seed: int) -> cx.ConceptDataset:
    """Each concept keeps its label on `count` images of its own, half of them positive. Nothing else is labelled."""
    data = data.select(concepts=concepts)
    order = np.random.default_rng(seed).permutation(len(data))
    labels = np.full_like(data.concept_labels, np.nan)
    for column, truth in enumerate(data.concept_labels.T):
        for side in (0, 1):
            labels[order[truth[order] == side][: count // 2], column] = side
    data.concept_labels = labels
    return data.subset(np.flatnonzero(~np.isnan(labels).all(axis=1)))


def fit(name: str, concepts: Sequence[str], count: int, seed: int, **options: Any) -> cx.Explainer:
    """As in the paper, the features are the normalised values fed to, and made in, the network's dense part."""
    model = main_network(name)
    norms = [layer.name for layer in model.layers if isinstance(layer, keras.layers.BatchNormalization)]
    first = next(index for index, path in enumerate(norms) if path.startswith("dense"))
    data = balanced(pool(LABELLED_SEED).select(classes=[name]), concepts, count, seed)
    return cx.fit_mappings(
        model, data, layers=norms[first - 1 :], pooling="none", procedure="paper", risk=None, seed=seed, **options
    )


def concept_accuracies(scores_of: Any, concepts: Sequence[str], seed: int) -> dict[str, float]:
    """Accuracy on 1,000 balanced test images for each concept."""
    test = balanced(pool(TEST_SEED), concepts, 1_000, seed)
    scores = scores_of(test.images[:])
    return {name: balanced_accuracy(scores[:, n], test.concept_labels[:, n]) for n, name in enumerate(concepts)}


def mapping_accuracies(explainer: cx.Explainer, seed: int) -> dict[str, float]:
    return concept_accuracies(lambda images: explainer.predict(images)["concepts"], explainer.concepts, seed)
