"""Repeat a Hugging Face image processor, without it. There are many kinds, so it is tried rather than read."""

from typing import Any

import numpy as np
from PIL import Image

from ...data.readers.images import resized
from ...errors import InputError
from ..original import Published

_FILTERS = ("antialiased", "bicubic", "nearest")
_TOLERATED_LEVELS = 0.5  # torchvision rounds a little otherwise than Pillow


def _processed(processor: Any, picture: Image.Image) -> np.ndarray:
    return np.asarray(processor(picture, return_tensors="pt")["pixel_values"][0], np.float32).transpose(1, 2, 0)


def _readings(processor: Any, size: tuple[int, int]) -> list[str]:
    """The resize methods that its settings could stand for."""
    settings = processor.to_dict()
    stated = [side for side in dict(settings.get("size") or {}).values() if isinstance(side, int)]
    sides = dict.fromkeys([*stated, min(size), int(min(size) / (settings.get("crop_pct") or 1))])
    endings = ["", *(f"-{side}" for side in sides), *(f"-{side}x{side}" for side in sides)]
    return [name + ending for name in _FILTERS for ending in endings]


def published_by(name: str, processor: Any) -> Published:
    black, *primaries = (
        _processed(processor, Image.new("RGB", (320, 240), c)) for c in ("#000", "#f00", "#0f0", "#00f")
    )
    size, offsets = (black.shape[0], black.shape[1]), black.mean(axis=(0, 1), dtype=float)
    gains = np.stack([picture.mean(axis=(0, 1), dtype=float) - offsets for picture in primaries]) / 255
    channels = np.abs(gains).argmax(axis=0).tolist()
    factors = gains[channels, range(len(channels))]
    coarse = Image.fromarray(np.random.default_rng(0).integers(256, size=(83, 131, 3), dtype=np.uint8))
    picture = coarse.resize((523, 331), Image.Resampling.NEAREST)
    if (expected := _processed(processor, picture)).shape == black.shape:
        for method in _readings(processor, size):
            ours = resized(picture, size[::-1], method)[..., channels]
            if np.abs(ours - (expected - offsets) / factors).mean() < _TOLERATED_LEVELS:
                return Published(size, method, channels, factors.astype(np.float32), offsets.astype(np.float32))
    raise InputError(
        f"{name}: its {type(processor).__name__} does more than resize, crop and scale, so it cannot be repeated. "
        "Prepare the images yourself, and give the model from Python."
    )
