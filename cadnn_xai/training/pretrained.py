"""Fetch a published ResNet and read its weights. They come as safetensors, a format that holds no code."""

import hashlib
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..backends.hub import CONFIG, HUB, PREPROCESSOR, WEIGHTS, optional_file, published_file, read_settings
from ..backends.pixel_scales import IMAGENET_DEVIATION, IMAGENET_MEAN
from ..errors import InputError
from ..io.files import read_bytes

EXAMPLE = f"{HUB}timm/resnet18.a1_in1k"
# Variants such as resnetblur50 have the same weights and other arithmetic, so only the name tells them apart.
_TIMM_RESNETS = re.compile(r"resnet(18|26|34|50|101|152)|wide_resnet(50|101)_2")
_FROM_TRANSFORMERS = (
    (r"^resnet\.", ""),
    (r"^embedder\.embedder\.convolution", "conv1"),
    (r"^embedder\.embedder\.normalization", "bn1"),
    (r"^encoder\.stages\.(\d)\.layers", lambda match: f"layer{int(match[1]) + 1}"),
    (r"layer\.(\d)\.convolution", lambda match: f"conv{int(match[1]) + 1}"),
    (r"layer\.(\d)\.normalization", lambda match: f"bn{int(match[1]) + 1}"),
    (r"shortcut\.convolution", "downsample.0"),
    (r"shortcut\.normalization", "downsample.1"),
)


@dataclass(frozen=True)
class Pretrained:
    """`tensors` have timm's names and layout. `mean` and `deviation` standardise pixels in 0..1."""

    name: str
    tensors: dict[str, np.ndarray]
    mean: tuple[float, ...]
    deviation: tuple[float, ...]
    sha256: str


def _is_plain_resnet(config: dict[str, Any]) -> bool:
    if config.get("model_type") == "resnet":
        strides_differ = config.get("downsample_in_first_stage") or config.get("downsample_in_bottleneck")
        return config.get("hidden_act", "relu") == "relu" and not strides_differ
    return bool(_TIMM_RESNETS.fullmatch(str(config.get("architecture")))) and not config.get("model_args")


def is_built_in_keras(name: str) -> bool:
    """Or is refused here, as timm's other models are, which only timm can run."""
    config = read_settings(published_file(name, CONFIG))
    return "model_type" not in config or _is_plain_resnet(config)


def _from_preprocessor(stated: dict[str, Any]) -> np.ndarray:
    """The mean and deviation of pixels in 0..1 that have the effect of a Hugging Face image processor."""
    given = stated.get("image_mean", IMAGENET_MEAN), stated.get("image_std", IMAGENET_DEVIATION)
    statistics = [
        np.broadcast_to(np.array(part, float), 3) for part in (given if stated.get("do_normalize", True) else (0, 1))
    ]
    factor = stated.get("rescale_factor", 1 / 255) if stated.get("do_rescale", True) else 1
    return np.asarray(np.array(statistics) / (255 * factor))


def _pixel_statistics(name: str) -> tuple[tuple[float, ...], tuple[float, ...]]:
    path = published_file(name, CONFIG)
    try:
        config = read_settings(path)
        stated = config.get("pretrained_cfg", {})
        red_green_blue = np.array([stated.get("mean", IMAGENET_MEAN), stated.get("std", IMAGENET_DEVIATION)], float)
        if "mean" not in stated and _is_plain_resnet(config) and (beside := optional_file(name, PREPROCESSOR)):
            path = beside
            red_green_blue = _from_preprocessor(read_settings(path))
        mean, deviation = red_green_blue.reshape(2, 3).tolist()
    except InputError:
        raise
    except (ValueError, AttributeError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: is cut short, or is not a colour model's configuration. Fetch it again.") from error
    if not _is_plain_resnet(config):
        kind = config.get("architecture") or config.get("model_type") or "unnamed"
        raise InputError(
            f"{name}: its architecture ({kind}) is not a plain ResNet. Use one such as {EXAMPLE}, or build the "
            "model in Keras and give that as the backbone."
        )
    return tuple(mean), tuple(deviation)


def _timm_name(key: str) -> str:
    for pattern, replacement in _FROM_TRANSFORMERS:
        key = re.sub(pattern, replacement, key)
    return key


def read_pretrained(name: str) -> Pretrained:
    """`name` is `hf://OWNER/MODEL`, perhaps with `@REVISION`, or a folder. Only the former opens a connection."""
    import safetensors.numpy

    mean, deviation = _pixel_statistics(name)
    path = published_file(name, WEIGHTS)
    content = read_bytes(path, 1 << 30)
    try:
        tensors = safetensors.numpy.load(content)
    except safetensors.SafetensorError as error:
        raise InputError(
            f"{path}: is cut short, or is not a safetensors file. Fetch it again; a Git clone needs `git lfs pull`."
        ) from error
    except KeyError as error:
        raise InputError(f"{path}: holds numbers of type {error}. Save the weights as float32.") from error
    floats = {_timm_name(key): tensor.astype(np.float32) for key, tensor in tensors.items()}
    return Pretrained(name, floats, mean, deviation, hashlib.sha256(content).hexdigest())
