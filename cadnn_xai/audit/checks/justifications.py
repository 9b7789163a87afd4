"""How often does the prediction follow from the concepts and the ontology, and by reasons that are true?"""

from ..justifications import error_detection, justification_shares
from ..limits import Limit
from ..subject import Outcome, Subject

JUSTIFIED = Limit(
    "unjustified",
    "how often the prediction is justified",
    "The prediction follows from the concepts and the ontology for {} of images.",
    "Read a few of the others. The ontology may lack a rule, or a concept may be misread.",
    least=0.8,
)
UNTRUE = Limit(
    "untrue",
    "how often every reason is untrue",
    "For {} of images, every reason cites something that the labels deny.",
    "Check whether the labels or the network are wrong.",
    most=0.1,
)


def check_justifications(subject: Subject) -> Outcome:
    explainer, test, explanations = subject.explainer, subject.test, subject.explanations
    shares = justification_shares(explanations, explainer.concepts, test.concept_labels, test.clusters)
    return Outcome(
        {**shares, "error_detection": error_detection(explanations, test, explainer.schema.exclusive)},
        [*JUSTIFIED.judge(shares["statuses"]["justified"]), *UNTRUE.judge(shares["categories"]["none_correct"])],
    )
