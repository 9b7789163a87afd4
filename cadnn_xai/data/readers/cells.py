"""What a label table's cells mean, as far as that can be told without an ontology."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ...errors import InputError, require_choice
from ...io.tables import IMAGE_SUFFIXES, Table, is_image_heading, is_unknown, probability_in

CLASS_HEADINGS = {"class", "label", "category", "type", "concept", "class name", "label name", "class id"}
MINUS_ONE = {"unknown": "", "true": "1", "false": "0"}
_MINUS_ONE = re.compile(r"[-−–]\s?1([.,]0*)?([eE][-+]?0+)?")
_NONE = re.compile(r"none|nothing|nil|no[\s_-].*", re.IGNORECASE)
_NUMBER = re.compile(r"[-+−]?[.,]?\d[\d.,]*+(e[-+]?\d+)?\s*%?", re.IGNORECASE)
_WITH_EXPONENT = re.compile(r"-?[0-9](\.[0-9]+)?[eE]\+0?[0-9]")
_QUOTED = re.compile(r"'([^']*)'|\"([^\"]*)\"")
_CELLS_TRIED = 100


def is_blank(cell: str) -> bool:
    """Unknown, in a column of values. There `none` is a value like any other."""
    return is_unknown(cell) and cell.casefold() != "none"


def truth(cell: str) -> float | None:
    """1, 0, NaN for unknown, or None for a cell that is none of those."""
    try:
        value = probability_in(cell.removeprefix("+"))
    except ValueError:
        return None
    return np.nan if value is None else value if value in (0, 1) else None


def _list_items(cell: str) -> list[str] | None:
    """The items of a list as JSON or pandas writes it."""
    if not (cell.startswith("[") and cell.endswith("]")):
        return None
    try:
        return [item if isinstance(item, str) else json.dumps(item) for item in json.loads(cell)]
    except (ValueError, RecursionError):
        return None if _QUOTED.sub("", cell[1:-1]).strip(", ") else list(map("".join, _QUOTED.findall(cell)))


def values_in(cell: str) -> list[str]:
    """Each value in a cell that joins them with `&`, `;` or a bar, or that holds a list.

    A kind that is written once belongs to each value: `rough - torn&split` is `rough - torn` and `rough - split`.
    """
    if (values := _list_items(cell)) is None:
        values = []
        for part in re.split(r"[;|]", cell):
            first, *others = map(str.strip, part.split("&"))
            kind = "".join(first.rpartition(" - ")[:2])
            values += [first, *(other if " - " in other else kind + other for other in others if other)]
    return list(dict.fromkeys(filter(None, map(str.strip, values))))


def as_one_cell(cells: Iterable[str], are_names: bool = False) -> str:
    """What several objects say of their image: yes if any says yes, or else the list of their values."""
    values = [cell for cell in dict.fromkeys(cells) if not is_blank(cell)]
    if len(values) > 1 and not are_names and all(truth(value) in (0, 1) for value in values):
        return "1" if 1 in map(truth, values) else "0"
    return json.dumps(values, ensure_ascii=False) if len(values) > 1 else "".join(values)


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def is_minus_one(cell: str) -> bool:
    return _MINUS_ONE.fullmatch(cell) is not None


def coded(cells: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The distinct cells, in the order that they appear, and each cell's position among them."""
    positions = {cell: index for index, cell in enumerate(dict.fromkeys(cells))}
    return list(positions), np.fromiter(map(positions.__getitem__, cells), np.intp, len(cells))


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("_", " ").split())


def plain_code(cell: str) -> str:
    """A spreadsheet or pandas may save the code 3 as 3.0, and NumPy as 3.000e+00."""
    if _WITH_EXPONENT.fullmatch(cell) and float(cell).is_integer():
        return str(int(float(cell)))
    return re.sub(r"^(-?[0-9]+)[.,]0+$", r"\1", cell)


def value_name(heading: str, value: str) -> str:
    """The name of one value of a categorical column."""
    return " ".join(f"{heading}: {plain_code(value)}".split())


def none_advice(name: str) -> str:
    return f' If it means that none of the names holds, add --means-none "{name}".'


def sounds_like_none(name: str) -> bool:
    return _NONE.fullmatch(name) is not None


def file_columns(table: Table) -> list[str]:
    """The headings of the columns that mostly name image files."""
    top = Table(table.path, table.headings, table.rows[:_CELLS_TRIED])
    return [
        heading
        for heading in top.headings
        if sum(cell.lower().endswith(IMAGE_SUFFIXES) for cell in top.column(heading)) > len(top.rows) / 2
    ]


def image_headings(table: Table, knows: Callable[[str], bool], class_column: str | None) -> tuple[list[str], list[str]]:
    """The columns that could be the one of image files, and all those that name images rather than label them."""
    files = file_columns(table)
    named = [
        h for h in table.headings if is_image_heading(h) and folded(h) != folded(class_column or "") and not knows(h)
    ]
    return files or named, [*files, *named]


def without_minus_ones(table: Table, meaning: str | None) -> Table:
    """Beside 1 alone, -1 is false. Beside 0 or a blank as well it may mean "uncertain", so the user must say."""
    if meaning is not None:
        require_choice("meaning of -1", meaning, MINUS_ONE)
    minus: dict[str, set[str]] = {}
    others: set[float] = set()
    for heading in table.headings:
        cells = set(table.column(heading))
        marks = set(filter(is_minus_one, cells))
        truths = [truth(cell) for cell in cells - marks]
        if None not in truths and not all(map(is_unknown, cells)):
            others.update(-1 if value != value else value for value in truths if value is not None)
            minus |= {heading: marks} if marks else {}
    if minus and meaning is None and others != {1}:
        heading, marks = next(iter(minus.items()))
        raise InputError(
            f"{table.path}: {table.place_of(heading, min(marks))}: -1 is not a label here, since it may mean false or "
            "uncertain. Say what it means, with --minus-one unknown, true or false."
        )
    return table.replacing({h: dict.fromkeys(marks, MINUS_ONE[meaning or "false"]) for h, marks in minus.items()})
