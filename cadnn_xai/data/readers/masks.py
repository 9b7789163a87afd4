"""Masks as files and labelling tools store them. Each function makes a grey picture that is not 0 inside the mask."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from ...errors import InputError
from .decoding import MOST_PIXELS, opened


def mask_in_file(path: Path) -> Image.Image:
    """Black and transparent pixels are outside. So is the haze that JPEG leaves around an edge."""
    with opened(path) as image:
        upright, lossy = ImageOps.exif_transpose(image), image.format == "JPEG"
    values = np.asarray(upright if upright.mode.startswith("I") else upright.convert("RGBA"))
    if values.ndim == 3:
        colour, opacity = values[..., :3].max(axis=2), values[..., 3]
        values = opacity if opacity.min() == 0 else colour
    return Image.fromarray((values > (values.max() / 2 if lossy else 0)).astype(np.uint8))


def mask_of_colour(path: Path, colour: Sequence[float]) -> Image.Image:
    with opened(path) as image:
        return Image.fromarray((np.asarray(image.convert("RGB")) == colour).all(axis=2).astype(np.uint8))


@contextmanager
def _decoding(place: str) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{place} has a mask that does not fit its size ({error}). Export it again.") from error


def _sides(size: Any) -> tuple[int, int]:
    first, second = map(int, size)
    if min(first, second) < 1 or first * second > MOST_PIXELS:
        raise ValueError(f"it must have from 1 to {MOST_PIXELS:,} pixels")
    return first, second


def _from_runs(runs: list[int], rows: int, columns: int) -> np.ndarray:
    """Runs of pixels that are outside and inside by turns."""
    if sum(runs) != rows * columns or min(runs) < 0:
        raise ValueError(f"its runs cover {sum(runs):,} of {rows * columns:,} pixels")
    return np.repeat((np.arange(len(runs)) % 2).astype(np.uint8), runs).reshape(rows, columns)


def _unpacked_runs(text: str) -> list[int]:
    """COCO packs a signed number five bits to a character. From the fourth on, it is added to the last but one."""
    runs: list[int] = []
    number = shift = 0
    for code in (ord(letter) - ord("0") for letter in text):
        number, shift = number | (code & 31) << shift, shift + 5
        if shift > 64:
            raise ValueError("a run is too long")
        if not code & 32:
            runs.append(number - (1 << shift if code & 16 else 0) + (runs[-2] if len(runs) > 2 else 0))
            number = shift = 0
    return runs


def coco_mask(counts: Any, size: Any, place: str) -> Image.Image:
    """The runs go down the columns."""
    with _decoding(place):
        height, width = _sides(size)
        runs = _unpacked_runs(counts) if isinstance(counts, str) else list(map(int, counts))
        return Image.fromarray(_from_runs(runs, width, height).T)


def cvat_mask(text: str, frame: Sequence[float], size: Any, place: str) -> Image.Image:
    """The runs go along the rows of `frame`, which is left, top, width and height."""
    with _decoding(place):
        picture, (width, height) = Image.new("L", _sides(size)), _sides(frame[2:])
        inside = _from_runs(list(map(int, text.split(","))), height, width)
        picture.paste(Image.fromarray(inside), (int(frame[0]), int(frame[1])))
        return picture


def brush_mask(packed: Any, size: Any, place: str) -> Image.Image:
    """Label Studio packs RGBA values as a stream of bits: a header, then runs of one value or of several."""
    with _decoding(place):
        width, height = _sides(size)
        bits = io.StringIO("".join(f"{byte:08b}" for byte in bytes(list(packed))))

        def take(count: int) -> int:
            return int(bits.read(count), 2)

        if (total := take(32)) != 4 * width * height:
            raise ValueError(f"it has {total // 4:,} of {width * height:,} pixels")
        value_bits, length_bits = take(5) + 1, [take(4) + 1 for _ in range(4)]
        opacity, start = np.zeros(width * height, np.uint8), 0
        while start < total:
            repeats, length = take(1), take(length_bits[take(2)]) + 1
            for step in [length] if repeats else [1] * length:
                opacity[start // 4 : (start + step) // 4] = take(value_bits) > 0  # each fourth value
                start += step
        return Image.fromarray(opacity.reshape(height, width))
