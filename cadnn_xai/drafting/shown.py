"""Drafted rules as plain data, and as the terminal, the file and the report show them."""

from collections.abc import Sequence
from typing import TypedDict

from ..estimates import Estimate

# `held_out_rows` met the rule as it was learnt without them. A `thin` rule has little support.
DraftedRule = TypedDict(
    "DraftedRule",
    {
        "class": str,
        "conditions": dict[str, bool],
        "support": int,
        "exceptions": int,
        "held_out_rows": int,
        "held_out_precision": Estimate | None,
        "thin": bool,
    },
)


class DraftedChecklist(TypedDict):
    least: int
    conditions: dict[str, bool]


def in_words(conditions: dict[str, bool], between: str = " and ") -> str:
    return between.join(name if holds else f"not {name}" for name, holds in conditions.items())


def held_out_in_words(precision: Estimate | None, rows: int) -> str:
    if precision is None:
        return "not tested"
    return "{value:.0%} of {rows:,} ({low:.0%} to {high:.0%})".format(rows=rows, **precision)


def signs_in_words(name: str, signs: dict[str, bool]) -> str:
    """The same line for a checklist and for its opposite."""
    count, _, title = name.partition(" of the ")
    if name.startswith("any "):
        return f"{name}: {in_words(signs, ' or ')}"
    is_opposite = count.startswith(("at most", "none"))
    return f"The {title}: {in_words({sign: holds != is_opposite for sign, holds in signs.items()}, '; ')}"


def rule_rows(rules: Sequence[DraftedRule]) -> list[list[str]]:
    """A table to print, under a row of headings."""
    rows = [["Class", "Support", "Exceptions", "Right when held out", "If"]]
    for rule in rules:
        counts = f"{rule['support']:,}{' (thin)' * rule['thin']}", f"{rule['exceptions']:,}"
        held_out = held_out_in_words(rule["held_out_precision"], rule["held_out_rows"])
        rows.append([rule["class"], *counts, held_out, in_words(rule["conditions"])])
    return rows
