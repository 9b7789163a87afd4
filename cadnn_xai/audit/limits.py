"""Hold a share to a limit. A yes needs its whole interval within the limit, and a no needs all of it past a half."""

from collections.abc import Iterator
from typing import NamedTuple

from ..estimates import Estimate
from .findings import DOUBT, MORE_IMAGES, SERIOUS, Finding, Severity, finding, with_interval

_HALF = 0.5


class Limit(NamedTuple):
    """`text` has a place for the share, and `what` names it. `worst` is the level of a share that is past a half."""

    kind: str
    what: str
    text: str
    remedy: str
    least: float = 0.0
    most: float = 1.0
    worst: Severity = SERIOUS

    def judge(self, share: Estimate | None) -> Iterator[Finding]:
        if share is None:
            yield finding("few images", DOUBT, f"Too few images are labelled to tell {self.what}.", MORE_IMAGES)
        elif not self.least <= share["value"] <= self.most:
            is_past_half = share["high"] < _HALF if share["value"] < self.least else share["low"] > _HALF
            text = self.text.format(with_interval(share))
            yield finding(self.kind, self.worst if is_past_half else DOUBT, text, self.remedy, share)
        elif share["low"] < self.least or share["high"] > self.most:
            text = f"The images are too few to be sure {self.what}: {with_interval(share)}."
            yield finding("few images", DOUBT, text, MORE_IMAGES, share)
