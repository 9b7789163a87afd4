"""The tables on `discover`: its patterns, the images that it picks, and the repair of a rejected pattern."""

import numpy as np
from common import load, spread

from .rows import Rows, cell, table, with_deviation

ALIKE = 0.8


@table
def discovered_patterns() -> Rows:
    def matched(correlations: list[float]) -> int:
        return sum(value >= ALIKE for value in correlations)

    headings = [
        "Seed",
        "Patterns",
        "Predictions kept",
        "Said to recur",
        "Found with another seed",
        "In another network",
    ]
    return [
        [*headings, "Restate a class", "Justified from 20 labels"],
        *(
            [
                *(seed, run["patterns"], cell(run["kept"]), run["recurring"]),
                *(matched(run["other_seed"]), matched(run["other_network"]), run["restating"], cell(run["justified"])),
            ]
            for seed, run in enumerate(load("discovery")["runs"])
        ),
    ]


@table
def picked_labels() -> Rows:
    def f1(key: str) -> str:
        return with_deviation(spread([np.mean(run["macro_f1"][key]) for run in load("discovery")["runs"]]))

    return [
        ["Macro-F1, with labels for", "20 cells", "50 cells"],
        ["Random cells", f1("random 20"), f1("random 50")],
        ["The first of `to-label.csv`", f1("picked 20"), f1("picked 50")],
        ["Those 20, then the queue's", "", f1("queue 50")],
    ]


@table
def pattern_repair() -> Rows:
    return [
        ["Mark", "Patterns that show it", "Unmarked cells found", "With the first rejected", "With all rejected"],
        *(
            [mark.capitalize(), run["showing"], *(cell(run[key], 0) for key in ("before", "first", "all"))]
            for mark, run in load("pattern_repair").items()
        ),
    ]
