"""Each row's class, where there is no ontology to consult. Any text then names a class."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...errors import InputError, listing, suggest, warn
from ...io.tables import Table
from ...logic.names import loosely
from .cells import CLASS_HEADINGS, folded, is_blank, plain_code, truth, without_minus_ones
from .class_folders import class_depth
from .layout import Layout
from .numbered_classes import numbers_in, with_class_names


class Classed(NamedTuple):
    """The rows that are kept, their (N, K) labels, and the columns that gave those.

    `is_ordered` is false if the classes only say what numbers mean, and not which of a model's outputs is which.
    """

    table: Table
    labels: np.ndarray
    headings: list[str]
    is_ordered: bool = True


def _class_heading(layout: Layout, class_column: str | None) -> str:
    table = layout.table
    if layout.from_folders and class_column not in table.headings:
        if not table.headings[1:]:
            raise InputError(f"{table.path}: has no folder for each class. Put each class's images in one.")
        return class_depth(table)
    if class_column:
        return table.heading(class_column, "--class-column")
    if len(usual := [heading for heading in table.headings if folded(heading) in CLASS_HEADINGS]) != 1:
        raise InputError(
            f"{table.path}: name the column of the classes with --class-column or, if each has a column of yes and no, "
            f"list those with --classes. It has: {listing(table.headings)}."
        )
    return usual[0]


def _class_cells(layout: Layout, heading: str, stated: Sequence[str], is_first: bool) -> tuple[list[str], list[str]]:
    """Each row's class, or "" for none, and the classes in order if a list names them. A number may be a name too."""
    table, listed = layout.table, list(layout.class_order)
    numbers = numbers_in(table, heading, lambda _: False)
    if numbers and (layout.class_list or (stated and set(stated).isdisjoint(map(plain_code, numbers)))):
        table, listed = with_class_names(table, heading, lambda _: False, stated, layout.class_list, not is_first)
    if layout.from_folders:
        return table.column(heading), listed
    return [plain_code(cell) if cell in stated or not is_blank(cell) else "" for cell in table.column(heading)], listed


def _spellings(cells: Sequence[str], preferred: Sequence[str], may_vary: bool) -> dict[str, str]:
    """The one name for each cell. What people type varies in case and spacing, and the commonest spelling stands."""
    counts, names = Counter(filter(None, cells)), {}
    usual = {loosely(name): name for name in reversed(preferred)}
    commonest: dict[str, str] = {}
    for cell, _ in counts.most_common():
        spelling = commonest.setdefault(folded(cell) if may_vary else " ".join(cell.split()), " ".join(cell.split()))
        names[cell] = cell if cell in preferred else usual.get(loosely(cell), spelling)
    return names


def _in_order(names: set[str]) -> list[str]:
    return sorted(names, key=int) if all(name.isdecimal() and len(name) < 20 for name in names) else sorted(names)


def _require_classes(table: Table, classes: Sequence[str], present: set[str], are_stated: bool) -> None:
    if not present:
        raise InputError(f"{table.path}: no row has a class. Name the column that does, with --class-column.")
    if present.isdisjoint(classes):
        raise InputError(
            f"{table.path}: no image is of {listing(classes)}.{suggest(classes[0], present)} It has "
            f"{listing(sorted(present))}. Name those in --classes."
        )
    if len(classes) < 2 and not are_stated:
        raise InputError(
            f"{table.path}: every image is of {classes[0]!r}. Give images of the model's other classes too."
        )


def _from_names(layout: Layout, heading: str, names: Sequence[str], classes: Sequence[str]) -> Classed:
    """Beside a single class, the other images are its negative examples."""
    position = {name: column for column, name in enumerate(classes)}
    kept = [row for row, name in enumerate(names) if not name or name in position or len(classes) == 1]
    if strays := Counter(name for name in names if name and name not in position and classes[1:]):
        described = listing(f"{name} ({count:,})" for name, count in strays.items())
        warn(f"{layout.table.path}: these images are of none of the classes, and are left out: {described}.")
    columns = np.array([position.get(names[row], -1) if names[row] else np.nan for row in kept])
    labels = np.where(np.isnan(columns)[:, None], np.nan, columns[:, None] == np.arange(len(classes)))
    numbers = numbers_in(layout.table, heading, lambda _: False)
    are_codes = bool(numbers) and not layout.class_list and set(classes).isdisjoint(map(plain_code, numbers))
    return Classed(layout.table.at(kept), labels, [heading], not are_codes)


def _from_truths(table: Table, classes: Sequence[str], minus_one: str | None) -> Classed:
    headings = [table.heading(name, "--classes") for name in classes]
    truths = without_minus_ones(table.without([other for other in table.headings if other not in headings]), minus_one)
    for heading in headings:
        if cell := next((cell for cell in truths.column(heading) if truth(cell) is None), None):
            raise InputError(f"{table.path}: {truths.place_of(heading, cell)}: {cell!r} is not a label. Use 1 or 0.")
    return Classed(table, np.array([list(map(truth, truths.column(h))) for h in headings], float).T, headings)


def classed_rows(
    layouts: Mapping[str, Layout], class_column: str | None, stated: Sequence[str], minus_one: str | None
) -> tuple[list[str], dict[str, Classed]]:
    """The classes, which all the splits share, and each split's rows."""
    first = next(iter(layouts.values())).table
    if stated and not class_column and set(map(str.casefold, stated)) <= set(map(str.casefold, first.headings)):
        return list(stated), {split: _from_truths(part.table, stated, minus_one) for split, part in layouts.items()}
    headings = {split: _class_heading(layout, class_column) for split, layout in layouts.items()}
    cells, listed = {}, []
    for number, (split, layout) in enumerate(layouts.items()):
        cells[split], names = _class_cells(layout, headings[split], stated, not number)
        listed += names
    # Two folders side by side are two classes, however alike their names.
    in_folders = [set(cells[split]) for split, layout in layouts.items() if layout.from_folders]
    may_vary = all(len(set(map(folded, names))) == len(names) for names in in_folders)
    spelt = _spellings([cell for part in cells.values() for cell in part], [*stated, *listed], may_vary)
    classes = list(stated or dict.fromkeys([*listed, *_in_order(set(spelt.values()))]))
    _require_classes(first, classes, set(spelt.values()), bool(stated))
    return classes, {
        split: _from_names(layout, headings[split], [spelt.get(cell, "") for cell in cells[split]], classes)
        for split, layout in layouts.items()
    }
