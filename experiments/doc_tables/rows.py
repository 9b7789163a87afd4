"""What every table shares: its place in the register, and the form of a cell."""

from collections.abc import Callable

Rows = list[list[object]]
TABLES: dict[str, Callable[[], Rows]] = {}


def table(function: Callable[[], Rows]) -> Callable[[], Rows]:
    TABLES[function.__name__] = function
    return function


def cell(share: dict | float | None, digits: int = 1) -> str:
    """A share as a percentage. It may be the mean over repetitions, or the value of an estimate."""
    if isinstance(share, dict):
        share = share["mean"] if "mean" in share else share["value"]
    return "" if share is None else f"{100 * share:.{digits}f}"


def with_deviation(repetitions: dict, digits: int = 1) -> str:
    deviation = "" if repetitions["sd"] is None else f" ± {cell(repetitions['sd'], digits)}"
    return cell(repetitions, digits) + deviation
