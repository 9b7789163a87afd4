"""Findings as the page lists them: alike ones together, each with a link to its evidence."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlencode

from ..audit.findings import KEEP_ONE_COPY, LEVELS, NOTE, Finding
from .answer import likeness

# By kind. The evidence for any other finding is with its concept or its class, or else among the measures.
_PLACES = {
    **{kind: {"view": "patches"} for kind in ("spread", "giveaway", "patch")},
    **{kind: {"view": "edits"} for kind in ("colour", "breaks", "ignores")},
    **{kind: {"view": "concepts"} for kind in ("seen", "few pairs", "untested", "read", "use unknown")},
    **{kind: {"view": "queue", "show": kind} for kind in ("unjustified", "untrue", "unfamiliar")},
    **{kind: {"view": "data"} for kind in ("leak", "slice")},
    "label": {"view": "queue", "list": "labels"},
    "accuracy": {"view": "queue", "show": "wrong"},
}
_PICTURES = {"spread": "spread", "patch": "patch", "colour": "hue", "leak": "leak"}
# No one image can show these, so every card that has reasons repeats them.
_OF_ALL_REASONS = ("follows", "uncaused", "picture", "few pairs", "untested")


class Point(NamedTuple):
    """A finding of the method with this `number`. `about` has its class and concept, by position among the names."""

    finding: Finding
    number: int
    link: str
    about: list[int]

    @property
    def picture(self) -> str | None:
        """Which exhibit the first screen shows beside it."""
        return _PICTURES.get(self.finding["kind"])

    def for_scripts(self) -> dict[str, Any]:
        return {
            "kind": self.finding["kind"],
            "level": self.finding["level"],
            "text": self.finding["text"],
            "link": self.link,
            "about": self.about,
            "ofAllReasons": self.finding["kind"] in _OF_ALL_REASONS and self.finding["level"] != NOTE,
        }


def point(finding: Finding, number: int, content: Mapping[str, Any]) -> Point:
    subjects = {"concepts": finding["concept"], "classes": finding["class"]}
    positions = {view: content["names"].index(name) for view, name in subjects.items() if name in content["names"]}
    items = (
        {"view": view, "item": [item["name"] for item in content["methods"][number][view]].index(position)}
        for view, position in positions.items()
    )
    kind = "leak" if finding["remedy"] == KEEP_ONE_COPY else finding["kind"]  # copies are shown side by side
    place = _PLACES.get(kind) or next(items, {"to": "measures"})
    return Point(finding, number, "#" + urlencode({**place, "method": number}), list(positions.values()))


def grouped(points: Sequence[Point]) -> list[list[list[Point]]]:
    """Worst first, and those with a picture before the others. Each group has a list for each method that shares it."""
    groups: dict[tuple[str, ...], dict[int, list[Point]]] = defaultdict(lambda: defaultdict(list))
    for entry in sorted(points, key=lambda entry: (LEVELS.index(entry.finding["level"]), not entry.picture)):
        groups[likeness(entry.finding)][entry.number].append(entry)
    return [list(by_method.values()) for by_method in groups.values()]
