"""The first screen: can the explanations be trusted, what is wrong with them, and what to do next."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import urlencode

from ..audit.results import Audit
from ..explainer.responses import CANNOT_TELL
from ..logic.justify.evidence import FOLLOWS, IGNORES
from .summary import BY_KEY, Audits, verdict, with_interval

LEVELS = SERIOUS, LOOK, DOUBT, NOTE = "serious", "look first", "doubt", "note"
DECISIVE_PATCH = 0.3
_FEW_JUSTIFIED, _OFTEN, _POOR = 0.8, 0.1, 0.7
_COLOUR = re.compile(r"\b(colou?r(ed)?|hue|red|green|blue|yellow|orange|purple|violet|pink|brown)\b")
_MORE = "Audit on more labelled images."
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
    """`place` is where the page has the evidence, and `exhibit` is the part of it that the first screen shows.

    `about` has every class and concept that it finds fault with.
    """

    kind: str
    level: str
    text: str
    remedy: str
    place: dict[str, Any]
    exhibit: str = ""
    about: Sequence[str] = ()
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
        decisive = [patch for patch in patches if patch["flips"]["value"] >= DECISIVE_PATCH]
        yield Problem(
            "patch",
            LOOK if flips >= DECISIVE_PATCH else NOTE,
            f"A small patch {'decides' if flips >= DECISIVE_PATCH else 'sways'} {name}: pasted on other images, it "
            f"turns {flips:.0%} of them into that class.",
            "If one is a mark and no real sign of its class, the network takes a shortcut. Repair it with "
            "`cadnn-xai shortcuts`.",
            {"view": "patches"},
            "patch",
            list(dict.fromkeys(patch["class"].removeprefix("not ") for patch in decisive)),
        )


def _edits(audit: Audit) -> Iterator[Problem]:
    verdicts = {name: own["verdict"] for name, own in audit["edits"].items()}
    coloured, of_colour = list(filter(_names_a_colour, audit["concepts"])), {verdicts.get("grey"), verdicts.get("hue")}
    if coloured and CANNOT_TELL in of_colour and of_colour <= {"ignores", CANNOT_TELL}:
        text = f"These images cannot tell whether the network uses colour, though reasons may cite {_few(coloured)}."
        yield Problem("colour", DOUBT, text, "Audit on more images.", {"view": "edits"}, "hue", coloured)
    if of_colour == {"ignores"}:
        yield Problem(
            "colour",
            SERIOUS if coloured else NOTE,
            "The network ignores colour: the class stays when a picture is made grey or its colours are reversed."
            + (f" So reasons that cite {_few(coloured)} are not its reasons." if coloured else ""),
            "If colour should matter, train it again, and check that its preprocessing keeps colour.",
            {"view": "edits"},
            "hue",
            coloured,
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
        yield Problem(
            "unseen", SERIOUS, text, "Distrust reasons that cite these. Train with `--edit`.", place, about=unseen
        )
    unread, place = those("decodable", "no")
    if unread:
        text = f"Within a class, it reads {_few(unread)} no better than chance."
        yield Problem(
            "unread", DOUBT, text, "Check their labels, label more images, or leave them out.", place, about=unread
        )
    seen, place = those("aligned", "yes")
    if seen:
        text = f"Pairs of pictures show that it sees {_few(seen)}: the score moves when the concept changes."
        yield Problem("seen", NOTE, text, "This holds for changes like those in the pairs.", place)
    faint, place = those("aligned", "weakly")
    if faint:
        text = f"It sees {_few(faint)} only weakly: the score moves less than half way when the concept changes."
        yield Problem("faint", DOUBT, text, "Train with `--edit` or `--pairs`.", place, about=faint)

    # Where the class fixes a concept, or its images are too few, nothing else speaks for it either.
    unproven = {*those("decodable", "same as class")[0], *those("decodable", "n/a")[0]}
    undecided = those("aligned", CANNOT_TELL)[0]
    paired = [name for name in undecided if audit["concepts"][name]["aligned"]["shift"]]
    untested = [name for name in undecided if name not in paired]
    for kind, names, opening, remedy in (
        ("few pairs", paired, "The pairs of pictures are too few to test", "Give more pairs, or more images."),
        ("untested", untested, "No edit or pair has tested", "Run `evaluate` with `--edit` or `--pairs`."),
    ):
        if names:
            which = "the concepts" if len(names) == len(audit["concepts"]) else _few(names)
            text = f"{opening} {which}, so the network may only be guessing from the class."
            level = DOUBT if unproven.intersection(names) else NOTE
            yield Problem(kind, level, text, remedy, {"view": "concepts"}, about=names)


def _causes(runs: Sequence[Audit]) -> Iterator[Problem]:
    rate = BY_KEY["follow_rate"].of(runs) or BY_KEY["edited_follow_rate"].of(runs)
    remedy = "For reasons that cause the class, use `graft`, or `train --faithful`."
    if not runs[0]["concepts"]:
        yield Problem("no concepts", SERIOUS, "It has no concepts, so it gives no reasons.", remedy, {"to": "measures"})
    elif rate is None:
        text = "The reasons fit the predictions, but no test has shown that they caused them."
        yield Problem("uncaused", DOUBT, text, remedy, {"to": "measures"})
    elif rate["low"] < FOLLOWS:
        ignores, unsure = rate["high"] < IGNORES, rate["high"] >= FOLLOWS
        worth = (
            "are decoration" if ignores else "may not be the whole cause" if unsure else "are at most part of the cause"
        )
        text = f"The reasons {worth}: the class follows changed concepts {with_interval(rate)} of the time."
        yield Problem(worth, SERIOUS if ignores else DOUBT, text, _MORE if unsure else remedy, {"to": "measures"})
    if (follows := BY_KEY["class_follows_picture"].of(runs)) and follows["low"] < IGNORES:
        text = f"When a detail changes the true class, it is right on only {with_interval(follows)} of the pairs."
        level = SERIOUS if follows["high"] < IGNORES else DOUBT
        yield Problem("picture", level, text, "Train it for longer, or look for a shortcut.", {"to": "measures"})


class _Limit(NamedTuple):
    """A share that must lie wholly above its `limit` or, if `at_most`, wholly below it."""

    kind: str
    key: str
    limit: float
    at_most: bool
    text: str
    remedy: str
    queue: str


_LIMITS = (
    _Limit("accuracy", "class_accuracy", _POOR, False, "The class is right for {} of images.",
           "Check the labels, and train for longer.", "wrong"),
    _Limit("unjustified", "statuses.justified", _FEW_JUSTIFIED, False,
           "The prediction follows from the concepts and the ontology for {} of images.",
           "Read a few of the others. The ontology may lack a rule, or a concept may be misread.", "unjustified"),
    _Limit("untrue", "categories.none_correct", _OFTEN, True,
           "For {} of images, every reason cites something that the labels deny.",
           "Check whether the labels or the network are wrong.", "untrue"),
    _Limit("unfamiliar", "unfamiliar", _OFTEN, True, "{} of these images are unlike the training images.",
           "Train on images from this source too.", "unfamiliar"),
)  # fmt: skip


def _shares(runs: Sequence[Audit]) -> Iterator[Problem]:
    """A yes needs the whole interval on the good side of each limit, and a no needs it on the bad side of a half."""
    unsure = []
    for limit in _LIMITS:
        if (share := BY_KEY[limit.key].of(runs)) is None:
            unsure += [f"{BY_KEY[limit.key].title.lower()}, for lack of labels"] * (limit.kind != "unfamiliar")
            continue
        sign, (worst, best) = (
            (-1, (share["high"], share["low"])) if limit.at_most else (1, (share["low"], share["high"]))
        )
        if sign * share["value"] < sign * limit.limit:
            level = SERIOUS if sign * best < sign * IGNORES and limit.kind != "unfamiliar" else DOUBT
            place = {"view": "queue", "show": limit.queue}
            yield Problem(limit.kind, level, limit.text.format(with_interval(share)), limit.remedy, place)
        elif sign * worst < sign * limit.limit:
            unsure.append(f"{BY_KEY[limit.key].title.lower()} ({share['low']:.0%} to {share['high']:.0%})")
    if runs[0]["left_out"] is None:
        text = "It was saved with no record of its images, so it may have been fitted on some that are scored here."
        yield Problem("no record", DOUBT, text, "Fit it again, and the audit will leave those out.", {"to": "measures"})
    if unsure:
        text = f"These {runs[0]['images']:,} images are too few to be sure of some measures: {'; '.join(unsure)}."
        yield Problem("few images", DOUBT, text, _MORE, {"to": "measures"})


def _rules(audit: Audit, classes: Sequence[str]) -> Iterator[Problem]:
    found = [(own, name) for name, rules in audit["rules"].items() for own in rules["differences"]]
    if found:
        worst, name = max(found, key=lambda own: own[0]["images"])
        more = f" It departs in {len(found) - 1} more way{'s' * (len(found) > 2)}." if found[1:] else ""
        text = f"Unlike the ontology, the network {worst['text']} ({worst['images']:,} images).{more}"
        remedy = "Decide which is right, and correct the ontology or the labels."
        yield Problem(
            "rules",
            DOUBT,
            text,
            remedy,
            {"view": "classes", "item": classes.index(name)},
            about=list(dict.fromkeys(name for _, name in found)),
        )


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
