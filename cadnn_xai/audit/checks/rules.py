"""Does the network decide each class by the ontology's rule?"""

from collections.abc import Iterator, Mapping

from ..findings import DOUBT, Finding, finding
from ..results import ClassRules
from ..rules import class_rules
from ..subject import Outcome, Subject

_REMEDY = "Decide which is right, and correct the ontology or the labels."


def _judge(rules: Mapping[str, ClassRules]) -> Iterator[Finding]:
    """A finding for each class, from the difference that most images show."""
    commonest = {
        name: max(rule["differences"], key=lambda difference: difference["images"])
        for name, rule in rules.items()
        if rule["differences"]
    }
    for name, difference in sorted(commonest.items(), key=lambda pair: -pair[1]["images"]):
        others = len(rules[name]["differences"]) - 1
        more = f" It departs in {others} more way{'s' * (others > 1)}." if others else ""
        text = f"Unlike the ontology, the network {difference['text']} ({difference['images']:,} images).{more}"
        yield finding("rules", DOUBT, text, _REMEDY, difference["departs"], of_class=name)


def check_rules(subject: Subject) -> Outcome:
    rules = class_rules(subject.explainer, subject.fit, subject.test, subject.time_limit, subject.seed)
    return Outcome({"rules": rules}, _judge(rules))
