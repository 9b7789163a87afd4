"""Fill the templates. A page's data travels inside it, compressed, and its scripts draw the views from that."""

import base64
import gzip
import json
import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import jinja2

from ..audit.findings import NOTE
from ..audit.results import JUDGEMENT, Comparison, recalls
from ..estimates import Estimate
from .answer import NEXT_STEP, PLAIN_QUESTION, QUESTION, answer, other_seeds
from .points import Point, grouped, point
from .summary import BY_KEY, Audits, class_rows, headlines, measured, shown, verdict
from .verdicts import verdict_views

_FIRST_PROBLEMS, _MOST_CLASSES = 4, 5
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


def _by_class(audits: Audits) -> dict[str, dict[str, Estimate | None]]:
    """For one plain classifier: its accuracy, and the classes that it finds least often."""
    ((name, (audit,)),) = audits.items()
    known = {label: share for label, share in recalls(audit).items() if share}
    weakest = sorted(known, key=lambda label: known[label]["value"])[:_MOST_CLASSES]
    rows = {"The class is right": audit["class_accuracy"]} | {f"It finds {label}": known[label] for label in weakest}
    return {question: {name: share} for question, share in rows.items()}


def _for_scripts(content: Mapping[str, Any], audits: Audits, points: Sequence[Point]) -> dict[str, Any]:
    """The page's content, with each method's findings and verdicts for its cards and views to repeat."""
    methods = []
    for number, ((name, runs), method) in enumerate(zip(audits.items(), content["methods"], strict=True)):
        concepts = [
            view | {"verdicts": verdict_views(runs[0]["concepts"][content["names"][view["name"]]])}
            for view in method["concepts"]
        ]
        problems = [entry.for_scripts() for entry in points if entry.number == number]
        methods.append(
            method
            | {"name": name, "concepts": concepts, "problems": problems, "searched": runs[0]["patches"] is not None}
            | {"unrun": [key for key, measure in runs[0].items() if measure is None]}
        )
    return {**content, "methods": methods, "judgement": JUDGEMENT}


def page_html(template: str, title: str, content: Mapping[str, Any], **values: Any) -> str:
    return _templates().get_template(template).render(title=title, packed=_packed(content), **values)


def gallery_html(content: Mapping[str, Any], texts: Sequence[str]) -> str:
    """`texts` stand in for the cards where scripts are off."""
    return page_html("gallery.html", "Explanations", content, texts=texts)


def report_html(
    results: Comparison,
    content: Mapping[str, Any],
    figures: Sequence[Mapping[str, str]],
    seconds: Mapping[str, float] | None,
) -> str:
    audits = results["methods"]
    points = [
        point(finding, number, content)
        for number, runs in enumerate(audits.values())
        for finding in runs[0]["findings"]
    ]
    problems = grouped(points)
    first = [group for group in problems[:_FIRST_PROBLEMS] if group[0][0].finding["level"] != NOTE]
    return (
        _templates()
        .get_template("report.html")
        .render(
            title=f"Review of {results['title']}",
            packed=_packed(_for_scripts(content, audits, points)),
            content=content,
            results=results,
            audits=audits,
            question=PLAIN_QUESTION if content["isPlain"] else QUESTION,
            next_step=NEXT_STEP,
            answer=answer({name: runs[0]["trust"] for name, runs in audits.items()}, content["isPlain"]),
            other_seeds=other_seeds(audits),
            problems=first,
            other_problems=problems[len(first) :],
            side_by_side=_by_class(audits) if content["isPlain"] else _side_by_side(audits),
            headlines=headlines(audits),
            measures=measured(audits, brief=False),
            class_rows=class_rows(audits),
            seconds=seconds,
            figures=figures,
            neurons=[(name, *item) for name, runs in audits.items() for item in runs[0]["free_neurons"].items()],
        )
    )
