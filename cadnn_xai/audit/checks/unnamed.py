"""How much of the class lies outside the named concepts, and what have the free neurons learnt? No limit is set."""

from ..free_neurons import free_neurons
from ..subject import Outcome, Subject
from ..sufficiency import sufficiency


def check_unnamed(subject: Subject) -> Outcome:
    neurons = free_neurons(subject.explainer, subject.fit, subject.test, subject.control)
    return Outcome({**sufficiency(subject.fit, subject.test), "free_neurons": neurons})
