"""A first ontology from a table, for its owner to read and correct."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..data.readers.assembly import groups_in
from ..data.readers.cells import file_columns, folded, without_minus_ones
from ..data.readers.layouts import read_layout
from ..errors import InputError, listing, raise_all, warn
from ..io.files import PathLike, check_file_destination, write_text
from ..io.tables import Table, is_image_heading
from ..logic.knowledge_base import MOST_CONCEPTS
from ..logic.names import loosely
from .attributes import with_attributes_joined
from .columns import OWL_CLASSES, AttributeColumn, attribute, class_names
from .composing import Columns, Draft, names_alone, with_definitions, with_rules
from .corrected import corrected
from .restating import Restatements, restatements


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


def _groups(table: Table, heading: str) -> np.ndarray:
    problems: list[str] = []
    groups = groups_in(table, heading, problems)
    raise_all(table.path, problems)
    return np.unique(groups, return_inverse=True)[1]


def _warn_of_restating(path: Path, aside: Sequence[AttributeColumn], restated: Restatements) -> None:
    for heading in (column.heading for column in aside):
        what = "restates the class" if restated[heading] else "seems to be someone's judgement of the class"
        warn(
            f"{path}: the column {heading!r} {what}, so it is no reason for it. No rule cites its values, and "
            f"training leaves them out of the concepts. If it is something that is seen in the image, run "
            f'`cadnn-xai ontology` with --keep "{heading}".'
        )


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
    corrections: Sequence[PathLike] = (),
    images: PathLike | None = None,
    rules: bool = True,
    force: bool = False,
) -> Draft:
    """Draft an ontology in Turtle from a table, without opening any image. `docs/ontologies.md` has the rules.

    A table with one row for each class gives definitions. A table of labelled images gives a few short rules or a
    checklist for each class. Give it the training rows alone, or the rules will have seen the test rows.

    Args:
        class_column: the heading of the column that holds the class.
        output: the file to write. The text is also the result's `turtle`.
        ignore, minus_one, means_none: as for `load_dataset`.
        corrections, images: likewise. To match corrections with their rows, the image files must be found.
        group: a column, such as the patient, whose rows count as one, and are held out together.
        keep: the headings of columns that are attributes, though they seem to restate the class.
        rules: without them, labelled images give the names alone, and `compare` drafts rules in each of its folds.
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
    corrections = [corrections] if isinstance(corrections, str | Path) else corrections
    if output is not None:
        check_file_destination(output, force, keep=[path, *map(Path, corrections)])
    given, folder, *_ = read_layout(path, lambda _: False, class_column, ignore)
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
    columns, synonyms = with_attributes_joined(columns)
    columns = [column._replace(rows=dict(sorted(column.rows.items()))) for column in columns]
    _require_distinct(path, [classes, *columns])
    _warn_of_slips(path, [classes, *columns])
    if corrections and per_class:
        raise InputError(f"{path}: has a row for each class, but corrections are for images. Edit the table itself.")
    if corrections:
        as_given = Columns(path, classes, columns, synonyms=synonyms)
        classes, *columns = corrected(as_given, given, Path(images or folder), corrections, ignore)
    headings = {folded(column.heading): column.heading for column in columns}
    kept = [headings.get(folded(name)) or given.heading(name, "--keep") for name in keep]
    restated = {} if per_class else {h: kinds for h, kinds in restatements(columns, classes).items() if h not in kept}
    reasons = [column for column in columns if column.heading not in restated] or columns
    aside = [column for column in columns if column not in reasons]
    _warn_of_restating(path, aside, restated)
    groups = _groups(given, given.heading(group, "--group")) if group else None
    compose = with_definitions if per_class else with_rules if rules else names_alone
    draft = compose(Columns(path, classes, reasons, groups, aside, restated, synonyms))
    if output is not None:
        draft["output"] = str(output)
        write_text(Path(output), draft["turtle"])
    return draft
