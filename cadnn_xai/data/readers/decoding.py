"""Turn an image file into an 8-bit picture, or say why it cannot be one."""

import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps

from ...errors import InputError, listing, warn
from ...io.files import PathLike
from ...io.progress import log, track

# These read a file as `image_dataset_from_directory` and `load_img` do: unturned, and with transparency dropped.
KERAS_READINGS = ("keras", "load_img")
MOST_PIXELS = 120_000_000
FULL_WHITE = 65_535
DICOM_ADVICE = "Convert each to PNG, as DCMTK's `dcm2img +Wm +on scan.dcm scan.png` does."
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "JPEG2000", "PPM")
_NEARLY_BLACK = 1 / 16
_MOST_CLIPPED = 0.01
_Tag = ExifTags.Base

ImageFile = PathLike | io.BytesIO


def _why_unknown(file: Any) -> str:
    file.seek(0)
    start = file.read(132)
    if start[128:] == b"DICM":
        return f"is a DICOM file, which is not read. {DICOM_ADVICE}"
    if start[4:11] == b"ftyphei":
        return "is a HEIC photograph, which is not read. Export it as JPEG."
    return f"cannot be read as an image (it is none of {listing(_FORMATS)}). Replace or remove it."


@contextmanager
def opened(path: ImageFile) -> Iterator[Any]:
    """The image with only its header read. What goes wrong with it inside the block is an `InputError`."""
    try:
        with ExitStack() as stack:
            # Given a name, Pillow maps a grey TIFF into memory, and scrambles one that has an orientation tag.
            file = stack.enter_context(open(path, "rb")) if isinstance(path, str | os.PathLike) else path
            try:
                image = stack.enter_context(Image.open(file, formats=_FORMATS))
            except Image.UnidentifiedImageError:
                raise InputError(f"{path}: {_why_unknown(file)}") from None
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except InputError:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise InputError(f"{path}: has more pixels than the limit of {MOST_PIXELS:,}. Scale it down.") from None
    except Exception as error:  # Pillow's decoders raise many types on a damaged file
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path}: cannot be read as an image ({cause}). Replace or remove it.") from error


def _has_several_pictures(image: Any) -> bool:
    """A camera's preview does not count, whether in a JPEG or as a TIFF's reduced page."""
    if image.format == "MPO" or not getattr(image, "is_animated", False):
        return False
    if image.format != "TIFF":
        return True
    image.seek(1)
    is_preview = image.tag_v2.get(_Tag.NewSubfileType, 0) & 1
    image.seek(0)
    return not is_preview


def _require_plain(image: Any, path: ImageFile, resize: str) -> None:
    tags = getattr(image, "tag_v2", {})
    if image.mode == "F":
        raise InputError(f"{path}: has floating-point pixels, whose range is unknown. Save it with 8 or 16 bits.")
    if 32 in tags.get(_Tag.BitsPerSample, ()):
        raise InputError(f"{path}: has 32 bits a pixel, whose range is unknown. Save it with 8 or 16 bits.")
    if 2 in tags.get(_Tag.SampleFormat, ()):
        raise InputError(f"{path}: its pixels are signed, so black is unknown. Save it unsigned, with 8 or 16 bits.")
    if resize not in KERAS_READINGS and _has_several_pictures(image):
        raise InputError(f"{path}: has several pages or frames. Save the one that you mean as a file of its own.")


def require_readable(path: ImageFile) -> None:
    """Refuse what the header alone shows to be unreadable. No pixel is decoded."""
    with opened(path) as image:
        _require_plain(image, path, "bilinear")


def _raw_mode(tile: Any) -> str:
    return str(tile.args[0] if isinstance(tile.args, tuple) and tile.args else tile.args)


def _is_deep(image: Any) -> bool:
    deep_colour = any(_raw_mode(tile).startswith(("RGB;16", "RGBA;16", "RGBX;16")) for tile in image.tile[:1])
    return image.mode.startswith("I") or (deep_colour and image.format in ("PNG", "TIFF"))


def _low_bytes(path: ImageFile) -> Image.Image:
    """Of 16-bit colour Pillow keeps the high bytes. Told the opposite byte order, it gives the low ones."""
    with opened(path) as image:
        for index, tile in enumerate(image.tile):
            raw = _raw_mode(tile)
            is_big = raw.endswith("B") or (raw.endswith("N") and sys.byteorder == "big")
            swapped = raw[:-1] + ("L" if is_big else "B")
            image.tile[index] = tile._replace(args=swapped if tile.args == raw else (swapped, *tile.args[1:]))
        return ImageOps.exif_transpose(image)


