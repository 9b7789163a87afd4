"""Feature extractors from 0..255 pixels to a vector, and the plain classifier built on one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import keras
from keras import layers

from ..backends.hub import HUB
from ..backends.keras.settings import keras_defaults
from ..backends.pixel_scales import crop_margins
from ..errors import InputError, listing, require_positive, suggest
from .options import RESNET_STAGES
from .pretrained import EXAMPLE, Pretrained, read_pretrained
from .resnet import PREFIX, resnet_stages

_LARGEST_FLATTENED_SIDE = 40
_FIXED = "fixed_features"


def _activated(x: Any, name: str) -> Any:
    return layers.ReLU(name=name)(layers.BatchNormalization(momentum=0.9, name=f"{name}_norm")(x))


def _convolution(x: Any, name: str, filters: int, size: int = 3, stride: int = 1, pool: bool = True) -> Any:
    x = layers.Conv2D(filters, size, strides=stride, padding="same", use_bias=False, name=f"{name}_linear")(x)
    return _activated(layers.MaxPooling2D(padding="same", name=f"{name}_pool")(x) if pool else x, name)


def _dense(x: Any, name: str, units: int) -> Any:
    return _activated(layers.Dense(units, use_bias=False, name=f"{name}_linear")(x), name)


def _mlp(x: Any) -> Any:
    return layers.Dense(256, activation="relu", name="dense_1")(layers.Flatten(name="flat")(x))


def _cnn(x: Any, filters: Sequence[int]) -> Any:
    """Pools twice, once for each half of the convolutions."""
    for number, count in enumerate(filters, 1):
        x = _convolution(x, f"conv_{number}", count, pool=number % (len(filters) // 2) == 0)
    x = layers.Dropout(0.3, name="flat_dropout")(layers.Flatten(name="flat")(x))
    return layers.Dropout(0.2, name="dense_1_dropout")(_dense(x, "dense_1", 128))


def _pooled(x: Any, filters: Sequence[int], units: Sequence[int]) -> Any:
    """Ends in global pooling: the maximum says that a thing is somewhere, and the mean how many there are.

    The last three convolutions are all pooled, which gives small details a short path to the loss.
    """
    x = _convolution(x, "conv_1", filters[0], size=4, stride=2, pool=False)
    pooled = []
    for number, count in enumerate(filters[1:], 2):
        x = _convolution(x, f"conv_{number}", count, pool=number < 4)
        if number > len(filters) - 3:
            pooled.append(layers.GlobalMaxPooling2D(name=f"conv_{number}_max")(x))
            pooled.append(layers.GlobalAveragePooling2D(name=f"conv_{number}_mean")(x))
    x = layers.BatchNormalization(momentum=0.9, name="pooled_norm")(layers.Concatenate(name="pooled")(pooled))
    for number, count in enumerate(units, 1):
        x = _dense(x, f"dense_{number}", count)
    return x


def _paper(x: Any, units: Sequence[int]) -> Any:
    """The mapping paper's main networks, rebuilt from the feature counts of its Table 1."""
    for number, filters in enumerate((32, 32, 64, 64, 128, 128), 1):
        x = layers.Conv2D(filters, 3, padding="same", activation="relu", name=f"conv_{number}")(x)
        x = layers.BatchNormalization(name=f"conv_{number}_norm")(x)
        if number > 1:
            x = layers.Dropout(0.2)(layers.MaxPooling2D()(x))
    x = layers.Flatten(name="flat")(x)
    for number, count in enumerate(units, 1):
        x = layers.Dense(count, activation="relu", name=f"dense_{number}")(x)
        x = layers.BatchNormalization(name=f"dense_{number}_norm")(x)
    return x


def _on_resnet(maps: Sequence[Any], fixed: bool) -> Any:
    """Every stage after the first is pooled: colour and texture fade from the last, which was trained on objects."""
    pooled = []
    for number, x in enumerate(maps, 1):
        if number > 1 or len(maps) == 1:
            pooled.append(layers.GlobalMaxPooling2D(name=f"stage_{number}_max")(x))
            pooled.append(layers.GlobalAveragePooling2D(name=f"stage_{number}_mean")(x))
    x = layers.Concatenate(name=_FIXED if fixed else "pooled")(pooled)
    return _dense(layers.BatchNormalization(momentum=0.9, name="pooled_norm")(x), "dense_1", 256)


BACKBONES: dict[str, Callable[[Any], Any]] = {
    "mlp": _mlp,
    "cnn": partial(_cnn, filters=(32, 64)),
    "deep-cnn": partial(_cnn, filters=(32, 32, 64, 64)),
    "pooled-a": partial(_pooled, filters=(16, 32, 48, 64, 96), units=(64, 32, 16)),
    "pooled-b": partial(_pooled, filters=(16, 32, 64, 64, 128), units=(64, 32)),
    "pooled-c": partial(_pooled, filters=(16, 32, 64, 80, 96), units=(128, 64, 32, 16)),
    "paper-a": partial(_paper, units=(64, 32, 16)),
    "paper-b": partial(_paper, units=(64, 32)),
    "paper-c": partial(_paper, units=(128, 64, 32, 16)),
}


