"""A page cannot reason, so both answers to each card's question are worked out beforehand."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from ...errors import InputError
from ...explainer.explainer import Explainer
from ...io.storage import Array, take
from ...logic.justify.explanation import Explanation

_SECONDS_AN_ANSWER = 5


def _told(answer: Explanation) -> list[str]:
    reasons = [part.arguments[0].text for part in (answer, *answer.also) if part.arguments]
    return [f"{answer.lead()}. {answer.headline()}.", *answer.notes(), *reasons]


def questions(
    explainer: Explainer, images: Array, explanations: Mapping[int, Explanation]
) -> dict[int, dict[str, Any]]:
    """For each row with a concept to ask about: that in English, and what is then said if it is true, or false."""
    asked = {row: name for row, answer in explanations.items() if (name := answer.ask)}
    found: dict[int, dict[str, Any]] = {}
    for concept in dict.fromkeys(asked.values()):
        rows = [row for row, name in asked.items() if name == concept]
        with suppress(InputError):  # the ontology forbids one of its values, so there is nothing to ask
            twice, values = take(images, np.repeat(rows, 2)), np.tile([True, False], len(rows))
            answers = explainer.explain(twice, intervene={concept: values}, reasons=1, time_limit=_SECONDS_AN_ANSWER)
            clause = explainer.ontology.clause(concept, True)
            for row, yes, no in zip(rows, answers[::2], answers[1::2], strict=True):
                found[row] = {"clause": clause, "yes": _told(yes), "no": _told(no)}
    return found
