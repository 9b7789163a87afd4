"""The ways in which a test can put a concept in doubt. Reasons that cite such a concept come last, and are marked."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

Audit = Mapping[str, Any]


class Doubt(NamedTuple):
    """`mark` follows the concept in a reason. `is_shown` asks an audit about a concept: None if it cannot tell."""

    mark: str
    is_shown: Callable[[Audit, str], bool | None]


def _verdict_is(verdict: str, *path: str) -> Callable[[Audit, str], bool | None]:
    def is_shown(audit: Audit, name: str) -> bool | None:
        test = audit["concepts"][name]
        for key in path:
            test = test.get(key) or {}
        return None if test.get("verdict") in (None, "cannot tell", "same as class") else test["verdict"] == verdict

    return is_shown


def _colour_finding(audit: Audit, name: str) -> str | None:
    findings = audit.get("findings", ())
    return next((found["level"] for found in findings if (found["kind"], found["concept"]) == ("colour", name)), None)


def _ignores_colour(audit: Audit, name: str) -> bool | None:
    return {"serious": True, None: False}.get(_colour_finding(audit, name))


# An explainer keeps the key of the first that applies, so the gravest come first.
DOUBTS = {
    "aligned": Doubt("refuted: the network does not see it", _verdict_is("no", "aligned")),
    "used": Doubt("refuted: the class does not depend on it", _verdict_is("no", "used", "edit")),
    "colour": Doubt("refuted: the network ignores colour", _ignores_colour),
    "unread": Doubt("doubted: within a class, it is read no better than chance", _verdict_is("no", "decodable")),
    "located": Doubt("doubted: it is not read at its place", _verdict_is("no", "located")),
    "faint": Doubt("doubted: the network sees it only weakly", _verdict_is("weakly", "aligned")),
    "colour in doubt": Doubt(
        "doubted: the network may ignore colour", lambda audit, name: _colour_finding(audit, name) == "doubt"
    ),
}


def doubts_after(audit: Audit, earlier: Mapping[str, str]) -> dict[str, str]:
    """For each concept in doubt, a key of `DOUBTS`. An earlier doubt stands unless this audit could test it again."""
    doubted: dict[str, str] = {}
    for name in audit["concepts"]:
        for key, doubt in DOUBTS.items():
            if (shown := doubt.is_shown(audit, name)) or (shown is None and earlier.get(name) == key):
                doubted.setdefault(name, key)
    return doubted