def default_backbone(image_shape: Sequence[int]) -> str:
    return "cnn" if max(image_shape[:2]) <= _LARGEST_FLATTENED_SIDE else "pooled-b"


@dataclass(frozen=True)
class Backbone:
    """A backbone's name or Keras model, and how much of it and of the image is used. See `TrainingOptions`."""

    source: "str | keras.Model | None" = None
    stages: int = RESNET_STAGES
    freeze: int = 0
    crop: float = 1.0

    def __post_init__(self) -> None:
        if self.crop < 1 and isinstance(self.source, keras.Model):
            raise InputError("crop needs a backbone by name. Start your own model with a CenterCrop layer instead.")
        if self.pretrained is None and (self.stages, self.freeze) != (RESNET_STAGES, 0):
            raise InputError(
                f"stages and freeze need a pretrained backbone, such as {EXAMPLE}. In a Keras model of your own, set "
                "`trainable` on its layers."
            )

    @cached_property
    def pretrained(self) -> Pretrained | None:
        if not self.source or isinstance(self.source, keras.Model) or (name := str(self.source)) in BACKBONES:
            return None
        if not (name.startswith(HUB) or Path(name).is_dir()):
            raise InputError(
                f"Unknown backbone {name!r}.{suggest(name, BACKBONES)} Choose from: {listing(BACKBONES)}. Or give a "
                f"pretrained one, as a name such as {EXAMPLE} or as a folder."
            )
        return read_pretrained(name)

    @property
    def checksum(self) -> str | None:
        """Of the pretrained weights, since a name can come to stand for others."""
        return self.pretrained.sha256 if self.pretrained else None

    def name(self, image_shape: Sequence[int]) -> str:
        if isinstance(self.source, keras.Model):
            return self.source.name
        return str(self.source or default_backbone(image_shape))

    def features(self, images: Any) -> Any:
        if isinstance(self.source, keras.Model):
            features = self.source(images)
            return layers.GlobalAveragePooling2D()(features) if len(features.shape) == 4 else features
        name = self.name(images.shape[1:])
        if self.crop < 1:
            margins = crop_margins(images.shape[1:3], self.crop)
            images = layers.Cropping2D(tuple(margins), name="cropped")(images)
        if self.pretrained is None:
            return BACKBONES[name](layers.Rescaling(1 / 255, name="scaled")(images))
        maps = resnet_stages(images, self.pretrained, self.stages, self.freeze)
        return _on_resnet(maps, fixed=self.freeze >= self.stages)


def features_of(image_shape: Sequence[int], backbone: "Backbone | str | keras.Model | None") -> tuple[Any, Any]:
    """A new image input, and the backbone's feature vector for it."""
    if len(image_shape) != 3:
        raise InputError(f"image_shape must be (height, width, channels), but it is {tuple(image_shape)}.")
    images = keras.Input(tuple(image_shape), name="images")
    return images, (backbone if isinstance(backbone, Backbone) else Backbone(backbone)).features(images)


def is_published_weight(variable: keras.Variable) -> bool:
    return variable.path.startswith(PREFIX)


def split_at_fixed_features(backbone: keras.Model) -> tuple[keras.Model, keras.Model] | None:
    """For a wholly frozen pretrained backbone: the part that need run only once for an image, and the part after it."""
    for layer in backbone.layers:
        if layer.name == _FIXED:
            return keras.Model(backbone.inputs[0], layer.output), keras.Model(layer.output, backbone.outputs[0])
    return None


@keras_defaults()
def build_classifier(
    image_shape: Sequence[int],
    class_count: int,
    *,
    backbone: "str | keras.Model | None" = None,
    exclusive: bool = True,
) -> keras.Model:
    """An untrained Keras classifier from (N, H, W, C) pixels in 0..255 to (N, class_count) probabilities.

    Args:
        backbone: a name from `docs/methods.md`, a pretrained ResNet such as `hf://timm/resnet18.a1_in1k` or a
            folder of one, or a Keras model from pixels to features. By default `cnn` for images of up to 40 pixels a
            side, and `pooled-b` for larger ones.
        exclusive: softmax if true, one sigmoid per class if false. A single class always gets a sigmoid.

    >>> import cadnn_xai as cx
    >>> cx.build_classifier((28, 28, 1), 4, backbone="mlp").output_shape
    (None, 4)
    """
    require_positive(class_count=class_count)
    images, features = features_of(image_shape, backbone)
    activation = "softmax" if exclusive and class_count > 1 else "sigmoid"
    return keras.Model(images, layers.Dense(class_count, activation=activation, name="classes")(features))
