"""Run a CADNN's Keras model level by level, so that conceptual neurons can be set."""

from dataclasses import dataclass
from typing import Any

import keras
import tensorflow as tf

from ...scores import Group
from ..levels import LevelWeights
from .choices import Choices


@dataclass(frozen=True)
class Output:
    """The conceptual neurons of one level, or the classes. `columns` are theirs among all concepts, then classes."""

    dense: Any
    choices: Choices
    columns: slice
    gain: float = 1.0


class CadnnLayers:
    """A CADNN's `backbone`, and the layers after it. Calling it runs those on the backbone's features."""

    def __init__(self, model: keras.Model) -> None:
        named = {layer.name: layer for layer in model.layers}
        self.model = model
        self.backbone = keras.Model(model.inputs[0], named["features"].output)
        self.levels: list[tuple[Output | None, Any]] = []
        self.concept_count = 0

        def output(dense: Any, name: str, gain: float = 1.0) -> Output:
            columns = slice(self.concept_count, self.concept_count + dense.units)
            return Output(dense, Choices.read(named, name, dense.units), columns, gain)

        while (name := f"level_{len(self.levels) + 1}") in named:
            conceptual = None
            if f"{name}_logits" in named:
                conceptual = output(named[f"{name}_logits"], f"{name}_concepts", named[f"{name}_gain"].scale)
                self.concept_count = conceptual.columns.stop
            self.levels.append((conceptual, named.get(f"{name}_free")))
        self.classes = output(named["class_logits"], "classes")
        self.outputs = [*(conceptual for conceptual, _ in self.levels if conceptual), self.classes]
        self.groups = [
            Group(tuple(level.columns.start + column for column in group.columns), group.exhaustive)
            for level in self.outputs[:-1]
            for group in level.choices.groups
        ]

    def weights(self) -> list[LevelWeights]:
        """As they stand, with the classes as the last level."""
        levels = []
        for named, free in [*self.levels, (self.classes, None)]:
            first = (named.dense.get_weights(), named.choices.groups, named.gain) if named else ((), (), 1.0)
            levels.append(LevelWeights(*first, *((free.get_weights(), free.activation.__name__) if free else ())))
        return levels

    def __call__(
        self, x: tf.Tensor, overrides: tf.Tensor | None = None
    ) -> tuple[list[tf.Tensor], list[tf.Tensor], list[tf.Tensor]]:
        """The logits and the probabilities of each of `outputs`, and the free neurons beside conceptual ones."""
        logits, probabilities, free_neurons = [], [], []
        for conceptual, free in self.levels:
            parts = []
            if conceptual:
                logits.append(tf.cast(conceptual.dense(x), tf.float32))
                values = conceptual.choices.probabilities(logits[-1])
                if overrides is not None:
                    values = conceptual.choices.overridden(values, overrides[:, conceptual.columns])
                probabilities.append(values)
                parts.append(conceptual.gain * probabilities[-1])
            if free:
                parts.append(tf.cast(free(x), tf.float32))
                free_neurons += parts[1:]
            x = tf.concat(parts, axis=1)
        logits.append(tf.cast(self.classes.dense(x), tf.float32))
        return logits, [*probabilities, self.classes.choices.probabilities(logits[-1])], free_neurons
