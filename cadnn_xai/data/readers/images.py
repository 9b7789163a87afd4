"""Decode image files to the size and channels that a network takes."""

import io
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps

from ...errors import InputError, listing, require_choice, warn
from ...io.files import PathLike
from ...io.progress import log, track
from ...io.storage import allocate
from ...io.tables import IMAGE_SUFFIXES

# These read a file as `image_dataset_from_directory` and `load_img` do: unturned, and with transparency dropped.
KERAS_READINGS = ("keras", "load_img")
RESIZE_METHODS = ("bilinear", "antialiased", "bicubic", "nearest", "crop", *KERAS_READINGS)
MOST_PIXELS = 120_000_000
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "JPEG2000", "PPM")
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
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".") and path.is_file()


def _natural_order(name: str) -> str:
    """Sorts 2.png before 10.png. It is one string, since a folder may hold millions of names."""
    return re.sub(r"\d+", lambda digits: f"\0{chr(len(number := str(int(digits[0]))))}{number}", name)


def _images_below(folder: str) -> Iterator[str]:
    names = []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    names.append(entry.name + os.sep)
                elif entry.name.lower().endswith(IMAGE_SUFFIXES) and entry.name[0] != "." and entry.is_file():
                    names.append(entry.name)
    except PermissionError:
        warn(f"{folder}: cannot be opened, so any images in it are skipped. Check its permissions.")
    names.sort(key=_natural_order)
    for name in names:
        yield from _images_below(folder + name) if name.endswith(os.sep) else [folder + name]


def walk_images(places: Iterable[PathLike]) -> Iterator[str]:
    """The files given, which need not exist, and the images in or below each folder, listed a folder at a time."""
    for place in map(Path, places):
        inside = _images_below(os.path.join(place, "")) if place.is_dir() else iter([str(place)])
        if (first := next(inside, None)) is None:
            raise InputError(f"{place}: holds no images. Files must end in {listing(IMAGE_SUFFIXES)}.")
        yield from (path.removeprefix(os.curdir + os.sep) for path in chain([first], inside))


def as_places(images: Any, must_exist: bool = True) -> Any:
    """One path as a list, and other images as they are. A list is checked for wrong paths and empty folders."""
    places = [images] if isinstance(images, str | os.PathLike) else images
    if not isinstance(places, Iterable) and not hasattr(places, "shape"):
        raise InputError(f"Give image files, folders or arrays, but this is of type {type(places).__name__}.")
    for place in places if isinstance(places, Sequence) else ():
        if isinstance(place, str | os.PathLike):
            if must_exist and not os.path.exists(place):
                raise InputError(f"{place}: does not exist. Give an image or a folder of images.")
            next(walk_images([place]))
    return places


def find_images(places: Sequence[PathLike]) -> list[Path]:
    return list(map(Path, walk_images(as_places(places))))


class Fetched(io.BytesIO):
    """A file's bytes under its name, for a machine that cannot see the file."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._error: OSError | None = None
        try:
            super().__init__(Path(path).read_bytes())
        except OSError as error:
            self._error = error

    def __str__(self) -> str:
        return self._path

    def read(self, size: int | None = -1, /) -> bytes:
        if self._error:
            raise self._error
        return super().read(size)


ImageFile = PathLike | Fetched


def with_contents(named: Iterable[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
    """Pairs of a name and an image, with each path replaced by its file's bytes."""
    return [(name, Fetched(image) if isinstance(image, str) else image) for name, image in named]


def describe_reading(resize: str) -> str:
    if resize in KERAS_READINGS:
        loader = "image_dataset_from_directory" if resize == "keras" else resize
        return f"as Keras's {loader} reads them, without EXIF rotation or transparency"
    return f"upright, with transparent pixels white, and resized by the method {resize!r}"


def _opened(path: ImageFile, resize: str) -> tuple[Image.Image, bool]:
    """With whether its EXIF tag turned it."""
    try:
        with Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            image.load()
            turned = resize not in KERAS_READINGS and image.getexif().get(ExifTags.Base.Orientation) in range(2, 9)
            return ImageOps.exif_transpose(image) if turned else image, turned
    except Image.DecompressionBombError:
        raise InputError(f"{path}: has more pixels than the limit of {MOST_PIXELS:,}. Scale it down.") from None
    except Exception as error:  # Pillow's decoders raise many types on a damaged file
        unknown = isinstance(error, Image.UnidentifiedImageError)
        cause = f"it is none of {listing(_FORMATS)}" if unknown else getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read as an image ({cause}). Replace or remove it.") from error


