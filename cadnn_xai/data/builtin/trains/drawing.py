"""Draw a train: outlines on an oversampled mask, inked over a random texture, with pixels missing."""

import math

import numpy as np
from PIL import Image, ImageDraw

from .scene import HEIGHT, LOCOMOTIVE_LENGTH, WIDTH, Train, Wagon

Points = list[tuple[float, float]]
Box = tuple[float, float, float, float]
_OVERSAMPLING = 3
_MOST_MISSING = 0.1
_ROOF_HEIGHT = 4.0

# Cargo outlines in a square from -1 to 1. The hexagon is squat so that it reads apart from a circle at eight pixels.
_CARGO: dict[str, Points] = {
    "circle": [(math.cos(step * math.pi / 10), math.sin(step * math.pi / 10)) for step in range(20)],
    "triangle": [(-1, 0.9), (1, 0.9), (0, -1)],
    "inverted triangle": [(-1, -0.9), (1, -0.9), (0, 1)],
    "diamond": [(-0.85, 0), (0, -1.1), (0.85, 0), (0, 1.1)],
    "square": [(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
    "rectangle": [(-1, -0.5), (1, -0.5), (1, 0.5), (-1, 0.5)],
    "hexagon": [(-1.1, 0), (-0.5, -0.62), (0.5, -0.62), (1.1, 0), (0.5, 0.62), (-0.5, 0.62)],
    "cross": [(-1, -0.3), (-0.3, -0.3), (-0.3, -1), (0.3, -1), (0.3, -0.3), (1, -0.3),
              (1, 0.3), (0.3, 0.3), (0.3, 1), (-0.3, 1), (-0.3, 0.3), (-1, 0.3)],
}  # fmt: skip

# A side wall from top to floor, as (inset in pixels, share of the height).
_WALLS: dict[str, Points] = {
    "box": [(0, 0), (0, 1)],
    "reinforced": [(0, 0), (0, 1)],
    "trapezoid": [(0, 0), (3.5, 1)],
    "hexagon": [(3.5, 0), (0, 0.5), (3.5, 1)],
    "ellipse": [(6, 0), (2.4, 0.1), (0.6, 0.28), (0, 0.5), (0.6, 0.72), (2.4, 0.9), (6, 1)],
    "rounded": [(3, 0), (0.9, 0.05), (0, 0.17), (0, 0.83), (0.9, 0.95), (3, 1)],
}
_ROOFS: dict[str, Points] = {
    "open": [],
    "flat": [(0, 0), (1, 0)],
    "peaked": [(0, 0), (0.5, 1), (1, 0)],
    "saw": [(step / 8, 0.8 * (step % 2)) for step in range(9)],
}


def _floor(train: Train) -> float:
    return -2 * train.wheel_radius


def _placement(train: Train, canvas: tuple[int, int]) -> tuple[float, float, float, float, float, float]:
    """The affine map from a train's own coordinates (x from its nose, y from the rail) to canvas pixels."""
    height, width = canvas
    scale = width / WIDTH
    cos, sin = scale * math.cos(math.radians(train.tilt)), scale * math.sin(math.radians(train.tilt))
    x, y = train.left - WIDTH / 2, train.rail - HEIGHT / 2
    side = -1 if train.mirrored else 1
    spare = (height - HEIGHT * scale) * ((train.style % 1000) / 1000 - 0.5)
    return (
        side * cos,
        -side * sin,
        side * (cos * x - sin * y) + width / 2,
        sin,
        cos,
        sin * x + cos * y + height / 2 + spare,
    )


def bounding_box(train: Train, wagon: Wagon, canvas: tuple[int, int]) -> Box:
    """(left, top, right, bottom) of a wagon, with its roof and wheels, in pixels."""
    a, b, c, d, e, f = _placement(train, canvas)
    top = _floor(train) - wagon.height - _ROOF_HEIGHT
    corners = [(x, y) for x in (wagon.left - 1, wagon.left + wagon.length + 1) for y in (top - 1, 1)]
    xs, ys = [a * x + b * y + c for x, y in corners], [d * x + e * y + f for x, y in corners]
    return min(xs), min(ys), max(xs), max(ys)


class _Pen:
    def __init__(self, train: Train, canvas: tuple[int, int]) -> None:
        self.mask = Image.new("L", (canvas[1] * _OVERSAMPLING, canvas[0] * _OVERSAMPLING))
        self._draw = ImageDraw.Draw(self.mask)
        self._map = [value * _OVERSAMPLING for value in _placement(train, canvas)]
        self._scale = _OVERSAMPLING * canvas[1] / WIDTH
        self._wall = max(1, round(train.wall * self._scale))

    def _moved(self, points: Points) -> Points:
        a, b, c, d, e, f = self._map
        return [(a * x + b * y + c, d * x + e * y + f) for x, y in points]

    def line(self, points: Points) -> None:
        self._draw.line(self._moved(points), fill=255, width=self._wall)

    def fill(self, points: Points) -> None:
        self._draw.polygon(self._moved(points), fill=255)

    def wheels(self, left: float, length: float, count: int, radius: float) -> None:
        centres = [(left + length * (index + 0.7) / (count + 0.4), -radius) for index in range(count)]
        size = radius * self._scale
        for x, y in self._moved(centres):
            self._draw.ellipse((x - size, y - size, x + size, y + size), fill=255)


def _draw_cargo(pen: _Pen, wagon: Wagon, floor: float) -> None:
    if wagon.cargo is None:
        return
    # The same margin in every body, so that cargo says nothing about the walls and stays put when they change.
    room = wagon.length - 8.5
    count = min(wagon.cargo_count, int(room // 8.5))
    pitch = min(wagon.cargo_size + 1.5, room / count)
    radius = (pitch - 1.5) / 2
    middle = wagon.left + wagon.length / 2 + wagon.cargo_offset[0] * (room - count * pitch) / 2
    y = floor - wagon.height / 2 + wagon.cargo_offset[1] * (wagon.height / 2 - radius - 2.5)
    for index in range(count):
        x = middle + (index - (count - 1) / 2) * pitch
        pen.fill([(x + radius * dx, y + radius * dy) for dx, dy in _CARGO[wagon.cargo]])


def _draw_wagon(pen: _Pen, wagon: Wagon, floor: float) -> None:
    left, right, top = wagon.left, wagon.left + wagon.length, floor - wagon.height
    wall = [(inset, top + share * wagon.height) for inset, share in _WALLS[wagon.body]]
    pen.line([(left + inset, y) for inset, y in wall] + [(right - inset, y) for inset, y in reversed(wall)])
    if wagon.reinforced:
        for x in (left + 3, right - 3):
            pen.line([(x, top), (x, floor)])
    eave = wall[0][0]
    span = wagon.length - 2 * eave
    if wagon.roof != "open":
        pen.line([(left + eave + along * span, top - rise * _ROOF_HEIGHT) for along, rise in _ROOFS[wagon.roof]])
    _draw_cargo(pen, wagon, floor)


def _outline(train: Train, canvas: tuple[int, int]) -> Image.Image:
    pen = _Pen(train, canvas)
    floor, end = _floor(train), float(LOCOMOTIVE_LENGTH)
    engine = [(0, 0), (0, 9), (3, 9), (3, 15), (6, 15), (6, 9), (12, 9), (12, 17), (end, 17), (end, 0)]
    pen.fill([(x, floor - rise) for x, rise in engine])
    pen.wheels(0, end, 3, train.wheel_radius)
    for wagon in train.wagons:
        y = floor - wagon.coupler_height
        pen.line([(end - 0.5, y), (wagon.left + 0.5, y)])
        _draw_wagon(pen, wagon, floor)
        pen.wheels(wagon.left, wagon.length, wagon.wheels, train.wheel_radius)
        end = wagon.left + wagon.length
    return pen.mask.reduce(_OVERSAMPLING)


def _texture(rng: np.random.Generator, canvas: tuple[int, int]) -> Image.Image:
    """Coarse colour blotches blended with a finer grain of random coarseness and direction."""
    height, width = canvas
    layers = []
    for cells, channels in ((rng.integers(12, 40, 2), 3), (rng.integers(2, 9, 2), 1)):
        noise = rng.integers(0, 256, (height // cells[0] + 2, width // cells[1] + 2, channels), dtype=np.uint8)
        image = Image.fromarray(noise if channels == 3 else noise[..., 0])
        layers.append(image.resize((width, height), Image.Resampling.BILINEAR).convert("RGB"))
    return Image.blend(layers[0], layers[1], rng.uniform(0.15, 0.5))


def draw(train: Train, canvas: tuple[int, int] = (HEIGHT, WIDTH)) -> np.ndarray:
    """The picture, as height x width x 3 bytes. Trains of one `style` share colours, texture and missing pixels."""
    rng = np.random.default_rng(train.style)
    pixels = np.asarray(_texture(rng, canvas))
    background = Image.fromarray(255 - (pixels >> 1) - (pixels >> 3))
    kept = rng.random(canvas, dtype=np.float32) >= rng.uniform(0, _MOST_MISSING)
    mask = Image.fromarray(np.asarray(_outline(train, canvas)) * kept)
    background.paste(tuple(rng.integers(0, 60, 3).tolist()), mask=mask)
    return np.asarray(background)
