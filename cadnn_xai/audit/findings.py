"""What a check concludes, and the one answer that all its findings come to."""

import math
from collections.abc import Iterable, Sequence
from typing import Final, Literal, TypedDict

from ..estimates import Estimate

Severity = Literal["serious", "look first", "doubt", "note"]
Trust = Literal["no", "look first", "in part", "yes"]
SERIOUS: Final = "serious"
LOOK_FIRST: Final = "look first"
DOUBT: Final = "doubt"
NOTE: Final = "note"
_TRUST: dict[Severity, Trust] = {SERIOUS: "no", LOOK_FIRST: "look first", DOUBT: "in part", NOTE: "yes"}
LEVELS = tuple(_TRUST)
FAILED = 3  # the exit code for `fail_on`
KEEP_ONE_COPY = "Keep one copy of each, with the right label."
MORE_IMAGES = "Audit on more labelled images."

# A fault in several classes or concepts is a finding for each. `images` has the files that show it.
Finding = TypedDict(
    "Finding",
    {
        "kind": str,
        "level": Severity,
        "class": str | None,
        "concept": str | None,
        "text": str,
        "remedy": str,
        "measure": Estimate | None,
        "images": list[str],
    },
)


def finding(
    kind: str,
    level: Severity,
    text: str,
    remedy: str,
    measure: Estimate | None = None,
    *,
    of_class: str | None = None,
    concept: str | None = None,
    images: Iterable[str] = (),
) -> Finding:
    return {
        "kind": kind,
        "level": level,
        "class": of_class,
        "concept": concept,
        "text": text,
        "remedy": remedy,
        "measure": measure,
        "images": list(images),
    }


def not_run(lack: str, remedy: str, level: Severity = NOTE) -> Finding:
    """So that silence is never taken for a pass."""
    return finding("not run", level, lack, remedy)


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    """Those of one level keep their order."""
    return sorted(findings, key=lambda finding: LEVELS.index(finding["level"]))


def trust_of(findings: Iterable[Finding]) -> Trust:
    return _TRUST[min((finding["level"] for finding in findings), key=LEVELS.index, default=NOTE)]


def any_as_bad(findings: Iterable[Finding], level: str | None) -> bool:
    return level in LEVELS and any(LEVELS.index(finding["level"]) <= LEVELS.index(level) for finding in findings)


def few(names: Sequence[str], most: int = 3) -> str:
    """For a sentence: `A, B, C and 4 more`."""
    parts = [*names[:most], *([f"{len(names) - most} more"] if names[most:] else [])]
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def as_percent(share: Estimate) -> str:
    """A half goes up, as under the pictures on the page."""
    return f"{int(100 * share['value'] + 0.5)}%"


def with_interval(share: Estimate) -> str:
    """Rounded outwards, so that the interval never seems to meet a limit that it misses."""
    return f"{share['value']:.1%} ({math.floor(100 * share['low'])}% to {math.ceil(100 * share['high'])}%)"
