"""A made-up table of species in the style of CUB-200-2011, with noisy scores and pictures for it.

Species come in genera of four that differ in a few attributes, so most have a near twin. One in a hundred has an exact
twin, which no attribute tells from it.
"""

import csv
from pathlib import Path

import numpy as np

COLOURED_PARTS, COLOURS = 15, 15
# The values of each attribute: the parts' colours, of which several can hold, and then patterns and shapes.
VALUES = [COLOURS] * COLOURED_PARTS + [4] * 6 + [9, 6, 11, 3, 5, 5, 12]
_GENUS = 4


def _value(count: int, rng: np.random.Generator) -> int:
    """Some values are far commoner than others."""
    return rng.choice(count, p=(weights := 1 / np.arange(2, count + 2)) / weights.sum())


def species_table(classes: int, rng: np.random.Generator) -> np.ndarray:
    """(classes, 300) booleans."""
    rows: list[list[set[int]]] = []
    for number in range(classes):
        if number % _GENUS == 0:
            palette = [_value(COLOURS, rng) for _ in range(3)]
            row = [set(rng.choice(palette, rng.choice(3, p=[0.1, 0.7, 0.2]))) for _ in range(COLOURED_PARTS)]
            row += [{_value(count, rng)} for count in VALUES[COLOURED_PARTS:]]
        else:
            row = list(rows[-rng.integers(1, number % _GENUS + 1)])
            for attribute in rng.choice(len(VALUES), min(rng.geometric(0.25), 12), replace=False):
                row[attribute] = {rng.choice([v for v in range(VALUES[attribute]) if v not in row[attribute]])}
        rows.append(rows[-1] if number % 100 == 1 else row)
    return np.array([[v in held for held, n in zip(row, VALUES, strict=True) for v in range(n)] for row in rows])


def species_name(number: int) -> str:
    return f"made_up_bird_species_{number:03}"


def headings(with_values: bool) -> list[str]:
    """`has_part_3_color::shade_7`, as CUB has them, or one plain name for each column."""
    names = [f"part_{a}_color" if a < COLOURED_PARTS else f"part_{a}_shape" for a in range(len(VALUES))]
    form = "has_{}::value_{}" if with_values else "{}_value_{}"
    return [form.format(name, value) for name, count in zip(names, VALUES, strict=True) for value in range(count)]


def write_table(path: Path, table: np.ndarray, with_values: bool) -> None:
    with path.open("w", newline="") as file:
        rows = ([species_name(number), *row] for number, row in enumerate(table.astype(int).tolist()))
        csv.writer(file).writerows([["species", *headings(with_values)], *rows])


def pictures(attributes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each attribute brightens one square of a noisy picture, about as far as the noise spreads."""
    squares = np.kron(attributes.reshape(-1, 15, 20), np.ones((2, 2)))
    return (100 + 45 * squares + rng.normal(0, 30, squares.shape)).clip(0, 255).astype(np.uint8)


def noisy_scores(table: np.ndarray, count: int, groups: list[list[int]], rng: np.random.Generator) -> dict:
    """Calibrated scores of each attribute apart, and a classifier that gives the nearest other class one time in five.

    In a third of the images, the attributes of a fifth of the table, side by side, are not seen.
    """
    kinds, share = rng.integers(len(table), size=count), table.mean(axis=0).clip(0.01, 0.99)
    log_odds = np.log(share / (1 - share)) + rng.normal(np.where(table[kinds], 4.5, -4.5), 3)
    odds = np.exp(log_odds)
    concepts = odds / (1 + odds)
    for group in groups:
        concepts[:, group] = odds[:, group] / (1 + odds[:, group].sum(axis=1, keepdims=True))
    width = table.shape[1]
    hidden = (np.arange(width) - rng.integers(width, size=(count, 1))) % width < width // 5
    concepts[hidden & (rng.random((count, 1)) < 1 / 3)] = np.nan
    distances = (table[:, None] != table).sum(axis=2) + width * np.eye(len(table))
    pairs = np.stack([kinds, distances.argmin(axis=1)[kinds]])
    first, second = np.where(rng.random(count) < 0.2, pairs[::-1], pairs)
    classes = rng.normal(0, 1, (count, len(table))) + 9 * np.eye(len(table))[first] + 5 * np.eye(len(table))[second]
    return {"classes": np.exp(classes) / np.exp(classes).sum(axis=1, keepdims=True), "concepts": concepts}
