"""A card has one image's explanation, and maps of where the network looks for the concepts that it cites."""

import base64
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ...explainer.explainer import Explainer
from ...explainer.occlusion import object_maps
from ...io.pictures import Album
from ...io.storage import Array
from ...logic.justify.explanation import Argument, Explanation
from .asking import questions

Card = dict[str, Any]
_NO_SCORE = 255
_MOST_MAPS, _MOST_REASONS, _MOST_AXIOMS = 3, 3, 12


def _denial(target: str, names: Collection[str]) -> str:
    if target in names:
        return f"not {target}"
    return target.removeprefix("not ") if target.removeprefix("not ") in names else f"not ({target})"


def _cited(explanation: Explanation) -> list[str]:
    """The concepts that its sentences on a card rest on."""
    shown, why_not = explanation.repaired or explanation, explanation.why_not
    justifications = [argument.justification for argument in shown.arguments[:_MOST_REASONS]]
    justifications += [why_not.justification] if why_not and why_not.justification else []
    parts = [*(justification.observations for justification in justifications), *explanation.conflicts]
    return [name for part in parts for name in part]


def _runner_up(explanation: Explanation, exclusive: bool) -> str | None:
    ranked = sorted(explanation.classes, key=lambda name: -explanation.classes[name])
    return ranked[1] if exclusive and ranked[0] == explanation.target else None


def _doubt(explanation: Explanation, exclusive: bool) -> float:
    """From 0 to 1. Trust is the class's probability times its support, and halves for each cause for review."""
    scores = np.array(list(explanation.classes.values()))
    trust = float(scores.max() if exclusive else np.maximum(scores, 1 - scores).min())
    trust *= explanation.support if explanation.support is not None and explanation.support_exact else 1
    return round(1 - trust / 2 ** len(explanation.review), 5)


def _packed(percents: np.ndarray) -> str:
    return base64.b64encode(percents.round().astype(np.uint8).tobytes()).decode()


def _to_map(explanation: Explanation, also: Sequence[str]) -> list[str]:
    shown = explanation.repaired or explanation
    cited = [name for argument in shown.arguments for name in argument.justification.observations]
    cited += [name for conflict in explanation.conflicts for name in conflict]
    present = [name for name in cited if explanation.observations[name]]
    likeliest = sorted(explanation.probabilities, key=lambda name: -explanation.probabilities[name])[:2]
    return list(dict.fromkeys([*also, *(present or (cited if len(cited) <= _MOST_MAPS else []) or likeliest)]))


