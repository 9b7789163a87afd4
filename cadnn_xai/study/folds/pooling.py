"""Measures and findings from all the folds' images together, and the differences between methods on the same ones."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, cast

import numpy as np

from ...audit.accuracy import class_accuracies, macro_f1
from ...audit.checks.accuracy import judge_classes
from ...audit.checks.causes import judge_follow_rate
from ...audit.checks.decodable import decoding_means, judge_decodings
from ...audit.checks.justifications import JUSTIFIED, UNTRUE
from ...audit.decodable import decoded
from ...audit.findings import Finding, trust_of, worst_first
from ...audit.fold_results import Gap
from ...audit.justifications import CATEGORIES, shares_of
from ...audit.results import Audit, ClassAccuracies
from ...causes.sample import varying_within_a_class
from ...data.dataset import ConceptDataset
from ...data.groups import exclusive_groups
from ...estimates import Estimate, auc_shares, average, balanced_accuracy, mean, share, unbounded_mean
from ...logic.justify.evidence import EDITED, SET
from ...logic.justify.explanation import STATUSES
from ...scores import Schema, named_groups
from .scoring import CONTROL, OF_THE_FIT, REGRESSION, RULES, Arrays

# The kinds of finding that pooled measures give, with more images behind them than one fold's audit has.
_POOLED_KINDS = {"accuracy", "unjustified", "untrue", "follows", "uncaused", "unread", "read", "few images"}


@dataclass(frozen=True)
class Pooled:
    """One method's arrays from each fold of one seed. `rows` has the places of each fold's images in `data`."""

    data: ConceptDataset
    rows: Sequence[np.ndarray]
    folds: Sequence[Arrays]

    @cached_property
    def arrays(self) -> Arrays:
        """In the order of `data`."""
        order = np.argsort(np.concatenate(self.rows))
        keys = [key for key in self.folds[0] if not key.startswith(OF_THE_FIT) and all(key in f for f in self.folds)]
        return {key: np.concatenate([fold[key] for fold in self.folds])[order] for key in keys}

    @property
    def fold_numbers(self) -> np.ndarray:
        """For each image, from 1 up."""
        numbers = np.empty(len(self.data), int)
        for number, rows in enumerate(self.rows, 1):
            numbers[rows] = number
        return numbers

    def classes(self) -> ClassAccuracies:
        data, arrays = self.data, self.arrays
        return class_accuracies(
            data.classes, arrays.get("classes"), arrays["predicted"], data.class_labels, data.clusters
        )

    def _follow_rate(self, key: str) -> Estimate | None:
        rates = (fold.get(OF_THE_FIT + key, np.empty(0)) for fold in self.folds)
        return average([Estimate(value=rate[0], low=rate[1], high=rate[2]) for rate in rates if len(rate)])

    def _concepts(self) -> tuple[dict[str, Any], Iterator[Finding]]:
        """A concept is scored on the images for which it was read."""
        data, arrays, clusters = self.data, self.arrays, self.data.clusters
        labels, observed = np.where(np.isnan(arrays["concepts"]), np.nan, data.concept_labels), arrays["observed"] == 1
        named = named_groups(data.concepts, exclusive_groups(data.ontology, data.concepts, data.concept_labels))
        attributes = macro_f1(Schema(data.classes, data.concepts, groups=named), observed, labels, clusters)
        guesses = {key.removeprefix(CONTROL): values for key, values in arrays.items() if key.startswith(CONTROL)}
        varies = varying_within_a_class(data.class_labels, labels)
        # A fold that tests more of a rare concept's images trains on fewer, so scores are compared within folds.
        strata = np.column_stack([data.class_labels, self.fold_numbers])
        decodings = decoded(arrays["concepts"], observed, labels, strata, clusters, guesses, varies)
        by_name = dict(zip(data.concepts, decodings, strict=True))
        balanced = [balanced_accuracy(*pair, clusters) for pair in zip(observed.T, labels.T, strict=True)]
        measures = {
            "concept_balanced_accuracy": average(balanced),
            "concept_macro_f1": average(list(attributes.values())),
            "macro_f1": attributes,
            **decoding_means(decodings),
            "concepts": {name: {"decodable": decoding} for name, decoding in by_name.items()},
        }
        return measures, judge_decodings(by_name, "untrained" in guesses)

    def audit(self) -> Audit:
        """With those of an audit's keys that can be pooled."""
        clusters, classes, (concepts, of_concepts) = self.data.clusters, self.classes(), self._concepts()
        statuses = shares_of(self.arrays["status"], STATUSES, clusters)
        categories = shares_of(self.arrays["category"], CATEGORIES, clusters)
        rates = {key: self._follow_rate(key) for key in ("follow_rate", "edited_follow_rate")}
        is_set = f"{OF_THE_FIT}follow_rate" in self.folds[0]
        findings = worst_first(
            [
                judge_follow_rate(rates["follow_rate"] or rates["edited_follow_rate"], SET if is_set else EDITED),
                *of_concepts,
                *judge_classes(classes),
                *JUSTIFIED.judge(statuses["justified"]),
                *UNTRUE.judge(categories["none_correct"]),
            ]
        )
        answer = {"trust": trust_of(findings), "findings": findings, "images": len(self.data), "left_out": 0}
        others: dict[str, Any] = {"statuses": statuses, "categories": categories}
        others["intervention_curve"] = [] if is_set else None  # None says that it cannot respond
        passes, bad = self.arrays["passes"], self.arrays["bad"]
        judged = passes & ~np.isnan(bad)
        others["review"] = {"answered": share(passes, clusters), "risk": share(bad[judged], clusters[judged])}
        return cast(Audit, answer | classes | rates | others | concepts)

    def by_image(self) -> dict[str, np.ndarray]:
        """For each measure, a value for each image, whose mean is that measure. It is NaN for one that has no say."""
        labels, arrays = self.data.class_labels, self.arrays
        judged = ~np.isnan(labels).any(axis=1)
        values = {"class_accuracy": np.where(judged, (arrays["predicted"] == labels).all(axis=1), np.nan)}
        if "classes" in arrays:
            both = [k for k, column in enumerate(labels[judged].T) if 0 < column.sum() < len(column)]
            values["auc"] = np.full(len(labels), np.nan)
            if both:
                values["auc"][judged] = np.mean(
                    [auc_shares(arrays["classes"][judged, k], labels[judged, k]) for k in both], 0
                )
        if "status" in arrays:
            values["justified"] = (arrays["status"] == "justified").astype(float)
        return values


