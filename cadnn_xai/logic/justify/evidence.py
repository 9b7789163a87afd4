"""What tests have shown of an explainer, as each of its explanations carries it."""

import math
from typing import cast

from ...manifest import Evidence, FollowTest

FOLLOWS, IGNORES = 0.9, 0.5
# How the concepts were changed: by setting their neurons, or by moving a frozen classifier's activations.
SET, EDITED = "set", "edited"
UNTESTED = "These reasons fit the prediction. No test has shown that they caused it."


def untested() -> Evidence:
    return {"follow_rate": None, "refuted": {}}


def carried(evidence: Evidence | None) -> Evidence | None:
    """The findings are too long to repeat for every image."""
    return evidence and cast(Evidence, {key: value for key, value in evidence.items() if key != "findings"})


def caveat(rate: float, test: FollowTest | None) -> str:
    """Whether the reasons are the cause of the prediction. Only what holds of the whole interval is claimed."""
    low, high = (test["low"], test["high"]) if test else (rate, rate)
    edited = test is not None and test["method"] == EDITED
    figure = f"{'With its activations edited' if edited else 'In a test'}, the class followed changed concepts "
    figure += f"{int(100 * rate)}% of the time" + f" ({int(100 * low)}% to {math.ceil(100 * high)}%)" * bool(test)
    if low >= FOLLOWS:
        return f"{figure}."
    if high < IGNORES and not edited:
        return f"{figure}. It does not follow its concepts, so these reasons are not its cause."
    if low < IGNORES:  # a low edited rate can also come from a concept that nobody labelled
        return f"{figure}, so these reasons may not be its cause."
    return f"{figure}, so it {'has' if high < FOLLOWS and not edited else 'may have'} other causes too."