class Deck:
    """Makes one explainer's cards. A class or concept goes by its position in `names`, and an axiom by its number."""

    def __init__(self, explainer: Explainer, names: Sequence[str], album: Album) -> None:
        self._explainer, self._album = explainer, album
        self._positions = {name: position for position, name in enumerate(names)}
        self._outputs = (*explainer.classes, *explainer.concepts)
        self._axioms: dict[str, int] = {}
        self.cards: dict[int, Card] = {}

    def _numbered(self, names: Iterable[str]) -> list[int]:
        return [self._positions[name] for name in names]

    def _reason(self, argument: Argument, shown: Explanation) -> dict[str, Any]:
        axioms = argument.excerpts or argument.justification.axioms
        return {
            "text": argument.text,
            "seen": [[self._positions[name], shown.observations[name]] for name in argument.justification.observations],
            "steps": [step.removeprefix("it ") for step in argument.steps],
            "axioms": [self._axioms.setdefault(axiom, len(self._axioms)) for axiom in axioms[:_MOST_AXIOMS]],
            "moreAxioms": len(axioms[_MOST_AXIOMS:]),
        }

    def _answer(self, explanation: Explanation) -> dict[str, Any]:
        shown = explanation.repaired or explanation
        refutes = shown.status == "contradicted"
        return {
            "target": explanation.target,
            "status": explanation.status,
            "verdict": explanation.verdict(),
            "notes": explanation.notes(),
            "reasons": [self._reason(argument, shown) for argument in shown.arguments[:_MOST_REASONS]],
            "refutes": refutes,
            "conclusion": _denial(explanation.target, self._positions) if refutes else explanation.target,
            "repairs": self._numbered(explanation.repair.observations if explanation.repair else ()),
        }

    def add(self, row: int, explanation: Explanation, predicted: np.ndarray) -> None:
        scores, exclusive = explanation.classes | explanation.probabilities, self._explainer.schema.exclusive
        cited = dict.fromkeys(name for answer in (explanation, *explanation.also) for name in _cited(answer))
        refuted = explanation.evidence["refuted"] if explanation.evidence else {}
        runner_up = _runner_up(explanation, exclusive)
        self.cards[row] = self._answer(explanation) | {
            "review": explanation.review,
            "lead": explanation.lead(),
            "promise": explanation.promise["text"] if explanation.promise and not explanation.review else None,
            "also": list(map(self._answer, explanation.also)),
            "predicted": [self._positions[self._explainer.classes[k]] for k in np.flatnonzero(predicted)],
            "scores": _packed(
                np.array([100 * scores[name] if name in scores else _NO_SCORE for name in self._outputs])
            ),
            "present": self._numbered(name for name, holds in explanation.observations.items() if holds),
            "cited": self._numbered(cited),
            "refuted": self._numbered(name for name in cited if name in refuted),
            "runnerUp": None if runner_up is None else self._positions[runner_up],
            "whyNot": str(explanation.why_not or ""),
            "caveat": explanation.caveat(),
            "overruled": self._numbered(explanation.overruled),
            "unfamiliar": bool(explanation.unfamiliar),
            "doubt": _doubt(explanation, exclusive),
            "maps": [],
        }
        if explanation.maps:
            self.cards[row] |= self._places(explanation, list(cited))

    def _places(self, explanation: Explanation, cited: Sequence[str]) -> Card:
        """Where the cited concepts were read, and the maps of the first few places. They came with the scores."""
        maps, firsts = explanation.maps, dict[int, str]()
        for name in (name for name in cited or _to_map(explanation, ()) if name in maps):
            firsts.setdefault(id(maps[name]), name)
        heats = {name: maps[name].over_picture() for name in list(firsts.values())[:_MOST_MAPS]}
        return {
            "places": {self._positions[name]: maps[name].peak for name in cited if name in maps},
            "maps": [[self._positions[name], self._album.add_map(heat / heat.max())] for name, heat in heats.items()],
        }

    def add_plain(self, row: int, probabilities: np.ndarray, predicted: np.ndarray, unfamiliar: bool) -> None:
        """For a classifier that has no concepts, and so gives no reasons."""
        classes, exclusive = self._explainer.classes, self._explainer.schema.exclusive
        ranked = np.argsort(-probabilities, kind="stable")
        trust = probabilities.max() if exclusive else np.maximum(probabilities, 1 - probabilities).min()
        empty = ("review", "notes", "reasons", "repairs", "also", "present", "cited", "refuted", "overruled", "maps")
        self.cards[row] = {key: list[object]() for key in empty} | {
            "target": classes[ranked[0]] if predicted.any() else "No class",
            "status": None,
            "predicted": self._numbered(classes[k] for k in np.flatnonzero(predicted)),
            "scores": _packed(100 * probabilities),
            "runnerUp": self._positions[classes[ranked[1]]] if exclusive else None,
            "unfamiliar": bool(unfamiliar),
            "doubt": round(1 - float(trust) / 2 ** bool(unfamiliar), 5),
        }

    def add_maps(
        self,
        row: int,
        image: np.ndarray,
        explanation: Explanation | None,
        also: Sequence[str] = (),
        fixed: Collection[str] = (),
    ) -> None:
        """For the target, `also`, and the concepts that are cited. Those in `fixed` were set, and look nowhere.

        A card whose concepts were read at their places has its maps already.
        """
        if "places" in self.cards[row]:
            return
        concepts = _to_map(explanation, also) if explanation else []
        names = [name for name in concepts if name not in fixed and name in self._explainer.concepts][:_MOST_MAPS]
        if (target := self.cards[row]["target"]) in self._explainer.classes and not fixed:
            names.insert(0, target)
        heats = object_maps(self._explainer.predict, image)
        self.cards[row]["maps"] = [
            [self._positions[name], self._album.add_map(heats[self._outputs.index(name)])] for name in names
        ]

    def add_questions(self, images: Array, explanations: Mapping[int, Explanation]) -> None:
        for row, question in questions(self._explainer, images, explanations).items():
            self.cards[row]["question"] = question

    def content(self) -> dict[str, Any]:
        return {
            "outputs": self._numbered(self._outputs),
            "axioms": list(self._axioms),
            "cards": self.cards,
        }
