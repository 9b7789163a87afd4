"""How often the classes and the concepts are right."""

from functools import partial

import numpy as np

from ..causes.sample import Sample
from ..estimates import Estimate, auc, average, balanced_accuracy, f1, share
from ..explainer.explainer import Explainer
from ..scores import Schema, best_is_true, is_one_of
from .results import Accuracies, ClassScores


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


def class_scores(scores: np.ndarray, says: np.ndarray, labels: np.ndarray, clusters: np.ndarray) -> ClassScores:
    return {
        "auc": auc(scores, labels, None, clusters),
        "sensitivity": share(says[labels == 1], clusters[labels == 1]),
        "specificity": share(~says[labels == 0], clusters[labels == 0]),
    }


def accuracies(explainer: Explainer, test: Sample) -> Accuracies:
    """`concept_choice_accuracy` is for a first level in which exactly one concept holds, such as the ten garments."""
    first = (explainer.network.levels or [slice(None)])[0]
    labels, concepts = test.concept_labels[:, first], test.outputs["concepts"][:, first]
    choosing = test.clusters[(labels == 1).any(axis=1)]
    attributes = macro_f1(explainer.schema, test.observed, test.concept_labels, test.clusters)
    balanced = partial(balanced_accuracy, clusters=test.clusters)
    columns = zip(explainer.classes, test.probabilities.T, test.predicted.T, test.class_labels.T, strict=True)
    by_class = {name: class_scores(scores, says, truth, test.clusters) for name, scores, says, truth in columns}
    return {
        "class_accuracy": share(test.right, test.clusters[test.judged]),
        "class_balanced_accuracy": average(list(map(balanced, test.predicted.T, test.class_labels.T))),
        "class_recall": {name: scores["sensitivity"] for name, scores in by_class.items()},
        "by_class": by_class,
        "concept_balanced_accuracy": average(list(map(balanced, test.observed.T, test.concept_labels.T))),
        "concept_choice_accuracy": share(best_is_true(concepts, labels), choosing) if is_one_of(labels) else None,
        "concept_macro_f1": average(list(attributes.values())),
        "macro_f1": attributes,
    }
