"""Conceptual alignment deep neural networks (Dai, Wang and Li, 2018): conceptual neurons beside free ones."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import keras
import tensorflow as tf
from keras import layers

from ..backends.keras.choices import Choices
from ..backends.keras.settings import keras_defaults
from ..errors import InputError, require_choice, require_positive
from ..training.backbones import Backbone, features_of

# A probability is at most 1, so the next layer would need many steps to grow weights large enough to listen to it.
_GAIN = 5.0


@dataclass(frozen=True)
class Level:
    """One hidden layer of a CADNN. All of its neurons feed the next layer.

    Args:
        concepts: a name for each conceptual neuron. With none, the level is a plain dense layer.
        free: the number of free neurons.
        weight: the weight of this level's concept loss. At 0, the conceptual neurons are free in all but name.
        activation: `sigmoid`, or `softmax` if exactly one of the concepts always holds. By default `fit_cadnn` gives
            each exclusive group a softmax and every other concept a sigmoid, and `build_cadnn` takes `sigmoid`.
        free_activation: the name of any Keras activation.

    >>> import cadnn_xai as cx
    >>> cx.Level(["Sandal", "Sneaker"], free=4).concepts
    ('Sandal', 'Sneaker')
    """

    concepts: Sequence[str] = ()
    _: KW_ONLY
    free: int = 0
    weight: float = 1.0
    activation: str | None = None
    free_activation: str = "relu"

    def __post_init__(self) -> None:
        if isinstance(self.concepts, str):
            raise InputError(f"concepts is a list of names, such as [{self.concepts!r}], not one string.")
        object.__setattr__(self, "concepts", tuple(self.concepts))
        if not (self.free >= 0 and self.weight >= 0 and len(self.concepts) + self.free > 0):
            raise InputError(f"A level needs a neuron, and neither free nor weight may be negative, but it is {self}.")
        require_choice("activation", self.activation or "sigmoid", ("sigmoid", "softmax"))
        if self.activation == "softmax" and len(self.concepts) < 2:
            raise InputError("A softmax level needs two concepts or more. Use activation='sigmoid'.")
        try:
            keras.activations.get(self.free_activation)
        except ValueError as error:
            raise InputError(f"Keras has no activation {self.free_activation!r}. Try 'relu' or 'sigmoid'.") from error


def build_cadnn(
    image_shape: Sequence[int],
    class_count: int,
    *,
    levels: Sequence[Level],
    backbone: "str | keras.Model | None" = None,
    exclusive: bool = True,
) -> keras.Model:
    """An untrained Keras model, of built-in layers only, from (N, H, W, C) pixels in 0..255 to a dict of probabilities.

    `classes` is (N, class_count). `concepts` has a column for each conceptual neuron, level by level. Give `compile`
    and `fit` dicts with those keys. `backbone` and `exclusive` are as in `build_classifier`.

    >>> import cadnn_xai as cx
    >>> model = cx.build_cadnn((28, 28, 1), 4, levels=[cx.Level(["Sandal", "Sneaker"], free=4)])
    >>> {name: output.shape for name, output in model.output.items()}
    {'classes': (None, 4), 'concepts': (None, 2)}
    """
    require_positive(class_count=class_count)
    choices = [Choices.plain(len(level.concepts), level.activation == "softmax") for level in levels]
    return assemble(image_shape, class_count, levels, choices, backbone, exclusive)


@keras_defaults()
def assemble(
    image_shape: Sequence[int],
    class_count: int,
    levels: Sequence[Level],
    choices: Sequence[Choices],
    backbone: "Backbone | str | keras.Model | None",
    exclusive: bool,
) -> keras.Model:
    """As `build_cadnn`, with the exclusive groups of each level."""
    images, features = features_of(image_shape, backbone)
    x = layers.Identity(name="features", dtype="float32")(features)
    concepts = []
    for number, (level, own) in enumerate(zip(levels, choices, strict=True), 1):
        parts = []
        if level.concepts:
            logits = layers.Dense(len(level.concepts), name=f"level_{number}_logits")(x)
            concepts.append(own.as_layers(logits, f"level_{number}_concepts"))
            parts.append(layers.Rescaling(_GAIN, name=f"level_{number}_gain")(concepts[-1]))
        if level.free:
            parts.append(layers.Dense(level.free, activation=level.free_activation, name=f"level_{number}_free")(x))
        x = layers.Concatenate(name=f"level_{number}")(parts)
    logits = layers.Dense(class_count, name="class_logits")(x)
    outputs = {
        "classes": layers.Activation("softmax" if exclusive and class_count > 1 else "sigmoid", name="classes")(logits)
    }
    if concepts:
        outputs["concepts"] = layers.Concatenate(name="concepts")(concepts)
    return keras.Model(images, outputs)


@dataclass(frozen=True)
class Output:
    """The conceptual neurons of one level, or the classes. `columns` are theirs among all concepts, then classes."""

    dense: Any
    choices: Choices
    columns: slice
    gain: float = 1.0


class Head:
    """The layers of a CADNN after its backbone, run one by one so that conceptual neurons can be set."""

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
