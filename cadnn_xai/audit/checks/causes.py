"""Are the reasons the cause of the class? If they are, the class follows when the concepts are changed."""

from ...causes.interventions import obedience
from ...estimates import Estimate
from ...logic.justify.evidence import EDITED, FOLLOWS, IGNORES, SET, UNTESTED, caveat
from ..findings import DOUBT, MORE_IMAGES, NOTE, SERIOUS, Finding, finding
from ..subject import Outcome, Subject

_REMEDY = "For reasons that cause the class, use `graft`, or `train --faithful`."


def judge_follow_rate(rate: Estimate | None, method: str, advice: str | None = None) -> Finding:
    """`advice` says why there is no rate."""
    if rate is None:
        return finding("uncaused", DOUBT, UNTESTED, f"{advice} {_REMEDY}" if advice else _REMEDY)
    text = caveat(rate["value"], {"method": method, "low": rate["low"], "high": rate["high"]})
    if rate["low"] >= FOLLOWS:
        return finding("follows", NOTE, text, "That does not rule out a shortcut behind the concepts' scores.", rate)
    remedy = MORE_IMAGES if rate["high"] >= FOLLOWS else f"{_REMEDY} If it is faithful already, train for longer."
    return finding("follows", SERIOUS if rate["high"] < IGNORES else DOUBT, text, remedy, rate)


def check_causes(subject: Subject) -> Outcome:
    obeyed, edited = obedience(subject.explainer, subject.test, subject.seed), subject.edited
    measures = {**obeyed, "edited_follow_rate": edited.follow_rate, "activation_edits": edited.controls}
    rate, method = (obeyed["follow_rate"], SET) if obeyed["follow_rate"] else (edited.follow_rate, EDITED)
    advice = edited.controls["advice"] if edited.controls else None
    return Outcome(measures | subject.by_concept("edited", edited.concepts), [judge_follow_rate(rate, method, advice)])
