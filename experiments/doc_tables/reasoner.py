"""The tables in docs/results.md that check the reasoner against others."""

from common import load

from .rows import Rows, table


@table
def w3c_conformance() -> Rows:
    outcomes = ("right", "wrong", "undecided", "refused", "not posed")
    kinds = load("benchmark_w3c_conformance")["counts"].values()
    totals: list[object] = [sum(counts.get(outcome, 0) for counts in kinds) for outcome in outcomes]
    return [["Agrees", "Disagrees", "Undecided", "Refused", "Not applicable"], totals]


@table
def against_konclude() -> Rows:
    counts = load("benchmark_against_konclude")["counts"]
    columns = {
        "Tried": counts["tried"],
        "Our engines undecided": sum(count for key, count in counts.items() if key.endswith("undecided")),
        "Our engines differ": counts.get("our engines differ", 0),
        "Konclude answers": counts["compared"],
        "Konclude differs": counts.get("Konclude differs", 0),
    }
    return [list(columns), [f"{count:,}" for count in columns.values()]]
