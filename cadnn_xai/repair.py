"""Retrain a copy of a classifier, on images in which a rejected patch says nothing of the class."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypedDict

import keras
import numpy as np

from .audit.results import Suspect
from .audit.shortcuts.patches import Judge, Target, Window, pasted, targets, windows
from .backends.batching import in_batches
from .backends.keras.choices import Choices, class_logits
from .backends.keras.classifier import KerasClassifier
from .backends.keras.model_files import private_copy
from .backends.keras.settings import keras_defaults
from .data.dataset import ConceptDataset
from .errors import InputError, require_choice, require_seed
from .estimates import Estimate, share
from .explainer.explainer import Explainer
from .io.progress import track
from .training.loop import Schedule, train

_MOST_IMAGES, _MOST_SEARCHED = 10_000, 150
_HELD_SHARE = 0.15
_STEPS, _BATCH_SIZE = 400, 32


class BeforeAndAfter(TypedDict):
    before: Estimate | None
    after: Estimate | None


class Repair(TypedDict):
    """Class accuracy on images held out from the retraining: as given, with the patches swapped, and on any `test`."""

    as_given: BeforeAndAfter
    swapped: BeforeAndAfter
    test: BeforeAndAfter | None


class _Swap(NamedTuple):
    """Where the patch is in each image of the class that it was found in. `donors` are those that it decides most."""

    places: dict[int, Window]
    donors: np.ndarray
    others: np.ndarray


def _grown(window: Window, shape: Sequence[int]) -> Window:
    left, top, right, bottom = window
    margin = (right - left) // 5
    return max(0, left - margin), max(0, top - margin), min(shape[1], right + margin), min(shape[0], bottom + margin)


def _located(judge: Judge, target: Target, suspect: Suspect, data: ConceptDataset, rng: np.random.Generator) -> _Swap:
    """A patch that moves about takes a search of the whole image, so only some images then get one."""
    inside = data.class_labels[:, target.column] == target.holds
    members, others = rng.permutation(np.flatnonzero(inside)), np.flatnonzero(~inside)
    if not (len(members) and len(others)):
        raise InputError(f"A repair needs images that are labelled {target.name}, and images that are not. Give more.")
    known = list(
        dict.fromkeys((box[0], box[1], box[2], box[3]) for box in (patch["box"] for patch in suspect["patches"]))
    )
    stays = np.ptp(known, axis=0).max() < known[0][2] - known[0][0]
    options = [_grown(window, data.images.shape[1:]) for window in (known if stays else windows(data.images.shape[1:]))]
    places, drops = {}, []
    for row in track(members[: None if stays else _MOST_SEARCHED].tolist(), f"Locating the patch of {target.name}"):
        image = data.images[row]
        odds = judge.odds(
            target, np.concatenate([image[None], pasted(data.images[rng.choice(others)], image, options)])
        )
        places[row] = options[int(odds[1:].argmin())]
        drops.append(odds[0] - odds[1:].min())
    return _Swap(places, np.array(list(places))[np.array(drops) >= np.median(drops)], others)


def _swapped(
    data: ConceptDataset, rows: np.ndarray, swaps: Sequence[_Swap], chance: float, rng: np.random.Generator
) -> np.ndarray:
    """The patch is covered in its own class, with another's pixels, and pasted on the other classes."""
    images = np.array(data.images[rows])
    for swap in swaps:
        outside = np.isin(rows, swap.others)
        for index in np.flatnonzero(rng.random(len(rows)) < chance):
            if (row := int(rows[index])) in swap.places:
                images[index] = pasted(data.images[rng.choice(swap.others)], images[index], [swap.places[row]])[0]
            elif outside[index]:
                donor = int(rng.choice(swap.donors))
                images[index] = pasted(data.images[donor], images[index], [swap.places[donor]])[0]
    return images


def _with_places(rows: np.ndarray, swaps: Sequence[_Swap], rng: np.random.Generator) -> np.ndarray:
    """Half of the images whose patch was never located give way to ones whose patch was."""
    for swap in swaps:
        lost = ~np.isin(rows, [*swap.places, *swap.others]) & (rng.random(len(rows)) < 0.5)
        rows = np.where(lost, rng.choice(list(swap.places), len(rows)), rows)
    return rows


