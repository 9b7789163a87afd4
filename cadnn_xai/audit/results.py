"""What an audit returns. These are plain dicts at run time, and `docs/json.md` defines each key."""

from typing import Any, NamedTuple, NotRequired, TypedDict

import numpy as np

from ..causes.activation_edits import ActivationEdits, Erasure
from ..causes.interventions import Obedience
from ..estimates import Estimate
from ..explainer.responses import Aligned
from ..io.storage import Array
from .findings import Finding, Severity, Trust

JUDGEMENT = (
    "A person must judge each suspect. What decides a class may be a real sign of it, or may only happen to go with "
    "it. Those that seem foreign to the object come first."
)


class Separation(TypedDict):
    """How well some scores tell a concept's positives from its negatives."""

    balanced_accuracy: Estimate | None
    auc: Estimate | None
    auc_within_class: Estimate | None


class Decodable(Separation):
    ece: float | None
    brier: Estimate | None
    probe: Separation
    controls: dict[str, Separation]
    verdict: str | None


Tcav = TypedDict("Tcav", {"class": str, "score": Estimate | None, "effect": Estimate | None, "p_value": float})


class UsedByEdit(Erasure):
    verdict: str


class Used(TypedDict):
    """`advice` says what would settle a verdict of `cannot tell`."""

    tcav: Tcav
    erasure: Erasure
    edit: UsedByEdit | None
    verdict: str
    advice: str | None


class EditEffect(TypedDict):
    changed: Estimate | None
    shift: Estimate | None
    accuracy: Estimate | None
    verdict: str


class Patch(TypedDict):
    """`image` is the file, or else `row`. `box` is left, top, right and bottom, at the explainer's size."""

    image: str | int
    row: int
    box: list[int]


class EditStep(TypedDict):
    """One of the edits in `audit/spread/edits.py`."""

    edit: str
    amount: list[float]


class Spread(TypedDict):
    """`giveaway` is the AUC from the backgrounds alone, and `everywhere` whether each half of them is enough.

    `fills_picture` says that the middles look like the edges, so that what was taken for background may be none.
    `add` makes other images resemble the class's, and `remove` does the reverse.
    """

    giveaway: Estimate
    everywhere: bool
    fills_picture: bool
    add: list[EditStep]
    remove: list[EditStep]


# `kind` is `patch`, `spread` or, where the network does not act on what is spread, `giveaway`. `flips` is the share of
# other images that turn to the class when it is added, and `lost` the share of its own that leave when it is removed.
# Each has a control. The `patches` of what is spread are whole images that show it.
Suspect = TypedDict(
    "Suspect",
    {
        "kind": str,
        "class": str,
        "level": Severity,
        "cause": str,
        "flips": Estimate,
        "control": Estimate,
        "lost": Estimate | None,
        "lost_control": Estimate | None,
        "patches": list[Patch],
        "spread": Spread | None,
    },
)


class EditedExample(NamedTuple):
    """A picture before and after an edit, each with what the network makes of it."""

    before: np.ndarray
    caption_before: str
    after: np.ndarray
    caption_after: str


class Clause(TypedDict):
    """`conditions` maps each concept to the value that it must have. `images` counts the scored ones that meet them."""

    conditions: dict[str, bool]
    images: int


class Difference(TypedDict):
    """`text` says what the network does, and has no subject.

    `departs` is how often the network goes against the ontology, on the `images` that show the difference.
    """

    kind: str
    concepts: list[str]
    text: str
    images: int
    departs: Estimate | None


class ClassRules(TypedDict):
    """A class holds if any clause does. `untested` has the ontology's conditions that too few images test."""

    learnt: list[Clause]
    learnt_text: str
    fidelity: Estimate | None
    ontology: list[Clause]
    ontology_text: str
    ontology_fidelity: Estimate | None
    differences: list[Difference]
    untested: list[str]


class LocatedRates(TypedDict):
    """`even_map` and `centre` are the controls of a rate of peaks. `hiding` is how often hiding the place moves the
    score more than hiding another, and the two moves are in log odds. A network that reads at places has `seen`, the
    share of places in sight that it saw, and `guessed`, the share of those out of sight for which it gave a score.
    `guessed_hidden` is the same for those that the test hid. `excess` is the mean difference of the squared moves.
    """

    even_map: Estimate | None
    centre: Estimate | None
    hiding: Estimate | None
    move: Estimate | None
    control_move: Estimate | None
    excess: Estimate | None
    seen: Estimate | None
    guessed: Estimate | None
    guessed_hidden: Estimate | None


