"""The score from which a class is predicted, chosen on validation images so that it finds a wanted share of them."""

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real

import numpy as np

from ..backends.batching import in_batches
from ..backends.network import Network
from ..data.dataset import ConceptDataset
from ..errors import InputError, listing, warn
from ..observations import THRESHOLD
from ..scores import Schema

Sensitivities = Mapping[str, float] | None
_ROUNDING = 1e-9
_LEAST_THRESHOLD, _MOST_THRESHOLD = 1e-30, 1 - 1e-6


def wanted_sensitivities(sensitivity: Sensitivities, data: ConceptDataset) -> dict[str, float]:
    """Checked, and under the data's own names for the classes."""
    if not isinstance(sensitivity, Mapping | None):
        raise InputError(f"sensitivity is {sensitivity!r}. Give a class and a share, such as {{'malignant': 0.9}}.")
    known, wanted = data.ontology, dict[str, float]()
    classes = dict(zip(known.distinct(data.classes), data.classes, strict=True))
    for name, share in (sensitivity or {}).items():
        if not known.knows(name) or known.expression(name) not in classes:
            raise InputError(f"A sensitivity is wanted for {name!r}, but the classes are {listing(data.classes)}.")
        if not (isinstance(share, Real) and 0 < float(share) < 1):
            raise InputError(f"The sensitivity for {name!r} is {share!r}. Give a share between 0 and 1, such as 0.9.")
        wanted[classes[known.expression(name)]] = float(share)
    if len(wanted) > 1 and not ((data.class_labels == 1).sum(axis=1) > 1).any():
        raise InputError("An image is in one class only, so only one class can be given a sensitivity. Keep one.")
    return wanted


def require_fresh_images(wanted: Mapping[str, float], validation: ConceptDataset | None) -> None:
    """A user's model is surer of the images that it was trained on, so a threshold chosen on those finds too few."""
    if wanted and validation is None:
        raise InputError(
            f"A threshold for {listing(wanted)} must be chosen on images that your model was not trained on. "
            "Give some as --validation (validation=)."
        )


def threshold_for(wanted: float, members: np.ndarray, others: np.ndarray) -> float:
    """From the scores of a class's images, and of the rest.

    A new image of the class is as likely to fall in any of the gaps between the `members`. So a threshold at the k-th
    lowest of n misses k in n + 1, on average. It then goes halfway down to the next of the `others`, which is free.
    """
    gaps = max(1, math.floor((1 - wanted) * (len(members) + 1) + _ROUNDING))
    highest = float(np.sort(members)[gaps - 1])
    threshold = (highest + float(others[others < highest].max(initial=0))) / 2
    threshold = min(max(threshold, _LEAST_THRESHOLD), _MOST_THRESHOLD)
    return math.nextafter(threshold, 0) if threshold == THRESHOLD else threshold  # which would mean "the best class"


def with_thresholds(schema: Schema, network: Network, held: ConceptDataset, wanted: Mapping[str, float]) -> Schema:
    """The network was not trained on `held`."""
    scores = schema.class_probabilities(in_batches(lambda images: network.outputs(images)["classes"], held.images))
    thresholds = dict(schema.thresholds)
    for name, share in wanted.items():
        column, labels = np.asarray(scores[:, schema.classes.index(name)], float), held.labels([name])[:, 0]
        count, needed = int((labels == 1).sum()), math.ceil(share / (1 - share) - _ROUNDING)
        remedy = f"It takes {needed:,}. Label more, or give more with --validation."
        if not count:
            raise InputError(f"No validation image is of {name}, so no threshold can be chosen for it. {remedy}")
        if count < needed:
            warn(
                f"Only {count:,} validation images are of {name}. The threshold finds them all, but that vouches for a "
                f"sensitivity of {count / (count + 1):.0%}, and {100 * share:g}% is wanted. {remedy}"
            )
        thresholds[name] = threshold_for(share, column[labels == 1], column[labels == 0])
    return replace(schema, thresholds=thresholds)
