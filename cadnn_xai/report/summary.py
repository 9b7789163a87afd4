"""The audit's measures by name, and as tables and sentences. `audits` maps a method to its runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ..audit.results import Audit
from ..estimates import Estimate, distinct_ends, over_seeds

Audits = Mapping[str, Sequence[Audit]]


@dataclass(frozen=True)
class Measure:
    """`key` is a path into an audit, with dots or as a tuple. A measure is `brief` if the short tables show it."""

    key: str | tuple[str, ...]
    title: str
    meaning: str
    brief: bool = False
    form: str = ".1%"

    def of(self, audits: Sequence[Audit]) -> Estimate | None:
        estimates = []
        for audit in audits:
            value: Any = audit
            for part in self.key.split(".") if isinstance(self.key, str) else self.key:
                value = value and value.get(part)
            estimates += [value] if value else []
        return over_seeds(estimates)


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
    Measure("located_rate", "Maps on their place", "Maps that peak on the concept's part, box or mask.", True),
    Measure("located_overall.centre", "Centres on the place", "A control: pointing at the object's centre.", True),
    Measure("located_overall.even_map", "Even maps on the place", "A control: pointing anywhere in the picture."),
    Measure(
        "located_overall.hiding",
        "Place matters more",
        "Hiding a concept's place moves its score more than hiding another of that size; chance is 50%.",
        True,
    ),
    Measure("located_overall.seen", "Seen when in sight", "Concepts that get a score when their place is in sight."),
    Measure("located_overall.guessed", "Guessed when out of sight", "Those that get one when it is not."),
    Measure("located_overall.guessed_hidden", "Guessed when hidden", "Those that get one when it is painted out."),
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
    Measure("leaks.accuracy_without", "Class accuracy without leaks", "On test images with no copy in training."),
    Measure("calibration_error", "Calibration error", "How far the scores are from the share that is right."),
    Measure("unfamiliar", "Unfamiliar", "Images that are unlike the training images."),
    Measure("review.answered", "Need no review", "Answers with no cause for a person to look.", True),
    Measure("review.risk", "Bad among those", "They have a wrong class, or a first reason that is false.", True),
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


def class_measures(name: str) -> list[Measure]:
    return [
        Measure(("by_class", name, "auc"), "AUC", "One of its images outscores one of another class.", form=".3f"),
        Measure(("by_class", name, "sensitivity"), "Sensitivity", "Its images that are found."),
        Measure(("by_class", name, "specificity"), "Specificity", "Other images that are not taken for it."),
    ]


def shown(measure: Measure, audits: Sequence[Audit], interval: bool = False) -> str:
    estimate = measure.of(audits)
    if estimate is None:
        cannot = (
            measure.key == "follow_rate"
            and audits
            and audits[0]["intervention_curve"] is None
            and audits[0]["concepts"]
        )
        return "" if interval else "cannot respond" if cannot else "n/a"
    return (
        f"{estimate['low']:{measure.form}} to {estimate['high']:{measure.form}}"
        if interval
        else f"{estimate['value']:{measure.form}}"
    )


def measured(audits: Audits, brief: bool) -> list[Measure]:
    """Those that some method has."""
    return [m for m in MEASURES if (m.brief or not brief) and any(m.of(runs) for runs in audits.values())]


def summary_rows(audits: Audits) -> list[list[str]]:
    measures = measured(audits, brief=True)
    return [["", *audits], *([m.title, *(shown(m, runs) for runs in audits.values())] for m in measures)]


def with_range(measure: Measure, audits: Sequence[Audit]) -> str:
    return f"{shown(measure, audits)} ({shown(measure, audits, True)})" if measure.of(audits) else "n/a"


def class_rows(audits: Audits) -> list[list[str]]:
    """Each class against the others, for each method, under a row of headings."""
    classes = dict.fromkeys(name for runs in audits.values() for name in runs[0].get("by_class", ()))
    rows = [
        [name, method, *(with_range(measure, runs) for measure in class_measures(name))]
        for name in classes
        for method, runs in audits.items()
    ]
    return [["Class", "Method", *(measure.title for measure in class_measures(""))], *rows]


def verdict(test: Mapping[str, Any] | None) -> str:
    return (test or {}).get("verdict") or "n/a"


def concept_rows(audit: Audit) -> list[list[str]]:
    kinds: list[Literal["decodable", "aligned", "used", "located"]] = ["decodable", "aligned", "used"]
    kinds += ["located"] if any(tests.get("located") for tests in audit["concepts"].values()) else []
    rows = [[name, *(verdict(tests[kind]) for kind in kinds)] for name, tests in audit["concepts"].items()]
    return [["Concept", *map(str.title, kinds)], *rows]


def _ranking(audits: Audits, key: str) -> list[str]:
    measure = BY_KEY[key]
    scores = {name: score for name, runs in audits.items() if (score := measure.of(runs))}
    if not scores:
        return []
    values = [f"{pick(score['value'] for score in scores.values()):{measure.form}}" for pick in (min, max)]
    if len(scores) == 1:
        return [f"{measure.title} is {values[0]}."]
    if (ends := distinct_ends(scores)) is None:
        return [f"{measure.title} is {' to '.join(dict.fromkeys(values))}; the methods' intervals overlap."]
    highest, lowest = (" and ".join(f"{name} ({shown(measure, audits[name])})" for name in end) for end in ends)
    return [f"{measure.title} is highest for {highest}, and lowest for {lowest}."]


def rule_lines(audit: Audit) -> list[str]:
    lines = []
    for name, rules in audit["rules"].items():
        fidelity = f" (fidelity {rules['fidelity']['value']:.0%})" if rules["fidelity"] and rules["learnt"] else ""
        lines += [name, f"  Ontology: {rules['ontology_text']}", f"  Network:  {rules['learnt_text']}{fidelity}"]
    return lines


def headlines(audits: Audits) -> list[str]:
    """The main measures, and how the methods rank on each."""
    left_out = max(runs[0]["left_out"] or 0 for runs in audits.values())
    return [
        *_ranking(audits, "class_accuracy"),
        *[f"{left_out:,} images are left out of every score, since they were used in fitting."] * bool(left_out),
        *(_ranking(audits, "concept_choice_accuracy") or _ranking(audits, "concept_balanced_accuracy")),
        *_ranking(audits, "categories.all_correct"),
    ]
