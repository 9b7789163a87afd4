"""A CADNN whose first conceptual neurons read at their places. Its backbone is frozen, or has been trained already."""

from collections.abc import Sequence
from dataclasses import replace

import keras
import numpy as np

from ..backends.classifier import Classifier
from ..backends.features import LayerFeatures
from ..backends.keras.choices import Choices
from ..backends.keras.classifier import KerasClassifier
from ..backends.keras.levels import CadnnLayers
from ..backends.keras.model_files import private_copy
from ..backends.levels import ACTIVATIONS
from ..backends.network import Network
from ..concepts.finding_places import grid_layer
from ..concepts.located import fit_located
from ..concepts.mapping import PAPER_SHAPES
from ..concepts.procedures import fast
from ..data.dataset import ConceptDataset
from ..errors import listing
from ..explainer.graft import GraftNetwork
from ..explainer.graft_head import GraftHead
from ..explainer.located import LOGIT_UNIT, LocatedNetwork, level_inputs
from ..logic.justify.ontology import Ontology
from ..logic.outcome_diagram import TooIntricate, compile_rules
from ..scores import Schema
from ..training.backbones import Backbone
from .model import Level

_FEATURES: LayerFeatures = {"layer": "features", "pooled": False, "features": None}


def backbone_of(head: CadnnLayers) -> Classifier:
    """A copy, whose scores are its features."""
    return KerasClassifier.of(private_copy(head.backbone, None), head.backbone.input_shape[1:])


def _grid(backbone: Classifier) -> str | None:
    """A layer with the image's own channels only scales or crops it."""
    learnt = [layer for layer, shape in backbone.layers.items() if shape[-1] != backbone.image_shape[2]]
    return grid_layer(backbone.layers, learnt)


def obstacle_to_places(levels: Sequence[Level], train: ConceptDataset, backbone: Classifier) -> str | None:
    if not (levels[0].concepts and levels[0].weight):
        return "the first level learns no concepts. Give it some."
    labels = train.labels(levels[0].concepts)
    if not ((labels == 1).any(axis=0) & (labels == 0).any(axis=0)).all():
        return "some are never labelled true, or never false. Label more images."
    if not {level.free_activation for level in levels} <= set(ACTIVATIONS):
        return f"free neurons must then be {listing(ACTIVATIONS)}. Choose one of those."
    if _grid(backbone) is None:
        return "the backbone has no feature map. Use a convolutional one, or a transformer."
    return None


def under_the_ontology(network: Network, ontology: Ontology, schema: Schema) -> Network:
    """As in a graft, the levels then decide only what the concepts leave open, unless the rules are too intricate.

    Places that are read apart can disagree. Training seldom shows that, so levels alone would settle it their own way.
    """
    if len(network.levels) > 1:  # later conceptual neurons must still respond when earlier ones are set
        return network
    try:
        return GraftNetwork(network, GraftHead(compile_rules(ontology, schema, patient=False), schema))
    except TooIntricate:
        return network


class LocatedStart:
    """Keras sees an image as one pixel: its features, then the logits of the first level, which are fitted here.

    `parts` are the training and the validation images, and `marked` those that teach the places.
    """

    def __init__(
        self,
        backbone: Classifier,
        marked: ConceptDataset,
        parts: Sequence[ConceptDataset],
        level: Level,
        choices: Choices,
        augment: Sequence[str],
        seed: int,
    ) -> None:
        grid = _grid(backbone)
        assert grid
        self._backbone = backbone
        self._reading, self._mappings, self._parts = fit_located(
            backbone,
            (grid, [_FEATURES], _FEATURES),
            marked,
            [part.select(concepts=level.concepts) for part in parts],
            choices.groups,
            lambda train, held, groups: fast(train, held, groups, PAPER_SHAPES, seed),
            augment=augment,
            seed=seed,
        )
        self.choices = replace(choices, groups=tuple(self._mappings.groups))
        self.shape = (1, 1, self._mappings.whole_width + choices.count)
        self.stand_in = Backbone(keras.Sequential([keras.Input(self.shape), keras.layers.Flatten()]))
        self.descriptions = [part.description for part in self._parts]

    def inputs(self) -> list[np.ndarray]:
        def of(features: np.ndarray, seen: np.ndarray) -> np.ndarray:
            return np.asarray(level_inputs(self._mappings, features, self._mappings.logits(features).T, seen))

        return [
            np.vstack([of(features[at : at + 512], seen[at : at + 512]) for at in range(0, len(seen), 512)])
            .astype(np.float32)
            .reshape(-1, *self.shape)
            for features, seen, _ in self._parts
        ]

    def wire(self, head: CadnnLayers, offsets: np.ndarray) -> None:
        """Have the first conceptual neurons pass on the logits, less the `offsets` that weigh up rare values."""
        count, dense = self.choices.count, head.outputs[0].dense
        dense.set_weights([LOGIT_UNIT * np.eye(self.shape[2], count, count - self.shape[2]), -offsets[:count]])
        dense.trainable = False

    def network(self, head: CadnnLayers) -> LocatedNetwork:
        return LocatedNetwork(self._backbone, self._reading, self._mappings, head.weights())
