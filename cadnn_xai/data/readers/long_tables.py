"""A table with a row for each image and concept, turned into one with a row for each image."""

from collections.abc import Callable

from ...errors import InputError, listing, raise_all, warn
from ...io.tables import MOST_COLUMNS, Table, is_image_heading, is_value
from ...logic.names import loosely
from .cells import file_columns, folded, is_minus_one, truth

_VALUE_HEADINGS = {"value", "present", "ispresent", "presence", "answer", "attributevalue"}
_NAME_HEADINGS = {"attribute", "attributename", "concept", "conceptname", "variable", "feature", "property"}
_CELLS_TRIED = 20


def _long_columns(table: Table, varying: list[str], knows: Callable[[str], bool]) -> tuple[str, str] | None:
    """The headings of the names and of their values, if the table has such a pair."""
    cells = {heading: list(dict.fromkeys(table.column(heading)))[:_CELLS_TRIED] for heading in table.headings}
    headed = [heading for heading in table.headings if loosely(heading) in _VALUE_HEADINGS and not knows(heading)]
    names = [heading for heading in table.headings if loosely(heading) in _NAME_HEADINGS] if headed else []
    names = names or [h for h in varying if h not in headed and any(knows(c) for c in cells[h] if not is_value(c))]
    values = headed or [
        heading
        for heading in varying
        if all(truth(cell) is not None or is_minus_one(cell) for cell in cells[heading]) and not knows(heading)
    ]
    if len(names) == 1 and len(values) > 1:
        raise InputError(
            f"{table.path}: has a row for each image and {names[0]!r}, but the values could be in any of "
            f"{listing(values)}. Skip the others with --ignore."
        )
    return (names[0], values[0]) if len(names) == len(values) == 1 else None


def widened(table: Table, knows: Callable[[str], bool]) -> Table:
    """Any other table is returned as it is. A pair of image and concept that has no row is unknown."""
    image = next(iter(file_columns(table) or filter(is_image_heading, table.headings)), None)
    images = table.column(image) if image else []
    count = len(set(images))
    if count == len(images) and not _NAME_HEADINGS.intersection(map(loosely, table.headings)):
        return table
    varying = [h for h in table.headings if image and len(set(zip(images, table.column(h), strict=True))) > count]
    if not image or not (long_columns := _long_columns(table, varying, knows)):
        return table
    if skipped := [heading for heading in varying if heading not in long_columns]:
        warn(f"{table.path}: these columns vary within an image, and are skipped: {listing(skipped)}.")
    kept = table.without([*long_columns, *skipped])
    names: dict[str, str] = {}
    rows: dict[str, tuple[int, list[str], dict[str, str]]] = {}
    origins: dict[tuple[str, str], int] = {}
    problems = []
    for (line, cells), file, given, value in zip(kept.rows, images, *map(table.column, long_columns), strict=True):
        name = names.setdefault(folded(given), given)
        earlier = rows.setdefault(file, (line, cells, {}))[2].setdefault(name, value)
        origins.setdefault((name, value), line)
        if not name or name in kept.headings:
            problems.append(
                f"line {line}, column {long_columns[0]!r}: {name!r} cannot name a concept. Give it another name."
            )
        elif folded(earlier) != folded(value) and (truth(value) is None or truth(value) != truth(earlier)):
            problems.append(f"line {line} gives {name!r} of {file} as {value!r}, after {earlier!r}. Keep one.")
    if len(names) > MOST_COLUMNS:
        problems = [f"has {len(names):,} concepts; the limit is {MOST_COLUMNS:,}. Remove those not needed."]
    raise_all(table.path, problems[:20])
    wide = [
        (line, [*cells, *(values.get(name, "") for name in names.values())]) for line, cells, values in rows.values()
    ]
    return Table(table.path, [*kept.headings, *names.values()], wide, origins=origins)
