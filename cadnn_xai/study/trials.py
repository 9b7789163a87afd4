"""Fit one method on equal terms with the others: the same backbone, schedule, split and labelled images."""

import time
from dataclasses import dataclass, field
from typing import Any, TypedDict

from threadpoolctl import threadpool_limits

from ..audit.evaluate import evaluate
from ..audit.results import Audit
from ..data.dataset import ConceptDataset
from ..data.requirements import check_datasets
from ..errors import InputError, require_choice, require_positive
from ..explainer.explainer import Explainer
from ..methods.cadnn.architectures import levels_for
from ..methods.cadnn.fit import VALIDATION_SHARE, classifier_of, fit_cadnn
from ..methods.posthoc.fit import fit_mappings
from ..nets.backbones import BACKBONES
from .grid import Trial

_BUDGET_FOR_VALIDATION = 0.2


class Run(TypedDict):
    audit: Audit
    seconds: float


@dataclass
class Bench:
    train: ConceptDataset
    test: ConceptDataset
    backbone: str | None
    epochs: int | None
    _classifiers: dict[int, tuple[Explainer, float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_datasets(self.train, self.test)
        require_choice("backbone", self.backbone or "cnn", BACKBONES)
        require_positive(epochs=self.epochs)
        if not self.train.concepts:
            raise InputError("The data has no concepts to compare methods on. Add a column of labels for each.")

    def _split(self, trial: Trial) -> tuple[ConceptDataset, ConceptDataset]:
        train, validation = self.train.split(VALIDATION_SHARE, seed=trial.seed)
        if trial.label_budget is None or trial.label_budget >= len(self.train):
            return train, validation
        held = min(len(validation), max(1, round(_BUDGET_FOR_VALIDATION * trial.label_budget)))
        return (
            train.with_label_budget(trial.label_budget - held, seed=trial.seed),
            validation.with_label_budget(held, seed=trial.seed),
        )

    def run(self, trial: Trial) -> tuple[Explainer, Run]:
        """The explainer, and its audit, history and seconds of training."""
        train, validation = self._split(trial)
        options: dict[str, Any] = {
            "validation": validation,
            "backbone": self.backbone,
            "epochs": self.epochs,
            "seed": trial.seed,
        }
        # One thread for linear algebra, so that sums fall in the same order on any machine.
        with threadpool_limits(1):
            started, earlier = time.perf_counter(), 0.0
            if trial.architecture is None:
                if trial.seed not in self._classifiers:  # it sees no concept label, so it serves every budget
                    self._classifiers = {
                        trial.seed: (fit_cadnn(train, levels=[], **options), time.perf_counter() - started)
                    }
                (trained, earlier), started = self._classifiers[trial.seed], time.perf_counter()
                explainer = fit_mappings(classifier_of(trained), train, validation=validation, seed=trial.seed)
            else:
                levels = levels_for(train, trial.architecture)
                trained = explainer = fit_cadnn(
                    train, levels=levels, faithful=trial.method == "cadnn-faithful", **options
                )
            seconds = earlier + time.perf_counter() - started
            audit = evaluate(explainer, self.test, train=train, seed=trial.seed)
        history = [
            {key: round(value, 6) for key, value in epoch.items() if key != "seconds"}
            for epoch in trained.settings["history"]
        ]
        return explainer, {"audit": {**audit, "history": history}, "seconds": round(seconds, 1)}
