"""The examples and counts for each class and each concept. Images go by their row, and names by their position."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..results import Audit

View = dict[str, Any]
_EXAMPLES, _MOST_CONFUSIONS, _MOST_SEPARATORS, _MOST_REASONS = 8, 3, 4, 5
_LEAST_GAP = 0.25


@dataclass(frozen=True)
class ScoredColumns:
    """One explainer on the browsed images. Each array has the classes' columns, and then the concepts'."""

    names: Sequence[str]
    positions: Sequence[int]
    class_count: int
    exclusive: bool
    odds: np.ndarray
    holds: np.ndarray
    labels: np.ndarray


def _first(mask: np.ndarray, keys: np.ndarray) -> list[int]:
    rows = np.flatnonzero(mask)
    return list(rows[np.argsort(keys[rows], kind="stable")[:_EXAMPLES]].tolist())


def _strip(title: str, mask: np.ndarray, keys: np.ndarray, counted: bool = True) -> View:
    return {"title": f"{title} ({mask.sum():,})" if counted else title, "rows": _first(mask, keys)}


def _separators(reading: ScoredColumns, one: np.ndarray, other: np.ndarray, confused: np.ndarray) -> list[View]:
    """The concepts whose labels differ most between two sets of images, and how often the confused are misread."""
    labels = reading.labels[:, reading.class_count :]
    known = [(~np.isnan(labels[rows])).sum(axis=0) for rows in (one, other)]
    shares = [(labels[rows] == 1).sum(axis=0) / np.maximum(n, 1) for rows, n in zip((one, other), known, strict=True)]
    gaps = np.abs(shares[0] - shares[1]) * (np.minimum(*known) > 0)
    misread = (labels[confused] == ~reading.holds[confused, reading.class_count :]).sum(axis=0)
    return [
        {
            "name": reading.positions[reading.class_count + m],
            "shares": [round(100 * float(share[m])) for share in shares],
            "misread": int(misread[m]),
        }
        for m in np.argsort(-gaps, kind="stable")[:_MOST_SEPARATORS]
        if gaps[m] >= _LEAST_GAP
    ]


def _confusions(reading: ScoredColumns, k: int) -> list[View]:
    """With another class if they are exclusive, and otherwise with its own absence."""
    labels, holds, count = reading.labels, reading.holds, reading.class_count
    members = labels[:, k] == 1
    if reading.exclusive:
        totals = holds[members, :count].sum(axis=0) + (labels[holds[:, k], :count] == 1).sum(axis=0)
        others = [j for j in np.argsort(-totals, kind="stable") if j != k][:_MOST_CONFUSIONS]
        rivals = [(reading.names[j], labels[:, j] == 1, holds[:, j]) for j in others]
    else:
        rivals = [(f"not {reading.names[k]}", labels[:, k] == 0, ~holds[:, k])]
    confusions = []
    for name, theirs, says in rivals:
        lost, gained = members & says, theirs & holds[:, k]
        strips = [
            _strip(f"Labelled {reading.names[k]}, predicted {name}", lost, reading.odds[:, k]),
            _strip(f"Labelled {name}, predicted {reading.names[k]}", gained, -reading.odds[:, k]),
        ]
        if (confused := lost | gained).any():
            separators = _separators(reading, members, theirs, confused)
            confusions.append({"other": name, "count": int(confused.sum()), "strips": strips, "separators": separators})
    return confusions


def class_views(reading: ScoredColumns, audit: Audit) -> list[View]:
    views = []
    for k, name in enumerate(reading.names[: reading.class_count]):
        members, says, rules = reading.labels[:, k] == 1, reading.holds[:, k], audit["rules"].get(name)
        views.append(
            {
                "name": reading.positions[k],
                "labelled": int(members.sum()),
                "found": int((members & says).sum()),
                "falseAlarms": int(((reading.labels[:, k] == 0) & says).sum()),
                "rules": rules,
                "strips": [_strip("Its surest images", says & (reading.labels[:, k] != 0), -reading.odds[:, k], False)],
                "confusions": _confusions(reading, k),
            }
        )
    return views


def commonest_reasons(cards: Mapping[int, Mapping[str, Any]], name: str) -> View:
    """The shortest reason of each of the page's images that is predicted to be in the class."""
    answers = {
        row: answer for row, card in cards.items() for answer in (card, *card["also"]) if answer["target"] == name
    }
    reasons = {
        row: tuple(sorted(map(tuple, card["reasons"][0]["seen"])))
        for row, card in answers.items()
        if card["status"] == "justified" and card["reasons"]
    }
    return {
        "predicted": len(answers),
        "unjustified": sum(card["status"] != "justified" for card in answers.values()),
        "reasons": [
            {"seen": seen, "count": count, "rows": [row for row in reasons if reasons[row] == seen][:_EXAMPLES]}
            for seen, count in Counter(reasons.values()).most_common(_MOST_REASONS)
        ],
    }


def concept_views(reading: ScoredColumns) -> list[View]:
    views = []
    for column in range(reading.class_count, len(reading.names)):
        odds, holds, labels = (table[:, column] for table in (reading.odds, reading.holds, reading.labels))
        everything = np.ones(len(odds), bool)
        views.append(
            {
                "name": reading.positions[column],
                "labelled": int((labels == 1).sum()),
                "misread": int((labels == ~holds).sum()),
                "strips": [
                    _strip("Strongest", everything, -odds, False),
                    _strip("Weakest", everything, odds, False),
                    _strip("Misread: labelled present, read as absent", (labels == 1) & ~holds, odds),
                    _strip("Misread: labelled absent, read as present", (labels == 0) & holds, -odds),
                ],
            }
        )
    return views
