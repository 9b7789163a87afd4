"""The tables on `check`: copies, frames, weak spots and cost."""

from common import load

from .rows import Rows, cell, table


@table
def near_copies() -> Rows:
    sets = load("near_copies")
    edits = list(next(iter(sets.values()))["found"])
    return [
        ["Copies found", *map(str.capitalize, edits), "Other images taken for copies"],
        *(
            [name, *(cell(run["found"][edit], 0) for edit in edits), f"{run['others']} of {run['images']:,}"]
            for name, run in sets.items()
        ),
    ]


@table
def signs_leaks() -> Rows:
    splits = {name: counts for name, counts in load("signs_frames").items() if name != "coverage"}
    return [
        ["Split", "Test frames", "With another frame in training", "Of those, listed", "Others listed"],
        *(
            [name, *(f"{count:,}" for count in (n["test"], n["leaking"], n["found"], n["listed"] - n["found"]))]
            for name, n in splits.items()
        ),
    ]


@table
def signs_coverage() -> Rows:
    return [
        ["The 95% interval holds the truth", "Frames taken as independent", "With no `--group`", "With `--group`"],
        *(
            [f"{run['signs']} signs", *(cell(run[way]) for way in ("independent", "found", "given"))]
            for run in load("signs_frames")["coverage"]
        ),
    ]


@table
def weak_spots() -> Rows:
    runs = load("weak_spots")

    def total(key: str) -> int:
        return sum(run[key] for run in runs)

    def in_runs(count: int) -> str:
        return f"{count} of {len(runs)} runs"

    spurious = sum(any("column" in (where or "") for where in run["honest_slices"]) for run in runs)
    return [
        ["Fault", "Found where planted", "With nothing planted"],
        ["A slice that a column names", in_runs(total("named")), f"A random column is named in {in_runs(spurious)}"],
        ["A slice that none names", in_runs(total("unnamed")), ""],
        [
            "Wrong labels",
            f"{total('flipped_suspects')} of {total('flipped')}, among {total('suspects')} suspects",
            f"{total('honest_suspects')} suspects",
        ],
        [
            "Overconfidence",
            in_runs(total("overconfident")),
            in_runs(sum(bool(run["honest_calibration"]) for run in runs)),
        ],
    ]


@table
def check_cost() -> Rows:
    return [
        ["Images", "One forward pass", "`check`", "In passes", "Memory"],
        *(
            [
                f"{int(count):,}",
                f"{run['forward_pass_seconds']:.0f} s",
                f"{run['cpu_seconds']:.0f} s",
                f"{run['cpu_seconds'] / run['forward_pass_seconds']:.1f}",
                f"{run['megabytes']:,} MB",
            ]
            for count, run in load("benchmark_check_cost").items()
        ),
    ]
