"""What is promised of the answers that need no review, in the words that every explanation carries."""

import math

from ...manifest import Promise

CONFIDENCE = 0.95
NOT_TRAINED_ON = "the model that you gave was not trained on the labelled images"


def at_most(risk: float) -> str:
    """Rounded up, so that it never claims more than holds."""
    return f"at most {math.ceil(round(1000 * risk, 6)) / 10:g}%"


def no_promise(why: str, advice: str | None = None) -> Promise:
    text = f"There is no promise about answers that need no review: {why}."
    return {"risk": None, "confidence": CONFIDENCE, "images": 0, "assumes": None, "text": text, "advice": advice}


def promise_of(risk: float, images: int, assumes: str | None, advice: str | None = None) -> Promise:
    """`images` is how many independent ones passed the rule when it was proved."""
    text = (
        f"Of answers that need no review, {at_most(risk)} have a wrong class or a false first reason "
        f"({CONFIDENCE:.0%} confidence, on images like the validation ones)."
    )
    return {
        "risk": risk,
        "confidence": CONFIDENCE,
        "images": images,
        "assumes": assumes,
        "text": text,
        "advice": advice,
    }


def all_clear(promise: Promise | None) -> str:
    """How an answer with no cause for review begins."""
    if promise is None or promise["risk"] is None:
        return "No cause for review, but no promise"
    condition = f", if {promise['assumes']}" if promise["assumes"] else ""
    return f"No cause for review (risk {at_most(promise['risk'])}{condition})"


UNPROVED = no_promise("this explainer was never calibrated for one", "Fit it again to get one.")
CHANGED = no_promise("its thresholds or its doubted concepts have changed since it was calibrated")
OTHER_TARGET = no_promise("it is made only for the predicted class")
OTHER_READING = no_promise("it is made only for the joint reading")
INTERVENED = no_promise("it is made only for concepts as the network read them")
NO_DISTANCES = no_promise("the scores came without their `unfamiliarity`")
