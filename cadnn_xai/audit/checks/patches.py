"""Does a small patch decide a class, and is it foreign to the object? `find_shortcuts` searches further."""

from collections.abc import Iterator, Sequence

from ..findings import NOTE, Finding, as_percent, few, finding, not_run
from ..results import Suspect
from ..shortcuts.patch_search import OF_OBJECT
from ..shortcuts.patches import targets
from ..shortcuts.search import MOST_SEARCHED_TARGETS
from ..shortcuts.searched import effects
from ..subject import Outcome, Subject

_REMEDY = (
    "If it is a mark and no real sign of its class, the network takes a shortcut. Repair it with `cadnn-xai shortcuts`."
)


def class_of(suspect: Suspect, classes: Sequence[str]) -> str:
    """A patch may also take an independent class away."""
    return next(name for name in classes if suspect["class"] in (name, f"not {name}"))


def files_of(suspect: Suspect) -> list[str]:
    return list(dict.fromkeys(patch["image"] for patch in suspect["patches"] if isinstance(patch["image"], str)))


def judge_patches(suspects: Sequence[Suspect], classes: Sequence[str]) -> Iterator[Finding]:
    """A finding for each class, from its first suspect, which is its worst."""
    worst: dict[str, Suspect] = {}
    for suspect in suspects:
        worst.setdefault(class_of(suspect, classes), suspect)
    for name, suspect in worst.items():
        pasting, removing = effects(suspect)
        what = "A small patch" if suspect["cause"] == OF_OBJECT else suspect["cause"].capitalize()
        text = (
            f"{what} {'sways' if suspect['level'] == NOTE else 'decides'} {suspect['class']}: pasted on other images, "
            f"it turns {as_percent(suspect['flips'])} of them into that class."
        )
        if suspect["lost"]:
            text += f" Painted over, it costs the class {as_percent(suspect['lost'])} of its images."
        if suspect["cause"] == OF_OBJECT:
            text += " Nothing shows that it is foreign to the object."
        measure = max(pasting, removing, key=lambda effect: effect.excess).moved
        yield finding("patch", suspect["level"], text, _REMEDY, measure, of_class=name, images=files_of(suspect))


def check_patches(subject: Subject) -> Outcome:
    suspects = [suspect for suspect in subject.suspects if suspect["kind"] == "patch"]
    findings = list(judge_patches(suspects, subject.explainer.classes))
    if unsearched := [target.name for target in targets(subject.explainer)[MOST_SEARCHED_TARGETS:]]:
        findings.append(not_run(f"No patches were sought for {few(unsearched)}.", "Run `cadnn-xai shortcuts`."))
    return Outcome({"patches": suspects}, findings)
