"""From columns of classes and attributes to a draft: its axioms, its Turtle and its figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import TypedDict

import numpy as np

from ..errors import listing, warn
from ..logic.turtle import Turtle
from .columns import AttributeColumn
from .definitions import definition
from .examples import LabelledRows
from .restating import Restatements
from .rules import Rules, draft_rules
from .shown import DraftedChecklist, DraftedRule, held_out_in_words, in_words, signs_in_words
from .wording import attribute_wordings, checklist_wording, class_wordings


class Draft(TypedDict):
    """`covered` counts the labelled `rows` whose class follows from their concepts, and `broken` those that a rule
    gets wrong.

    `distinctive` has the few conditions of each definition that no other class meets. A rule's condition may be one
    of `checklists`. `restating` has, for each column that restates the class, the class of each of its values.
    `judging` has the columns that are someone's judgement of it.
    """

    output: str | None
    turtle: str
    rows: int
    classes: list[str]
    concepts: list[str]
    groups: dict[str, list[str]]
    definitions: dict[str, dict[str, bool]]
    distinctive: dict[str, dict[str, bool]]
    rules: list[DraftedRule]
    checklists: dict[str, DraftedChecklist]
    restating: dict[str, dict[str, str]]
    judging: list[str]
    covered: int
    broken: int


@dataclass(frozen=True)
class Columns:
    """Those `aside` are no reasons for the class. `synonyms` has the table's own heading for some names."""

    path: Path
    classes: AttributeColumn
    reasons: Sequence[AttributeColumn]
    groups: np.ndarray | None = None
    aside: Sequence[AttributeColumn] = ()
    restated: Restatements = field(default_factory=dict)
    synonyms: Mapping[str, str] = field(default_factory=dict)


def _begun(columns: Columns, rows: int, origin: str, checklists: Sequence[str] = ()) -> tuple[Draft, Turtle]:
    """With the names, and no axiom that relates a class to a concept."""
    draft: Draft = {
        "output": None,
        "turtle": "",
        "rows": rows,
        "classes": list(columns.classes.rows),
        "concepts": [name for column in columns.reasons for name in column.rows],
        "groups": {column.heading: list(column.rows) for column in columns.reasons if column.exclusive},
        "definitions": {},
        "distinctive": {},
        "rules": [],
        "checklists": {},
        "restating": {heading: {} for heading, kinds in columns.restated.items() if kinds},
        "judging": [column.heading for column in columns.aside if not columns.restated[column.heading]],
        "covered": 0,
        "broken": 0,
    }
    comment = f"Drafted from {rows} rows of {columns.path.name}. {origin} Check it before you rely on it."
    aside = [name for column in columns.aside for name in column.rows]
    turtle = Turtle(columns.path.stem, comment, [*draft["classes"], *draft["concepts"]], aside, checklists)
    for column in (*columns.reasons, *columns.aside):
        turtle.section(f"{column.heading}{', of which at most one value holds' * column.exclusive}")
        turtle.declare(column.rows, attribute_wordings(column), columns.synonyms)
        turtle.disjoint(list(column.rows) if column.exclusive else [])
    turtle.section("The classes")
    turtle.declare(columns.classes.rows, class_wordings(columns.classes))
    return draft, turtle


def names_alone(columns: Columns) -> Draft:
    draft, turtle = _begun(columns, columns.classes.known.bit_count(), "It has no rules.")
    turtle.disjoint(draft["classes"] if columns.classes.exclusive else [])
    return draft | {"turtle": str(turtle)}


def with_definitions(columns: Columns) -> Draft:
    """A row defines its class if it differs from every other. If not, a definition would merge the two."""
    classes = columns.classes
    draft, turtle = _begun(columns, classes.known.bit_count(), "Each class is defined by its row.")
    for name, row in classes.rows.items():
        conditions, distinctive = definition(row, classes.known, columns.reasons)
        if distinctive:
            draft["definitions"][name], draft["distinctive"][name] = dict(conditions), dict(distinctive)
            turtle.section(f"{name} is the only class with {in_words(dict(distinctive))}")
        if conditions:
            turtle.describe(name, conditions, bool(distinctive))
    if alike := [name for name in classes.rows if name not in draft["definitions"]]:
        turtle.disjoint(list(classes.rows))
        warn(
            f"{columns.path}: no attribute tells these classes from some other, so they get necessary conditions only, "
            f"and cannot be justified: {listing(alike)}. Add a column that tells them apart."
        )
    return draft | {"turtle": str(turtle), "covered": len(draft["definitions"])}


def _write_rules(turtle: Turtle, learnt: Rules, subclasses: Sequence[DraftedRule]) -> None:
    turtle.section("What is said of each rule")
    turtle.declare_rule_annotations()
    for name, checklist in learnt.checklists.items():
        turtle.section(signs_in_words(name, dict(checklist.signs)))
        turtle.declare([name], {name: checklist_wording(name)})
        turtle.define_by_any(name, checklist.ways())
    for rule in (*learnt.rules, *subclasses):
        turtle.section(f"If {in_words(rule['conditions'])}, then {rule['class']}")
        figures: dict[str, float] = {"support": rule["support"], "exceptions": rule["exceptions"]}
        figures["heldOutRows"] = rule["held_out_rows"]
        if precision := rule["held_out_precision"]:
            figures["heldOutPrecision"] = round(precision["value"], 3)
        comment = (
            f"Learnt from data. Support: {rule['support']} rows{', which is thin' * rule['thin']}. "
            f"Exceptions: {rule['exceptions']} rows. Held out: {held_out_in_words(precision, rule['held_out_rows'])}."
        )
        turtle.rule(rule["class"], list(rule["conditions"].items()), figures, comment)


def with_rules(columns: Columns) -> Draft:
    examples = LabelledRows(columns.classes, columns.reasons, columns.groups, columns.aside)
    learnt = draft_rules(examples, columns.reasons, columns.restated, columns.path)
    draft, turtle = _begun(columns, learnt.rows, "Its rules are learnt from data.", list(learnt.checklists))
    turtle.disjoint(draft["classes"] if columns.classes.exclusive else [])
    _write_rules(turtle, learnt, list(chain(*(learnt.subclasses[column.heading] for column in columns.aside))))
    return draft | {
        "turtle": str(turtle),
        "rules": learnt.rules,
        "checklists": {
            name: {"least": least, "conditions": dict(signs)} for name, (least, signs) in learnt.checklists.items()
        },
        "restating": {
            heading: {in_words(rule["conditions"]): rule["class"] for rule in learnt.subclasses[heading]}
            for heading in draft["restating"]
        },
        "covered": learnt.covered,
        "broken": learnt.broken,
    }
