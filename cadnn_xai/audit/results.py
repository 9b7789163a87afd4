"""What an audit returns. These are plain dicts at run time, and `docs/audit.md` defines each key."""

from typing import NotRequired, TypedDict

from ..estimates import Estimate


class Separation(TypedDict):
    """How well some scores tell a concept's positives from its negatives."""

    balanced_accuracy: Estimate | None
    auc: Estimate | None
    auc_within_class: Estimate | None


class Decodable(Separation):
    ece: float | None
    brier: Estimate | None
    controls: dict[str, Separation]
    verdict: str | None


class Aligned(TypedDict):
    shift: Estimate | None
    control: Estimate | None
    flips: Estimate | None
    verdict: str


Tcav = TypedDict("Tcav", {"class": str, "score": Estimate | None, "effect": Estimate | None, "p_value": float})


class Erasure(TypedDict):
    effect: Estimate | None
    control: Estimate | None


class Used(TypedDict):
    tcav: Tcav
    erasure: Erasure
    verdict: str


class ConceptFindings(TypedDict):
    decodable: Decodable
    aligned: Aligned | None
    used: Used | None


class BestNeuron(TypedDict):
    neuron: int
    sign: int
    auc: Estimate | None
    auc_within_class: Estimate | None
    top_images: list[int]


class FreeNeuron(BestNeuron):
    percentiles: dict[str, list[float]]
    control: BestNeuron | None


class Accuracies(TypedDict):
    class_accuracy: Estimate | None
    class_balanced_accuracy: Estimate | None
    concept_balanced_accuracy: Estimate | None
    concept_choice_accuracy: Estimate | None


class Sufficiency(TypedDict):
    completeness: Estimate | None
    leakage: Estimate | None


class CurvePoint(TypedDict):
    corrected: int
    accuracy: Estimate | None


class Obedience(TypedDict):
    follow_rate: Estimate | None
    follow_rate_by_level: list[Estimate | None] | None
    intervention_curve: list[CurvePoint] | None


class JustificationShares(TypedDict):
    statuses: dict[str, Estimate | None]
    categories: dict[str, Estimate | None]
    categories_after_repair: dict[str, Estimate | None]


class ErrorDetection(TypedDict):
    errors: int
    flagged: int
    caught: Estimate | None
    caught_by_confidence: Estimate | None
    belief_auc: Estimate | None
    confidence_auc: Estimate | None


class Audit(Accuracies, Sufficiency, Obedience, JustificationShares):
    """`compare` and `sweep` add `history`."""

    images: int
    concept_auc_within_class: Estimate | None
    concept_brier: Estimate | None
    class_follows_picture: Estimate | None
    error_detection: ErrorDetection
    tested_layer: str
    concepts: dict[str, ConceptFindings]
    free_neurons: dict[str, FreeNeuron]
    history: NotRequired[list[dict[str, float]]]


class Comparison(TypedDict):
    """What `results.json` holds: for each method, an audit for each seed. `evaluate` knows nothing of the training."""

    title: str
    training_images: NotRequired[int]
    label_budget: NotRequired[int | None]
    seeds: list[int]
    methods: dict[str, list[Audit]]
