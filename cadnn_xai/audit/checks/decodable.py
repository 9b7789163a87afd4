"""Can each concept be read from the network, among images of one class?"""

from collections.abc import Iterator, Mapping, Sequence

from ...estimates import Estimate, average
from ..findings import DOUBT, NOTE, Finding, finding, not_run
from ..results import Decodable
from ..subject import Outcome, Subject


def judge_decodings(decodings: Mapping[str, Decodable], has_untrained: bool) -> Iterator[Finding]:
    if not has_untrained:
        lack = (
            "The classifier gives no untrained copy, so a concept that any random network could read may count as read."
        )
        yield not_run(lack, "Give your `Classifier` an `untrained` method.")
    for name, decoding in decodings.items():
        if decoding["verdict"] == "no":
            text = f"Within a class, it reads {name} no better than chance."
            remedy = "Check its labels, label more images, or leave it out."
            yield finding("unread", DOUBT, text, remedy, decoding["auc_within_class"], concept=name)
    verdicts = [decoding["verdict"] for decoding in decodings.values()]
    if testable := sum(map(verdicts.count, ("yes", "as controls", "no"))):
        text = (
            f"Concepts that are read clearly better than from pixels{' or an untrained network' * has_untrained}: "
            f"{verdicts.count('yes')} of the {testable} that these images can test."
        )
        yield finding("read", NOTE, text, "A concept that can be read may still play no part in the class.")


def decoding_means(decodings: Sequence[Decodable]) -> dict[str, Estimate | None]:
    return {
        "concept_auc_within_class": average([decoding["auc_within_class"] for decoding in decodings]),
        "concept_brier": average([decoding["brier"] for decoding in decodings]),
    }


def check_decodable(subject: Subject) -> Outcome:
    decodings = subject.decodings
    by_name = dict(zip(subject.explainer.concepts, decodings, strict=True))
    measures = decoding_means(decodings) | subject.by_concept("decodable", decodings)
    return Outcome(measures, judge_decodings(by_name, subject.untrained is not None))