def with_findings(audit: Audit, findings: Sequence[Finding]) -> Audit:
    together = worst_first([*findings, *audit["findings"]])
    return audit | {"trust": trust_of(together), "findings": together}


def beyond_pooling(first_fold: Audit) -> list[Finding]:
    """What only the whole audit of one network can find."""
    findings = (finding for finding in first_fold["findings"] if finding["kind"] not in _POOLED_KINDS)
    return [finding | {"text": f"First fold: {finding['text']}"} for finding in findings]


def gaps(pooled: Mapping[str, Sequence[Pooled]]) -> list[Gap]:
    """Each two methods, and the two controls. Seeds share their images, so each image's values are averaged first."""
    means = {}
    for name, seeds in pooled.items():
        values = [one.by_image() for one in seeds]
        means[name] = {key: np.mean([one[key] for one in values], axis=0) for key in values[0]}
    clusters = pooled[RULES][0].data.clusters

    def gap(first: str, second: str, key: str) -> Estimate | None:
        if key not in means[first] or key not in means[second]:
            return None
        known = ~np.isnan(differences := means[first][key] - means[second][key])
        if key == "auc":
            return unbounded_mean(differences[known], clusters[known])
        return mean(differences[known], -1, 1, clusters[known])

    methods = [name for name in pooled if name not in (RULES, REGRESSION)]
    pairs = [*((later, earlier) for earlier, later in combinations(methods, 2)), (RULES, REGRESSION)]
    return [
        Gap(
            first=first,
            second=second,
            class_accuracy=gap(first, second, "class_accuracy"),
            auc=gap(first, second, "auc"),
            justified=gap(first, second, "justified"),
        )
        for first, second in pairs
    ]
