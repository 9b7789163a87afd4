"""What the page says of each class and each concept. Images go by their row, and names by their position."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..audit.results import Audit, ConceptFindings
from ..estimates import Estimate
from .summary import verdict

View = dict[str, Any]
_EXAMPLES, _MOST_CONFUSIONS, _MOST_SEPARATORS, _MOST_REASONS = 8, 3, 4, 5
_LEAST_GAP = 0.25
_DECODABLE = {
    "yes": "It is read better than from raw pixels or from an untrained network, among images of one class.",
    "as controls": "It is read above chance, but no better than from raw pixels or from an untrained network.",
    "no": "Among images of one class, it is read no better than chance.",
    "same as class": "The class alone settles it, so these images cannot show that it is seen for itself.",
}


@dataclass(frozen=True)
class Reading:
    """One explainer on the reviewed images. Each array has the classes' columns, and then the concepts'."""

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


def _separators(reading: Reading, one: np.ndarray, other: np.ndarray, confused: np.ndarray) -> list[View]:
    """The concepts whose labels differ most between two sets of images, and how often the confused are misread."""
    labels = reading.labels[:, reading.class_count :]
    known = [(~np.isnan(labels[rows])).sum(axis=0) for rows in (one, other)]
    shares = [(labels[rows] == 1).sum(axis=0) / np.maximum(n, 1) for rows, n in zip((one, other), known, strict=True)]
    gaps = np.abs(shares[0] - shares[1]) * (np.minimum(*known) > 0)
    misread = (labels[confused] == ~reading.holds[confused, reading.class_count :]).sum(axis=0)
    return [
        {
            "name": reading.positions[reading.class_count + m],
            "shares": [round(100 * float(own[m])) for own in shares],
            "misread": int(misread[m]),
        }
        for m in np.argsort(-gaps, kind="stable")[:_MOST_SEPARATORS]
        if gaps[m] >= _LEAST_GAP
    ]


def _confusions(reading: Reading, k: int) -> list[View]:
    """With another class if they are exclusive, and otherwise with its own absence."""
    labels, holds, count = reading.labels, reading.holds, reading.class_count
    own = labels[:, k] == 1
    if reading.exclusive:
        totals = holds[own, :count].sum(axis=0) + (labels[holds[:, k], :count] == 1).sum(axis=0)
        others = [j for j in np.argsort(-totals, kind="stable") if j != k][:_MOST_CONFUSIONS]
        rivals = [(reading.names[j], labels[:, j] == 1, holds[:, j]) for j in others]
    else:
        rivals = [(f"not {reading.names[k]}", labels[:, k] == 0, ~holds[:, k])]
    found = []
    for name, theirs, says in rivals:
        lost, gained = own & says, theirs & holds[:, k]
        strips = [
            _strip(f"Labelled {reading.names[k]}, predicted {name}", lost, reading.odds[:, k]),
            _strip(f"Labelled {name}, predicted {reading.names[k]}", gained, -reading.odds[:, k]),
        ]
        if (confused := lost | gained).any():
            separators = _separators(reading, own, theirs, confused)
            found.append({"other": name, "count": int(confused.sum()), "strips": strips, "separators": separators})
    return found


def class_views(reading: Reading, audit: Audit) -> list[View]:
    views = []
    for k, name in enumerate(reading.names[: reading.class_count]):
        own, says, rules = reading.labels[:, k] == 1, reading.holds[:, k], audit["rules"].get(name)
        views.append(
            {
                "name": reading.positions[k],
                "labelled": int(own.sum()),
                "found": int((own & says).sum()),
                "falseAlarms": int(((reading.labels[:, k] == 0) & says).sum()),
                "rules": rules,
                "strips": [_strip("Its surest images", says & (reading.labels[:, k] != 0), -reading.odds[:, k], False)],
                "confusions": _confusions(reading, k),
            }
        )
    return views


def commonest_reasons(cards: Mapping[int, Mapping[str, Any]], name: str) -> View:
    """The shortest reason of each of the page's images that is predicted to be in the class."""
    own = {row: answer for row, card in cards.items() for answer in (card, *card["also"]) if answer["target"] == name}
    reasons = {
        row: tuple(sorted(map(tuple, card["reasons"][0]["seen"])))
        for row, card in own.items()
        if card["status"] == "justified" and card["reasons"]
    }
    return {
        "predicted": len(own),
        "unjustified": sum(card["status"] != "justified" for card in own.values()),
        "reasons": [
            {"seen": seen, "count": count, "rows": [row for row in reasons if reasons[row] == seen][:_EXAMPLES]}
            for seen, count in Counter(reasons.values()).most_common(_MOST_REASONS)
        ],
    }


def _figures(*named: tuple[str, Estimate | None, str]) -> list[str]:
    return [
        f"{title}: {own['value']:{form}} ({own['low']:{form}} to {own['high']:{form}})"
        for title, own, form in named
        if own
    ]


def _verdicts(found: ConceptFindings) -> list[View]:
    read, aligned, used = found["decodable"], found["aligned"], found["used"]
    controls, edit, edited = read["controls"], used and used["edit"], found["edited"]
    return [
        {
            "question": "Can it be read from the network?",
            "term": "decodable",
            "verdict": verdict(read),
            "meaning": _DECODABLE.get(verdict(read), "Too few images are labelled with it, or without it, to tell."),
            "figures": _figures(
                ("Balanced accuracy", read["balanced_accuracy"], ".0%"),
                ("AUC within class", read["auc_within_class"], ".2f"),
                ("The same from pixels", controls["pixels"]["auc_within_class"], ".2f"),
                ("The same from an untrained network", controls["untrained"]["auc_within_class"], ".2f"),
            ),
        },
        {
            "question": "Does its score move when it changes in the picture?",
            "term": "aligned",
            "verdict": verdict(aligned),
            "meaning": aligned["advice"] or "Pictures were compared before and after a change to this concept.",
            "figures": _figures(
                ("The score moves by", aligned["shift"], ".0%"),
                ("When only other things change, it moves by", aligned["control"], ".0%"),
            ),
        },
        {
            "question": "Does the class depend on it?",
            "term": "used",
            "verdict": verdict(used),
            "meaning": (used["advice"] or "It was erased from a hidden layer, or edited in the picture.")
            if used
            else "Too few images are labelled with it, or without it, to tell.",
            "figures": _figures(
                ("Editing it in the picture moves the class by", edit["effect"] if edit else None, ".0%"),
                ("Erasing it moves the class by", used and used["erasure"]["effect"], ".0%"),
                ("The strongest random move of that size does so by", used and used["erasure"]["control"], ".0%"),
                ("Editing it in the activations has an effect of", edited and edited["effect"], ".0%"),
            ),
        },
    ]


def concept_views(reading: Reading, audit: Audit) -> list[View]:
    views = []
    for column in range(reading.class_count, len(reading.names)):
        odds, holds, labels = (own[:, column] for own in (reading.odds, reading.holds, reading.labels))
        everything = np.ones(len(odds), bool)
        views.append(
            {
                "name": reading.positions[column],
                "labelled": int((labels == 1).sum()),
                "misread": int((labels == ~holds).sum()),
                "verdicts": _verdicts(audit["concepts"][reading.names[column]]),
                "strips": [
                    _strip("Strongest", everything, -odds, False),
                    _strip("Weakest", everything, odds, False),
                    _strip("Misread: labelled present, read as absent", (labels == 1) & ~holds, odds),
                    _strip("Misread: labelled absent, read as present", (labels == 0) & holds, -odds),
                ],
            }
        )
    return views
