"""What a cross-validation adds to a comparison. `docs/small-studies.md` has the keys."""

from typing import TypedDict

from ..drafting.shown import DraftedChecklist, DraftedRule
from ..estimates import Estimate
from .results import ClassAccuracies, Comparison


class Gap(TypedDict):
    """The `first` less the `second`, on the same images. `auc` is the mean over the classes."""

    first: str
    second: str
    class_accuracy: Estimate | None
    auc: Estimate | None
    justified: Estimate | None


class FoldResult(TypedDict):
    """`thresholds` has each method's, by class. There are no `rules` if the ontology was given."""

    seed: int
    fold: int
    images: int
    thresholds: dict[str, dict[str, float]]
    rules: list[DraftedRule] | None
    checklists: dict[str, DraftedChecklist] | None


class CrossValidation(TypedDict):
    """`controls` has a result for each seed. `is_audited` says that the first fold has had the slow checks."""

    count: int
    sensitivity: dict[str, float]
    controls: dict[str, list[ClassAccuracies]]
    differences: list[Gap]
    folds: list[FoldResult]
    is_audited: bool


class CrossValidated(Comparison):
    """Each audit has only the measures that can be pooled."""

    cross_validation: CrossValidation
