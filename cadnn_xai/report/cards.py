"""A card has one image's explanation, and maps of where the network looks for the concepts that it cites."""

import base64
import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from ..explainer.explainer import Explainer
from ..explainer.occlusion import object_maps
from ..justify.explanation import Argument, Explanation
from .pictures import Album

Card = dict[str, Any]
_MOST_MAPS, _MOST_REASONS, _MOST_AXIOMS = 3, 3, 12


def _steps(argument: Argument) -> list[str]:
    """What the argument concludes on its way, and last its target."""
    return re.findall(r" So it (.*?)\.(?= So it |$)", argument.text)


def _doubt(found: Explanation, exclusive: bool) -> float:
    """From 0 to 1. Trust is the class's probability times its support, and halves for each sign of trouble."""
    scores = np.array(list(found.classes.values()))
    trust = float(scores.max() if exclusive else np.maximum(scores, 1 - scores).min())
    trust *= found.support if found.support is not None and found.support_exact else 1
    return round(1 - trust / 2 ** ((found.status != "justified") + bool(found.unfamiliar)), 5)


class Deck:
    """Makes one explainer's cards. A class or concept goes by its position in `names`, and an axiom by its number."""

    def __init__(self, explainer: Explainer, names: Sequence[str], album: Album) -> None:
        self._explainer, self._album = explainer, album
        self._positions = {name: position for position, name in enumerate(names)}
        self._outputs = (*explainer.classes, *explainer.concepts)
        self._axioms: dict[str, int] = {}
        self.cards: dict[int, Card] = {}

    def _reason(self, argument: Argument, found: Explanation) -> dict[str, Any]:
        axioms = argument.excerpts or argument.justification.axioms
        return {
            "text": argument.text,
            "seen": [[self._positions[own], found.observations[own]] for own in argument.justification.observations],
            "steps": _steps(argument),
            "axioms": [self._axioms.setdefault(axiom, len(self._axioms)) for axiom in axioms[:_MOST_AXIOMS]],
            "moreAxioms": len(axioms[_MOST_AXIOMS:]),
        }

    def add(self, row: int, found: Explanation, predicted: np.ndarray) -> None:
        shown, scores = found.repaired or found, found.classes | found.probabilities
        percents = np.round([100 * scores.get(name, 0) for name in self._outputs]).astype(np.uint8)
        self.cards[row] = {
            "target": found.target,
            "predicted": [self._positions[self._explainer.classes[k]] for k in np.flatnonzero(predicted)],
            "status": found.status,
            "verdict": found.verdict(),
            "scores": base64.b64encode(percents.tobytes()).decode(),
            "notes": found.notes(),
            "reasons": [self._reason(argument, shown) for argument in shown.arguments[:_MOST_REASONS]],
            "repaired": found.repaired is not None,
            "whyNot": str(found.why_not or ""),
            "caveat": found.caveat(),
            "overruled": [self._positions[name] for name in found.overruled],
            "unfamiliar": bool(found.unfamiliar),
            "doubt": _doubt(found, self._explainer.schema.exclusive),
            "maps": [],
        }

    def add_maps(
        self, row: int, image: np.ndarray, found: Explanation, also: Sequence[str] = (), fixed: Collection[str] = ()
    ) -> None:
        """For the target, `also`, and the concepts that are cited. Those in `fixed` were set, and look nowhere."""
        shown = found.repaired or found
        cited = [name for argument in shown.arguments for name in argument.justification.observations]
        cited += [name for conflict in found.conflicts for name in conflict]
        present = [name for name in cited if found.observations[name]]
        likeliest = sorted(found.probabilities, key=lambda name: -found.probabilities[name])[:2]
        concepts = dict.fromkeys([*also, *(present or (cited if len(cited) <= _MOST_MAPS else []) or likeliest)])
        names = [name for name in concepts if name not in fixed and name in self._explainer.concepts][:_MOST_MAPS]
        if found.target in self._explainer.classes and not fixed:
            names.insert(0, found.target)
        heats = object_maps(self._explainer.predict, image)
        self.cards[row]["maps"] = [
            [self._positions[name], self._album.add_map(heats[self._outputs.index(name)])] for name in names
        ]

    def content(self) -> dict[str, Any]:
        return {
            "outputs": [self._positions[name] for name in self._outputs],
            "axioms": list(self._axioms),
            "cards": self.cards,
        }