def _deep_pixels(image: Any, path: ImageFile) -> np.ndarray:
    """Upright, with 0 for black and without transparency."""
    pixels = np.asarray(ImageOps.exif_transpose(image)).astype(np.uint16)
    if pixels.ndim == 3:
        return (pixels << 8 | np.asarray(_low_bytes(path)))[..., :3]
    tags = getattr(image, "tag_v2", {})
    if tags.get(_Tag.PhotometricInterpretation) == 0:  # white is zero, which Pillow undoes only up to 8 bits
        return (1 << tags[_Tag.BitsPerSample][0]) - 1 - pixels
    return pixels


def white_level_of(paths: Sequence[Path]) -> int | None:
    """The top of the fewest bits that hold every pixel of the deep images, or None if there are none."""
    brightest = {}
    for path in track(paths, "Finding the depth of the images"):
        try:
            with opened(path) as image:
                _require_plain(image, path, "bilinear")
                if _is_deep(image):
                    brightest[path] = int(_deep_pixels(image, path).max())
        except InputError:
            continue  # reported with the rest, when all are read
    if not brightest:
        return None
    deepest = max(brightest, key=brightest.__getitem__)
    bits = max(8, brightest[deepest].bit_length())
    dark = [path for path, value in brightest.items() if 0 < value < _NEARLY_BLACK * 2**bits]
    if len(dark) >= len(brightest) / 2:
        raise InputError(
            f"the images seem to be of mixed depths. {deepest} needs {bits} bits, which would leave {len(dark):,} "
            f"nearly black: {listing(dark)}. Save them at one depth, or give the value of white with --white-level."
        )
    log.info("The deep images use %s bits, so %s is read as white", bits, f"{2**bits - 1:,}")
    return 2**bits - 1


def _scaled(pixels: np.ndarray, white_level: int | None, path: ImageFile) -> Image.Image:
    white, brightest = white_level or FULL_WHITE, int(pixels.max())
    if white_level is None and 0 < brightest < _NEARLY_BLACK * white:
        raise InputError(
            f"{path}: has 16 bits a pixel but reaches only {brightest:,}, and the training images give no scale for "
            "that. Save it with 8 bits."
        )
    if brightest > white:
        cause = f"{path}: its pixels reach {brightest:,}, but white is {white:,} in the training images."
        if (pixels > white).mean() > _MOST_CLIPPED:
            raise InputError(f"{cause} Save it at their depth, or fit with a higher --white-level.")
        warn(f"{cause} The few that are brighter are read as white.")
    return Image.fromarray((pixels * np.float32(255 / white)).round().clip(0, 255).astype(np.uint8))


def _on_white(image: Image.Image) -> Image.Image:
    image = image.convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)


def decoded(path: ImageFile, resize: str, white_level: Callable[[], int | None]) -> Image.Image:
    """In 8-bit grey or RGB. `white_level` is asked only of a deep image, since finding it takes a pass over the set."""
    with opened(path) as image:
        _require_plain(image, path, resize)
        mode = "L" if image.mode in ("1", "L", "LA") or image.mode.startswith("I") else "RGB"
        if resize in KERAS_READINGS:
            if resize == "keras" and image.mode.startswith("I"):  # load_img clips 16 bits to 8
                return Image.fromarray((np.asarray(image) // 256).astype(np.uint8))
            return (image.convert("RGBA") if image.has_transparency_data else image).convert(mode)
        if _is_deep(image):
            picture = _scaled(_deep_pixels(image, path), white_level(), path)
            if image.mode == "RGBA":
                picture.putalpha(ImageOps.exif_transpose(image).getchannel("A"))
        else:
            image.load()
            turned = image.getexif().get(_Tag.Orientation) in range(2, 9)
            picture = ImageOps.exif_transpose(image) if turned else image
        return (_on_white(picture) if picture.has_transparency_data else picture).convert(mode)


def stored_frame(path: ImageFile) -> tuple[tuple[int, int], int]:
    """The width and height as stored, and the EXIF orientation. Pillow turns a TIFF itself, for every reading."""
    with opened(path) as image:
        return image.size, 1 if image.format == "TIFF" else image.getexif().get(_Tag.Orientation, 1)
