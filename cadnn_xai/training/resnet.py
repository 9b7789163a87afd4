"""A published ResNet (He et al., 2016) in built-in Keras layers, so that what is saved needs no other package."""

from typing import Any

import numpy as np
from keras import layers

from ..errors import InputError
from .pretrained import Pretrained

PREFIX = "pretrained_"
_EPSILON = 1e-5


def _tensor(source: Pretrained, key: str) -> np.ndarray:
    if key not in source.tensors:
        raise InputError(f"{source.name}: its weights lack {key}, which a plain ResNet has. Fetch it again.")
    return source.tensors[key]


def _normalised_convolution(x: Any, source: Pretrained, keys: tuple[str, str], stride: int, frozen: bool) -> Any:
    name = PREFIX + keys[0].replace(".", "_")
    kernel = _tensor(source, f"{keys[0]}.weight").T.swapaxes(0, 1)
    norm = [_tensor(source, f"{keys[1]}.{part}") for part in ("weight", "bias", "running_mean", "running_var")]
    if kernel.ndim != 4 or kernel.shape[2] != x.shape[-1] or {part.shape for part in norm} != {kernel.shape[3:]}:
        raise InputError(f"{source.name}: {keys[0]} has another shape than in a plain ResNet. Use another backbone.")
    size = kernel.shape[0]
    if stride > 1 and size > 1:  # with a stride, Keras's "same" pads one side more, and PyTorch pads both alike
        x = layers.ZeroPadding2D(size // 2, name=f"{name}_padded")(x)
    convolution = layers.Conv2D(
        kernel.shape[3],
        size,
        strides=stride,
        padding="valid" if stride > 1 else "same",
        use_bias=frozen,
        kernel_initializer="zeros",
        trainable=not frozen,
        name=name,
    )
    x = convolution(x)
    if frozen:  # a fixed normalisation folds into the kernel, which saves a pass over the feature map
        gain, bias, mean, variance = norm
        scale = gain / np.sqrt(variance + _EPSILON)
        convolution.set_weights([kernel * scale, bias - mean * scale])
        return x
    normalisation = layers.BatchNormalization(momentum=0.9, epsilon=_EPSILON, name=f"{name}_norm")
    x = normalisation(x)
    convolution.set_weights([kernel])
    normalisation.set_weights(norm)
    return x


def _block(x: Any, source: Pretrained, key: str, stride: int, frozen: bool) -> Any:
    """A basic block has two convolutions and a bottleneck has three. The first 3 x 3 one takes the stride."""
    name = PREFIX + key.replace(".", "_")
    depth = 3 if f"{key}.conv3.weight" in source.tensors else 2
    shortcut = x
    if stride > 1 or f"{key}.downsample.0.weight" in source.tensors:
        shortcut = _normalised_convolution(x, source, (f"{key}.downsample.0", f"{key}.downsample.1"), stride, frozen)
    for number in range(1, depth + 1):
        keys = (f"{key}.conv{number}", f"{key}.bn{number}")
        x = _normalised_convolution(x, source, keys, stride if number == depth - 1 else 1, frozen)
        if number < depth:
            x = layers.ReLU(name=f"{name}_relu{number}")(x)
    return layers.ReLU(name=name)(layers.Add(name=f"{name}_sum")([x, shortcut]))


def resnet_stages(images: Any, source: Pretrained, stages: int, frozen_stages: int) -> list[Any]:
    """The feature map after each of the first `stages`, from pixels in 0..255. The stem goes with the first stage."""
    if images.shape[-1] not in (1, 3):
        raise InputError(f"{source.name}: takes grey or colour images, but these have {images.shape[-1]} channels.")
    x = layers.Concatenate(name="as_colour")([images] * 3) if images.shape[-1] == 1 else images
    mean, deviation = np.array(source.mean), np.array(source.deviation)
    x = layers.Normalization(mean=(255 * mean).tolist(), variance=((255 * deviation) ** 2).tolist(), name="scaled")(x)
    x = layers.ReLU(name=f"{PREFIX}stem")(_normalised_convolution(x, source, ("conv1", "bn1"), 2, frozen_stages > 0))
    x = layers.MaxPooling2D(3, 2, name=f"{PREFIX}pool")(layers.ZeroPadding2D(1, name=f"{PREFIX}stem_padded")(x))
    maps = []
    for stage in range(1, stages + 1):
        blocks = {key.split(".")[1] for key in source.tensors if key.startswith(f"layer{stage}.")}
        for block in range(max(1, len(blocks))):
            x = _block(x, source, f"layer{stage}.{block}", 2 if stage > 1 and block == 0 else 1, stage <= frozen_stages)
        maps.append(x)
    return maps
