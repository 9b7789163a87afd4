"""When one detail of a picture changes its true class, does the prediction change with it?"""

from collections.abc import Iterator

from ...estimates import Estimate
from ..alignment import class_follows
from ..findings import DOUBT, SERIOUS, Finding, Severity, finding, not_run, with_interval
from ..subject import Outcome, Subject

_LEAST = 0.5


def _judge(right: Estimate | None) -> Iterator[Finding]:
    if right is None:
        lack = (
            "No pairs of pictures differ in their true class, so nothing tests whether the prediction changes with it."
        )
        yield not_run(lack, "Give `--edit` or `--pairs` that change the class.")
    elif right["low"] < _LEAST:
        text = f"When a detail changes the true class, it is right on only {with_interval(right)} of the pairs."
        level: Severity = SERIOUS if right["high"] < _LEAST else DOUBT
        yield finding("picture", level, text, "Train it for longer, or look for a shortcut.", right)


def check_picture(subject: Subject) -> Outcome:
    right = class_follows(subject.responses, subject.pairs)
    return Outcome({"class_follows_picture": right}, _judge(right))
