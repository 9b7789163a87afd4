"""Turn a table's columns into labels: one 0/1 column for each concept, or a column of class names."""

import re
from collections.abc import Sequence
from pathlib import PurePath

import numpy as np

from ...errors import InputError, listing
from ...io.tables import Table, is_image_heading, is_unknown, probability_in
from ...justify.ontology import Ontology
from .images import SUFFIXES

_MOST_DISTINCT_NAMES = 5_000


def image_column(table: Table, ontology: Ontology) -> str:
    def looks_like_files(heading: str) -> bool:
        cells = table.column(heading)[:100]
        return sum(PurePath(cell).suffix.lower() in SUFFIXES for cell in cells) > len(cells) / 2

    files = [heading for heading in table.headings if looks_like_files(heading)]
    named = [
        heading
        for heading in files or table.headings
        if is_image_heading(heading) and (files or not ontology.knows(heading))
    ]
    candidates = named or files
    if len(candidates) != 1:
        cause = f"could be any of {listing(candidates)}" if candidates else f"is none of {listing(table.headings)}"
        raise InputError(f"{table.path}: the column of image files {cause}. Head exactly one column 'image'.")
    return candidates[0]


def _truth(cell: str) -> float | None:
    """1, 0, NaN for unknown, or None for a cell that is none of those."""
    try:
        value = probability_in(cell)
    except ValueError:
        return None
    return np.nan if value is None else value if value in (0, 1) else None


def _names_in(cell: str, ontology: Ontology) -> list[str]:
    if is_unknown(cell):
        return []
    return [cell] if ontology.knows(cell) else [part.strip() for part in re.split(r"[;|,]", cell) if part.strip()]


def _from_names(cells: Sequence[str], ontology: Ontology) -> dict[str, np.ndarray]:
    """A name in the column is false of a row that gives another, unless one of the two includes the other."""
    given = {cell: [ontology.canonical(name) for name in _names_in(cell, ontology)] for cell in set(cells)}
    names = sorted({name for own in given.values() for name in own})
    implied = {name: ontology.consequences({other: other == name or None for other in names}, names) for name in names}
    includes = {
        name: {n for n, value in zip(names, implied[name] or (), strict=False) if value} | {name} for name in names
    }

    def value(own: list[str], name: str) -> float:
        if any(name in includes[other] for other in own):
            return 1.0
        return np.nan if not own or any(other in includes[name] for other in own) else 0.0

    rows = {cell: [value(own, name) for name in names] for cell, own in given.items()}
    return dict(zip(names, np.array([rows[cell] for cell in cells], np.float32).T, strict=True))


def _read_column(table: Table, heading: str, ontology: Ontology) -> dict[str, np.ndarray]:
    cells = table.column(heading)
    truths = {cell: _truth(cell) for cell in set(cells)}
    words = [cell for cell, truth in truths.items() if truth is None]

    def place(cell: str) -> str:
        return f"line {table.rows[cells.index(cell)][0]}, column {heading!r}"

    holds_names = len(words) <= _MOST_DISTINCT_NAMES and any(
        ontology.knows(name) for cell in words for name in _names_in(cell, ontology)
    )
    if holds_names:
        for cell in sorted(truths):
            for name in _names_in(cell, ontology):
                try:
                    ontology.expression(name)
                except InputError as error:
                    raise InputError(f"{place(cell)}: {error}") from error
        return _from_names(cells, ontology)
    try:
        name = ontology.canonical(heading)
    except InputError as error:
        raise InputError(f"column {heading!r}: {error} Rename it, or use --alias or --ignore.") from error
    if words:
        first = min(words, key=cells.index)
        raise InputError(f"{place(first)}: {first!r} is not a label. Use 1 or 0, true or false, yes or no, or a blank.")
    return {name: np.array([truths[cell] for cell in cells], np.float32)}


def read_labels(table: Table, ontology: Ontology) -> tuple[dict[str, np.ndarray], list[str]]:
    """Each name's labels, and the problems found."""
    labels: dict[str, np.ndarray] = {}
    problems = []
    table = table.without_remarks(lambda text: any(map(ontology.knows, _names_in(text, ontology))))
    for heading in table.headings:
        try:
            columns = _read_column(table, heading, ontology)
        except InputError as error:
            problems.append(str(error))
            continue
        for name, values in columns.items():
            name = next((known for known in labels if ontology.expression(known) is ontology.expression(name)), name)
            earlier = labels.get(name, values)
            if (clashes := np.flatnonzero(earlier == 1 - values)).size:
                problems.append(f"line {table.rows[clashes[0]][0]}: two columns disagree about {name}. Correct one.")
            labels[name] = np.where(np.isnan(earlier), values, earlier)
    return labels, problems
