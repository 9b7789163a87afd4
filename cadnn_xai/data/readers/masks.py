"""Masks as files and labelling tools store them. Each function makes a grey picture that is not 0 inside the mask."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from .decoding import opened


def mask_in_file(path: Path) -> Image.Image:
    """Black and transparent pixels are outside. So is the haze that JPEG leaves around an edge."""
    with opened(path) as image:
        upright, lossy = ImageOps.exif_transpose(image), image.format == "JPEG"
    values = np.asarray(upright if upright.mode.startswith("I") else upright.convert("RGBA"))
    if values.ndim == 3:
        colour, opacity = values[..., :3].max(axis=2), values[..., 3]
        values = opacity if opacity.min() == 0 else colour
    return Image.fromarray((values > (values.max() / 2 if lossy else 0)).astype(np.uint8))
