"""The audit's measures by name, and its findings as plain sentences. `audits` maps a method to its runs."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ..audit.results import Audit
from ..errors import listing
from ..estimates import Estimate, over_seeds
from ..logic.justify.evidence import FOLLOWS, IGNORES

Audits = Mapping[str, Sequence[Audit]]
_MOST_DIFFERENCES = 5


@dataclass(frozen=True)
class Measure:
    """`key` is a path into an audit. A measure is `brief` if the short tables show it."""

    key: str
    title: str
    meaning: str
    brief: bool = False
    form: str = ".1%"

    def of(self, audits: Sequence[Audit]) -> Estimate | None:
        found = []
        for audit in audits:
            value: Any = audit
            for part in self.key.split("."):
                value = value and value.get(part)
            found += [value] if value else []
        return over_seeds(found)


MEASURES = (
    Measure("class_accuracy", "Class accuracy", "Images whose classes are all right.", True),
    Measure(
        "concept_choice_accuracy",
        "Concept choice accuracy",
        "Where exactly one concept holds, how often it scores highest.",
        True,
    ),
    Measure(
        "concept_balanced_accuracy",
        "Concept balanced accuracy",
        "Positives and negatives count equally; guessing gives 50%.",
        True,
    ),
    Measure(
        "concept_macro_f1",
        "Concept macro-F1",
        "The mean F1 of an attribute's values, averaged over the attributes, so that rare values count fully.",
        True,
    ),
    Measure(
        "concept_auc_within_class",
        "Concept AUC within class",
        "Telling concepts apart among images of one class; the class alone gives 0.5.",
        form=".3f",
    ),
    Measure(
        "concept_brier",
        "Concept Brier score",
        "The squared error of the probabilities behind each belief; lower is better.",
        form=".4f",
    ),
    Measure(
        "follow_rate",
        "Follow rate",
        "Given another image's concepts, how often the class moves to the one that they entail.",
        True,
    ),
    Measure(
        "edited_follow_rate",
        "Edited follow rate",
        "The same for a frozen classifier, whose activations are moved to the other image's concepts.",
        True,
    ),
    Measure(
        "class_follows_picture",
        "Class follows the picture",
        "When one redrawn detail changes the true class, how often both predictions are right.",
    ),
    Measure(
        "completeness",
        "Completeness",
        "The model's accuracy above chance that the observed concepts alone recover. Over 100%, they beat the model.",
    ),
    Measure("leakage", "Leakage", "The same for the free neurons alone: what they hold, not what the classes use."),
    Measure("unfamiliar", "Unfamiliar", "Images that are unlike the training images."),
    Measure("statuses.justified", "Justified", "The concepts and the ontology entail the prediction.", True),
    Measure("statuses.contradicted", "Contradicted", "They entail its opposite."),
    Measure("statuses.unsupported", "Unsupported", "They entail neither."),
    Measure("statuses.inconsistent", "Inconsistent", "The observed concepts clash with each other."),
    Measure("statuses.undecided", "Undecided", "The time limit came first."),
    Measure(
        "categories.all_correct",
        "All justifications correct",
        "Justified, and only by observations that match the labels.",
        True,
    ),
    Measure("categories.some_correct", "Some correct", "One justification is true of the image, and another is not."),
    Measure(
        "categories.none_correct", "None correct", "Justified, but only by something that is not true of the image."
    ),
    Measure(
        "categories_after_repair.all_correct",
        "All correct after repair",
        "As above, once clashing observations are repaired.",
    ),
    Measure("error_detection.caught", "Errors not justified", "The model's wrong classes that have no justification."),
    Measure(
        "error_detection.caught_by_confidence",
        "Errors of low confidence",
        "Those caught by flagging as many of the least confident predictions.",
    ),
    Measure(
        "error_detection.belief_auc",
        "Error AUC of belief",
        "How well a low degree of belief picks out wrong classes.",
        form=".3f",
    ),
    Measure(
        "error_detection.confidence_auc",
        "Error AUC of confidence",
        "How well a low class probability picks them out.",
        form=".3f",
    ),
)
BY_KEY = {measure.key: measure for measure in MEASURES}


def shown(measure: Measure, audits: Sequence[Audit], interval: bool = False) -> str:
    found = measure.of(audits)
    if found is None:
        cannot = (
            measure.key == "follow_rate"
            and audits
            and audits[0]["intervention_curve"] is None
            and audits[0]["concepts"]
        )
        return "" if interval else "cannot respond" if cannot else "n/a"
    return (
        f"{found['low']:{measure.form}} to {found['high']:{measure.form}}"
        if interval
        else f"{found['value']:{measure.form}}"
    )


def with_interval(share: Estimate) -> str:
    """Rounded outwards, so that the interval never seems to meet a limit that it misses."""
    return f"{share['value']:.1%} ({math.floor(100 * share['low'])}% to {math.ceil(100 * share['high'])}%)"


def summary_rows(audits: Audits, brief: bool) -> list[list[str]]:
    measures = [m for m in MEASURES if (m.brief or not brief) and any(m.of(runs) for runs in audits.values())]
    return [["", *audits], *([m.title, *(shown(m, runs) for runs in audits.values())] for m in measures)]


def verdict(finding: Mapping[str, Any] | None) -> str:
    return (finding or {}).get("verdict") or "n/a"


def concept_rows(audit: Audit) -> list[list[str]]:
    kinds: tuple[Literal["decodable", "aligned", "used"], ...] = ("decodable", "aligned", "used")
    rows = [[name, *(verdict(found[kind]) for kind in kinds)] for name, found in audit["concepts"].items()]
    return [["Concept", *map(str.title, kinds)], *rows]


def _ranking(audits: Audits, key: str) -> list[str]:
    measure = BY_KEY[key]
    scores = {name: found for name, runs in audits.items() if (found := measure.of(runs))}
    if not scores:
        return []
    best, worst = (pick(scores, key=lambda name: scores[name]["value"]) for pick in (max, min))
    high, low = shown(measure, audits[best]), shown(measure, audits[worst])
    if len(scores) == 1:
        return [f"{measure.title} is {high}."]
    near_best = {name for name, score in scores.items() if score["high"] >= scores[best]["low"]}
    near_worst = {name for name, score in scores.items() if score["low"] <= scores[worst]["high"]}
    if worst in near_best:
        return [f"{measure.title} is {low if low == high else f'{low} to {high}'}; the methods' intervals overlap."]
    # A method whose interval overlaps one end alone shares that place, so that a tie names no winner.
    highest, lowest = (
        " and ".join(f"{name} ({shown(measure, audits[name])})" for name in scores if name in group)
        for group in (near_best - near_worst, near_worst - near_best)
    )
    return [f"{measure.title} is highest for {highest}, and lowest for {lowest}."]


def _obedience(name: str, runs: Sequence[Audit]) -> list[str]:
    """A high rate earns no claim for the justifications, since the concepts' scores may come from a shortcut."""
    if rate := BY_KEY["follow_rate"].of(runs):
        opening = f"The class of {name} follows changed concepts"
    elif rate := BY_KEY["edited_follow_rate"].of(runs):
        opening = f"With its activations edited, the class of {name} follows the concepts"
    elif controls := runs[0]["activation_edits"]:
        return [
            f"The justifications of {name} are plausible accounts, not causes that were shown. {controls['advice']}"
        ]
    else:
        return []
    if rate["low"] >= FOLLOWS:
        ending = ". That does not rule out a shortcut behind the concepts' scores"
    elif rate["high"] >= FOLLOWS:
        ending = ", and these images are too few to say more"
    else:
        ending = ", so its justifications are " + (
            "decoration" if rate["high"] < IGNORES else "at most part of its reasons"
        )
    return [f"{opening} {with_interval(rate)} of the time{ending}."]


