"""What can be said of each pattern: the classes that it serves, and whether it recurs or restates one."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from ..concepts.discovery.search import Found
from ..concepts.discovery.whereabouts import Whereabouts
from ..estimates import Estimate, auc, share
from .results import Patch
from .shortcuts.patches import Target

RECURS, RESTATES, SERVES = 0.8, 0.98, 0.05
_FEWEST_OF_A_CLASS = 5

# With the pattern cut down to its lower quartile, the class's images lose the share `lead` of their log odds, and the
# share `lost` of them lose the class.
Service = TypedDict("Service", {"class": str, "lead": float, "lost": Estimate | None})
# Like a `Suspect`, it can be given to `repair_classifier`. Its `class` is the one that it serves most.
Pattern = TypedDict(
    "Pattern",
    {
        "number": int,
        "kind": str,
        "class": str,
        "serves": list[Service],
        "recurrence": float,
        "recurs": bool,
        "restates": str | None,
        "patches": list[Patch],
        "where": Whereabouts,
    },
)


class Discovery(TypedDict):
    """`kept` is the share of the `held_out` images whose predictions are the same from the patterns alone.

    `commonest` is the share that have the commonest prediction, which takes no patterns to keep.
    `signature` is the model's class logits for a fixed picture, by which a repair knows that it has this model.
    """

    images: int
    held_out: int
    layer: str
    exact: bool
    kept: Estimate | None
    commonest: float
    patterns: list[Pattern]
    to_label: list[str]
    signature: list[float]


def _services(found: Found, column: int, targets: Sequence[Target]) -> list[Service]:
    """Of every class with enough images, the best served first."""
    rows, before, after = found.removals
    services: list[Service] = []
    for name, position, holds in targets:
        members, sign = found.predicted[rows, position] == holds, 1 if holds else -1
        if members.sum() >= _FEWEST_OF_A_CLASS:
            had, has = sign * before[members, position], sign * after[column, members, position]
            lead = float((had - has).mean() / max(had.mean(), 1e-9))
            services.append({"class": name, "lead": round(lead, 3), "lost": share(has < 0)})
    return sorted(services, key=lambda service: -service["lead"])


def _restated(found: Found, column: int, targets: Sequence[Target], held: np.ndarray) -> str | None:
    """The class that the score alone tells from all the others."""
    for name, position, holds in targets:
        members = found.predicted[held, position] == holds
        enough = min(members.sum(), (~members).sum()) >= _FEWEST_OF_A_CLASS
        if enough and (told := auc(found.scores[held, column], members)) and told["value"] >= RESTATES:
            return name
    return None


def judged(found: Found, targets: Sequence[Target], held: np.ndarray) -> dict[int, Pattern]:
    """By their columns in `found`. Those that serve one class stand together, and those that serve none come last."""
    names, patterns = [target.name for target in targets], {}
    for column, recurrence in enumerate(found.recurrence.tolist()):
        services = _services(found, column, targets)
        patterns[column] = Pattern(
            {
                "number": 0,
                "kind": "pattern",
                "class": services[0]["class"] if services else names[0],
                "serves": [service for service in services if service["lead"] >= SERVES],
                "recurrence": round(recurrence, 3),
                "recurs": recurrence >= RECURS,
                "restates": _restated(found, column, targets, held),
                "patches": [],
                "where": found.where[column],
            }
        )

    def rank(column: int) -> tuple[int, float]:
        serves = patterns[column]["serves"]
        return (
            (names.index(serves[0]["class"]), -serves[0]["lead"]) if serves else (len(names), -found.recurrence[column])
        )

    return {column: patterns[column] | {"number": n} for n, column in enumerate(sorted(patterns, key=rank), 1)}
