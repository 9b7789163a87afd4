"""A first ontology from a table, for its owner to read and correct."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import TypedDict

from ..data.readers.cells import file_columns, folded, without_minus_ones
from ..data.readers.layouts import read_layout
from ..errors import InputError, listing, warn
from ..io.files import PathLike, check_file_destination, write_text
from ..io.progress import track
from ..io.tables import Table, is_image_heading
from ..logic.knowledge_base import MOST_CONCEPTS
from ..logic.names import loosely
from ..logic.rule_learning import LEAST_PRECISION, Condition, Rule, learn_rules, rows_meeting
from ..logic.turtle import Turtle
from .columns import OWL_CLASSES, AttributeColumn, attribute, class_names
from .restating import Restatements, restatements
from .wording import attribute_wordings, class_wordings

DraftedRule = TypedDict("DraftedRule", {"class": str, "conditions": dict[str, bool], "support": int, "exceptions": int})


class Draft(TypedDict):
    """`covered` counts the rows whose class follows from their concepts, and `broken` those that a rule gets wrong.

    `restating` has, for each column that restates the class, the class of each of its values.
    """

    output: str | None
    turtle: str
    rows: int
    classes: list[str]
    concepts: list[str]
    groups: dict[str, list[str]]
    definitions: dict[str, dict[str, bool]]
    rules: list[DraftedRule]
    restating: dict[str, dict[str, str]]
    covered: int
    broken: int


def _attributes(table: Table, means_none: Sequence[str], per_class: bool) -> list[AttributeColumn]:
    by_heading = {heading: attribute(table, heading, means_none, per_class) for heading in table.headings}
    if skipped := [f"{heading!r} {reason}" for heading, reason in by_heading.items() if isinstance(reason, str)]:
        warn(f"{table.path}: these columns give no concepts, and are skipped: {listing(skipped)}.")
    columns = [column for column in by_heading.values() if isinstance(column, AttributeColumn)]
    if not columns:
        raise InputError(f"{table.path}: has no column of attributes. Add some, with yes or no, or a few values.")
    return columns


def _require_distinct(path: Path, columns: Sequence[AttributeColumn]) -> None:
    counts = Counter(folded(name) for column in columns for name in column.rows)
    if len(counts) > MOST_CONCEPTS:
        raise InputError(
            f"{path}: has {len(counts):,} classes and concepts; the limit is {MOST_CONCEPTS:,}. Use fewer."
        )
    if taken := [name for column in columns for name in column.rows if name in OWL_CLASSES]:
        raise InputError(
            f"{path}: {taken[0]!r} is the name of a class of OWL's own. Rename it, or --ignore its column."
        )
    for name in (name for name, count in counts.items() if count > 1):
        headings = [repr(column.heading) for column in columns if name in map(folded, column.rows)]
        raise InputError(f"{path}: the columns {listing(headings)} all give the name {name!r}. Rename or --ignore one.")


def _warn_of_slips(path: Path, columns: Sequence[AttributeColumn]) -> None:
    """A stray full stop or unseen character makes a new value, which no ontology is there to refuse."""
    alike = defaultdict(list)
    for name in (name for column in columns for name in column.rows):
        bare = "".join(filter(str.isprintable, name)).rstrip(".,;:!")
        alike[loosely(bare), bare.endswith("-")].append(name)  # a minus at the end is meant, as in a grade
    if slips := [" and ".join(map(repr, names)) for names in alike.values() if names[1:]]:
        warn(f"{path}: these are taken as different, but look like one name: {listing(slips)}. If so, correct them.")


def _conditions(columns: Sequence[AttributeColumn]) -> dict[Condition, int]:
    """The rows that meet each condition. Of two values, the absence of one is said as the other."""
    meeting = {(name, True): rows for column in columns for name, rows in column.rows.items()}
    for column in columns:
        if not column.exclusive or len(column.rows) > 2:
            meeting |= {(name, False): column.known & ~rows for name, rows in column.rows.items()}
    return meeting


def _define(
    draft: Draft, turtle: Turtle, classes: AttributeColumn, columns: Sequence[AttributeColumn], path: Path
) -> None:
    """A row defines its class if it differs from every other. If not, a definition would merge the two."""
    alike = []
    for name, row in classes.rows.items():
        conditions, differing = [], row
        for column in (column for column in columns if column.known & row):
            for concept, rows in column.rows.items():
                if rows & row or not column.exclusive:
                    conditions.append((concept, bool(rows & row)))
                    differing |= column.known & ~rows if rows & row else rows
        sufficient = not classes.known & ~differing
        if conditions:
            turtle.describe(name, conditions, sufficient)
        if conditions and sufficient:
            draft["definitions"][name] = dict(conditions)
        else:
            alike.append(name)
    draft["covered"] = len(draft["definitions"])
    if alike:
        turtle.disjoint(list(classes.rows))
        warn(
            f"{path}: no attribute tells these classes from some other, so they get necessary conditions only, and "
            f"cannot be justified: {listing(alike)}. Add a column that tells them apart."
        )


def _write_rule(turtle: Turtle, name: str, rule: Rule) -> None:
    turtle.section(f"If {in_words(dict(rule.conditions))}, then {name}")
    turtle.rule(name, rule)


def _learn(
    draft: Draft,
    turtle: Turtle,
    classes: AttributeColumn,
    columns: Sequence[AttributeColumn],
    restated: Restatements,
    path: Path,
) -> None:
    """If the `columns` themselves restate the classes, as a hierarchy does, their values are the rules."""
    if classes.exclusive:
        turtle.disjoint(list(classes.rows))
    turtle.section("What is said of each rule")
    turtle.declare_rule_annotations()
    meeting, right, wrong = _conditions(columns), 0, 0
    hierarchy = [pair for column in columns for pair in restated.get(column.heading, ())]
    for name, inside in track(classes.rows.items(), "Learning rules"):
        kinds = [rule for parent, rule in hierarchy if parent == name]
        for rule in kinds or learn_rules(meeting, inside, classes.known & ~inside):
            _write_rule(turtle, name, rule)
            draft["rules"].append(
                {
                    "class": name,
                    "conditions": dict(rule.conditions),
                    "support": rule.support,
                    "exceptions": rule.exceptions,
                }
            )
            rows = rows_meeting(meeting, rule.conditions) & classes.known
            right, wrong = right | (rows & inside), wrong | (rows & ~inside)
    if not hierarchy:
        for name, rule in chain(*restated.values()):
            _write_rule(turtle, name, rule)
    draft["covered"], draft["broken"] = (right & ~wrong).bit_count(), wrong.bit_count()
    ruled = {rule["class"] for rule in draft["rules"]}
    if lacking := [name for name in classes.rows if name not in ruled]:
        warn(
            f"{path}: no short rule is {LEAST_PRECISION:.0%} right for these classes, so they cannot be justified: "
            f"{listing(lacking)}. Add attributes that tell them apart, or write their axioms yourself."
        )


def in_words(conditions: dict[str, bool]) -> str:
    return " and ".join(name if holds else f"not {name}" for name, holds in conditions.items())


def draft_ontology(
    table: PathLike,
    *,
    class_column: str,
    output: PathLike | None = None,
    ignore: Sequence[str] = (),
    keep: Sequence[str] = (),
    group: str | None = None,
    minus_one: str | None = None,
    means_none: Sequence[str] = (),
    force: bool = False,
) -> Draft:
    """Draft an ontology in Turtle from a table, without opening any image. `docs/drafting.md` has the rules.

    A table with one row for each class gives definitions. A table of labelled images gives a few short rules for each
    class. Give it the training rows alone, or the rules will have seen the test rows.

    Args:
        class_column: the heading of the column that holds the class.
        output: the file to write. The text is also the result's `turtle`.
        ignore, group, minus_one, means_none: as for `load_dataset`.
        keep: the headings of columns that are attributes, though they seem to restate the class.
        force: replace `output` if it exists.

    >>> import cadnn_xai as cx
    >>> from pathlib import Path
    >>> _ = Path("signs.csv").write_text("sign,shape,red\\nstop,octagon,yes\\nahead,round,no")
    >>> cx.draft_ontology("signs.csv", class_column="sign", output="signs.ttl")["definitions"]["stop"]
    {'shape: octagon': True, 'red': True}
    >>> cx.Ontology("signs.ttl").justify("stop", {"shape: octagon": True, "red": True}).status
    'justified'
    """
    path = Path(table)
    for names in (ignore, keep, means_none):
        if isinstance(names, str):
            raise InputError(f"Give a list of names, such as {names.split(',')!r}, not one string.")
    if output is not None:
        check_file_destination(output, force, keep=[path])
    given = read_layout(path, lambda _: False, class_column, ignore)[0]
    heading = given.heading(class_column, "--class-column")
    unused = [*file_columns(given), *filter(is_image_heading, given.headings)]
    unused += [given.heading(group, "--group")] if group else []
    classes = class_names(given, heading, means_none)
    if len(classes.rows) < (2 if classes.exclusive else 1):
        raise InputError(f"{path}: the column {heading!r} has fewer than two classes. Name another --class-column.")
    per_class = classes.exclusive and all(rows.bit_count() == 1 for rows in classes.rows.values())
    if not per_class:
        classes = classes._replace(rows=dict(sorted(classes.rows.items())))
    columns = _attributes(without_minus_ones(given.without([heading, *unused]), minus_one), means_none, per_class)
    columns = [column._replace(rows=dict(sorted(column.rows.items()))) for column in columns]
    _require_distinct(path, [classes, *columns])
    _warn_of_slips(path, [classes, *columns])
    kept = [given.heading(name, "--keep") for name in keep]
    restated = {heading: rules for heading, rules in restatements(columns, classes).items() if heading not in kept}
    reasons = [column for column in columns if column.heading not in restated] or columns
    aside = [column for column in columns if column not in reasons]
    for column in aside:
        warn(
            f"{path}: the column {column.heading!r} restates the class, so it is no reason for it. Its values become "
            "subclasses, no rule cites them, and training leaves them out of the concepts. If it is something that "
            f'is seen in the image, add --keep "{column.heading}".'
        )
    draft: Draft = {
        "output": None if output is None else str(output),
        "turtle": "",
        "rows": classes.known.bit_count(),
        "classes": list(classes.rows),
        "concepts": [name for column in reasons for name in column.rows],
        "groups": {column.heading: list(column.rows) for column in reasons if column.exclusive},
        "definitions": {},
        "rules": [],
        "restating": {
            heading: {in_words(dict(rule.conditions)): name for name, rule in rules}
            for heading, rules in restated.items()
        },
        "covered": 0,
        "broken": 0,
    }
    origin = "Each class is defined by its row." if per_class else "Its rules are learnt from data."
    comment = f"Drafted from the {draft['rows']} rows of {path.name}. {origin} Check it before you rely on it."
    turtle = Turtle(
        path.stem, comment, [*draft["classes"], *draft["concepts"]], [name for column in aside for name in column.rows]
    )
    for column in columns:
        turtle.section(f"{column.heading}{', of which at most one value holds' * column.exclusive}")
        turtle.declare(column.rows, attribute_wordings(column))
        turtle.disjoint(list(column.rows) if column.exclusive else [])
    turtle.section("The classes")
    turtle.declare(classes.rows, class_wordings(classes))
    if per_class:
        _define(draft, turtle, classes, columns, path)
    else:
        _learn(draft, turtle, classes, reasons, restated, path)
    draft["turtle"] = str(turtle)
    if output is not None:
        write_text(Path(output), draft["turtle"])
    return draft
