"""Which classes and concepts each problem of the first screen is about, so that their cards and views repeat it."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..audit.results import Audit
from .summary import Audits, verdict
from .trust import DECISIVE_PATCH, Problem, _names_a_colour

_FAILED_TESTS = {"unseen": ("aligned", "no"), "unread": ("decodable", "no"), "untested": ("aligned", "cannot tell")}


def _about(problem: Problem, audit: Audit, shown: Mapping[str, Any], names: Sequence[str]) -> list[str]:
    if problem.kind in _FAILED_TESTS:
        test, answer = _FAILED_TESTS[problem.kind]
        return [name for name, tests in audit["concepts"].items() if verdict(tests[test]) == answer]  # type: ignore[literal-required]
    if problem.kind == "colour":
        return list(filter(_names_a_colour, audit["concepts"]))
    if problem.kind == "rules":
        return [name for name, rules in audit["rules"].items() if rules["differences"]]
    if problem.kind == "patch":
        decisive = [patch for patch in shown["patches"] if patch["flips"]["value"] >= DECISIVE_PATCH]
        return list(dict.fromkeys(names[shown["classes"][patch["column"]]["name"]] for patch in decisive))
    return []


def with_problems(content: Mapping[str, Any], audits: Audits, problems: Sequence[Problem]) -> dict[str, Any]:
    """The page's content, in which each method has its problems, worst first."""
    names, unmerged = content["names"], [problem for first in problems for problem in (first, *first.also)]

    def entry(problem: Problem, shown: Mapping[str, Any]) -> dict[str, Any]:
        return {
            "level": problem.level,
            "text": problem.text,
            "link": problem.link,
            "about": list(map(names.index, _about(problem, audits[problem.method][0], shown, names))),
            "ofAllReasons": problem.place.get("to") == "measures",
        }

    methods = [
        shown | {"problems": [entry(problem, shown) for problem in unmerged if problem.method == shown["name"]]}
        for shown in content["methods"]
    ]
    return {**content, "methods": methods}
