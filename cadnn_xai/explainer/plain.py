"""A classifier alone, as an explainer with no concepts. The checks that need none can then take it."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..backends.classifier import Classifier
from ..backends.features import as_features
from ..backends.network import Network, describing_layer, telling_scores
from ..backends.opening.settling import open_classifier
from ..data.dataset import ConceptDataset
from ..data.requirements import check_datasets
from ..errors import InputError, listing
from ..logic.justify.justifier import Justifier
from ..manifest import Settings
from ..scores import Schema
from .explainer import Explainer
from .familiarity import Familiarity
from .provenance import Provenance

PLAIN = "classifier"
_FEWEST_TO_KNOW, _MOST_TO_KNOW = 200, 1_500


class PlainNetwork(Network):
    kind = PLAIN

    def __init__(self, classifier: Classifier) -> None:
        self.classifier, self.groups, self._describing = classifier, (), describing_layer(classifier)
        self.read_layers = classifier.default_layers()

    def outputs(self, images: np.ndarray, overrides: np.ndarray | None = None) -> dict[str, np.ndarray]:
        scores, activations = self.classifier.run(images, [self._describing["layer"]])
        features = as_features(activations, [self._describing])
        return {"classes": scores, "concepts": np.empty((len(images), 0), np.float32), "features": features}

    def weights(self) -> list[np.ndarray]:
        return [telling_scores(self.classifier)]


def plain_explainer(
    model: Any, data: ConceptDataset, test: ConceptDataset | None = None, **opening: Any
) -> tuple[Explainer, ConceptDataset, ConceptDataset | None]:
    """The model, and the data as it takes them. `opening` has the keywords of `open_classifier`.

    Nothing is fitted, so no image is left out of an audit. Which images the model was trained on is not known.
    """
    check_datasets(data, None)
    opened, data, test = open_classifier(model, data, test, **opening)
    justifier = Justifier.of(data.ontology, Schema(data.classes, (), opened.class_scores), defers=False)
    settings = Settings(preprocessing=opened.preprocessing)
    provenance = Provenance(data.resize, data.white_level, opened.listed_classes, np.empty(0, "<u8"))
    return Explainer(PlainNetwork(opened.classifier), justifier, settings, provenance, None), data, test


def signature(explainer: Explainer) -> list[float]:
    """Tells one classifier from another. Unlike a fingerprint, it can be compared with room for another processor."""
    logits = explainer.schema.class_logits(telling_scores(explainer.network.classifier))[0]
    return list((logits - explainer.schema.exclusive * logits.max()).round(3).tolist())


def knowing_what_is_familiar(explainer: Explainer, train: ConceptDataset, seed: int) -> Explainer:
    """With a description of the images that the model was trained on, if they are enough."""
    if len(train) < _FEWEST_TO_KNOW:
        return explainer
    parts = train.at_most(_MOST_TO_KNOW, seed).split(0.2, seed=seed)
    return replace(explainer, familiarity=Familiarity.of(explainer.network, *parts, seed))


def as_explainer(
    model: Any, data: ConceptDataset, test: ConceptDataset | None = None, safe_mode: bool = True, **opening: Any
) -> tuple[Explainer, ConceptDataset, ConceptDataset | None]:
    """Of an explainer or a bare model, with the data as it takes them."""
    if not isinstance(model, Explainer):
        return plain_explainer(model, data, test, safe_mode=safe_mode, **opening)
    if stated := [name for name, value in opening.items() if value is not None]:
        raise InputError(f"An explainer already knows how to run its model. Leave out {listing(stated)}.")
    return model, model.as_read(data), test and model.as_read(test)
