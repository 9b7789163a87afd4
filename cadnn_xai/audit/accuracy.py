"""How often the classes and the concepts are right."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..causes.sample import Sample
from ..estimates import Estimate, auc, average, balanced_accuracy, f1, share
from ..explainer.explainer import Explainer
from ..scores import Schema, best_is_true, is_one_of
from .results import Accuracies, ClassAccuracies, ClassScores


def _attribute(names: tuple[str, ...]) -> str:
    headings = {name.partition(": ")[0] for name in names}
    return headings.pop() if len(headings) == 1 and len(names) > 1 else " / ".join(names)


def macro_f1(
    schema: Schema, observed: np.ndarray, labels: np.ndarray, clusters: np.ndarray | None = None
) -> dict[str, Estimate | None]:
    """For each attribute, the mean F1 of its values: those of an exclusive group, or a lone concept's yes and no."""
    homes = {name: group for group in schema.groups for name in group}
    by_attribute = {}
    for names in dict.fromkeys(homes.get(name, (name,)) for name in schema.concepts):
        columns = list(map(schema.concepts.index, names))
        read, truth = observed[:, columns], labels[:, columns]
        scores = [f1(one, other, clusters) for one, other in zip(read.T, truth.T, strict=True)]
        none = np.where((truth == 1).any(axis=1), 0, 1 - truth.sum(axis=1))
        if len(names) == 1 or (none == 1).any():
            scores.append(f1(read.sum(axis=1) == 0, none, clusters))
        by_attribute[_attribute(names)] = average(scores)
    return by_attribute


def class_accuracies(
    names: Sequence[str], scores: np.ndarray | None, predicted: np.ndarray, labels: np.ndarray, clusters: np.ndarray
) -> ClassAccuracies:
    """Without `scores`, there is no AUC."""
    by_class: dict[str, ClassScores] = {
        name: {
            "auc": None if scores is None else auc(scores[:, k], truth, None, clusters),
            "sensitivity": share(says[truth == 1], clusters[truth == 1]),
            "specificity": share(~says[truth == 0], clusters[truth == 0]),
        }
        for k, (name, says, truth) in enumerate(zip(names, predicted.T, labels.T, strict=True))
    }
    judged, balanced = ~np.isnan(labels).any(axis=1), partial(balanced_accuracy, clusters=clusters)
    return {
        "class_accuracy": share((predicted == labels).all(axis=1)[judged], clusters[judged]),
        "class_balanced_accuracy": average(list(map(balanced, predicted.T, labels.T))),
        "by_class": by_class,
    }


def accuracies(explainer: Explainer, test: Sample) -> Accuracies:
    """`concept_choice_accuracy` is for a first level in which exactly one concept holds, such as the ten garments."""
    first = (explainer.network.levels or [slice(None)])[0]
    labels, concepts = test.concept_labels[:, first], test.outputs["concepts"][:, first]
    choosing = test.clusters[(labels == 1).any(axis=1)]
    attributes = macro_f1(explainer.schema, test.observed, test.concept_labels, test.clusters)
    balanced = partial(balanced_accuracy, clusters=test.clusters)
    return {
        **class_accuracies(explainer.classes, test.probabilities, test.predicted, test.class_labels, test.clusters),
        "concept_balanced_accuracy": average(list(map(balanced, test.observed.T, test.concept_labels.T))),
        "concept_choice_accuracy": share(best_is_true(concepts, labels), choosing) if is_one_of(labels) else None,
        "concept_macro_f1": average(list(attributes.values())),
        "macro_f1": attributes,
    }
