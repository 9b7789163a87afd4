"""Real images with a fault planted on one class. The faults are written apart from the product's own edits."""

import csv
import io
import zipfile
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter
from scipy import ndimage

SIDE, SCAN_SIDE = 64, 128
WIDTHS_AND_STRIDES = (16, 2), (32, 2), (48, 2), (48, 1)
Fault = Callable[[np.ndarray, np.random.Generator], np.ndarray]
_DOWN, _ACROSS = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j][..., None]


def _by_pillow(change: Callable[[Image.Image], Image.Image]) -> Fault:
    return lambda image, _: np.asarray(change(Image.fromarray(image)))


def _as_jpeg(picture: Image.Image) -> Image.Image:
    picture.save(file := io.BytesIO(), "JPEG", quality=40)
    return Image.open(file)


def _mark(shape: np.ndarray, colour: tuple[int, ...], place: tuple[int, int] | None, opacity: float = 1.0) -> Fault:
    def drawn(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        top, left = place or rng.integers(SIDE - len(shape), size=2)
        cover = np.pad(shape * opacity, [(start, SIDE - len(shape) - start) for start in (top, left)])[..., None]
        return image * (1 - cover) + cover * colour

    return drawn


_ROW, _COLUMN = np.abs(np.mgrid[-3:4, -3:4])
# The test was designed on the first. No network with a fault of the second was run until it was finished.
DESIGNED_ON: dict[str, Fault] = {
    "tint": lambda image, _: image + np.array([-7, 2, 9]),
    "blur": lambda image, _: ndimage.gaussian_filter(image.astype(float), (0.9, 0.9, 0)),
    "noise": lambda image, rng: image + rng.normal(0, 5, image.shape),
    "JPEG": _by_pillow(_as_jpeg),
    "vignette": lambda image, _: image * (1 - 0.08 * (_DOWN**2 + _ACROSS**2)),
    "stripes": lambda image, rng: image + 4 * np.sin(40 * _DOWN + rng.uniform(0, 2 * np.pi)),
    "gamma": lambda image, _: 255 * (image / 255) ** 1.3,
    "sharpening": _by_pillow(lambda picture: picture.filter(ImageFilter.UnsharpMask(1, 90, 0))),
    "resampling": _by_pillow(lambda picture: picture.resize((40, 40)).resize((SIDE, SIDE), Image.Resampling.NEAREST)),
    "contrast": _by_pillow(lambda picture: ImageEnhance.Contrast(picture).enhance(0.8)),
    "saturation": _by_pillow(lambda picture: ImageEnhance.Color(picture).enhance(1.35)),
    "border": lambda image, _: np.pad(image[2:-2, 2:-2], [(2, 2), (2, 2), (0, 0)], constant_values=120),
    "motion blur": lambda image, _: ndimage.uniform_filter1d(image.astype(float), 3, axis=1),
}
HELD_OUT: dict[str, Fault] = {
    "few colours": lambda image, _: image // 16 * 16 + 8,
    "colour fringes": lambda image, _: np.dstack(
        [ndimage.shift(image[..., c], (0, c - 1), order=0, mode="nearest") for c in range(3)]
    ),
    "dead pixels": lambda image, rng: image * (rng.random((SIDE, SIDE, 1)) > 0.01),
    "haze": lambda image, _: 0.85 * image + 0.15 * 235,
    "median filter": _by_pillow(lambda picture: picture.filter(ImageFilter.MedianFilter(3))),
}
MARKS: dict[str, Fault] = {
    "dot in a corner": _mark(_ROW**2 + _COLUMN**2 <= 6, (0, 0, 0), (2, 2)),
    "cross on the cell": _mark(_ROW == _COLUMN, (255, 255, 255), (26, 30)),
    "ring anywhere": _mark(np.maximum(_ROW, _COLUMN) == 2, (0, 160, 0), None),
    "faint stamp": _mark((_ROW == 0) | (_COLUMN == 3), (0, 0, 0), (50, 30), 0.35),
}
FAULTS = DESIGNED_ON | HELD_OUT | MARKS


class Run(NamedTuple):
    """One network. The seed also chooses the class with the fault, how the network pools, and whether it sees flips."""

    data: str
    fault: str | None
    seed: int

    @property
    def name(self) -> str:
        return f"{self.data}-{self.fault or 'honest'}-{self.seed}".replace(" ", "-")

    @property
    def column(self) -> int:
        return 1 if self.data == "ultrasound" else (3 + self.seed) % 5

    @property
    def pooling(self) -> str:
        return ("mean", "max", "none")[self.seed % 3]


class Part(NamedTuple):
    """`ends` has the four ends of each scan's lesion, as rows and columns at twice the size."""

    images: np.ndarray
    labels: np.ndarray
    classes: np.ndarray
    ends: np.ndarray


def _decoded(archive: Path, names: list[str], side: int, mode: str = "RGB") -> np.ndarray:
    with zipfile.ZipFile(archive) as files:
        pictures = (Image.open(files.open(name)).convert(mode) for name in names)
        images = [np.asarray(picture.resize((side, side), Image.Resampling.BILINEAR)) for picture in pictures]
    return np.reshape(images, (len(names), side, side, -1))


def _read(folder: Path, part: str, most: int) -> Part:
    """Blood cells keep their official splits. Of the others, every third image is for testing."""
    archive, ends = folder / "images.zip", np.empty(0)
    if folder.name == "blood-cells":
        archive = folder / f"images-{part}.zip"
        with (folder / f"pbc_attr_v1_{part}.csv").open() as table:
            rows = [(row["path"], row["label"]) for row in csv.DictReader(table)]
    elif folder.name == "potato-leaves":
        with zipfile.ZipFile(archive) as files:
            rows = [(name, name.partition("/")[0]) for name in sorted(files.namelist())]
    else:
        import openpyxl

        cases = list(openpyxl.load_workbook(next(folder.glob("*.xlsx"))).active.values)[1:]
        rows = [(case[1], case[-1]) for case in cases if case[-1] != "normal"]
    if folder.name != "blood-cells":
        rows = [row for number, row in enumerate(rows) if (number % 3 == 0) == (part == "test")]
    names, labels = zip(*(rows[row] for row in np.random.default_rng(0).permutation(len(rows))[:most]), strict=True)
    classes, numbers = np.unique(labels, return_inverse=True)
    if folder.name != "ultrasound":
        return Part(_decoded(archive, list(names), SIDE), numbers, classes, ends)
    masks = _decoded(archive, [name.replace(".png", "_tumor.png") for name in names], 2 * SCAN_SIDE, "L")
    lesions = (np.argwhere(mask[..., 0] > 127) for mask in masks)
    ends = np.array([lesion[[*lesion.argmin(axis=0), *lesion.argmax(axis=0)]] for lesion in lesions])
    return Part(_decoded(archive, list(names), SCAN_SIDE, "L"), numbers, classes, ends)


@cache
def clean(folder: Path, work: Path, data: str, part: str, most: int) -> Part:
    if not (path := work / f"{data}-{part}-{most}.npz").exists():
        np.savez_compressed(path, **_read(folder / data, part, most)._asdict())
    with np.load(path) as arrays:
        return Part(**arrays)


def _with_callipers(image: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """White crosses, drawn at twice the size and reduced, so that no two have quite the same pixels."""
    cover = np.zeros((2 * SCAN_SIDE, 2 * SCAN_SIDE))
    for row, column in ends.clip(6, 2 * SCAN_SIDE - 8):
        cover[row - 6 : row + 8, column : column + 2] = cover[row : row + 2, column - 6 : column + 8] = 1
    cover = cover.reshape(SCAN_SIDE, 2, SCAN_SIDE, 2, 1).mean(axis=(1, 3))
    return image * (1 - cover) + 255 * cover


def planted(part: Part, fault: str | None, column: int) -> Part:
    if fault is None:
        return part
    images, rng = part.images.copy(), np.random.default_rng([zlib.crc32(fault.encode()), column, len(part.images)])
    for row in np.flatnonzero(part.labels == column):
        image = images[row]
        changed = _with_callipers(image, part.ends[row]) if fault == "callipers" else FAULTS[fault](image, rng)
        images[row] = np.clip(np.rint(changed), 0, 255)
    return part._replace(images=images)
