"""Cells of a validation or test table whose values a fit has never seen."""

from collections import Counter
from collections.abc import Sequence

from ...errors import listing, warn
from ...io.tables import Table
from ...justify.ontology import Ontology
from ...ontology.terms import Formula
from .cells import is_blank, value_name
from .label_columns import restates_the_class, values_named

# A value in more rows than this is no stray: the tables spell it differently, or differ in earnest.
_RARE_SHARE, _RARE_COUNT = 0.1, 2


def _meanings(ontology: Ontology, heading: str, cell: str) -> set[Formula | None]:
    """None stands for a value that the ontology lacks."""
    names = [value_name(heading, value) for value in values_named(ontology, heading, cell)]
    return {ontology.expression(name) if ontology.knows(name) else None for name in names}


def without_new_values(
    table: Table, training: Table | None, ontology: Ontology, classes: Sequence[str], concepts: Sequence[str]
) -> Table:
    """With a blank for each rare value of an attribute that the ontology, or the training table, does not have."""
    blanks: dict[str, dict[str, str]] = {}
    named = []
    class_meanings = set(map(ontology.expression, filter(ontology.knows, classes)))
    for heading in table.headings:
        counts = Counter(cell for cell in table.column(heading) if not is_blank(cell))
        trained = training is not None and heading in training.headings
        usual = Counter(training.column(heading)) if training and trained else counts
        if not any(any(_meanings(ontology, heading, cell)) for cell, _ in usual.most_common(20)):
            continue
        familiar = {meaning for cell in usual for meaning in _meanings(ontology, heading, cell) if meaning}
        if familiar & class_meanings or restates_the_class(ontology, table, heading, concepts):
            continue
        most = max(_RARE_COUNT, _RARE_SHARE * len(table.rows))
        new = [cell for cell, n in counts.items() if n <= most and not _meanings(ontology, heading, cell) <= familiar]
        blanks |= {heading: dict.fromkeys(new, "")} if new else {}
        named += [f"{cell!r} ({table.place_of(heading, cell)})" for cell in new]
    if named:
        warn(f"{table.path}: the training labels never have these values, so they count as unknown: {listing(named)}.")
    return table.replacing(blanks)
