"""Fit one method on equal terms with the others: the same backbone, schedule, split and labelled images."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypedDict

from threadpoolctl import threadpool_limits

from ..audit.evaluate import FEWEST_IMAGES, audit_of, subject_of
from ..audit.results import Audit
from ..backends.keras.classifier import KerasClassifier
from ..backends.opening.settling import Opened
from ..cadnn.architectures import levels_for
from ..cadnn.fit import VALIDATION_SHARE, classifier_of, fit_cadnn
from ..cadnn.frozen import FrozenStart, checksum_of, is_frozen
from ..concepts.fit import fit_mappings
from ..concepts.graft.fit import fit_graft
from ..data.dataset import ConceptDataset
from ..data.edits.edit import Edits
from ..data.edits.pairs import Editing
from ..data.fingerprint import fingerprint
from ..data.requirements import check_datasets, learnable_concepts
from ..errors import InputError
from ..explainer.explainer import Explainer
from ..explainer.provenance import Provenance, unfitted
from ..explainer.thresholds import wanted_sensitivities
from ..io.files import PathLike
from ..manifest import FORMAT_VERSION
from ..training.backbones import Backbone
from ..training.checkpoints import History
from ..training.options import TrainingOptions, completed
from .edited import EditedPictures
from .folder import Study
from .grid import Trial

_BUDGET_FOR_VALIDATION = 0.2


class Run(TypedDict):
    audit: Audit
    seconds: float


def as_trained_on(training: TrainingOptions, parts: Sequence[ConceptDataset]) -> list[ConceptDataset]:
    """A frozen backbone reads files in its own way, and every method must see the same pixels."""
    if not is_frozen(training["backbone"]):
        return list(parts)
    return list(map(FrozenStart(training, [], parts[0]).as_read, parts))


def within_budget(
    train: ConceptDataset, validation: ConceptDataset, label_budget: int | None, seed: int
) -> tuple[ConceptDataset, ConceptDataset]:
    if label_budget is None or label_budget >= len(train) + len(validation):
        return train, validation
    held = min(len(validation), max(1, round(_BUDGET_FOR_VALIDATION * label_budget)))
    return train.with_label_budget(label_budget - held, seed=seed), validation.with_label_budget(held, seed=seed)


@dataclass
class Bench:
    """`fits` has any that are made already, which `fit` then hands over."""

    train: ConceptDataset
    validation: ConceptDataset | None
    test: ConceptDataset
    training: TrainingOptions
    edit: Edits = None
    pairs: PathLike | None = None
    sensitivity: Mapping[str, float] = field(default_factory=dict)
    located: bool | None = None
    fits: dict[Trial, tuple[Explainer, History, float]] = field(default_factory=dict)
    _classifiers: dict[tuple[int, int | None], tuple[Explainer, float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_datasets(self.train, self.test)
        check_datasets(self.train, self.validation)
        self.training = training = completed(self.training)
        if not isinstance(training["backbone"], str | Path | None):
            raise InputError("Methods are compared on a backbone that is given by name, not as a Keras model.")
        self._is_frozen = is_frozen(name := training["backbone"])
        parts = training["stages"], training["freeze"], training["crop"]
        self._pretrained = checksum_of(str(name)) if self._is_frozen else Backbone(name, *parts).checksum
        self.sensitivity = wanted_sensitivities(self.sensitivity, self.train)
        self.train, self.test, *held = as_trained_on(
            training, [self.train, self.test, *filter(None, [self.validation])]
        )
        self.validation = held[0] if held else None
        if not self.train.concepts:
            raise InputError("The data has no concepts to compare methods on. Add a column of labels for each.")
        # Here, so that every method has the same concepts and is scored on the same images.
        concepts = learnable_concepts(self.train)
        self.train, self.validation = (
            self.train.select(concepts=concepts),
            self.validation and self.validation.select(concepts=concepts),
        )
        fitted = list(filter(None, (self.train, self.validation)))
        self.given, self._fitted = self.test.select(concepts=concepts), [Provenance.of(fitted, self.train.classes)]
        self.test = unfitted(self.given, self._fitted, FEWEST_IMAGES)
        self.edited = EditedPictures(self.edit, self.pairs, fitted, self.test)

    def study(self, output: PathLike, settings: dict[str, Any], force: bool) -> Study:
        job = {**settings, **self.training, **self.edited.record, "augment": sorted(self.training["augment"])}
        job |= {
            "backbone": job["backbone"] and str(job["backbone"]),
            "weights_sha256": self._pretrained,
            "format": FORMAT_VERSION,
            "sensitivity": self.sensitivity or None,
            "located": self.located,
        }
        return Study(output, job | {"data set": fingerprint((self.train, self.test, self.validation))}, force)

    def _split(self, trial: Trial) -> tuple[ConceptDataset, ConceptDataset]:
        train, validation = (
            (self.train, self.validation) if self.validation else self.train.split(VALIDATION_SHARE, seed=trial.seed)
        )
        return within_budget(train, validation, trial.label_budget, trial.seed)

    def training_images(self, trial: Trial) -> ConceptDataset:
        return self._split(trial)[0]

    def _classifier(self, trial: Trial, checkpoints: Path | None) -> tuple[Explainer, float]:
        """A plain classifier and the seconds that it took. It learns the classes of the images that a CADNN gets."""
        # It sees no concept label, so it serves every budget, unless those labels say which edits keep the class.
        key = trial.seed, trial.label_budget if self.edited.given else None
        if key not in self._classifiers:
            started, parts = time.perf_counter(), self._split(trial)
            train, validation, _ = Editing(parts[0], **self.edited.to_learn).to_learn(*parts, trial.seed)
            trained = fit_cadnn(
                train, levels=[], validation=validation, seed=trial.seed, checkpoints=checkpoints, **self.training
            )
            self._classifiers = {key: (trained, time.perf_counter() - started)}
        return self._classifiers[key]

    def fit(self, trial: Trial, checkpoints: Path | None = None) -> tuple[Explainer, History, float]:
        """The explainer, with the history and the seconds of its training."""
        if trial in self.fits:
            return self.fits.pop(trial)
        train, validation = self._split(trial)
        alike = {"validation": validation, "seed": trial.seed, "sensitivity": self.sensitivity, **self.edited.to_learn}
        alike["located"] = self.located
        if trial.architecture is None:
            (trained, earlier), started = self._classifier(trial, checkpoints), time.perf_counter()
            fit = fit_graft if trial.method == "graft" else fit_mappings
            classifier = trained.network.classifier
            if not self._is_frozen:
                classifier = KerasClassifier.of(classifier_of(trained), trained.image_shape)
            explainer = fit(Opened(classifier, "none", trained.schema.class_scores, trained.classes), train, **alike)
        else:
            earlier, started = 0.0, time.perf_counter()
            levels, faithful = levels_for(train, trial.architecture), trial.method == "cadnn-faithful"
            trained = explainer = fit_cadnn(
                train, levels=levels, faithful=faithful, checkpoints=checkpoints, **alike, **self.training
            )
        return explainer, trained.settings["history"], earlier + time.perf_counter() - started

    def run(self, trial: Trial, checkpoints: Path | None = None) -> tuple[Explainer, Run]:
        """The explainer, which carries what its audit found, and that audit, the history and the seconds taken."""
        # One thread for linear algebra, so that sums fall in the same order on any machine.
        with threadpool_limits(1):
            explainer, history, seconds = self.fit(trial, checkpoints)
            options = {"also_fitted": self._fitted, "seed": trial.seed, **self.edited.to_test}
            audit = audit_of(subject_of(explainer, self.given, self.training_images(trial), **options))
        history = [{key: round(value, 6) for key, value in epoch.items() if key != "seconds"} for epoch in history]
        audit |= {"history": history}
        return explainer.with_evidence(audit), {"audit": audit, "seconds": round(seconds, 1)}
