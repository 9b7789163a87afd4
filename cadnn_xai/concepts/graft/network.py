"""The graft's network: a post-hoc network whose classes are computed anew, from its concepts."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from ...backends.keras.choices import Choices
from ...explainer.network import Network
from ...logic.outcome_diagram import Step
from ..features import read_features
from ..network import PostHocNetwork
from .head import Head


class GraftNetwork(Network):
    kind = "graft"

    def __init__(
        self, image_shape: Sequence[int], *, steps: Sequence[Sequence[Any]], class_scores: str, **post_hoc: Any
    ) -> None:
        frozen = self.frozen = PostHocNetwork(image_shape, **post_hoc)
        self.image_shape, self.models, self.read_layers = frozen.image_shape, frozen.models, frozen.read_layers
        mappings = self.models["mappings"]
        count = mappings.output_shape[1]
        self._choices = Choices.read({layer.name: layer for layer in mappings.layers}, "concepts", count)
        self.levels = [slice(0, count)]
        self.exhaustive = [group.columns for group in self._choices.groups if group.exhaustive]
        self.head = Head([Step(*own) for own in steps], [own.columns for own in self._choices.groups], class_scores)
        self._arguments = {**frozen.describe(), "steps": steps, "class_scores": class_scores}
        # An audit that moves a layer's activations must see what the graft then says, not what the classifier says.
        self.tapped = copy.copy(frozen.tapped)
        self.tapped.run = self._run  # type: ignore[method-assign]

    def _run(self, images: tf.Tensor, replace: Mapping[str, tf.Tensor] | None = None) -> tuple[Any, dict[str, Any]]:
        output, seen = self.frozen.tapped.run(images, replace)
        concepts = self.models["mappings"](read_features(seen, self._arguments["readings"]), training=False)
        return self.head(concepts, self.frozen.class_scores(output)), seen

    def prepared(self, images: tf.Tensor) -> tf.Tensor:
        return self.frozen.prepared(images)

    def class_scores(self, output: Any) -> tf.Tensor:
        return output

    def outputs(self, images: tf.Tensor, overrides: tf.Tensor | None = None) -> dict[str, tf.Tensor]:
        found = self.frozen.outputs(images)
        concepts, scores = found["concepts"], found["classes"]
        if overrides is not None:
            if len(overrides.shape) == 3:
                concepts, scores = (tf.repeat(own, tf.shape(overrides)[1], axis=0) for own in (concepts, scores))
            concepts = self._choices.overridden(concepts, tf.reshape(overrides, (-1, self._choices.count)))
        return found | {"concepts": concepts, "classes": self.head(concepts, scores)}

    def describe(self) -> dict[str, Any]:
        return self._arguments
