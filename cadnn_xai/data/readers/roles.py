"""Which of a table's labels are the classes, which the concepts, and which rows belong to no class that is wanted."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ...errors import InputError, listing, warn
from ...io.tables import Table
from ...logic.entailment import entailed_labels
from ...logic.justify.ontology import Ontology
from ..hierarchy import likely_classes, settled_concepts
from .cells import CLASS_HEADINGS, folded, is_blank, value_name, values_in
from .class_folders import class_depth
from .label_columns import Labels, attribute_name, shown_name
from .layout import Layout
from .numbered_classes import numbers_in, usable_list, with_class_names


def _class_heading(layout: Layout, ontology: Ontology, class_column: str) -> str:
    """Folders have no headings, so there the option only says that their names are the classes."""
    table = layout.table
    if layout.from_folders and class_column not in table.headings:
        return next((h for h in table.headings[1:] if ontology.knows(table.column(h)[-1])), class_depth(table))
    return table.heading(class_column, "--class-column")


def named_classes(
    layout: Layout, ontology: Ontology, class_column: str | None, classes: Sequence[str] | None, held_out: bool
) -> tuple[Table, str | None, Sequence[str] | None, bool]:
    """The table with names in place of classes' numbers, its class column, and the classes if anything lists them.

    The last says whether `classes` gives the order of a model's outputs, rather than what the numbers mean.
    """
    table, listed, order_is_stated = layout.table, list(layout.class_order), classes is not None
    class_column = class_column and _class_heading(layout, ontology, class_column)
    if class_column:
        candidates = [class_column]
    elif layout.from_folders:
        candidates = [class_depth(table)] if table.headings[1:] else []
    else:
        candidates = [h for h in table.headings if folded(h) in CLASS_HEADINGS and (classes or layout.class_list)]
    if heading := next((h for h in candidates if not listed and numbers_in(table, h, ontology.knows)), None):
        table, listed = with_class_names(table, heading, ontology.knows, classes or (), layout.class_list, held_out)
        order_is_stated = order_is_stated and bool(usable_list(layout.class_list, ontology.knows, classes or ()))
        meanings = [set(map(ontology.expression, filter(ontology.knows, names))) for names in (listed, classes or ())]
        if classes is None or meanings[0] & meanings[1]:  # other classes may be built on the listed names
            class_column = heading
    if classes is None and class_column and listed:
        classes = [name if ontology.knows(name) else value_name(class_column, name) for name in listed]
        classes = classes if all(map(ontology.knows, classes)) else listed
    return table, class_column, classes, order_is_stated


def rows_of_other_classes(
    table: Table, ontology: Ontology, labels: Labels, class_column: str | None, classes: Sequence[str]
) -> tuple[list[int], Labels]:
    """The rows to keep, and their labels, where a column gives each image one class and only some are wanted.

    Beside a single class, or in a column with several names to a cell, the other rows are its negative examples.
    """
    everything = list(range(len(table.rows))), labels
    if len(classes) < 2 or not all(map(ontology.knows, classes)):
        return everything
    wanted = set(map(ontology.expression, classes))
    giving = [h for h, names in labels.given.items() if len(wanted.intersection(map(ontology.expression, names))) > 1]
    heading = class_column or next(iter(giving), None)
    if not heading or any(len(values_in(c)) > 1 and not ontology.knows(c) for c in set(table.column(heading))):
        return everything
    names = labels.given[heading]
    given = labels.values[:, [labels.names.index(name) for name in names]]
    states = entailed_labels(ontology, names, given, classes)[0]
    others = (given == 1).any(axis=1) & (states == 0).all(axis=1)
    if not others.any():
        return everything
    cells = table.column(heading)
    counts = Counter(cells[row] for row in np.flatnonzero(others))
    described = listing(f"{'unlabelled' if is_blank(cell) else cell} ({n:,})" for cell, n in counts.items())
    if others.all():
        raise InputError(f"{table.path}: no row is of {listing(classes)}. It has {described}. Name those classes.")
    warn(f"{table.path}: {others.sum():,} rows are of none of the classes, and are left out: {described}.")
    in_use = (given[~others] == 1).any(axis=0)
    gone = {
        name for name, used in zip(names, in_use, strict=True) if not used and ontology.expression(name) not in wanted
    }
    columns = [index for index, name in enumerate(labels.names) if name not in gone]
    return np.flatnonzero(~others).tolist(), labels._replace(
        names=[labels.names[index] for index in columns],
        values=labels.values[~others][:, columns],
        given={h: [name for name in named if name not in gone] for h, named in labels.given.items()},
    )


def roles(
    ontology: Ontology,
    labels: Labels,
    class_column: str | None,
    classes: Sequence[str] | None,
    concepts: Sequence[str] | None,
) -> tuple[list[str], Sequence[str]]:
    """The classes and the concepts."""
    in_column = labels.given.get(class_column or "", [])
    if classes is None:
        lists = [labels.given[heading] for heading in labels.of_names]
        classes = in_column or likely_classes(ontology, labels.names, labels.values, lists)
    classes = [shown_name(ontology, name) for name in classes]
    taken = {*ontology.distinct(classes), *map(ontology.expression, in_column)}
    if concepts is None:
        concepts = [name for name in labels.names if ontology.expression(name) not in taken]
        if not concepts:
            settled = settled_concepts(ontology, labels.names, labels.values)
            concepts = [attribute_name(ontology, name) for name in settled if ontology.expression(name) not in taken]
    return classes, concepts
