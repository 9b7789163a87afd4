"""What tests have shown of an explainer. Each function gives a justifier whose explanations carry that."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..estimates import Estimate
from ..logic.justify.doubts import doubts_after
from ..logic.justify.evidence import EDITED, SET, untested
from ..logic.justify.justifier import Justifier


def after_fitting(justifier: Justifier, unseen: Sequence[str]) -> Justifier:
    return justifier.knowing({"follow_rate": None, "refuted": dict.fromkeys(unseen, "aligned")}, None)


def following(justifier: Justifier, rate: Estimate | None, method: str) -> Justifier:
    if rate is None:
        return justifier
    evidence = (justifier.evidence or untested()) | {"follow_rate": rate["value"]}
    return justifier.knowing(evidence, {"method": method, "low": rate["low"], "high": rate["high"]})


def _shareable(finding: Mapping[str, Any], audit: Mapping[str, Any]) -> dict[str, Any]:
    """An explainer goes to people who may not see its data, so it keeps no file's name and no table's cell."""
    text = finding["text"]
    for where in filter(None, (piece["where"] for piece in audit["slices"] or ())):
        text = text.replace(f" where {where}, the class", " of one kind, the class")
    return {**finding, "text": text, "images": []}


def after_audit(justifier: Justifier, audit: Mapping[str, Any]) -> Justifier:
    earlier = justifier.evidence or untested()
    evidence = earlier | {"refuted": doubts_after(audit, earlier["refuted"])}
    evidence |= {"trust": audit["trust"], "findings": [_shareable(finding, audit) for finding in audit["findings"]]}
    informed = justifier.knowing(evidence, justifier.follow_test)
    return following(following(informed, audit["edited_follow_rate"], EDITED), audit["follow_rate"], SET)