def _edits(name: str, audit: Audit) -> list[str]:
    parts = [
        f"{wording} {listing(edits)}"
        for kind, wording in (("ignores", "ignores"), ("breaks", "is broken by"))
        if (edits := [edit for edit, found in audit["edits"].items() if found["verdict"] == kind])
    ]
    sentences = [f"Of the built-in edits, {name} {', and '.join(parts)}."] if parts else []
    if "grey" in audit["edits"] and all(audit["edits"][own]["verdict"] == "ignores" for own in ("grey", "hue")):
        sentences.append(f"So colour does not decide the classes of {name}. Distrust any reason that cites one.")
    return sentences


def _doubts(name: str, audit: Audit) -> list[str]:
    """What cannot be told, with each piece of advice once."""
    concepts = defaultdict(list)
    for concept, found in audit["concepts"].items():
        if found["used"] and found["used"]["advice"]:
            concepts[found["used"]["advice"]].append(concept)
    return [f"Cannot tell whether {name} uses {listing(own)}. For each: {advice}" for advice, own in concepts.items()]


def _pairs(name: str, audit: Audit) -> list[str]:
    """What edits and pairs showed, other than a `no`."""
    wordings = {
        "yes": f"Pairs of pictures show that {name} sees",
        "weakly": f"Pairs of pictures show that {name} responds only weakly to",
        "cannot tell": f"The pairs of pictures are too few to tell whether {name} sees",
    }
    tested = {concept: tests["aligned"] for concept, tests in audit["concepts"].items() if tests["aligned"]["shift"]}
    return [
        f"{wording} {listing(concepts)}."
        for answer, wording in wordings.items()
        if (concepts := [concept for concept, aligned in tested.items() if aligned["verdict"] == answer])
    ]


