"""Does a small patch decide a class? This is a short search; `find_shortcuts` goes further."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..findings import LOOK_FIRST, NOTE, Finding, few, finding, not_run
from ..results import Suspect
from ..shortcuts.search import find_shortcuts
from ..subject import Outcome, Subject

MOST_SEARCHED_CLASSES = 50
_MOST_SUSPECTS = 40
_SOURCES_IN_ALL, _FEWEST_SOURCES, _MOST_SOURCES = 24, 2, 6
_DECISIVE = 0.3
_REMEDY = (
    "If it is a mark and no real sign of its class, the network takes a shortcut. Repair it with `cadnn-xai shortcuts`."
)


def class_of(suspect: Suspect, classes: Sequence[str]) -> str:
    """A patch may also take an independent class away."""
    return next(name for name in classes if suspect["class"] in (name, f"not {name}"))


def judge_patches(suspects: Sequence[Suspect], classes: Sequence[str]) -> Iterator[Finding]:
    """A finding for each class, from its first suspect, which is its strongest."""
    strongest: dict[str, Suspect] = {}
    for suspect in suspects:
        strongest.setdefault(class_of(suspect, classes), suspect)
    for name, suspect in strongest.items():
        decides = suspect["flips"]["value"] >= _DECISIVE
        percent = int(100 * suspect["flips"]["value"] + 0.5)  # a half goes up, as under the pictures on the page
        text = (
            f"A small patch {'decides' if decides else 'sways'} {suspect['class']}: pasted on other images, it turns "
            f"{percent}% of them into that class."
        )
        files = dict.fromkeys(patch["image"] for patch in suspect["patches"] if isinstance(patch["image"], str))
        yield finding(
            "patch", LOOK_FIRST if decides else NOTE, text, _REMEDY, suspect["flips"], of_class=name, images=files
        )


def check_patches(subject: Subject) -> Outcome:
    classes = subject.explainer.classes[:MOST_SEARCHED_CLASSES]
    sources = int(np.clip(_SOURCES_IN_ALL // len(classes), _FEWEST_SOURCES, _MOST_SOURCES))
    suspects = find_shortcuts(subject.explainer, subject.test.data, classes=classes, sources=sources, seed=subject.seed)
    findings = list(judge_patches(suspects[:_MOST_SUSPECTS], classes))
    if unsearched := subject.explainer.classes[MOST_SEARCHED_CLASSES:]:
        findings.append(not_run(f"No patches were sought for {few(unsearched)}.", "Run `cadnn-xai shortcuts`."))
    return Outcome({"patches": suspects[:_MOST_SUSPECTS]}, findings)
