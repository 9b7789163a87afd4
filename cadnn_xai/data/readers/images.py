"""Find image files, and bring them to the size and channels that a network takes."""

import io
import math
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from ...errors import InputError, listing, require_choice, require_positive, warn
from ...io.files import PathLike
from ...io.progress import track
from ...io.storage import allocate
from ...io.tables import IMAGE_SUFFIXES
from .decoding import (
    DICOM_ADVICE,
    FULL_WHITE,
    KERAS_READINGS,
    MOST_PIXELS,
    ImageFile,
    decoded,
    opened,
    stored_frame,
    white_level_of,
)
from .decoding import require_readable as require_readable

RESIZE_METHODS = ("bilinear", "antialiased", "bicubic", "nearest", "crop", *KERAS_READINGS)
# Such as bicubic-256, for the shorter side, or bicubic-256x256. The centre is then cut out.
_THEN_CROPPED = re.compile(r"(antialiased|bicubic|nearest)-(?P<side>[1-9]\d{0,3})(x(?P<width>[1-9]\d{0,3}))?")
_LARGEST_DEFAULT_SIDE = 192
_MOST_PROBLEMS = 10
# What lies beside images without being one, and what systems leave in folders.
_COMPANIONS = re.compile(
    r".*\.(csv|tsv|txt|md|xlsx|jsonl?|xml|ya?ml|parquet|names|data|cache|zip|owl|owx|ttl|ofn|omn|obo)|README|LICENSE"
)
_SYSTEM_FILES = {"__MACOSX", "Thumbs.db", "desktop.ini"}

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


def _walk(folder: str, skipped: list[str], deepest: float = math.inf, above: tuple[str, ...] = ()) -> Iterator[str]:
    """Links are followed, unless they lead back up. What is no image is added to `skipped`."""
    real = os.path.join(os.path.realpath(folder), "")
    if any(path.startswith(real) for path in above):
        skipped.append(folder)
        return
    names = []
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name[0] == "." or entry.name in _SYSTEM_FILES:
                    continue
                if entry.name.lower().endswith(IMAGE_SUFFIXES) and entry.is_file():
                    names.append(entry.name)
                elif os.path.isdir(entry) and len(above) < deepest:
                    names.append(entry.name + os.sep)
                else:
                    skipped.append(folder + entry.name)
    except OSError as error:
        warn(f"{folder}: cannot be opened ({error.strerror}), so any images in it are skipped. Check its permissions.")
    names.sort(key=_natural_order)
    for name in names:
        yield from _walk(folder + name, skipped, deepest, (*above, real)) if name.endswith(os.sep) else [folder + name]


def images_below(place: Path, deepest: float = math.inf) -> Iterator[str]:
    """The images in or below a folder, or the file itself if it is one, with no word of anything else."""
    if place.is_dir():
        return _walk(os.path.join(place, ""), [], deepest)
    return iter([str(place)] if is_image_file(place) else [])


def _folder_images(folder: Path, in_classes: bool) -> Iterator[str]:
    top, count = os.path.join(folder, ""), 0
    skipped: list[str] = []
    for path in _walk(top, skipped):
        count += 1
        yield path
    names = sorted(path.removeprefix(top) for path in skipped)
    advice = f" Some are DICOM files. {DICOM_ADVICE}" * any(name.lower().endswith(".dcm") for name in names)
    if not count:
        raise InputError(f"{folder}: holds no images. Files must end in {', '.join(IMAGE_SUFFIXES)}.{advice}")
    if odd := [n for n in names if (in_classes and os.sep in n) or not _COMPANIONS.fullmatch(os.path.basename(n))]:
        warn(f"{folder}: {len(odd):,} files are no images that can be read, and are skipped: {listing(odd)}.{advice}")


def walk_images(places: Iterable[PathLike], in_classes: bool = False) -> Iterator[str]:
    """The files given, which need not exist, and the images in or below each folder, listed a folder at a time.

    Other files are warned of, apart from tables and the like. Inside the folders of classes, so are those.
    """
    for place in map(Path, places):
        inside = _folder_images(place, in_classes) if place.is_dir() else [str(place)]
        yield from (path.removeprefix(os.curdir + os.sep) for path in inside)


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


