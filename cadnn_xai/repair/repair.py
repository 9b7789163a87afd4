"""Repair a copy of a classifier on images in which the rejected suspects say nothing of the class, and score it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypedDict, cast

import numpy as np

from ..audit.accuracy import class_accuracies
from ..audit.patterns import Pattern
from ..audit.results import Suspect, recalls
from ..audit.shortcuts.patches import Judge, targets
from ..audit.shortcuts.searched import effects
from ..backends.batching import in_batches
from ..backends.classifier import Classifier
from ..backends.doors import is_keras
from ..data.dataset import ConceptDataset
from ..errors import InputError, require_choice, require_positive, require_seed
from ..estimates import Estimate
from ..explainer.explainer import Explainer
from ..explainer.plain import as_explainer
from ..io.storage import Array
from ..scores import Schema
from .evening import Drawn, Evening, evening_for
from .pattern_evening import PatternEvening
from .refitting import refitted

_MOST_IMAGES, _HELD_SHARE = 10_000, 0.15
WorstClass = TypedDict("WorstClass", {"class": str, "accuracy": Estimate})


class BeforeAndAfter(TypedDict):
    """The accuracy over all images, and the class of which the smallest share is found."""

    before: Estimate | None
    after: Estimate | None
    worst_before: WorstClass | None
    worst_after: WorstClass | None


class Repair(TypedDict):
    """On images held out from the repair, as given and with the suspects swapped, and on any `test`."""

    as_given: BeforeAndAfter
    swapped: BeforeAndAfter
    test: BeforeAndAfter | None


def _accuracies(
    schema: Schema, classifier: Classifier, images: Array, data: ConceptDataset
) -> tuple[Estimate | None, WorstClass | None]:
    predicted = schema.predicted(in_batches(classifier.scores, images))
    scores = class_accuracies(schema.classes, None, predicted, data.labels(schema.classes), data.clusters)
    by_class = [WorstClass({"class": name, "accuracy": recall}) for name, recall in recalls(scores).items() if recall]
    return scores["class_accuracy"], min(by_class, key=lambda entry: entry["accuracy"]["value"], default=None)


def _change(scorers: Sequence[Callable[..., Any]], images: Array, data: ConceptDataset) -> BeforeAndAfter:
    (before, worst_before), (after, worst_after) = (scorer(images, data) for scorer in scorers)
    return {"before": before, "after": after, "worst_before": worst_before, "worst_after": worst_after}


def _evened_draw(data: ConceptDataset, evenings: Sequence[Evening], count: int, rng: np.random.Generator) -> Drawn:
    """Rare classes are drawn as often as common ones."""
    _, kinds, sizes = np.unique(data.class_labels, axis=0, return_inverse=True, return_counts=True)
    rows = rng.choice(len(data), count, p=1 / sizes[kinds.ravel()] / len(sizes))
    for evening in evenings:
        rows = evening.drawn(rows, rng)
    given = images = data.images[rows]
    for evening in evenings:
        images = evening.evened(images, rows, rng)
    return Drawn(given, images, data.class_labels[rows])


def repair_classifier(
    explainer: Any,
    data: ConceptDataset,
    reject: Sequence[Suspect | Pattern],
    *,
    test: ConceptDataset | None = None,
    learning_rate: float = 1e-3,
    preprocessing: str | None = None,
    class_scores: str | None = None,
    model_output: str | None = None,
    seed: int = 0,
) -> tuple[Any, Repair]:
    """A copy of a classifier that ignores some suspects, and how its accuracy changed.

    A Keras model is fine-tuned, and a Keras model is returned. Any other gets a new last layer, and is returned as a
    `Classifier` that takes pixels from 0 to 255 and gives logits.

    Args:
        explainer: a post-hoc one, or a bare model, as in `find_shortcuts`.
        data: the classifier's training images, or others like them, with class labels.
        reject: those of the suspects from `find_shortcuts` that are no real sign of their class. Or some of
            the `patterns` from `discover`.
        test: images to score on as well. Ones from another source show best what was won.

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
    require_positive(learning_rate=learning_rate)
    explainer, data, test = as_explainer(
        explainer, data, test, preprocessing=preprocessing, class_scores=class_scores, model_output=model_output
    )
    original, schema = require_repairable(explainer), explainer.schema
    if not isinstance(reject, Sequence) or not reject:
        raise InputError("reject is a list of one or more suspects from find_shortcuts, or patterns from discover.")
    by_name, rng, judge = (
        {target.name: target for target in targets(explainer)},
        np.random.default_rng(seed),
        Judge(explainer),
    )
    for suspect in reject:
        require_choice("suspect's class", suspect["class"], by_name)
    data = data.select(classes=explainer.classes, concepts=[])
    data = data.subset(np.flatnonzero(~np.isnan(data.class_labels).any(axis=1))).at_most(_MOST_IMAGES, seed)
    fit, held = data.split(_HELD_SHARE, seed=seed)
    suspects = [cast(Suspect, suspect) for suspect in reject if "where" not in suspect]
    evenings, held_evenings = (
        [evening_for(judge, by_name[suspect["class"]], suspect, part, rng) for suspect in suspects]
        + [PatternEvening(original, cast(Pattern, pattern), part) for pattern in reject if "where" in pattern]
        for part in (fit, held)
    )
    draw = partial(_evened_draw, fit, evenings)
    repaired: Classifier
    if is_keras(original):
        from .tuning import fine_tuned

        cannot_be_removed = any(suspect.get("spread") and not effects(suspect)[1].is_clear for suspect in suspects)
        model, repaired = fine_tuned(original, schema, draw, cannot_be_removed, learning_rate, seed)
        scored_as = schema
    else:
        model = repaired = refitted(original, schema, draw, rng)
        scored_as = schema.of_logits
    scorers = [partial(_accuracies, schema, original), partial(_accuracies, scored_as, repaired)]
    swapped = held.images[:]
    for evening in held_evenings:
        swapped = evening.reversed(swapped, np.arange(len(held)), rng)
    return model, {
        "as_given": _change(scorers, held.images, held),
        "swapped": _change(scorers, swapped, held),
        "test": None if test is None else _change(scorers, explainer.pixels(test.images), test),
    }


def require_repairable(explainer: Explainer) -> Classifier:
    if explainer.network.levels:
        raise InputError(
            "Only a post-hoc explainer's classifier can be repaired, since retraining on classes alone would spoil "
            "conceptual neurons. Train again on images without the mark, or with an --edit that adds it to all."
        )
    if is_keras(classifier := explainer.network.classifier) and not classifier.model.trainable_variables:
        raise InputError("Every layer of the classifier is frozen, so it cannot be repaired. Unfreeze some.")
    return classifier
