"""Classes that go by numbers, in the names of folders or in a column."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from ...errors import InputError
from ...io.progress import log
from ...io.tables import Table, read_names
from .cells import is_blank, plain_code, value_name

CLASS_LIST = "classes.txt"
_NUMBERED_LINE = re.compile(r"([0-9]{1,9})[\s:,]+(\S.*)")


def class_list_in(*folders: Path) -> Path | None:
    return next((folder / CLASS_LIST for folder in folders if (folder / CLASS_LIST).is_file()), None)


def listed_classes(path: Path) -> dict[int, str]:
    """Line n, counted from 0, names class n, unless every line starts with its own number."""
    names = read_names(path)
    numbered = [match for name in names if (match := _NUMBERED_LINE.fullmatch(name))]
    by_number = {int(match[1]): match[2] for match in numbered}
    counts_up = len(by_number) == len(names) and max(by_number) <= len(names)
    return dict(sorted(by_number.items())) if counts_up else dict(enumerate(names))


def usable_list(class_list: Path | None, knows: Callable[[str], bool], classes: Sequence[str]) -> Path | None:
    """A list of codes that name nothing gives way to the user's own classes."""
    return class_list if class_list and (not classes or any(map(knows, listed_classes(class_list).values()))) else None


def numbers_in(table: Table, heading: str, knows: Callable[[str], bool]) -> dict[str, int]:
    """Each cell's number, or nothing unless the column has only numbers, which name nothing as they stand."""
    codes = {cell: plain_code(cell) for cell in dict.fromkeys(table.column(heading)) if not is_blank(cell)}
    if not all(code.isdecimal() and len(code) < 20 for code in codes.values()):
        return {}
    if knows(heading) or any(knows(code) or knows(value_name(heading, code)) for code in codes.values()):
        return {}
    return {cell: int(code) for cell, code in codes.items()}


def with_class_names(
    table: Table,
    heading: str,
    knows: Callable[[str], bool],
    classes: Sequence[str],
    class_list: Path | None = None,
    may_lack_some: bool = False,
) -> tuple[Table, list[str]]:
    """With names in place of numbers, and the names in order. Any other table is returned as it is, with no names.

    A class list comes before `classes`, which are in the order of a model's outputs: Keras sorts 10 before 2.
    """
    numbers = numbers_in(table, heading, knows)
    if not numbers:
        return table, []
    class_list = usable_list(class_list, knows, classes)
    names = listed_classes(class_list) if class_list else dict(enumerate(classes))
    what = "its folders are numbered" if table.path.is_dir() else f"the column {heading!r} is numbered"
    if not names:
        raise InputError(
            f"{table.path}: {what}, and nothing names the classes. List them in order, with --classes A,B or in a "
            f"{CLASS_LIST} beside them."
        )
    # Numbers that lack the first may have been counted from 1.
    if not names.keys() >= set(numbers.values()) or (min(numbers.values()) > min(names) and not may_lack_some):
        raise InputError(
            f"{table.path}: {what}, but not from {min(names)} to at most {max(names)}, so the numbers cannot be "
            f"matched to the {len(names)} classes{f' in {class_list}' if class_list else ''}. Put names in their place."
        )
    source = f"the lines of {class_list}" if class_list else "positions among the classes"
    log.info("Taking the classes' numbers as %s, so %s is %s", source, min(names), names[min(names)])
    return table.replacing({heading: {cell: names[n] for cell, n in numbers.items()}}), list(names.values())
