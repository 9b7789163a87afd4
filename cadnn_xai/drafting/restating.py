"""Find a column that only says the class again, as a diagnosis says "malignant".

Counts alone cannot tell one from a cause, since a sign's symbol fixes its class just as well. So a column that fixes
the class is still an attribute if its heading, or most of its values, speak of what can be seen.

A column that holds someone's judgement of the class, such as a BI-RADS category, need not fix it. Its heading tells.
"""

import re
from collections.abc import Sequence

from ..data.readers.cells import folded
from ..logic.justify.attributes import describes_looks
from ..logic.rule_learning import Conditions, Rule
from .columns import AttributeColumn

# An unrelated column would be wrong in this many rows at least, or there are too few to go by.
_FEWEST_ERRORS_BY_CHANCE = 10
# Of those errors, the share that is put down to slips of the pen.
_SHARE_OF_SLIPS = 0.05
_MOST_FLAGS = 2
_JUDGEMENT = re.compile(
    r"\b(interpretation|assessment|impression|diagnosis|prognosis|verification|verdict|conclusion|recommendation"
    r"|histology|histopathology|biopsy|(bi|ti|pi|li|o|c|lung)?rads)\b"
)

# By heading, each class with the conditions that make one of the column's values a kind of it.
Restatements = dict[str, list[tuple[str, Conditions]]]


def _names_a_class(name: str, classes: AttributeColumn) -> bool:
    return folded(name).removeprefix("is ").removeprefix("has ") in map(folded, classes.rows)


def _is_about_looks(column: AttributeColumn, classes: AttributeColumn) -> bool:
    def is_seen(name: str) -> bool:
        return describes_looks(name) and not _names_a_class(name, classes)

    return is_seen(column.heading) or 2 * sum(map(is_seen, column.values())) > len(column.rows)


def _subclass_rules(column: AttributeColumn, classes: AttributeColumn) -> list[tuple[str, Conditions]]:
    """For each value, its class and the rule that says so. Empty unless the column fixes the class."""
    outcomes: dict[Conditions, int] = {((name, True),): rows for name, rows in column.rows.items()}
    outcomes[tuple((name, False) for name in column.rows)] = column.with_none()
    rules, by_chance = [], 0.0
    for conditions, rows in outcomes.items():
        if count := (rows & classes.known).bit_count():
            support, name = max(((rows & inside).bit_count(), name) for name, inside in classes.rows.items())
            rules.append((name, Rule(conditions, support, count - support)))
            # A value's first row cannot be wrong.
            by_chance += (count - 1) * (1 - classes.rows[name].bit_count() / classes.known.bit_count())
    if by_chance < _FEWEST_ERRORS_BY_CHANCE or sum(rule.exceptions for _, rule in rules) > _SHARE_OF_SLIPS * by_chance:
        return []
    return [(name, rule.conditions) for name, rule in rules]


def restatements(columns: Sequence[AttributeColumn], classes: AttributeColumn) -> Restatements:
    """The columns that restate the classes, or judge them."""
    fixing = [
        (column, rules) for column in columns if classes.exclusive and (rules := _subclass_rules(column, classes))
    ]
    flags = [column.heading for column, _ in fixing if len(column.rows) == 1]
    # Where a table of classes was joined to the images, all that sets two classes apart fixes the class.
    described = [flag for flag in flags if len(flags) > _MOST_FLAGS and not _names_a_class(flag, classes)]
    headings = (column.heading for column in columns)
    judging: Restatements = {h: [] for h in headings if _JUDGEMENT.search(folded(h)) and not describes_looks(h)}
    return judging | {
        column.heading: rules
        for column, rules in fixing
        if column.heading not in described and not _is_about_looks(column, classes)
    }
