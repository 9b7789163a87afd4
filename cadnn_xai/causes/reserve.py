"""Hold images back before a fit sees anything, and use them after it to make the promise about its answers."""

import math
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from typing import NamedTuple

import numpy as np

from ..data.dataset import ConceptDataset
from ..data.partly_labelled import has_labels
from ..errors import InputError
from ..explainer.explainer import Explainer
from ..explainer.proof import MOST_RISK, LabelledScores, PromiseProof
from ..explainer.risk_control import fewest_passing, one_of_each, upper_bound
from ..logic.justify.promise import NOT_TRAINED_ON, at_most, no_promise
from ..logic.justify.review import ReviewRule
from ..logic.outcome_diagram import TooIntricate, compile_rules
from ..manifest import Promise

RISK = 0.05
# Some answers will need review and a few will be bad, so the fewest that could show a risk would seldom do so.
_ROOM, _MOST_OVER_FEWEST = 1.69, 6
_SHARE_OF_DATA, _MOST_OF_DATA, _SHARE_OF_VALIDATION = 0.15, 0.2, 0.5
_MOST_TUNING = 600


class Reserve(NamedTuple):
    """`data` is None if nothing was held back, and `lack` then says why."""

    data: ConceptDataset | None
    risk: float = RISK
    assumes: str | None = None
    lack: Promise | None = None


def _eligible(data: ConceptDataset) -> np.ndarray:
    """Images whose labels can show an answer to be right. Those that were picked for labelling are no fair sample."""
    return np.asarray(~np.isnan(data.class_labels).any(axis=1) & has_labels(data) & ~data.is_chosen)


def _too_few(count: int, grouped: bool, picked: bool, most_share: float, risk: float, fewest: int) -> Promise:
    what = "groups of labelled images" if grouped else "labelled images"
    advice = (
        f"To promise a risk of {at_most(risk)}, give {math.ceil(fewest / _SHARE_OF_VALIDATION):,} {what} as "
        f"--validation, or {math.ceil(fewest / _MOST_OF_DATA):,} in all without it. Here there are {count:,}."
    )
    if picked:
        advice += " Images that were picked for labelling do not count, since they are no random sample."
    possible = math.ceil(100 * upper_bound(np.zeros(1), np.array([int(count * most_share / _ROOM)]))[0]) / 100
    if possible < MOST_RISK:
        advice += f" They are enough for `map`, `graft` or `train` to try for --risk {possible:g}."
    return no_promise("too few images were labelled to hold any back", advice)


