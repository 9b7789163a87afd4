"""Does the class depend on each concept? A `no` is no fault, since other evidence may be enough."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..findings import NOTE, Finding, few, finding, not_run
from ..results import Used
from ..subject import Outcome, Subject
from ..use_verdicts import settled_uses
from ..used import used


def _judge(concepts: Sequence[str], uses: Sequence[Used | None], layer: str | None) -> Iterator[Finding]:
    if layer is None:
        lack = "No hidden layer carries all that the classes depend on, so nothing tests which concepts they use."
        yield not_run(lack, "For a `Classifier` of your own, check that `finish` repeats `run` from one of its layers.")
    by_advice = defaultdict(list)
    for name, use in zip(concepts, uses, strict=True):
        if use and use["advice"]:
            by_advice[use["advice"]].append(name)
    for advice, names in by_advice.items():
        yield finding("use unknown", NOTE, f"The audit cannot tell whether the class depends on {few(names)}.", advice)


def check_used(subject: Subject) -> Outcome:
    explainer, fit, test = subject.explainer, subject.fit, subject.test
    layer, linear = used(explainer, fit, test, subject.seed)
    uses = settled_uses(explainer, fit, test, linear, subject.decodings, subject.responses, subject.edited.concepts)
    return Outcome({"tested_layer": layer} | subject.by_concept("used", uses), _judge(explainer.concepts, uses, layer))
