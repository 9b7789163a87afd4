"""Are the scored images a fair test: new to the explainer, and yet like those that it was fitted on?"""

from ...estimates import share
from ..findings import DOUBT, finding, not_run
from ..limits import Limit
from ..subject import Outcome, Subject

UNFAMILIAR = Limit(
    "unfamiliar",
    "how many are unlike the training images",
    "{} of these images are unlike the training images.",
    "Train on images from this source too.",
    most=0.1,
    worst=DOUBT,
)


def check_novelty(subject: Subject) -> Outcome:
    distances = subject.test.outputs.unfamiliarity
    unfamiliar = None if distances is None else share(distances > 1, subject.test.clusters)
    findings = list(UNFAMILIAR.judge(unfamiliar)) if unfamiliar else []
    if distances is None:
        lack = "It keeps no description of its training images, so nothing tests whether these are like them."
        findings.append(not_run(lack, "Fit it again."))
    if subject.left_out is None:
        text = "It was saved with no record of its images, so it may have been fitted on some that are scored here."
        findings.append(finding("no record", DOUBT, text, "Fit it again, and the audit will leave those out."))
    return Outcome({"left_out": subject.left_out, "unfamiliar": unfamiliar}, findings)
