"""Fetch a published ResNet and read its weights. They come as safetensors, a format that holds no code."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..backends.pixel_scales import IMAGENET_DEVIATION, IMAGENET_MEAN
from ..errors import InputError
from ..io.files import read_bytes

HUB = "hf://"
_CONFIG, _PREPROCESSOR, _WEIGHTS = "config.json", "preprocessor_config.json", "model.safetensors"
EXAMPLE = f"{HUB}timm/resnet18.a1_in1k"
# Variants such as resnetblur50 have the same weights and other arithmetic, so only the name tells them apart.
_TIMM_RESNETS = re.compile(r"resnet(18|26|34|50|101|152)|wide_resnet(50|101)_2")
_FROM_TRANSFORMERS = (
    (r"^resnet\.", ""),
    (r"^embedder\.embedder\.convolution", "conv1"),
    (r"^embedder\.embedder\.normalization", "bn1"),
    (r"^encoder\.stages\.(\d)\.layers", lambda found: f"layer{int(found[1]) + 1}"),
    (r"layer\.(\d)\.convolution", lambda found: f"conv{int(found[1]) + 1}"),
    (r"layer\.(\d)\.normalization", lambda found: f"bn{int(found[1]) + 1}"),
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


def is_pretrained(name: str) -> bool:
    return name.startswith(HUB) or Path(name).is_dir()


def _file(name: str, file: str) -> Path:
    if not name.startswith(HUB):
        if not (Path(name) / file).is_file():
            raise InputError(f"{name}: has no {file}. A backbone's folder holds {_CONFIG} and {_WEIGHTS}.")
        return Path(name) / file
    import huggingface_hub

    repository, _, revision = name.removeprefix(HUB).partition("@")
    try:
        return Path(huggingface_hub.hf_hub_download(repository, file, revision=revision or None))
    except Exception as error:  # its own types, and those of whichever HTTP library it uses
        raise InputError(
            f"{name}: its {file} cannot be fetched from Hugging Face. Check the connection and the name, which looks "
            f"like {EXAMPLE}, or give a folder that holds {_CONFIG} and {_WEIGHTS}. "
            f"(The client said: {' '.join(str(error).split())[:200]})"
        ) from error


def _is_plain_resnet(config: dict[str, Any]) -> bool:
    if config.get("model_type") == "resnet":
        strides_differ = config.get("downsample_in_first_stage") or config.get("downsample_in_bottleneck")
        return config.get("hidden_act", "relu") == "relu" and not strides_differ
    return bool(_TIMM_RESNETS.fullmatch(str(config.get("architecture")))) and not config.get("model_args")


def _has_preprocessor(name: str) -> bool:
    from huggingface_hub.errors import EntryNotFoundError

    if not name.startswith(HUB):
        return (Path(name) / _PREPROCESSOR).is_file()
    try:
        return bool(_file(name, _PREPROCESSOR))
    except InputError as error:
        # A hub that cannot be reached raises a kind of this too, which is also a FileNotFoundError.
        if isinstance(error.__cause__, EntryNotFoundError) and not isinstance(error.__cause__, FileNotFoundError):
            return False
        raise


def _from_preprocessor(stated: dict[str, Any]) -> np.ndarray:
    """The mean and deviation of pixels in 0..1 that have the effect of a Hugging Face image processor."""
    given = stated.get("image_mean", IMAGENET_MEAN), stated.get("image_std", IMAGENET_DEVIATION)
    statistics = [
        np.broadcast_to(np.array(part, float), 3) for part in (given if stated.get("do_normalize", True) else (0, 1))
    ]
    factor = stated.get("rescale_factor", 1 / 255) if stated.get("do_rescale", True) else 1
    return np.asarray(np.array(statistics) / (255 * factor))


def _pixel_statistics(name: str) -> tuple[tuple[float, ...], tuple[float, ...]]:
    path = _file(name, _CONFIG)
    try:
        config = json.loads(read_bytes(path, 16 << 20))
        stated = config.get("pretrained_cfg", {})
        red_green_blue = np.array([stated.get("mean", IMAGENET_MEAN), stated.get("std", IMAGENET_DEVIATION)], float)
        if "mean" not in stated and _is_plain_resnet(config) and _has_preprocessor(name):
            path = _file(name, _PREPROCESSOR)
            red_green_blue = _from_preprocessor(json.loads(read_bytes(path, 16 << 20)))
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
    path = _file(name, _WEIGHTS)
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
