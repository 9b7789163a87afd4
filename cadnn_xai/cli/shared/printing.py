"""Print results, as text or as JSON."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import TYPE_CHECKING, Any, TextIO

import click

if TYPE_CHECKING:
    from ...audit.findings import Finding
    from ...explainer.explainer import Explainer
    from ...logic.justify.explanation import Explanation
    from ...manifest import Promise

_MOST_REWRITTEN = 2_000
_MOST_CLASS_ROWS = 31


@contextmanager
def results_only() -> Iterator[TextIO]:
    """Yield stdout, and send what else is printed meanwhile to stderr. Ray prints there when it loses a node."""
    results = sys.stdout
    with redirect_stdout(sys.stderr):
        yield results


def emit(as_json: bool, item: Mapping[str, Any], text: str) -> None:
    click.echo(json.dumps(item) if as_json else text)


def exit_if_as_bad(findings: Iterable["Finding"], level: str | None) -> None:
    from ...audit.findings import FAILED, any_as_bad

    if any_as_bad(findings, level):
        raise click.exceptions.Exit(FAILED)


def print_explanations(explanations: Iterable["Explanation"], images: Sequence[object] | None, as_json: bool) -> None:
    written: dict[int, tuple[Explanation, str]] = {}  # equal rows share one explanation, kept so its id lasts
    for index, explanation in enumerate(explanations):
        if id(explanation) not in written:
            if len(written) == _MOST_REWRITTEN:
                written.clear()
            written[id(explanation)] = explanation, json.dumps(explanation.to_dict()) if as_json else str(explanation)
        text, image = written[id(explanation)][1], [] if images is None else [str(images[index])]
        if as_json:
            sys.stdout.write((f'{{"image": {json.dumps(image[0])}, {text[1:]}' if image else text) + "\n")
        else:
            click.echo("\n".join([*[""] * bool(index), *image, text]))


def follow_rate_lines(explainer: "Explainer") -> list[str]:
    from ...logic.justify.evidence import caveat

    evidence, test = explainer.justifier.evidence, explainer.justifier.follow_test
    if not evidence or evidence["follow_rate"] is None:
        return []
    return [f"Its explanations will say: {caveat(evidence['follow_rate'], test)}"]


def promise_lines(promise: "Promise") -> list[str]:
    condition = (
        promise["assumes"] and f"That holds only if {promise['assumes']}. If it was, give others as --validation."
    )
    return list(filter(None, (promise["text"], condition, promise["advice"])))


def next_line(has_picked_images: bool) -> str:
    """After a fit."""
    audit = (
        "on this table audits it, and offers the images that are most worth labelling next"
        if has_picked_images
        else "on other labelled images tests whether they can be trusted"
    )
    return f"Next: `cadnn-xai explain` gives its reasons for any image. `cadnn-xai evaluate -o DIR` {audit}."


def threshold_lines(explainer: "Explainer") -> list[str]:
    return [
        f"To find {100 * share:g}% of {name}, it is predicted from a score of {explainer.schema.thresholds[name]:.3g}."
        for name, share in explainer.settings.get("sensitivity", {}).items()
    ]


def class_table(rows: Sequence[Sequence[str]]) -> list[str]:
    """With an empty line after it. A long one is left to the report."""
    return [aligned_rows(rows), ""] if 1 < len(rows) <= _MOST_CLASS_ROWS else []


def aligned_rows(rows: Sequence[Sequence[object]]) -> str:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(str(c).ljust(w) for c, w in zip(row, widths, strict=True)).rstrip() for row in rows)
