"""Does the network see each concept? If it does, the score moves when the concept changes in the picture."""

from collections.abc import Collection, Iterator, Mapping

from ...explainer.responses import CANNOT_TELL, Aligned, aligned
from ..findings import DOUBT, NOTE, SERIOUS, Finding, few, finding
from ..subject import Outcome, Subject

_DISTRUST = "Distrust reasons that cite it. Train with `--edit`."


def _faults(tests: Mapping[str, Aligned], refuted: Collection[str]) -> Iterator[Finding]:
    for name, test in tests.items():
        if test["verdict"] == "no":
            text = f"It does not see {name}: the score stays when the concept changes in the picture."
            yield finding("unseen", SERIOUS, text, _DISTRUST, test["shift"], concept=name)
        elif test["verdict"] == CANNOT_TELL and name in refuted:
            text = f"An earlier test showed that it does not see {name}, and these images cannot test that again."
            yield finding("unseen", SERIOUS, text, _DISTRUST, concept=name)
        elif test["verdict"] == "weakly":
            text = f"It sees {name} only weakly: the score moves less than half way when the concept changes."
            yield finding("faint", DOUBT, text, "Train with `--edit` or `--pairs`.", test["shift"], concept=name)


def judge_aligned(
    tests: Mapping[str, Aligned], unproven: Collection[str], refuted: Collection[str]
) -> Iterator[Finding]:
    """Nothing else speaks for the concepts in `unproven`. Those in `refuted` failed this test on an earlier day."""
    yield from _faults(tests, refuted)
    if seen := [name for name, test in tests.items() if test["verdict"] == "yes"]:
        text = f"Pairs of pictures show that it sees {few(seen)}: the score moves when the concept changes."
        yield finding("seen", NOTE, text, "This holds for changes like those in the pairs.")
    undecided = [name for name, test in tests.items() if test["verdict"] == CANNOT_TELL and name not in refuted]
    paired = [name for name in undecided if tests[name]["shift"]]
    untested = [name for name in undecided if name not in paired]
    for kind, names, opening, remedy in (
        ("few pairs", paired, "The pairs of pictures are too few to test", "Give more pairs, or more images."),
        ("untested", untested, "No edit or pair has tested", "Run `evaluate` with `--edit` or `--pairs`."),
    ):
        if names:
            which = "the concepts" if len(names) == len(tests) else few(names)
            text = f"{opening} {which}, so the network may only be guessing from the class."
            yield finding(kind, DOUBT if set(names).intersection(unproven) else NOTE, text, remedy)


def check_aligned(subject: Subject) -> Outcome:
    concepts, evidence = subject.explainer.concepts, subject.explainer.justifier.evidence
    tests = {name: aligned(subject.responses, column) for column, name in enumerate(concepts)}
    # Where the class fixes a concept, or its images are too few, its labels cannot show that it is read.
    decodings = zip(concepts, subject.decodings, strict=True)
    unproven = [name for name, decoding in decodings if decoding["verdict"] in ("same as class", None)]
    refuted = [name for name, test in evidence["refuted"].items() if test == "aligned"] if evidence else []
    return Outcome(subject.by_concept("aligned", tests.values()), judge_aligned(tests, unproven, refuted))
