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
_MAY_BE_TRAINED_ON = (
    "The model may have been trained on these images. If so, the scores flatter it, and its weak spots may not show. "
    "Nothing could be tested for leaks."
)
_GIVE_BOTH = "Give its training images as `--data`, and images that it has not seen as `--test`."


def check_novelty(subject: Subject) -> Outcome:
    distances = subject.test.outputs.unfamiliarity
    unfamiliar = None if distances is None else share(distances > 1, subject.test.clusters)
    findings = list(UNFAMILIAR.judge(unfamiliar)) if unfamiliar else []
    if subject.is_plain and subject.held_out.training is None:
        findings.append(finding("no record", DOUBT, _MAY_BE_TRAINED_ON, _GIVE_BOTH))
    elif distances is None and subject.is_plain:
        findings.append(not_run("The training images are too few to tell whether these are like them.", "Give more."))
    elif distances is None:
        lack = "It keeps no description of its training images, so nothing tests whether these are like them."
        findings.append(not_run(lack, "Fit it again."))
    if subject.left_out is None:
        text = "It was saved with no record of its images, so it may have been fitted on some that are scored here."
        findings.append(finding("no record", DOUBT, text, "Fit it again, and the audit will leave those out."))
    return Outcome({"left_out": subject.left_out, "unfamiliar": unfamiliar}, findings)
