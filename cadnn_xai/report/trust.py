"""The first screen: can the explanations be trusted, what is wrong with them, and what to do next."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from ..audit.results import Audit
from ..justify.evidence import FOLLOWS, IGNORES
from .summary import BY_KEY, Audits, verdict

LEVELS = SERIOUS, LOOK, DOUBT, NOTE = "serious", "look first", "doubt", "note"
DECISIVE_PATCH = 0.3
_FEW_JUSTIFIED, _OFTEN, _POOR = 0.8, 0.1, 0.7
_COLOUR = re.compile(r"\b(colou?r(ed)?|hue|red|green|blue|yellow|orange|purple|violet|pink|brown)\b")
_STANDINGS = {SERIOUS: "no", LOOK: "look first", DOUBT: "in part", NOTE: "yes"}
_ANSWERS = {
    "no": "No, not as they stand.",
    "look first": "Not before you have looked at the patches below.",
    "in part": "In part. No test refutes them, but some doubts remain.",
    "yes": "Yes, as far as these tests go.",
}
_VERDICTS_OF_SEVERAL = {
    "yes": "Yes for {}, as far as these tests go.",
    "in part": "In part for {}.",
    "look first": "For {}, first look at the patches below.",
    "no": "No for {}.",
}


@dataclass
class Problem:
    """`place` is where the page has the evidence, and `exhibit` is the part of it that the first screen shows."""

    kind: str
    level: str
    text: str
    remedy: str
    place: dict[str, Any]
    exhibit: str = ""
    method: str = ""
    also: list["Problem"] = field(default_factory=list)

    @property
    def link(self) -> str:
        return "#" + urlencode(self.place)


def _few(names: Sequence[str], most: int = 3) -> str:
    parts = [*names[:most], *([f"{len(names) - most} more"] if names[most:] else [])]
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _names_a_colour(name: str) -> bool:
    return bool(_COLOUR.search(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower()))


def _patches(patches: Sequence[Mapping[str, Any]]) -> Iterator[Problem]:
    if patches:
        flips, name = patches[0]["flips"]["value"], patches[0]["class"]
        yield Problem(
            "patch",
            LOOK if flips >= DECISIVE_PATCH else NOTE,
            f"A small patch {'decides' if flips >= DECISIVE_PATCH else 'sways'} {name}: pasted on other images, it "
            f"turns {flips:.0%} of them into that class. The strongest suspects are boxed here.",
            "If one is a mark and no real sign of its class, the network takes a shortcut. Repair it with "
            "`cadnn-xai shortcuts`.",
            {"view": "patches"},
            "patch",
        )


def _edits(audit: Audit) -> Iterator[Problem]:
    verdicts = {name: own["verdict"] for name, own in audit["edits"].items()}
    if verdicts.get("grey") == verdicts.get("hue") == "ignores":
        coloured = list(filter(_names_a_colour, audit["concepts"]))
        yield Problem(
            "colour",
            SERIOUS if coloured else NOTE,
            "The network ignores colour: the class stays when a picture is made grey or its colours are reversed."
            + (f" So reasons that cite {_few(coloured)} are not its reasons." if coloured else ""),
            "If colour should matter, train it again, and check that its preprocessing keeps colour.",
            {"view": "edits"},
            "hue",
        )
    if broken := [name for name, own in verdicts.items() if own == "breaks"]:
        remedy = "If your pictures can differ like this and keep their class, train with such pictures."
        yield Problem(
            "breaks", NOTE, f"These edits often change the class: {_few(broken, 7)}.", remedy, {"view": "edits"}
        )


def _concepts(audit: Audit) -> Iterator[Problem]:
    def those(test: str, answer: str) -> tuple[list[str], dict[str, Any]]:
        names = [name for name, found in audit["concepts"].items() if verdict(found[test]) == answer]  # type: ignore[literal-required]
        return names, {"view": "concepts", "item": list(audit["concepts"]).index(names[0])} if names else {}

    unseen, place = those("aligned", "no")
    if unseen:
        text = f"It does not see {_few(unseen)}: the score stays when the concept changes in the picture."
        yield Problem("unseen", SERIOUS, text, "Distrust reasons that cite these. Train with `--edit`.", place)
    unread, place = those("decodable", "no")
    if unread:
        text = f"Within a class, it reads {_few(unread)} no better than chance."
        yield Problem("unread", DOUBT, text, "Check their labels, label more images, or leave them out.", place)
    untested, _ = those("aligned", "cannot tell")
    if untested:
        count = "the concepts" if len(untested) == len(audit["concepts"]) else _few(untested)
        text = f"No edit has tested {count}, so the network may only be guessing from the class."
        # Where the class fixes a concept, or its images are too few, nothing else speaks for it either.
        unproven = {*those("decodable", "same as class")[0], *those("decodable", "n/a")[0]}
        level = DOUBT if unproven.intersection(untested) else NOTE
        yield Problem("untested", level, text, "Run `evaluate` with `--edit` or `--pairs`.", {"view": "concepts"})


def _causes(runs: Sequence[Audit]) -> Iterator[Problem]:
    rate = BY_KEY["follow_rate"].of(runs) or BY_KEY["edited_follow_rate"].of(runs)
    remedy = "For reasons that cause the class, use `graft`, or `train --faithful`."
    if not runs[0]["concepts"]:
        yield Problem("no concepts", SERIOUS, "It has no concepts, so it gives no reasons.", remedy, {"to": "measures"})
    elif rate is None:
        text = "The reasons fit the predictions, but no test has shown that they caused them."
        yield Problem("uncaused", DOUBT, text, remedy, {"to": "measures"})
    elif rate["value"] < FOLLOWS:
        ignores = rate["value"] < IGNORES
        text = (
            f"The reasons are {'decoration' if ignores else 'only part of the cause'}: when the concepts are changed, "
            f"the class follows them {rate['value']:.0%} of the time."
        )
        yield Problem(f"follows {ignores}", SERIOUS if ignores else DOUBT, text, remedy, {"to": "measures"})
    if (follows := BY_KEY["class_follows_picture"].of(runs)) and follows["value"] < IGNORES:
        text = f"When a detail changes the true class, it is right on only {follows['value']:.0%} of the pairs."
        yield Problem("picture", SERIOUS, text, "Train it for longer, or look for a shortcut.", {"to": "measures"})


def _shares(runs: Sequence[Audit]) -> Iterator[Problem]:
    def value(key: str, otherwise: float) -> float:
        return found["value"] if (found := BY_KEY[key].of(runs)) else otherwise

    def queue(show: str) -> dict[str, str]:
        return {"view": "queue", "show": show}

    if (right := value("class_accuracy", 1)) < _POOR:
        text, remedy = f"The class is right for only {right:.0%} of images.", "Check the labels, and train for longer."
        yield Problem("accuracy", SERIOUS if right < IGNORES else DOUBT, text, remedy, queue("wrong"))
    if (justified := value("statuses.justified", 1)) < _FEW_JUSTIFIED:
        text = f"Only {justified:.0%} of predictions follow from the concepts and the ontology."
        remedy = "Read a few of the others. The ontology may lack a rule, or a concept may be misread."
        yield Problem("unjustified", SERIOUS if justified < IGNORES else DOUBT, text, remedy, queue("unjustified"))
    if (untrue := value("categories.none_correct", 0)) > _OFTEN:
        text = f"For {untrue:.0%} of images, every reason cites something that the labels deny."
        remedy = "Check whether the labels or the network are wrong."
        yield Problem("untrue", SERIOUS if untrue > IGNORES else DOUBT, text, remedy, queue("untrue"))
    if (strange := value("unfamiliar", 0)) > _OFTEN:
        text = f"{strange:.0%} of these images are unlike the training images."
        yield Problem("unfamiliar", DOUBT, text, "Train on images from this source too.", queue("unfamiliar"))


def _rules(audit: Audit, classes: Sequence[str]) -> Iterator[Problem]:
    found = [(own, name) for name, rules in audit["rules"].items() for own in rules["differences"]]
    if found:
        worst, name = max(found, key=lambda own: own[0]["images"])
        more = f" It departs in {len(found) - 1} more way{'s' * (len(found) > 2)}." if found[1:] else ""
        text = f"Unlike the ontology, the network {worst['text']} ({worst['images']:,} images).{more}"
        remedy = "Decide which is right, and correct the ontology or the labels."
        yield Problem("rules", DOUBT, text, remedy, {"view": "classes", "item": classes.index(name)})


def assess(audits: Audits, content: Mapping[str, Any]) -> tuple[str, dict[str, str], list[Problem]]:
    """The answer, each method's own, and the problems, worst first. Methods that share a problem share its entry."""
    standings, found = {}, []
    for number, ((name, runs), shown) in enumerate(zip(audits.items(), content["methods"], strict=True)):
        classes = [content["names"][view["name"]] for view in shown["classes"]]
        parts = _edits(runs[0]), _patches(shown["patches"]), _causes(runs), _concepts(runs[0]), _shares(runs)
        own = [problem for part in (*parts, _rules(runs[0], classes)) for problem in part]
        for problem in own:
            problem.method, problem.place = name, problem.place | {"method": number}
        standings[name] = _STANDINGS[min((problem.level for problem in own), key=LEVELS.index, default=NOTE)]
        found += own
    merged: dict[tuple[str, str], Problem] = {}
    for problem in sorted(found, key=lambda own: (LEVELS.index(own.level), not own.exhibit)):
        if (first := merged.setdefault((problem.kind, problem.level), problem)) is not problem:
            first.also.append(problem)
    if len(kinds := set(standings.values())) == 1:
        return _ANSWERS[kinds.pop()], standings, list(merged.values())
    sentences = [
        wording.format(_few(names, 5))
        for standing, wording in _VERDICTS_OF_SEVERAL.items()
        if (names := [name for name in standings if standings[name] == standing])
    ]
    return " ".join(sentences), standings, list(merged.values())
