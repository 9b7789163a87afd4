"""The checks, and what each needs. To add one, write a file in `checks/` and give it a line in `CHECKS`."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..io.progress import log
from ..logic.justify.explanation import STATUSES
from .checks.accuracy import check_class_accuracy, check_concept_accuracy, first_results
from .checks.aligned import check_aligned
from .checks.calibration import check_calibration
from .checks.causes import check_causes
from .checks.decodable import check_decodable
from .checks.edits import check_edits
from .checks.justifications import check_justifications
from .checks.labels import check_clashes, check_labels
from .checks.leaks import check_leaks, check_repeats
from .checks.located import check_located
from .checks.novelty import check_novelty
from .checks.patches import check_patches
from .checks.picture import check_picture
from .checks.promise import check_promise
from .checks.rules import check_rules
from .checks.slices import FEWEST_TO_SLICE, check_slices
from .checks.spread import check_spread
from .checks.unnamed import check_unnamed
from .checks.used import check_used
from .findings import DOUBT, MORE_IMAGES, NOTE, SERIOUS, Finding, Severity, few, not_run, trust_of, worst_first
from .justifications import CATEGORIES
from .shortcuts.search import FEWEST_TO_SEARCH
from .subject import Outcome, Subject


class Need(NamedTuple):
    """`level` is how much it matters that the checks with this need did not run."""

    is_met: Callable[[Subject], bool]
    level: Severity
    lack: str
    remedy: str


class Check(NamedTuple):
    """`unmeasured` has the check's keys of the audit, as they stand when it cannot run."""

    name: str
    run: Callable[[Subject], Outcome]
    needs: Sequence[Need] = ()
    unmeasured: Mapping[str, Any] = {}


CLASS_LABELS = Need(
    lambda subject: not np.isnan(subject.test.class_labels).all(),
    DOUBT,
    "No scored image has a class label.",
    MORE_IMAGES,
)
CONCEPTS = Need(
    lambda subject: bool(subject.explainer.concepts),
    SERIOUS,
    "It has no concepts, so it gives no reasons.",
    "Label some concepts, and use `map`, `graft` or `train`.",
)
CONCEPT_LABELS = Need(
    lambda subject: not any(np.isnan(part.concept_labels).all() for part in (subject.fit, subject.test)),
    NOTE,
    "Too few images have concept labels.",
    MORE_IMAGES,
)
IMAGES_TO_SEARCH = Need(
    lambda subject: len(subject.scored.data) >= FEWEST_TO_SEARCH,
    NOTE,
    f"Fewer than {FEWEST_TO_SEARCH} images are scored.",
    "Audit on more images.",
)
FITTED = Need(lambda subject: not subject.is_plain, NOTE, "Nothing was fitted to it.", "Use `map`, `graft` or `train`.")
# A plain classifier is not asked for these.
FOR_EXPLAINERS = (CONCEPTS, FITTED)
TRAINING_IMAGES = Need(
    lambda subject: subject.held_out.training is not None,
    NOTE,
    "No training images were given.",
    "Give a folder with `train/` and `test/`, or a table with a column that says which is which.",
)
IMAGES_TO_HALVE = Need(
    lambda subject: (
        len(np.unique(subject.held_out.sample.clusters[subject.held_out.sample.judged])) > 1
        and subject.held_out.sample.judged.sum() >= FEWEST_TO_SLICE
    ),
    NOTE,
    f"Fewer than {FEWEST_TO_SLICE} images have class labels, or all are of one group.",
    MORE_IMAGES,
)
_nulls = dict.fromkeys
_OF_CAUSES = ("follow_rate", "follow_rate_by_level", "intervention_curve", "edited_follow_rate", "activation_edits")
_OF_CONCEPTS = ("concept_balanced_accuracy", "concept_choice_accuracy", "concept_macro_f1")
_UNLABELLED: dict[str, Any] = _nulls(["class_accuracy", "class_balanced_accuracy"]) | {"by_class": {}}
_UNJUSTIFIED = {
    "statuses": _nulls(STATUSES),
    "categories": _nulls(CATEGORIES),
    "categories_after_repair": _nulls(CATEGORIES),
    "error_detection": None,
}