def with_contents(named: Iterable[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
    """Pairs of a name and an image, with each path replaced by its file's bytes."""
    return [(name, Fetched(image) if isinstance(image, str) else image) for name, image in named]


def describe_reading(resize: str) -> str:
    if resize in KERAS_READINGS:
        loader = "image_dataset_from_directory" if resize == "keras" else resize
        return f"as Keras's {loader} reads them, without EXIF rotation or transparency"
    return f"upright, with transparent pixels white, and resized by the method {resize!r}"


def require_resize(method: str) -> None:
    if not _THEN_CROPPED.fullmatch(str(method)):
        require_choice("resize method", method, RESIZE_METHODS)


def size_before_crop(method: str, size: tuple[int, int]) -> tuple[int, int] | None:
    """For a method such as `bicubic-256`, the width and height from which a picture of this size is cropped."""
    if not (parts := _THEN_CROPPED.fullmatch(method)):
        return None
    if parts["width"]:
        return int(parts["width"]), int(parts["side"])
    width, height = (int(int(parts["side"]) * side / min(size)) for side in size)
    return width, height


def resized(image: Image.Image, size: tuple[int, int], method: str) -> np.ndarray:
    """`size` is the width and the height."""
    if larger := size_before_crop(method, image.size):
        if math.prod(larger) > MOST_PIXELS:
            raise InputError(f"A picture of {image.width} by {image.height} is too narrow to resize by {method}.")
        left, top = ((whole - kept) // 2 for whole, kept in zip(larger, size, strict=True))
        whole = Image.fromarray(resized(image, larger, method.partition("-")[0]))
        return np.asarray(whole.crop((left, top, left + size[0], top + size[1])))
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


def _read(path: ImageFile, shape: Sequence[int], resize: str, white_level: Callable[[], int | None]) -> np.ndarray:
    height, width, channels = shape
    if channels not in (1, 3):
        raise InputError(f"Image files give 1 or 3 channels, but the model takes {channels}. Give arrays from Python.")
    image = decoded(path, resize, white_level).convert("L" if channels == 1 else "RGB")
    return resized(image, (width, height), resize).reshape(shape)


def read_image(path: ImageFile, shape: Sequence[int], resize: str, white_level: int | None = None) -> np.ndarray:
    """`white_level` is the stored value that becomes 255, in an image of more than 8 bits."""
    return _read(path, shape, resize, lambda: white_level)


def typical_shape(paths: Sequence[Path], resize: str, largest: int = _LARGEST_DEFAULT_SIDE) -> ImageShape:
    """The commonest size among some of the images, scaled down to what trains well on a CPU."""
    sizes: Counter[tuple[int, int]] = Counter()
    channels = 1
    for path in paths[:: max(1, len(paths) // 50)]:
        try:
            size, orientation = stored_frame(path)
            with opened(path) as image:
                channels = channels if image.mode in ("1", "L", "LA") or image.mode.startswith("I") else 3
        except InputError:
            continue  # reported with the rest, when all are read
        sizes[size[::-1] if orientation in (5, 6, 7, 8) and resize not in KERAS_READINGS else size] += 1
    width, height = sizes.most_common(1)[0][0] if sizes else (32, 32)
    scale = min(1, largest / max(width, height))
    return max(1, round(height * scale)), max(1, round(width * scale)), channels


def _read_all(
    paths: Sequence[Path], shape: Sequence[int], resize: str, white_level: Callable[[], int | None], quiet: bool
) -> tuple[Any, list[str]]:
    require_resize(resize)
    images, problems = allocate((len(paths), *shape), np.uint8), []
    for index, path in enumerate(paths if quiet else track(paths, "Reading images")):
        try:
            images[index] = _read(path, shape, resize, white_level)
        except InputError as error:
            problems.append(str(error))
    return images, problems


def read_images(
    paths: Sequence[Path], shape: Sequence[int], resize: str, white_level: int | None = None
) -> tuple[Any, list[str]]:
    """All the images, on disk if they outgrow memory, and a message for each that cannot be read."""
    return _read_all(paths, shape, resize, lambda: white_level, quiet=False)


def read_set(
    paths: Sequence[Path], shape: Sequence[int | None] | None, resize: str, white_level: int | None, quiet: bool = False
) -> tuple[Any, list[str], int | None]:
    """As `read_images`, with what is not given taken from the images. Also gives the white level that was used."""
    require_positive(white_level=white_level)
    sides: Any = wanted_shape(shape)
    if None in sides:
        sides = [side or usual for side, usual in zip(sides, typical_shape(paths, resize), strict=True)]
    mixed: list[str] = []

    @cache
    def level() -> int | None:
        try:
            return white_level or white_level_of(paths)
        except InputError as error:
            mixed.append(str(error))
            return FULL_WHITE

    images, problems = _read_all(paths, sides, resize, level, quiet)
    if rest := len(problems[_MOST_PROBLEMS:]):
        problems[_MOST_PROBLEMS:] = [f"{rest:,} more images cannot be read."]
    return images, mixed + problems, level() if level.cache_info().currsize else white_level
