"""The tables on review: the promise, unknown classes and what to ask."""

import numpy as np
from common import load

from .rows import Rows, cell, table


@table
def promise_splits() -> Rows:
    rows: Rows = [["Data", "Risk", "Shown", "Need no review", "Failed", "Naive cut failed", "Groups ignored failed"]]
    for name, run in load("promise_splits").items():
        for risk, ways in run["risks"].items():
            failures = (
                f"{cell(ways['drawn'][key])} / {cell(ways['split'][key])}" for key in ("failed", "naive", "ungrouped")
            )
            ours, naive, ungrouped = failures
            shares = (cell(ways["split"][key], 0) for key in ("reached", "answered"))
            rows.append([name, cell(float(risk), 0), *shares, ours, naive, ungrouped if run["grouped"] else ""])
    return rows


@table
def noise_elsewhere() -> Rows:
    runs = {name: run["noise_passed"] for name, run in load("promise_splits").items()}
    kinds = next(iter(runs.values()))
    return [
        ["Noise passed, of 100", *map(str.capitalize, kinds)],
        *([name, *run.values()] for name, run in runs.items()),
    ]


@table
def unknown_cells() -> Rows:
    runs = load("unknown_cells")

    def row(title: str, chosen: list[dict]) -> list[object]:
        def mean(key: str) -> str:
            values = [run[key] for run in chosen if run.get(key) is not None]
            return f"{cell(np.mean(values))} ({cell(min(values), 0)} to {cell(max(values), 0)})" if values else ""

        passed = sum(sum(run["noise_passed"].values()) for run in chosen)
        shares = map(mean, ("unknown_sent", "unknown_flagged", "known_sent", "bad_among_passed"))
        return [title, *shares, f"{passed} of {sum(run['noise'] for run in chosen):,}"]

    kinds = dict.fromkeys(run["left_out"] for run in runs)
    return [
        [
            "Left out",
            "Its cells sent to review",
            "Unjustified or unfamiliar",
            "Known cells sent",
            "Bad among the rest",
            "Noise passed",
        ],
        *(row(kind or "None", [run for run in runs if run["left_out"] == kind]) for kind in kinds),
        row("Each type in turn", [run for run in runs if run["left_out"]]),
    ]


@table
def what_to_ask() -> Rows:
    runs = [run["asking"] for run in load("unknown_cells") if "asking" in run]
    total = sum(run["reviewed"] for run in runs)
    return [
        [
            "Concept whose label is given",
            f"Of {total:,} answers under review, justified though bad",
            "No longer under review",
        ],
        *(
            [way.capitalize(), *(sum(run[way][key] for run in runs) for key in ("misleading", "cleared"))]
            for way in runs[0]
            if way != "reviewed"
        ),
    ]