class Located(LocatedRates):
    verdict: str
    place: str
    peak: Estimate | None


class ConceptTests(TypedDict):
    decodable: Decodable
    aligned: Aligned
    used: Used | None
    edited: Erasure | None
    located: Located | None


class BestNeuron(TypedDict):
    neuron: int
    sign: int
    auc: Estimate | None
    auc_within_class: Estimate | None
    top_images: list[int]


class FreeNeuron(BestNeuron):
    percentiles: dict[str, list[float]]
    control: BestNeuron | None


class ClassScores(TypedDict):
    """One class against all the others."""

    auc: Estimate | None
    sensitivity: Estimate | None
    specificity: Estimate | None


class ClassAccuracies(TypedDict):
    class_accuracy: Estimate | None
    class_balanced_accuracy: Estimate | None
    by_class: dict[str, ClassScores]


def recalls(scores: ClassAccuracies) -> dict[str, Estimate | None]:
    return {name: own["sensitivity"] for name, own in scores["by_class"].items()}


class Accuracies(ClassAccuracies):
    concept_balanced_accuracy: Estimate | None
    concept_choice_accuracy: Estimate | None
    concept_macro_f1: Estimate | None
    macro_f1: dict[str, Estimate | None]


class Sufficiency(TypedDict):
    completeness: Estimate | None
    leakage: Estimate | None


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
    support_auc: Estimate | None


class RiskPoint(TypedDict):
    answered: float
    risk: Estimate


class Review(TypedDict):
    """`answered` is the share that need no review, and `risk` the share of those that are bad. Each group counts once.

    `curve` has the risk as more and more answers are let through.
    """

    promised: float | None
    verdict: str
    shifts: list[str]
    answered: Estimate | None
    risk: Estimate | None
    causes: dict[str, Estimate | None]
    curve: list[RiskPoint]


class Leaks(TypedDict):
    """Each of `pairs` has a test image's row, and a training image's. Those count on from the last test image."""

    pairs: list[list[int]]
    accuracy: Estimate | None
    accuracy_without: Estimate | None


class SliceResult(TypedDict):
    """`where` is None for a cluster of the network's features. `rows` has the wrong answers first."""

    where: str | None
    accuracy: Estimate
    elsewhere: Estimate
    rows: list[int]


class Checked(ClassAccuracies):
    """What needs no concepts."""

    trust: Trust
    findings: list[Finding]
    images: int
    unfamiliar: Estimate | None
    patches: list[Suspect] | None
    spread: list[Suspect] | None
    edits: dict[str, EditEffect]
    leaks: Leaks | None
    slices: list[SliceResult] | None
    clashing_copies: list[list[int]]
    suspect_labels: list[int]
    calibration_error: Estimate | None


class Audit(Checked, Accuracies, Sufficiency, Obedience, JustificationShares):
    """`compare` and `sweep` add `history`."""

    fingerprint: str
    left_out: int | None
    reading: str
    concept_auc_within_class: Estimate | None
    concept_brier: Estimate | None
    class_follows_picture: Estimate | None
    error_detection: ErrorDetection | None
    review: Review | None
    tested_layer: str | None
    located_rate: Estimate | None
    located_overall: LocatedRates | None
    edited_follow_rate: Estimate | None
    activation_edits: ActivationEdits | None
    rules: dict[str, ClassRules]
    concepts: dict[str, ConceptTests]
    free_neurons: dict[str, FreeNeuron]
    history: NotRequired[list[dict[str, float]]]


class Comparison(TypedDict):
    """What `results.json` holds: for each method, an audit for each seed. `evaluate` knows nothing of the training."""

    title: str
    training_images: NotRequired[int]
    label_budget: NotRequired[int | None]
    seeds: list[int]
    methods: dict[str, list[Audit]]


class Exhibits(NamedTuple):
    """What a page shows beside a `Comparison`. `content` is for its scripts, and the methods come in the same order."""

    content: dict[str, Any]
    histories: list[list[dict[str, float]]]
    scored_images: Array
