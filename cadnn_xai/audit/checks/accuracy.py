"""How often are the classes and the concepts right?"""

from ..limits import Limit
from ..subject import Outcome, Subject

_OF_CLASSES = ("class_accuracy", "class_balanced_accuracy", "class_recall")
ACCURACY = Limit(
    "accuracy",
    "how often the class is right",
    "The class is right for {} of images.",
    "Check the labels, and train for longer.",
    least=0.7,
)


def check_class_accuracy(subject: Subject) -> Outcome:
    measures = {key: score for key, score in subject.accuracies.items() if key in _OF_CLASSES}
    return Outcome(measures, ACCURACY.judge(subject.accuracies["class_accuracy"]))


def check_concept_accuracy(subject: Subject) -> Outcome:
    """No limit is set, since a misread concept that matters shows as an untrue reason."""
    return Outcome({key: score for key, score in subject.accuracies.items() if key not in _OF_CLASSES})
