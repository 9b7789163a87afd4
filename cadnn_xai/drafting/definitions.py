"""Define each class by its row, in a table with a row for each."""

from collections.abc import Sequence
from typing import NamedTuple

from ..logic.rule_learning import Condition, Conditions
from .columns import AttributeColumn


class Definition(NamedTuple):
    """`distinctive` has a few of the conditions, which no other class meets. It is empty if some class may meet all."""

    conditions: Conditions
    distinctive: Conditions


def _distinctive(ruling_out: dict[Condition, int], others: int) -> Conditions:
    """Each condition rules out as many of the classes left as any. A denial must rule out twice as many."""
    chosen = []
    while others:
        best = max(ruling_out, key=lambda condition: (ruling_out[condition] & others).bit_count() * (1 + condition[1]))
        chosen.append(best)
        others &= ~ruling_out[best]
    return tuple(chosen)


def definition(row: int, every_row: int, columns: Sequence[AttributeColumn]) -> Definition:
    ruling_out: dict[Condition, int] = {}
    alike = others = every_row & ~row
    for column in (column for column in columns if column.known & row):
        needs_no_denials = column.exclusive and any(rows & row for rows in column.rows.values())
        for concept, rows in column.rows.items():
            if rows & row or not needs_no_denials:
                ruling_out[concept, bool(rows & row)] = differing = column.known & ~rows if rows & row else rows
                alike &= ~differing
    return Definition(tuple(ruling_out), () if alike else _distinctive(ruling_out, others))
