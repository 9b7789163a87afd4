"""What every table shares: its place in the register, and the form of a cell."""

from collections.abc import Callable

Rows = list[list[object]]
TABLES: dict[str, Callable[[], Rows]] = {}


def table(function: Callable[[], Rows]) -> Callable[[], Rows]:
    TABLES[function.__name__] = function
    return function


def cell(found: dict | float | None, digits: int = 1, scale: int = 100) -> str:
    """A percentage, with its standard deviation where there were repetitions."""
    if found is None:
        return ""
    if not isinstance(found, dict):
        return f"{scale * found:.{digits}f}"
    return cell(found["mean"], digits, scale) + ("" if found["sd"] is None else f" ± {scale * found['sd']:.{digits}f}")