def _decoded(path: ImageFile, resize: str) -> tuple[Image.Image, bool]:
    """In 8-bit grey or RGB, and whether Keras's loaders would see another picture."""
    image, differs = _opened(path, resize)
    if image.mode == "F":
        raise InputError(f"{path}: has floating-point pixels, whose range is unknown. Save it with 8 or 16 bits.")
    if image.mode.startswith("I") and resize != "load_img":  # Pillow would clip 16 bits to 8, not scale them
        pixels = np.asarray(image) // 256 if resize == "keras" else (np.asarray(image) / 257).round()
        return Image.fromarray(pixels.clip(0, 255).astype(np.uint8)), differs
    mode = "L" if image.mode in ("1", "L", "LA") or image.mode.startswith("I") else "RGB"
    if image.has_transparency_data:
        image = image.convert("RGBA")
        if resize not in KERAS_READINGS and np.asarray(image.getchannel("A")).min() < 255:
            image, differs = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image), True
    return image.convert(mode), differs


def _resized(image: Image.Image, size: tuple[int, int], method: str) -> np.ndarray:
    if image.size == size:
        return np.asarray(image)
    if method == "crop":
        return np.asarray(ImageOps.fit(image, size, Image.Resampling.BILINEAR))
    if method in ("bilinear", "keras"):  # as TensorFlow does it; Pillow's own bilinear resize also smooths
        scale = (image.width / size[0], 0, 0, 0, image.height / size[1], 0)
        bands = [band.convert("F") for band in image.split()] if method == "keras" else [image]  # 8 bits round down
        scaled = [band.transform(size, Image.Transform.AFFINE, scale, Image.Resampling.BILINEAR) for band in bands]
        return np.dstack(list(map(np.asarray, scaled))).round().astype(np.uint8)
    name = {"antialiased": "bilinear", "load_img": "nearest"}.get(method, method)
    return np.asarray(image.resize(size, Image.Resampling[name.upper()]))


def _read(path: ImageFile, shape: Sequence[int], resize: str) -> tuple[np.ndarray, bool]:
    height, width, channels = shape
    if channels not in (1, 3):
        raise InputError(f"Image files give 1 or 3 channels, but the model takes {channels}. Give arrays from Python.")
    image, differs = _decoded(path, resize)
    return _resized(image.convert("L" if channels == 1 else "RGB"), (width, height), resize).reshape(shape), differs


def read_image(path: ImageFile, shape: Sequence[int], resize: str) -> np.ndarray:
    return _read(path, shape, resize)[0]


def scaled_boxes(boxes: Sequence[Sequence[float]], path: Path, shape: Sequence[int], resize: str) -> np.ndarray:
    """Boxes that were drawn on the upright picture, in the pixels that `read_image` gives."""
    corners = np.reshape(np.array(boxes, float), (-1, 2, 2))
    with Image.open(path, formats=_FORMATS) as image:
        size, turn = np.array(image.size), image.getexif().get(ExifTags.Base.Orientation)
    transposed = turn in (5, 6, 7, 8)
    if resize in KERAS_READINGS:  # the picture stays as it is stored, so the boxes are turned back
        corners = corners[..., ::-1] if transposed else corners
        corners = np.sort(np.where([turn in (2, 3, 7, 8), turn in (3, 4, 6, 7)], size - corners, corners), axis=1)
    elif transposed:
        size = size[::-1]
    target = np.array([shape[1], shape[0]])
    scale = (target / size).max() if resize == "crop" else target / size
    return ((corners - size / 2) * scale + target / 2).clip(0, target).reshape(-1, 4)


def typical_shape(paths: Sequence[Path], resize: str) -> ImageShape:
    """The commonest size among some of the images, scaled down to what trains well on a CPU."""
    images = []
    for path in paths[:: max(1, len(paths) // 50)]:
        try:
            image = _decoded(path, resize)[0]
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
    problems, differing = [], 0
    for index, path in enumerate(track(paths, "Reading images")):
        try:
            images[index], differs = _read(path, shape, resize)
            differing += differs
        except InputError as error:
            problems.append(str(error))
    if differing:
        log.info(
            "%s images were turned upright by their EXIF tag, or had transparent pixels made white. Keras's loaders do "
            "neither: for a model that was trained with them, use --resize keras or load_img",
            f"{differing:,}",
        )
    return images, problems
