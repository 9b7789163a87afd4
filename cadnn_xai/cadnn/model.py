"""Conceptual alignment deep neural networks (Dai, Wang and Li, 2018): conceptual neurons beside free ones."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

import keras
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
    for number, (level, level_choices) in enumerate(zip(levels, choices, strict=True), 1):
        parts = []
        if level.concepts:
            logits = layers.Dense(len(level.concepts), name=f"level_{number}_logits")(x)
            concepts.append(level_choices.as_layers(logits, f"level_{number}_concepts"))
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
