"""Tables that say where things are: with a row for each box, or with columns of mask files."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import compress
from pathlib import Path

from ...errors import InputError
from ...io.records import as_cell, parse_json
from ...io.tables import IMAGE_SUFFIXES, Row, Table
from ...logic.names import loosely
from . import shapes
from .cells import CLASS_HEADINGS, as_one_cell, folded, is_blank, is_number, truth, value_name, values_in
from .marks import SHARES, Drawing, Mark
from .numbered_classes import with_class_names

_CORNERS = ("xmin ymin xmax ymax", "left top right bottom", "x1 y1 x2 y2", "x0 y0 x1 y1", "xtl ytl xbr ybr")
_CORNER_AND_SIZE = ("bboxx bboxy bboxwidth bboxheight", "bboxx bboxy bboxw bboxh", "x y w h", "x y width height")
_IMAGE_SIZE = ("imagewidth imageheight", "imgwidth imgheight", "width height")
_MASK_HEADING = re.compile(r"mask|segm|(?<![a-z])seg(?![a-z])", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"(1\d|[1-9])[.,]\d{3}")


def _headed(headings: Sequence[str], choices: Sequence[str]) -> list[str]:
    """The first set of headings that the table has in full."""
    present = {loosely(heading): heading for heading in headings}
    return next(([present[key] for key in keys] for keys in map(str.split, choices) if present.keys() >= set(keys)), [])


def box_headings(headings: Sequence[str]) -> tuple[list[str], Callable[[Sequence[float]], Mark]]:
    """The four columns that give a box, if there are any, and what makes one of their numbers."""
    if corners := _headed(headings, _CORNERS):
        return corners, shapes.box
    return _headed(headings, _CORNER_AND_SIZE), lambda values: shapes.box_of_size(*values)


def require_no_thousands(table: Table, headings: Sequence[str]) -> None:
    """A spreadsheet may write 1198 pixels as 1,198 or 1.198. True fractions would not all be small and this long."""
    for mark in ",.":
        marked = [(heading, cell) for heading in headings for cell in table.column(heading) if mark in cell]
        if marked and all(_MAYBE_THOUSANDS.fullmatch(cell) for _, cell in marked):
            heading, cell = marked[0]
            raise InputError(
                f"{table.path}: {table.place_of(heading, cell)}: {cell!r} could be {cell.replace(mark, '')} or a "
                "fraction. Save the numbers without thousands separators, or with two decimals."
            )


def with_a_row_for_each_object(table: Table) -> Table:
    """Hugging Face's `objects`, such as {"bbox": [[x, y, w, h]], "category": ["Spot"]}, as rows of boxes."""
    if "objects" not in table.headings or not any('"bbox"' in cell for cell in table.column("objects")):
        return table
    rest, rows = table.without(["objects"]), []
    for (line, cells), cell in zip(rest.rows, table.column("objects"), strict=True):
        match parse_json(cell or "null", f"{table.path}, line {line}"):
            case None:
                rows.append((line, [*cells, *[""] * 5]))
            case {"bbox": [*boxes], "category": [*names]} | {"bbox": [*boxes], "categories": [*names]} if len(
                names
            ) == len(boxes):
                sides = [shapes.numbers(box, f"{table.path}: line {line} has a box at", 4) for box in boxes]
                objects = [[as_cell(name), *map(str, box)] for name, box in zip(names, sides, strict=True)]
                rows += [(line, [*cells, *added]) for added in objects or [["[]", *[""] * 4]]]
            case _:
                raise InputError(
                    f"{table.path}: line {line} needs a 'category' for each 'bbox' of its objects. Mend it."
                )
    return Table(table.path, [*rest.headings, "category", "bbox_x", "bbox_y", "bbox_w", "bbox_h"], rows)


def gathered_boxes(
    table: Table, image_heading: str, knows: Callable[[str], bool], class_column: str | None, class_list: Path | None
) -> tuple[Table, dict[int, Drawing]]:
    """A row for each image, with all the values of its boxes' rows. A table without boxes is returned as it is."""
    sides, as_box = box_headings(table.headings)
    if not sides or all(truth(cell) is not None for side in sides for cell in set(table.column(side))):
        return table, {}  # `left` and `top` may be concepts
    size = _headed([heading for heading in table.headings if heading not in sides], _IMAGE_SIZE)
    require_no_thousands(table, [*sides, *size])
    rest, knows = table.without([*sides, *size]), cache(knows)
    naming = [folded(h) in {*CLASS_HEADINGS, folded(class_column or "")} and not knows(h) for h in rest.headings]
    for heading in compress(rest.headings, naming) if class_list else ():
        rest, _ = with_class_names(rest, heading, knows, (), class_list, may_lack_some=False)

    def names(cells: list[str]) -> tuple[str, ...]:
        stated = [(h, cell) for h, cell in zip(rest.headings, cells, strict=True) if h != image_heading]
        words = [name for h, cell in stated if not is_number(cell) for name in (cell, value_name(h, cell))]
        return tuple(filter(knows, [*words, *(h for h, cell in stated if truth(cell) == 1)]))

    by_image: dict[str, list[Row]] = {}
    drawings: dict[int, Drawing] = {}
    coordinates = zip(*map(table.column, [*sides, *size]), strict=True)
    for (line, cells), file, given in zip(rest.rows, table.column(image_heading), coordinates, strict=True):
        (rows := by_image.setdefault(file, [])).append((line, cells))
        if not all(map(is_blank, given[:4])):
            values = shapes.numbers(given[:4], f"{table.path}: line {line} has a box at", 4)
            drawn_at = shapes.drawn_size(given[4], given[5], f"{table.path}: line {line}") if size else None
            drawings.setdefault(rows[0][0], Drawing(drawn_at)).marks.append(as_box(values)._replace(names=names(cells)))
    if all(max(mark.coordinates) <= 1.01 for drawing in drawings.values() for mark in drawing.marks):
        drawings = {line: replace(drawing, size=SHARES) for line, drawing in drawings.items()}
    merged = [
        (rows[0][0], list(map(as_one_cell, zip(*(cells for _, cells in rows), strict=True), naming)))
        for rows in by_image.values()
    ]
    return replace(rest, rows=merged), drawings


def gathered_masks(table: Table, stated: str | None) -> tuple[Table, dict[int, list[tuple[str, str]]]]:
    """Without the columns of mask files. For each line, the heading and the name of each of its masks."""
    masks: dict[int, list[tuple[str, str]]] = {}
    headings = []
    for heading in table.headings:
        if not (is_stated := loosely(heading) == loosely(stated or " ") != "") and not _MASK_HEADING.search(heading):
            continue
        cells = table.column(heading)
        files = [(row, name) for row, cell in enumerate(cells) if not is_blank(cell) for name in values_in(cell)]
        if is_stated or sum(name.lower().endswith(IMAGE_SUFFIXES) for _, name in files) > len(files) / 2:
            headings.append(heading)
            for row, name in files:
                masks.setdefault(table.rows[row][0], []).append((heading, name))
    return table.without(headings), masks
