"""Fill the templates. A page's data travels inside it, compressed, and its scripts draw the views from that."""

import base64
import gzip
import json
import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import jinja2

from ..audit.results import Comparison
from ..estimates import Estimate
from .summary import BY_KEY, MEASURES, Audits, findings, shown, verdict
from .trust import NOTE, Problem, assess

_FIRST_PROBLEMS = 4
_DIRECTION_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069]")
# The picture's rows. Each takes the first of its measures that a method has.
_QUESTIONS = {
    "The class is right": ("class_accuracy",),
    "The concepts are read right": ("concept_balanced_accuracy",),
    "The reasons are all true": ("categories.all_correct",),
    "The class follows the concepts": ("follow_rate", "edited_follow_rate"),
}


def _without_overrides(value: Any) -> Any:
    """In a sentence, a name's right-to-left override would reverse all that follows it. Markup was treated already."""
    return _DIRECTION_CONTROLS.sub("", value) if type(value) is str else value


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cadnn_xai.report"),
        autoescape=True,
        finalize=_without_overrides,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(shown=shown, verdict=verdict)
    return environment


def _packed(content: Mapping[str, Any]) -> str:
    text = json.dumps(content, separators=(",", ":"), allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


def _side_by_side(audits: Audits) -> dict[str, dict[str, Estimate | None]]:
    return {
        question: {
            name: next(filter(None, (BY_KEY[key].of(runs) for key in keys)), None) for name, runs in audits.items()
        }
        for question, keys in _QUESTIONS.items()
    }


def _with_problems(content: Mapping[str, Any], problems: Sequence[Problem]) -> dict[str, Any]:
    """The page's content, in which each method has its problems, for its cards and views to repeat."""
    methods = {shown["name"]: shown | {"problems": []} for shown in content["methods"]}
    for problem in (problem for first in problems for problem in (first, *first.also)):
        methods[problem.method]["problems"].append(
            {
                "level": problem.level,
                "text": problem.text,
                "link": problem.link,
                "about": list(map(content["names"].index, problem.about)),
                # These ask whether reasons cause the class, which no one image can show.
                "ofAllReasons": problem.place.get("to") == "measures"
                and problem.kind not in ("few images", "no record"),
            }
        )
    return {**content, "methods": list(methods.values())}


def gallery_html(content: Mapping[str, Any], texts: Sequence[str]) -> str:
    """`texts` stand in for the cards where scripts are off."""
    return _templates().get_template("gallery.html").render(title="Explanations", packed=_packed(content), texts=texts)


def report_html(
    results: Comparison,
    content: Mapping[str, Any],
    figures: Sequence[Mapping[str, str]],
    seconds: Mapping[str, float] | None,
) -> str:
    audits = results["methods"]
    answer, standings, problems = assess(audits, content)
    first = [own for own in problems[:_FIRST_PROBLEMS] if own.level != NOTE]
    return (
        _templates()
        .get_template("report.html")
        .render(
            title=f"Review of {results['title']}",
            packed=_packed(_with_problems(content, problems)),
            content=content,
            results=results,
            audits=audits,
            answer=answer,
            standings=standings,
            problems=first,
            other_problems=problems[len(first) :],
            side_by_side=_side_by_side(audits),
            findings=findings(audits),
            measures=[measure for measure in MEASURES if any(measure.of(runs) for runs in audits.values())],
            seconds=seconds,
            figures=figures,
            neurons=[(name, *item) for name, runs in audits.items() for item in runs[0]["free_neurons"].items()],
        )
    )
