"""Put the causes for review into each explanation of a batch."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from ...scores import Scores
from .explanation import DOUBTED, NOT_JUSTIFIED, UNCERTAIN, UNFAMILIAR, UNUSUAL, Explanation, Rarity
from .review import Reviewer, Signs

_SURE = 0.99


def _cites_doubted(answer: Explanation) -> bool:
    doubted = answer.evidence["refuted"] if answer.evidence else {}
    return any(name in doubted for part in (answer, *answer.also) for name in part.first_cited)


def strength_of(answer: Explanation) -> float:
    """Where there is no diagram to give `Signs.strength`, the first reason stands for the best."""
    if _cites_doubted(answer) or NOT_JUSTIFIED in answer.review:
        return 0.0
    return min((answer.belief_in(name) for part in (answer, *answer.also) for name in part.first_cited), default=1.0)


def _concerns(answer: Explanation, confidence: float, faults: Iterable[bool], has_rarities: bool) -> tuple[str, ...]:
    """Oddness has three sources, and goes by the name of the one that a person can check."""
    unfamiliar, uncertain, odd = faults
    unusual = odd and (has_rarities or (confidence >= _SURE and not unfamiliar))
    uncertain = NOT_JUSTIFIED not in answer.review and (uncertain or (odd and not (unusual or unfamiliar)))
    causes = {UNFAMILIAR: unfamiliar, UNUSUAL: unusual, DOUBTED if _cites_doubted(answer) else UNCERTAIN: uncertain}
    return tuple(cause for cause, applies in causes.items() if applies)


def reviewed(
    answers: Iterable[Explanation], scores: Scores, reviewer: Reviewer, clause: Callable[[str, bool], str]
) -> Iterator[Explanation]:
    """`answers` are for the predicted classes. Words are found only for those that need review."""
    signs = reviewer.signs(scores["classes"], scores["concepts"], scores.unfamiliarity)
    kinds = scores.schema.choices(scores["classes"])[0]
    if signs.strength is not None:
        confidences, all_faults = signs.confidence.tolist(), np.transpose(reviewer.faults(signs)).tolist()
    for row, answer in enumerate(answers):
        if signs.strength is None:
            own = Signs(signs.of_class[row], strength_of(answer), signs.surprise[row], signs.distance[row])
            confidence, faults = float(own.confidence), reviewer.faults(own)
        else:
            confidence, faults = confidences[row], all_faults[row]
        found: dict[str, object] = {"confidence": confidence}
        if any(faults):
            seldom = reviewer.seldom(kinds[row], scores["concepts"][row], answer.overruled)
            found["unusual"] = tuple(Rarity(name, holds, share, clause(name, holds)) for name, holds, share in seldom)
            found["concerns"] = _concerns(answer, confidence, faults, bool(seldom))
        yield answer._with(**found, also=tuple(other._with(**found) for other in answer.also))


def reviewed_for_target(answer: Explanation, cut: float) -> Explanation:
    """For a target that was asked for. How its class's images usually look is then beside the point."""
    confidence = answer.classes.get(answer.target, 1.0) * strength_of(answer)
    faults = bool(answer.unfamiliar), confidence < cut, False
    return answer._with(confidence=confidence, concerns=_concerns(answer, confidence, faults, False))
