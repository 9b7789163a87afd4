"""What a classifier's outputs mean: which class each stands for, and what kind of scores they are."""

import numpy as np

from ...data.dataset import ConceptDataset
from ...errors import InputError, listing, warn
from ...scores import are_probabilities
from .agreement import Agreement, Order, logits_are_exclusive

_IF_IT_IS_WRONG = " If the model may really be that wrong on these images, give its training images as --data."


def check_outputs(count: int, data: ConceptDataset) -> None:
    lone_output_of_two = (count, len(data.classes)) == (1, 2) and "classes" not in data.stated
    if count != len(data.classes) and not lone_output_of_two:
        hint = "the one class that a high output means" if count == 1 else "a class for each, in their order"
        raise InputError(
            f"The model has {count} outputs, but the classes are {listing(data.classes)}. With --classes, name {hint}."
        )


def expected_orders(data: ConceptDataset, named: list[str]) -> list[Order]:
    """As stated. Or as the model names them, as the data has them, or as Keras sorts folders, with 10 before 2."""
    classes = data.classes
    if "classes" in data.stated or len(classes) == 1:
        return [tuple(range(max(2, len(classes))))]
    numbered = [classes[number] for number in sorted(range(len(classes)), key=str)]
    lists = [named, sorted(classes), classes, numbered]
    return [tuple(map(list(names).index, classes)) for names in lists if sorted(names) == sorted(classes)]


def in_order(classes: tuple[str, ...], order: Order) -> list[str]:
    return [classes[order.index(output)] for output in range(len(order))]


def ordered_classes(agreement: Agreement, data: ConceptDataset, named: list[str], count: int) -> list[str]:
    """The class of each of the model's `count` outputs."""

    def names(order: Order) -> list[str]:
        return in_order(data.classes, order)[-count:]

    if len(data.classes) == 1:
        if agreement.corrected(agreement.as_given) != agreement.as_given:
            raise InputError(
                f"The labels show that a high output of the model means the absence of {data.classes[0]}. With "
                f"--classes, name the class that it means, such as 'not {data.classes[0]}'."
            )
        return list(data.classes)
    if "classes" in data.stated:
        if (order := agreement.corrected(agreement.as_given)) != agreement.as_given:
            stated, fitting = (agreement.credit(option).sum() for option in (agreement.as_given, order))
            raise InputError(
                f"The labels refute this order of the classes: the model gets {stated:.0%} of them right with it, and "
                f"{fitting:.0%} in the order {','.join(names(order))}. Give that as --classes, or leave the option "
                "out. In Python, use data.select(classes=[...])." + _IF_IT_IS_WRONG
            )
        return list(data.classes)
    usual = expected_orders(data, named)
    if sorted(named) == sorted(data.classes):
        if (order := agreement.corrected(usual[0])) != usual[0]:
            raise InputError(
                f"The model calls its outputs {listing(named)}, but the labels fit the order {','.join(names(order))}. "
                "If its names are wrong, give that as --classes." + _IF_IT_IS_WRONG
            )
        return named[-count:]
    order, undecided = agreement.likeliest(usual)
    if undecided or not agreement.beats_chance(order):
        doubtful = [data.classes[column] for column in undecided] or data.classes
        raise InputError(
            f"The class labels cannot tell which of the model's outputs mean {listing(doubtful)}. Name all its "
            f"outputs, in order, with --classes. The order that fits best is {','.join(names(order))}."
        )
    if len(order) == 2 and order not in usual:
        warn(f"The labels fit the outputs only in the reverse of the usual order, so that is taken.{_IF_IT_IS_WRONG}")
    return names(order)


def kind_of_scores(
    scores: np.ndarray, labels: np.ndarray, data: ConceptDataset, logits: bool, exclusive: bool | None
) -> str:
    """`logits` and `exclusive` are what the model's last layer and its loss say."""
    if are_probabilities(scores) and not logits:
        return "softmax" if scores.shape[1] > 1 and np.allclose(scores.sum(axis=1), 1, atol=0.02) else "sigmoid"
    if exclusive is None or scores.shape[1] == 1:
        exclusive = logits_are_exclusive(scores, labels, data.class_labels)
    return "softmax-logits" if exclusive else "sigmoid-logits"


def check_kind(stated: str, seen: str) -> None:
    if stated.endswith("-logits") != seen.endswith("-logits") or (stated, seen) == ("softmax", "sigmoid"):
        raise InputError(f"The model's outputs are {seen}, not {stated}. Leave --class-scores out.")