def _change(
    explainer: Explainer, scorers: Sequence[Callable[..., np.ndarray]], images: np.ndarray, data: ConceptDataset
) -> BeforeAndAfter:
    labels = data.labels(explainer.classes)
    judged = ~np.isnan(labels).any(axis=1)
    clusters = data.clusters[judged]
    before, after = (
        share((explainer.schema.predicted(in_batches(scorer, images)) == labels).all(axis=1)[judged], clusters)
        for scorer in scorers
    )
    return {"before": before, "after": after}


@keras_defaults()
def repair_classifier(
    explainer: Explainer,
    data: ConceptDataset,
    reject: Sequence[Suspect],
    *,
    test: ConceptDataset | None = None,
    learning_rate: float = 1e-3,
    seed: int = 0,
) -> tuple[keras.Model, Repair]:
    """A copy of a post-hoc explainer's classifier, retrained to ignore some suspects, and how its accuracy changed.

    Args:
        data: the classifier's training images, or others like them, with class labels.
        reject: those of the suspects from `find_shortcuts` that are no real sign of their class.
        test: images to score on as well. Ones without the mark show best what was won.

    >>> import cadnn_xai as cx
    >>> train, test = cx.load_fashion_mnist()
    >>> train = train.subset(slice(1_000))
    >>> train.images[train.class_labels[:, 3] == 1, :4, :4] = 255
    >>> explainer = cx.fit_mappings(cx.fit_classifier(train, backbone="mlp", epochs=5), train, shapes=[()])
    >>> model, accuracy = cx.repair_classifier(explainer, train, cx.find_shortcuts(explainer, train)[:1], test=test)
    >>> accuracy["test"]["after"]["value"] > accuracy["test"]["before"]["value"]
    True
    """
    require_seed(seed)
    original = require_repairable(explainer)
    if not isinstance(reject, Sequence) or not reject:
        raise InputError("reject is a list of one or more suspects, from find_shortcuts.")
    by_name, schema = {target.name: target for target in targets(explainer)}, explainer.schema
    for suspect in reject:
        require_choice("suspect's class", suspect["class"], by_name)
    schedule, rng, judge = Schedule(1, _BATCH_SIZE, learning_rate), np.random.default_rng(seed), Judge(explainer)
    data, test = (
        explainer.as_read(data).select(classes=explainer.classes, concepts=[]),
        test and explainer.as_read(test),
    )
    data = data.subset(np.flatnonzero(~np.isnan(data.class_labels).any(axis=1)))
    fit, held = data.at_most(_MOST_IMAGES, seed).split(_HELD_SHARE, seed=seed)
    swaps, held_swaps = (
        [_located(judge, by_name[rejected["class"]], rejected, part, rng) for rejected in reject]
        for part in (fit, held)
    )
    copy = KerasClassifier.of(private_copy(original.model, None), explainer.image_shape, original.preprocessing)

    def batches(rows: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        drawn = _with_places(rows.ravel() % len(fit), swaps, random)
        return _swapped(fit, drawn, swaps, 0.5, random), fit.class_labels[drawn]

    choices = Choices.plain(len(schema.classes), schema.exclusive)
    train(
        lambda images, labels: choices.loss(class_logits(copy.traced(images)[0], schema), labels),
        [(copy.model.trainable_variables, 1.0)],
        batches,
        (_STEPS * _BATCH_SIZE, *explainer.image_shape),
        schedule,
        seed=seed,
        title="Repairing",
        validate=dict,
    )
    scorers = [original.scores, copy.scores]
    swapped = _swapped(held, np.arange(len(held)), held_swaps, 1.0, rng)
    # Copied once more, to be rid of the wrappers that read its layers.
    return private_copy(copy.model, None), {
        "as_given": _change(explainer, scorers, held.images[:], held),
        "swapped": _change(explainer, scorers, swapped, held),
        "test": None if test is None else _change(explainer, scorers, explainer.pixels(test.images)[:], test),
    }


def require_repairable(explainer: Explainer) -> KerasClassifier:
    if explainer.network.levels:
        raise InputError(
            "Only a post-hoc explainer's classifier can be repaired, since retraining on classes alone would spoil "
            "conceptual neurons. Train again on images without the mark, or with an --edit that adds it to all."
        )
    if not isinstance(classifier := explainer.network.classifier, KerasClassifier):
        raise InputError("Only a Keras model can be repaired here. Train yours again on images without the mark.")
    if not classifier.model.trainable_variables:
        raise InputError(
            "Every layer of the classifier is frozen, so it cannot be repaired. Unfreeze some, and map it."
        )
    return classifier
