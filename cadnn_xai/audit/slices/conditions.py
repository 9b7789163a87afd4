"""What can be said of an image without its prediction: its class, its concepts, its table's cells and its looks."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...backends.batching import in_batches
from ...data.dataset import ConceptDataset
from ...data.readers.cells import folded, is_blank, is_number, plain_code
from ...explainer.familiarity import looks

FEWEST = 20
_MOST_VALUES, _MOST_CODES = 100, 10
_TAILS = {0.05: "twentieth", 0.1: "tenth", 0.25: "quarter", 0.5: "half"}


class Trait(NamedTuple):
    """`text` follows "images where". Two conditions `about` one thing are never joined."""

    text: str
    about: str
    holds: np.ndarray
    of_class: str | None = None
    concept: str | None = None


def _of_labels(data: ConceptDataset) -> Iterator[Trait]:
    for name, labels in zip(data.classes, data.class_labels.T, strict=True):
        yield Trait(f"the label is {name}", "the class", labels == 1, of_class=name)
    if len(data.classes) == 1:
        yield Trait(f"the label is not {data.classes[0]}", "the class", data.class_labels[:, 0] == 0)
    for name, labels in zip(data.concepts, data.concept_labels.T, strict=True):
        for side, word in ((1, "present"), (0, "absent")):
            yield Trait(f"{name} is {word}", name, labels == side, concept=name)


def _of_numbers(heading: str, values: np.ndarray) -> Iterator[Trait]:
    known = values[~np.isnan(values)]
    for tail in _TAILS:
        low, high = np.quantile(known, [tail, 1 - tail], method="nearest")
        yield Trait(f"{heading} is at most {low:g}", heading, values <= low)
        yield Trait(f"{heading} is at least {high:g}", heading, values >= high)


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", ".").replace("−", "-").rstrip(" %")) if is_number(cell) else np.nan
    except ValueError:
        return np.nan


def _of_column(heading: str, column: np.ndarray) -> Iterator[Trait]:
    cells = ["" if is_blank(cell) else plain_code(cell) for cell in column]
    numbers = np.array([_number(folded(cell)) for cell in cells])
    if len(np.unique(numbers)) > _MOST_CODES and np.isnan(numbers[list(map(bool, cells))]).mean() < 0.1:
        yield from _of_numbers(heading, numbers)
        cells = [cell if np.isnan(number) else "a number" for cell, number in zip(cells, numbers, strict=True)]
    keys = np.array(list(map(folded, cells)), object)
    spelt = {folded(cell): cell for cell, _ in reversed(Counter(cells).most_common())}
    for key, _ in Counter(keys).most_common(_MOST_VALUES):
        yield Trait(f"{heading} is {spelt[key] or 'not given'}", heading, keys == key)


def _of_looks(data: ConceptDataset) -> Iterator[Trait]:
    means, deviations, roughness = np.split(in_batches(looks, data.images, title="Measuring images"), 3, axis=1)
    scales = {
        ("darkest", "brightest"): means.mean(axis=1),
        ("dullest", "most contrasting"): deviations.mean(axis=1),
        ("smoothest", "grainiest"): roughness.mean(axis=1) / (deviations.mean(axis=1) + 1),
    }
    if means.shape[1] == 3:
        scales |= {("bluest", "reddest"): means @ [1, 0, -1], ("most purple", "greenest"): means @ [-1, 2, -1]}
    for words, values in scales.items():
        for tail, part in _TAILS.items():
            for word, signed in zip(words, (values, -values), strict=True):
                yield Trait(f"the picture is in the {word} {part}", words[0], signed < np.quantile(signed, tail))


def conditions(data: ConceptDataset) -> list[Trait]:
    """The user's own words come first, and so win ties."""
    of_columns = (condition for column in data.columns.items() for condition in _of_column(*column))
    every = (*of_columns, *_of_labels(data), *_of_looks(data))
    return [condition for condition in every if FEWEST <= condition.holds.sum() <= len(data) - FEWEST]
