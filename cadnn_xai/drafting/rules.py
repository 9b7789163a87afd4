"""The rules of a table of labelled images, with their figures, and what to say of those that are thin or missing."""

from collections.abc import Sequence
from typing import NamedTuple

from ..errors import listing, warn
from ..logic.checklists import Checklist
from ..logic.rule_learning import LEAST_PRECISION, Conditions
from .columns import AttributeColumn
from .examples import AMPLE_SUPPORT, LabelledRows
from .learning import Learning, Tested
from .restating import Restatements
from .room import lacked_by, with_room
from .shown import DraftedRule

_ENOUGH_TO_LEARN_FROM = 3 * AMPLE_SUPPORT


class Rules(NamedTuple):
    """`subclasses` has, by heading, the rules of columns that restate the class."""

    rules: list[DraftedRule]
    checklists: dict[str, Checklist]
    subclasses: dict[str, list[DraftedRule]]
    rows: int
    covered: int
    broken: int


def _described(tested: Tested, examples: LabelledRows) -> DraftedRule:
    rule, held_out = tested
    inside = examples.classes[rule.name]
    return {
        "class": rule.name,
        "conditions": dict(rule.conditions),
        "support": (rule.rows & inside).bit_count(),
        "exceptions": (rule.rows & examples.labelled & ~inside).bit_count(),
        "held_out_rows": held_out.bit_count(),
        "held_out_precision": examples.precision(rule.name, held_out),
        "thin": examples.count(rule.rows & inside) < AMPLE_SUPPORT,
    }


def _subclasses(learning: Learning, kinds: Sequence[tuple[str, Conditions]]) -> list[Tested]:
    return [tested for name, conditions in kinds for tested in learning.given(name, conditions)]


def _leaving_room(
    rules: list[Tested], columns: Sequence[AttributeColumn], examples: LabelledRows, ruleless: str, source: object
) -> list[Tested]:
    lacked = lacked_by(examples.classes[ruleless], columns)
    rules, changed = with_room(rules, columns, examples, lacked)
    if changed and lacked:
        warn(
            f"{source}: {lacked.heading!r} is blank in every row of {ruleless}, and is taken not to apply to it. So "
            f"that an image can be {ruleless}, a rule for {listing(changed)} also asks for some {lacked.heading}."
        )
    elif changed:
        warn(
            f"{source}: a rule for {listing(changed)} is left out, since no image could then be {ruleless}. Label "
            f"more rows of {ruleless}, or take its rows out of the table."
        )
    return rules


def _warn_of_gaps(rules: Sequence[DraftedRule], examples: LabelledRows, source: object) -> None:
    sizes = {name: examples.count(rows) for name, rows in examples.classes.items()}
    ruled = {rule["class"] for rule in rules}

    def counted(names: Sequence[str]) -> str:
        return listing(f"{name} ({sizes[name]:,} labelled {examples.unit}{'s' * (sizes[name] != 1)})" for name in names)

    if thin := list(dict.fromkeys(rule["class"] for rule in rules if rule["thin"])):
        warn(
            f"{source}: these classes have a rule that rests on fewer than {AMPLE_SUPPORT} {examples.unit}s, and may "
            f"be a coincidence: {counted(thin)}. Label {2 * AMPLE_SUPPORT} of each before you rely on it."
        )
    lacking = [name for name in sizes if name not in ruled]
    if scarce := [name for name in lacking if sizes[name] < _ENOUGH_TO_LEARN_FROM]:
        warn(
            f"{source}: too few rows bear out any rule for these classes, so they cannot be justified: "
            f"{counted(scarce)}. Label more of their images, with an attribute that tells them from the others."
        )
    if untold := [name for name in lacking if name not in scarce]:
        warn(
            f"{source}: no short rule is {LEAST_PRECISION:.0%} right for these classes, so they cannot be justified: "
            f"{listing(untold)}. Add attributes that tell them apart, or write their axioms yourself."
        )


def draft_rules(
    examples: LabelledRows, columns: Sequence[AttributeColumn], restated: Restatements, source: object
) -> Rules:
    """If the `columns` themselves restate the classes, as a hierarchy does, their values are the rules."""
    learning, headings = Learning(examples), {column.heading for column in columns}
    rules = _subclasses(learning, [kind for heading in restated if heading in headings for kind in restated[heading]])
    rules += learning.rules([name for name in examples.classes if all(rule.name != name for rule, _ in rules)])
    ruled = {rule.name for rule, _ in rules}
    if examples.exclusive and (ruleless := [name for name in examples.classes if name not in ruled]):
        rules = _leaving_room(rules, columns, examples, ruleless[0], source)
    order = {name: place for place, name in enumerate(examples.classes)}
    rules.sort(key=lambda tested: order[tested.rule.name])
    right = wrong = 0
    for rule, _ in rules:
        inside = examples.classes[rule.name]
        right, wrong = right | (rule.rows & inside), wrong | (rule.rows & examples.labelled & ~inside)
    described = [_described(rule, examples) for rule in rules]
    _warn_of_gaps(described, examples, source)
    return Rules(
        described,
        {name: checklist for rule, _ in rules for name, checklist in rule.checklists.items()},
        {
            heading: [_described(rule, examples) for rule in _subclasses(learning, kinds)]
            for heading, kinds in restated.items()
        },
        examples.labelled.bit_count(),
        (right & ~wrong).bit_count(),
        wrong.bit_count(),
    )