def _sparing_rare_labels(source: ConceptDataset, held: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """The rest must keep an image of each kind that it had, or the fit would lose a class or a concept."""
    labels = np.hstack([source.class_labels, source.concept_labels])
    kinds = np.hstack([labels == 0, labels == 1])
    lost = kinds[:, ~kinds[~held].any(axis=0)].any(axis=1)
    return np.asarray(held & ~np.isin(clusters, clusters[lost]))


def hold_back(
    data: ConceptDataset, validation: ConceptDataset | None, risk: float | None, seed: int, is_trained: bool
) -> tuple[ConceptDataset, ConceptDataset | None, Reserve]:
    """The data and the validation images that the fit may use, and whole groups of the latter, or else the former.

    `is_trained` says that the fit starts from a user's model, which may have been trained on `data`.
    """
    if risk is None or not data.concepts:
        return data, validation, Reserve(None, lack=no_promise("none was asked for"))
    if isinstance(risk, bool) or not isinstance(risk, Real) or not 0 < risk < MOST_RISK:
        raise InputError(f"The risk is a share between 0 and {MOST_RISK}, such as 0.05 for 5%, but it is {risk!r}.")
    source, fewest = validation or data, math.ceil(_ROOM * (fewest_passing(risk) or 0))
    share, most_share = (_SHARE_OF_VALIDATION,) * 2 if validation else (_SHARE_OF_DATA, _MOST_OF_DATA)
    rows = np.flatnonzero(_eligible(source))
    if most_share * len(rows) >= fewest:  # or the search for copies would be wasted
        source = source.knowing_copies()
        rows = rows[one_of_each(source.clusters[rows], seed)]
    if most_share * len(rows) < fewest:
        grouped, picked = len(rows) < _eligible(source).sum(), bool(np.any(source.is_chosen))
        lack = _too_few(len(rows), grouped, picked, most_share, risk, fewest)
        return data, validation, Reserve(None, risk, lack=lack)
    count, clusters = int(np.clip(share * len(rows), fewest, _MOST_OVER_FEWEST * fewest)), source.clusters
    if not validation and source.marked is not None and (marked := source.marked[rows].astype(bool)).mean() < 0.5:
        rows = rows[~marked]  # marks are scarce, and the fit needs them
    drawn = np.random.default_rng(seed).choice(rows, count, replace=False)
    held = _sparing_rare_labels(source, np.isin(clusters, clusters[drawn]), clusters)
    rest, assumes = source.subset(np.flatnonzero(~held)), NOT_TRAINED_ON if is_trained and not validation else None
    reserved = source.subset(np.flatnonzero(held))
    return (data, rest, Reserve(reserved, risk)) if validation else (rest, None, Reserve(reserved, risk, assumes))


def _shares(explainer: Explainer, train: ConceptDataset) -> list[list[float]]:
    """How often each class, and then no class, shows each concept. A few labels can make nothing seem rare."""
    classes, concepts = train.labels(explainer.classes), train.labels(explainer.concepts)
    kinds = np.column_stack([classes == 1, (classes == 0).all(axis=1)]).T.astype(np.float32)
    shares = (kinds @ (concepts == 1) + 0.5) / (kinds @ ~np.isnan(concepts) + 1)
    return list(np.clip(shares.astype(float), 1e-4, 1 - 1e-4).round(4).tolist())


def _examples(explainer: Explainer, data: ConceptDataset) -> LabelledScores:
    return LabelledScores.of(
        explainer.predict(data.images), data.labels(explainer.classes), data.labels(explainer.concepts)
    )


def _unseen(explainer: Explainer, reserved: ConceptDataset, train: ConceptDataset) -> ConceptDataset | None:
    """One image of each group. A user's validation images may repeat training images, or share their groups."""
    seen = explainer.provenance.was_fitted_on(reserved.images)
    if reserved.group is not None and train.group is not None:
        seen |= np.isin(reserved.group, train.group)
    clusters = reserved.clusters
    rows = np.flatnonzero(_eligible(reserved) & ~np.isin(clusters, clusters[seen]))
    return reserved.subset(rows[one_of_each(clusters[rows], explainer.settings["seed"])]) if len(rows) else None


def promising(explainer: Explainer, train: ConceptDataset, held: ConceptDataset, reserve: Reserve) -> Explainer:
    """With its rule for review and its promise. The fit made its choices on `held`."""
    justifier, rows, unseen, lack = explainer.justifier, None, None, reserve.lack
    with suppress(TooIntricate):
        rows = compile_rules(explainer.ontology, explainer.schema, patient=justifier.defers)
    if reserve.data is not None:
        reserved = explainer.as_read(reserve.data)
        if (unseen := _unseen(explainer, reserved, train)) is None:
            advice = "Give validation images that share no image and no group with the training images."
            lack = no_promise("the images that were held back are training images too", advice)
        explainer = replace(explainer, provenance=explainer.provenance.including(reserved))
    eligible = np.flatnonzero(_eligible(held))
    tuning = (held.subset(eligible) if len(eligible) else held).at_most(_MOST_TUNING, explainer.settings["seed"])
    proving = None if unseen is None else _examples(explainer, unseen)
    proof = PromiseProof(_examples(explainer, tuning), proving, reserve.risk, reserve.assumes, lack)
    justifier = justifier.reviewing(
        ReviewRule(rows, _shares(explainer, train), has_distances=bool(explainer.familiarity)), None
    )
    return replace(explainer, justifier=proof.applied(justifier), proof=proof)