# Findings of one level come in this order, so the checks that name a cause are first.
CHECKS = (
    Check("edits", check_edits),
    Check("spread", check_spread, [IMAGES_TO_SEARCH], _nulls(["spread"])),
    Check("patches", check_patches, [IMAGES_TO_SEARCH], _nulls(["patches"])),
    Check("causes", check_causes, [CONCEPTS], _nulls(_OF_CAUSES)),
    Check("picture", check_picture, [FITTED], _nulls(["class_follows_picture"])),
    Check("leaks", check_leaks, [CLASS_LABELS, TRAINING_IMAGES], _nulls(["leaks"])),
    Check("aligned", check_aligned, [CONCEPTS]),
    Check("decodable", check_decodable, [CONCEPTS], _nulls(["concept_auc_within_class", "concept_brier"])),
    Check("located", check_located, [CONCEPTS], _nulls(["located_rate", "located_overall"])),
    Check("used", check_used, [CONCEPTS], _nulls(["tested_layer"])),
    Check("class accuracy", check_class_accuracy, [CLASS_LABELS], _UNLABELLED),
    Check("slices", check_slices, [IMAGES_TO_HALVE], _nulls(["slices"])),
    Check("clashing copies", check_clashes),
    Check("labels", check_labels),
    Check("calibration", check_calibration, [IMAGES_TO_HALVE], _nulls(["calibration_error"])),
    Check("repeats", check_repeats),
    Check("concept accuracy", check_concept_accuracy, [CONCEPTS], _nulls(_OF_CONCEPTS) | {"macro_f1": {}}),
    Check("justifications", check_justifications, [CONCEPTS], _UNJUSTIFIED),
    Check("promise", check_promise, [CONCEPTS], _nulls(["review"])),
    Check("novelty", check_novelty),
    Check("rules", check_rules, [CONCEPTS, CONCEPT_LABELS], {"rules": {}}),
    Check("unnamed", check_unnamed, [FITTED], _nulls(["completeness", "leakage"]) | {"free_neurons": {}}),
)


def keys_needing(needs: Collection[Need]) -> set[str]:
    return {key for check in CHECKS if set(check.needs) & set(needs) for key in check.unmeasured}


def _merge(audit: dict[str, Any], measures: Mapping[str, Any]) -> None:
    for key, value in measures.items():
        if isinstance(value, Mapping):
            _merge(audit.setdefault(key, {}), value)
        else:
            audit[key] = value


def _not_run(need: Need, names: Sequence[str]) -> Finding:
    which = "These checks" if names[1:] else "This check"
    return not_run(f"{need.lack} {which} did not run: {few(names, len(names))}.", need.remedy, need.level)


def run_checks(subject: Subject, waived: Collection[Need] = ()) -> dict[str, Any]:
    """`trust`, `findings`, and every check's measures. The lack of a `waived` need is no finding."""
    measures: dict[str, Any] = {"concepts": {}}
    findings: list[Finding] = []
    skipped: list[tuple[Need, str]] = []
    for line in first_results(subject.accuracies):
        log.info("%s", line)
    for check in CHECKS:
        if unmet := next((need for need in check.needs if not need.is_met(subject)), None):
            skipped.append((unmet, check.name))
        outcome = Outcome(check.unmeasured) if unmet else check.run(subject)
        _merge(measures, outcome.measures)
        findings += outcome.findings
    lacks = [
        _not_run(need, [name for unmet, name in skipped if unmet is need])
        for need in dict.fromkeys(need for need, _ in skipped)
        if need not in waived
    ]
    findings = worst_first([*lacks, *findings])
    return {"trust": trust_of(findings), "findings": findings, **measures}