def _departures(name: str, audit: Audit) -> list[str]:
    found = sorted(
        (own for rules in audit["rules"].values() for own in rules["differences"]), key=lambda own: -own["images"]
    )
    sentences = [
        f"Unlike the ontology, {name} {own['text']} ({own['images']:,} images)." for own in found[:_MOST_DIFFERENCES]
    ]
    return sentences + [f"The JSON lists {len(found) - len(sentences)} more differences."] * (
        len(found) > len(sentences)
    )


def rule_lines(audit: Audit) -> list[str]:
    lines = []
    for name, rules in audit["rules"].items():
        fidelity = f" (fidelity {rules['fidelity']['value']:.0%})" if rules["fidelity"] and rules["learnt"] else ""
        lines += [name, f"  Ontology: {rules['ontology_text']}", f"  Network:  {rules['learnt_text']}{fidelity}"]
    return lines


def findings(audits: Audits) -> list[str]:
    left_out = max(runs[0]["left_out"] or 0 for runs in audits.values())
    sentences = _ranking(audits, "class_accuracy")
    sentences += [f"{left_out:,} images are left out of every score, since they were used in fitting."] * bool(left_out)
    sentences += _ranking(audits, "concept_choice_accuracy") or _ranking(audits, "concept_balanced_accuracy")
    for name, runs in audits.items():
        sentences += [
            *_obedience(name, runs),
            *_edits(name, runs[0]),
            *_departures(name, runs[0]),
            *_doubts(name, runs[0]),
        ]
    counts = []
    for name, (first, *_) in audits.items():
        verdicts = {concept: verdict(found["decodable"]) for concept, found in first["concepts"].items()}
        testable = [found for found in verdicts.values() if found in ("yes", "as controls", "no")]
        counts += [f"{testable.count('yes')} of {len(testable)} for {name}"] if testable else []
        if absent := [concept for concept, found in verdicts.items() if found == "no"]:
            sentences.append(f"Within a class, {name} reads these no better than chance: {listing(absent)}.")
        if unmoved := [concept for concept, found in first["concepts"].items() if verdict(found["aligned"]) == "no"]:
            sentences.append(f"In {name}, these do not respond when they change in the picture: {listing(unmoved)}.")
        sentences += _pairs(name, first)
        if (follows := first["class_follows_picture"]) and follows["high"] < IGNORES:
            sentences.append(
                f"When a detail changes the true class, {name} is right on both pictures only "
                f"{follows['value']:.0%} of the time. It is poorly trained, or it takes a shortcut."
            )
    if counts:
        sentences.append(f"Concepts read clearly better than from pixels or an untrained network: {', '.join(counts)}.")
    return sentences + _ranking(audits, "categories.all_correct")
