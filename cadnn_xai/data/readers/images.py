"""Decode image files to the size and channels that a network takes."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from ...errors import InputError, listing, require_choice
from ...io.files import PathLike
from ...io.progress import track
from ...io.storage import allocate

SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp")
RESIZE_METHODS = ("bilinear", "antialiased", "bicubic", "nearest", "crop")
MOST_PIXELS = 120_000_000
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP")
_LARGEST_DEFAULT_SIDE = 192

ImageShape = tuple[int, int, int]


def wanted_shape(shape: Sequence[int | None] | None) -> tuple[int | None, ...]:
    """(H, W, C), with None for each that is left open."""
    if shape is None:
        return (None,) * 3
    sides = list(shape) if isinstance(shape, Iterable) else []
    if len(sides) not in (2, 3) or not all(n is None or (isinstance(n, Integral) and n > 0) for n in sides):
        raise InputError(f"image_shape is {shape!r}. Give height, width and channels, such as [96, 128, 3].")
    return (*sides, None)[:3]


def is_image_file(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and path.is_file()


def natural_order(path: Path) -> list[Any]:
    """Sorts 2.png before 10.png."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", str(path)))]


def find_images(places: Iterable[PathLike]) -> list[Path]:
    """The files given, and the images in or below each folder given."""
    found = []
    for place in map(Path, places):
        if not place.exists():
            raise InputError(f"{place}: does not exist. Give an image or a folder of images.")
        inside = sorted(filter(is_image_file, place.rglob("*")), key=natural_order) if place.is_dir() else [place]
        if not inside:
            raise InputError(f"{place}: holds no images. Files must end in {listing(SUFFIXES)}.")
        found += inside
    return found


def _decoded(path: Path) -> Image.Image:
    """Upright, in 8-bit grey or RGB, with what was transparent on white."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as opened:
            if opened.width * opened.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            image = ImageOps.exif_transpose(opened)
    except Image.DecompressionBombError:
        raise InputError(f"{path}: has more pixels than the limit of {MOST_PIXELS:,}. Scale it down.") from None
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"{path}: cannot be read as an image ({error}). Replace or remove it.") from error
    if image.mode == "F":
        raise InputError(f"{path}: has floating-point pixels, whose range is unknown. Save it with 8 or 16 bits.")
    if image.mode.startswith("I"):  # Pillow would clip 16 bits to 8, not scale them
        return Image.fromarray((np.asarray(image) / 257).round().clip(0, 255).astype(np.uint8))
    grey = image.mode in ("1", "L", "LA")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("L" if grey else "RGB")


def _resized(image: Image.Image, size: tuple[int, int], method: str) -> Image.Image:
    if image.size == size:
        return image
    if method == "crop":
        return ImageOps.fit(image, size, Image.Resampling.BILINEAR)
    if method == "bilinear":  # as Keras's loaders do it; Pillow's own bilinear resize also smooths
        scale = (image.width / size[0], 0, 0, 0, image.height / size[1], 0)
        return image.transform(size, Image.Transform.AFFINE, scale, Image.Resampling.BILINEAR)
    return image.resize(size, Image.Resampling["BILINEAR" if method == "antialiased" else method.upper()])


def read_image(path: Path, shape: Sequence[int], resize: str) -> np.ndarray:
    height, width, channels = shape
    if channels not in (1, 3):
        raise InputError(f"Image files give 1 or 3 channels, but the model takes {channels}. Give arrays from Python.")
    image = _decoded(path).convert("L" if channels == 1 else "RGB")
    return np.asarray(_resized(image, (width, height), resize)).reshape(shape)


def typical_shape(paths: Sequence[Path]) -> ImageShape:
    """The commonest size among some of the images, scaled down to what trains well on a CPU."""
    images = []
    for path in paths[:: max(1, len(paths) // 50)]:
        try:
            image = _decoded(path)
        except InputError:
            continue  # reported with the rest, when all are read
        images.append((image.size, image.mode))
    (width, height), _ = Counter(size for size, _ in images).most_common(1)[0] if images else ((32, 32), 0)
    scale = min(1, _LARGEST_DEFAULT_SIDE / max(width, height))
    return max(1, round(height * scale)), max(1, round(width * scale)), 3 if any(m == "RGB" for _, m in images) else 1


def read_images(paths: Sequence[Path], shape: Sequence[int], resize: str) -> tuple[Any, list[str]]:
    """All the images, on disk if they outgrow memory, and a message for each that cannot be read."""
    require_choice("resize method", resize, RESIZE_METHODS)
    images = allocate((len(paths), *shape), np.uint8)
    problems = []
    for index, path in enumerate(track(paths, "Reading images")):
        try:
            images[index] = read_image(path, shape, resize)
        except InputError as error:
            problems.append(str(error))
    return images, problems
