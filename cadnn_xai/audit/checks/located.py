"""Does the network read each concept where it is in the picture?"""

from collections.abc import Iterator, Mapping

from ...explainer.responses import CANNOT_TELL
from ..findings import DOUBT, NOTE, Finding, as_percent, few, finding, not_run
from ..located import located, places_to_test
from ..results import Located
from ..subject import Outcome, Subject

_REFIT = "Fit again with `--parts`, `--masks` or `--located`, which reads each concept at its place."
_TEACH = f"Distrust reasons that cite it. {_REFIT}"
_CONTEXT = "Distrust reasons that cite it. If it is not about this place, correct that with `--concept-parts`."


def _elsewhere(name: str, test: Located) -> str:
    grounds = []
    if (excess := test["excess"]) and excess["high"] < 0:
        grounds.append("hiding other places moves it further")
    elif hiding := test["hiding"]:
        grounds.append(f"hiding the place moves it more than hiding another in {as_percent(hiding)} of the images")
    if peak := test["peak"]:
        grounds.append(f"{as_percent(peak)} of its maps peak there")
    return f"It does not read {name} at its place ({test['place']}): {', and '.join(grounds)}."


def judge_located(tests: Mapping[str, Located], earlier: Mapping[str, str]) -> Iterator[Finding]:
    """`earlier` has the tests that concepts failed on another day."""
    for name, test in tests.items():
        if test["verdict"] == "no":
            remedy = _CONTEXT if test["seen"] else _TEACH
            yield finding("place", DOUBT, _elsewhere(name, test), remedy, test["hiding"] or test["peak"], concept=name)
    for name, failed in earlier.items():
        if failed == "located" and (name not in tests or tests[name]["verdict"] == CANNOT_TELL):
            text = f"An earlier test showed that it does not read {name} at its place. These images cannot tell."
            yield finding("place", DOUBT, text, _TEACH, concept=name)
    for verdict, kind, text, remedy in (
        ("weakly", "partly in place", "These depend on their places, but on other places as much or more", _REFIT),
        ("yes", "in place", "These are read at their places", "This shows where it looks, and not what it sees there."),
        (CANNOT_TELL, "place unknown", "These images cannot tell where it reads these", "Audit on more marked images."),
    ):
        if names := [name for name, test in tests.items() if test["verdict"] == verdict]:
            yield finding(kind, NOTE, f"{text}: {few(names)}.", remedy)


def check_located(subject: Subject) -> Outcome:
    explainer, sample = subject.explainer, subject.held_out.sample
    earlier = explainer.justifier.evidence["refuted"] if explainer.justifier.evidence else {}
    if not (places := places_to_test(explainer, sample.data)):
        findings = list(judge_located({}, earlier))
        if explainer.network.finder:
            lack = "No image is marked with the concepts' places, so nothing tests that they are read there."
            findings.append(not_run(lack, "Give `--parts` or `--masks` for some of these images."))
        nothing = subject.by_concept("located", [None] * len(explainer.concepts))
        return Outcome({"located_rate": None, "located_overall": None} | nothing, findings)
    tests, rate, overall = located(explainer, sample, places, subject.seed)
    named = {name: test for name, test in zip(explainer.concepts, tests, strict=True) if test}
    measures = {"located_rate": rate, "located_overall": overall} | subject.by_concept("located", tests)
    return Outcome(measures, judge_located(named, earlier))
