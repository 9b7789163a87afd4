"""Pixels as small files that a page can hold."""

import base64
import io

import numpy as np
from PIL import Image, ImageFilter

_LOWERS, _RAISES = (230, 120, 0), (0, 114, 178)
_FAINTEST_FULL_COLOUR = 0.1
# In log odds. A smaller effect changes no reading, so its map stays pale.
FAINTEST_LOG_ODDS = 1.0
MOST_PIXELS, _MOST_MAP_PIXELS = 192 * 192, 64 * 64
_SHADE_EDGE, _SHADE_PIXELS = 0.5, 200 * 200
_VEIL_LINE_OPENING = (0, 0, 0, 130, 255, 214, 0, 255, 0, 0, 0, 0)
_SMALL_PNG, _MAP_COLOURS = 1_000, 16


def picture(image: np.ndarray) -> Image.Image:
    pixels = np.asarray(image).round().astype(np.uint8)
    return Image.fromarray(pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0]).convert("RGB")


def _tint(heat: np.ndarray, faintest: float) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's colour, and its strength from 0 to 1."""
    strength = 0.8 * np.abs(heat)[..., None] / max(np.abs(heat).max(), faintest)
    return np.where(heat[..., None] > 0, _LOWERS, _RAISES), strength


def heat_picture(image: np.ndarray, heat: np.ndarray, faintest: float = _FAINTEST_FULL_COLOUR) -> Image.Image:
    """A grey copy, orange where hiding lowers the score and blue where it raises it. Tiny effects stay faint."""
    grey = 60 + 0.7 * np.asarray(picture(image).convert("L"), float)[..., None]
    colour, strength = _tint(heat, faintest)
    return picture((1 - strength) * grey + strength * colour)


def data_uri(content: bytes, kind: str = "png") -> str:
    return f"data:image/{kind};base64," + base64.b64encode(content).decode()


def _shrunk(image: Image.Image, most_pixels: int) -> Image.Image:
    scale = min(1.0, (most_pixels / image.width / image.height) ** 0.5)
    return image.resize((max(1, round(scale * image.width)), max(1, round(scale * image.height))))


def _encoded(image: Image.Image, kind: str, **options: int) -> bytes:
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


class Album:
    """Each distinct picture once, by number. `size` is the characters that they take."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self.size = 0

    def _keep(self, uri: str) -> int:
        self.size += 0 if uri in self._numbers else len(uri)
        return self._numbers.setdefault(uri, len(self._numbers))

    def add(self, pixels: np.ndarray, most_pixels: int = MOST_PIXELS) -> int:
        image = _shrunk(picture(pixels), most_pixels)
        image = image if pixels.shape[2] >= 3 else image.convert("L")
        if image.width * image.height <= _SMALL_PNG and len(exact := _encoded(image, "png")) <= _SMALL_PNG:
            return self._keep(data_uri(exact))
        # Colour keeps its full resolution, or a mark of a few pixels would fade.
        return self._keep(data_uri(_encoded(image, "jpeg", quality=88, subsampling=0, optimize=True), "jpeg"))

    def add_map(self, heat: np.ndarray) -> int:
        """A see-through tint, for the page to lay over the image."""
        small = np.asarray(_shrunk(Image.fromarray(heat.astype(np.float32)), _MOST_MAP_PIXELS))
        colour, strength = _tint(small, FAINTEST_LOG_ODDS)
        tint = Image.fromarray(np.dstack([colour, 255 * strength]).astype(np.uint8))
        return self._keep(data_uri(_encoded(tint.quantize(_MAP_COLOURS), "png")))

    def add_shade(self, light: np.ndarray) -> int:
        """A veil to lay over the image, open where `light` nears 1. A line tells its edge from a shadow."""
        scale = (_SHADE_PIXELS / light.size) ** 0.5
        size = [max(1, round(scale * side)) for side in light.shape[::-1]]
        inside = (
            np.asarray(Image.fromarray(light.astype(np.float32)).resize(size, Image.Resampling.BICUBIC)) > _SHADE_EDGE
        )
        near = np.asarray(Image.fromarray(inside.astype(np.uint8)).filter(ImageFilter.MaxFilter(5)))
        shade = Image.fromarray(near + inside)
        shade.putpalette(_VEIL_LINE_OPENING, "RGBA")
        return self._keep(data_uri(_encoded(shade, "png")))

    @property
    def uris(self) -> list[str]:
        return list(self._numbers)
