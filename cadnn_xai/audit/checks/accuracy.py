"""How often are the classes and the concepts right?"""

from collections.abc import Iterator, Mapping
from typing import Any

from ...estimates import Estimate
from ..findings import DOUBT, MORE_IMAGES, Finding, few, finding, with_interval
from ..limits import Limit
from ..results import Accuracies, ClassAccuracies, recalls
from ..subject import Outcome, Subject

_OF_CLASSES = ("class_accuracy", "class_balanced_accuracy", "by_class")
_LEAST_RECALL = 0.5
_MOST_TOLD = 10
ACCURACY = Limit(
    "accuracy",
    "how often the class is right",
    "The class is right for {} of images.",
    "Check the labels, and train for longer.",
    least=0.7,
)


def _judge_recalls(by_class: Mapping[str, Estimate | None]) -> Iterator[Finding]:
    """A model can miss a rare class altogether, and still be right about most images."""
    untold = []
    for name, recall in by_class.items():
        if recall and recall["value"] < _LEAST_RECALL and recall["high"] < ACCURACY.least:
            text = f"It finds only {with_interval(recall)} of the images of {name}."
            remedy = "Train with more images of that class, or weigh them up."
            yield finding("accuracy", DOUBT, text, remedy, recall, of_class=name)
        elif recall is None or recall["value"] < _LEAST_RECALL:
            untold.append(name)
    if untold:
        yield finding(
            "few images", DOUBT, f"Too few images are scored to tell whether it finds {few(untold)}.", MORE_IMAGES
        )


def first_results(scores: Accuracies) -> list[str]:
    """What is known as soon as the images have been through the network, to show while the slow checks run."""

    def told(names: Mapping[str, str], estimates: Mapping[str, Any]) -> str:
        return ", ".join(f"{name} {with_interval(estimates[key])}" for key, name in names.items() if estimates[key])

    classes = scores["by_class"] if len(scores["by_class"]) <= _MOST_TOLD else {}
    of_a_class = {"auc": "AUC", "sensitivity": "sensitivity", "specificity": "specificity"}
    overall = told({"class_accuracy": "class accuracy", "concept_balanced_accuracy": "concepts, balanced,"}, scores)
    lines = (f"  {name}: {text}" for name, own in classes.items() if (text := told(of_a_class, own)))
    return [f"So far: {overall}", *lines] if overall else []


def judge_classes(scores: ClassAccuracies) -> list[Finding]:
    return [*ACCURACY.judge(scores["class_accuracy"]), *_judge_recalls(recalls(scores))]


def check_class_accuracy(subject: Subject) -> Outcome:
    measures = {key: score for key, score in subject.accuracies.items() if key in _OF_CLASSES}
    return Outcome(measures, judge_classes(subject.accuracies))


def check_concept_accuracy(subject: Subject) -> Outcome:
    """No limit is set, since a misread concept that matters shows as an untrue reason."""
    return Outcome({key: score for key, score in subject.accuracies.items() if key not in _OF_CLASSES})
