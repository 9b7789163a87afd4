"""Marks from the numbers in a file, which are checked on the way. `place` says where those are, for a message."""

import math
import reprlib
from collections.abc import Sequence
from typing import Any

from ...errors import InputError
from .marks import Mark, Size

_FARTHEST = 1e6
_ELLIPSE_CORNERS = 48


def numbers(values: Any, place: str, count: int | None = None) -> list[float]:
    """Exactly `count` numbers, or else any number of x, y pairs. A pair may be a list of its own."""
    try:
        flat = [item for value in values for item in (value if isinstance(value, list) else [value])]
        parsed = [float(item.replace(",", ".") if isinstance(item, str) else item) for item in flat]
        fits = len(parsed) == count if count else len(parsed) % 2 == 0
        if fits and not isinstance(values, str | dict) and all(abs(number) < _FARTHEST for number in parsed):
            return parsed
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{place} {reprlib.repr(values)}. Give {f'{count} numbers' if count else 'pairs of numbers'}.")


def drawn_size(width: Any, height: Any, place: str) -> Size | None:
    """None where a tool left it out, or wrote 0."""
    sides = numbers([width or 0, height or 0], f"{place} has the size", 2)
    return (sides[0], sides[1]) if min(sides) >= 1 else None


def _turned(coordinates: Sequence[float], degrees: float, pivot: Sequence[float]) -> list[float]:
    """Clockwise, as it is seen on the screen."""
    turn, centre = complex(math.cos(math.radians(degrees)), math.sin(math.radians(degrees))), complex(*pivot)
    points = [
        (complex(x, y) - centre) * turn + centre for x, y in zip(coordinates[::2], coordinates[1::2], strict=True)
    ]
    return [part for point in points for part in (point.real, point.imag)]


def box(corners: Sequence[float], degrees: float = 0, pivot: Sequence[float] | None = None) -> Mark:
    """From left, top, right and bottom. One that is turned, by default about its centre, keeps all four corners."""
    left, top, right, bottom = corners
    if degrees:
        outline = [left, top, right, top, right, bottom, left, bottom]
        corners = _turned(outline, degrees, pivot or ((left + right) / 2, (top + bottom) / 2))
    return Mark((), "box", corners)


def box_of_size(x: float, y: float, width: float, height: float, degrees: float = 0) -> Mark:
    return box((x, y, x + width, y + height), degrees)


def outline(coordinates: Sequence[float]) -> Mark:
    """Fewer than three corners enclose nothing, and stay points."""
    return Mark((), "polygon" if len(coordinates) >= 6 else "points", coordinates)


def ellipse(x: float, y: float, across: float, down: float, degrees: float = 0) -> Mark:
    angles = [2 * math.pi * step / _ELLIPSE_CORNERS for step in range(_ELLIPSE_CORNERS)]
    corners = [part for angle in angles for part in (x + across * math.cos(angle), y + down * math.sin(angle))]
    return outline(_turned(corners, degrees, (x, y)))


def points(coordinates: Sequence[float], *names: str) -> Mark:
    return Mark(names, "points", coordinates)
