"""Read observations from a JSON Lines file or a table, and check all of them before any reasoning."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from ...errors import InputError, raise_all, warn
from ...io.files import decode, read_bytes
from ...io.tables import MOST_BYTES, is_image_heading, probability_in, read_table
from ...observations import Value, as_probability
from .explanation import Explanation
from .ontology import Ontology

Query = tuple[str, dict[str, Value]]
MOST_REPEATED = 4_096
_MOST_PROBLEMS = 20
_MOST_SHARED_TARGETS = 20
CELL_ADVICE = "Use true or false, 1 or 0, a probability, or a blank for unknown."


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    values = dict(pairs)
    if len(values) < len(pairs):
        raise InputError("a key is given twice. Keep one.")
    return values


def _check_case(line: str, ontology: Ontology, targets: dict[tuple[str, ...], set[str]]) -> None:
    """Adds the case's target to `targets`, under its concepts."""
    try:
        case = json.loads(line, parse_int=float, object_pairs_hook=_without_repeated_keys)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(
            f"is not JSON ({getattr(error, 'msg', 'nested too deeply')}). Put one whole case on each line."
        ) from error
    if not (isinstance(case, dict) and isinstance(case.get("observations"), dict) and "target" in case):
        raise InputError('must look like {"observations": {"LongTrain": true}, "target": "TypeB"}.')
    observations = case["observations"]
    ontology.expression(case["target"])
    if tuple(observations) not in targets:
        ontology.distinct(observations)
    targets.setdefault(tuple(observations), set()).add(case["target"])
    for name, value in observations.items():
        as_probability(name, value)


def read_cases(path: Path, ontology: Ontology, one_of: Sequence[str] | None = None) -> Iterator[Query]:
    lines = [
        (n, line)
        for n, line in enumerate(re.split(r"\r\n?|\n", decode(read_bytes(path, MOST_BYTES), path)), 1)
        if line.strip()
    ]
    problems = [] if lines else ["has no cases. Put one on each line."]
    targets: dict[tuple[str, ...], set[str]] = {}
    check = lru_cache(MOST_REPEATED)(lambda line: _check_case(line, ontology, targets))
    for number, line in lines:
        try:
            check(line)
        except InputError as error:
            problems.append(f"line {number}: {error}")
            if len(problems) == _MOST_PROBLEMS:
                break
    raise_all(path, problems)
    concepts, first_targets = next(iter(targets.items()))
    if len(targets) == 1 and len(first_targets.difference(one_of or ())) <= _MOST_SHARED_TARGETS:
        ontology.prepare(concepts, sorted(first_targets), one_of)
    texts = (line for _, line in lines)
    # Parsed again one by one, since parsed cases take ten times the memory of their text.
    return ((case["target"], case["observations"]) for case in map(lru_cache(MOST_REPEATED)(json.loads), texts))


def once_each(
    cases: Iterable[Query], answers: Callable[[Iterable[Query]], Iterator[Explanation]]
) -> Iterator[Explanation]:
    """The answers in order. Equal cases near each other are asked once, and get the same object."""
    cases = iter(cases)
    while part := list(islice(cases, MOST_REPEATED)):
        keys = [(target, *observations.items()) for target, observations in part]
        waiting, known = answers(dict(zip(keys, part, strict=True)).values()), {}
        for key in keys:
            if key not in known:
                known[key] = next(waiting)
            yield known[key]


def read_observations(
    path: Path, ontology: Ontology, target: str, ignore: Sequence[str], classes: Sequence[str] = ()
) -> tuple[list[str] | None, Iterator[Query]]:
    """The table's image names, if it has any, and a case for each row."""

    def is_heading(cell: str) -> bool:
        return is_image_heading(cell) or ontology.knows(cell)

    table = read_table(path, is_heading).without(ignore).without_remarks(is_heading)
    names = [heading for heading in table.headings if is_image_heading(heading) and not ontology.knows(heading)]
    goal = ontology.expression(target)
    columns: dict[str, list[float | None]] = {}
    problems = []
    for heading in (heading for heading in table.headings if heading not in names):
        try:
            formula = ontology.expression(heading)
        except InputError as error:
            problems.append(f"column {heading!r}: {error} Rename it, or use --alias or --ignore.")
            continue
        if formula is goal or ontology.are_complements(heading, target):
            warn(f"{path}: the column {heading!r} is the target, so it is not used as an observation.")
            continue
        if formula in map(ontology.expression, classes):
            warn(f"{path}: the column {heading!r} is one of the classes, so it is not used as an observation.")
            continue
        columns[heading] = []
        for (line, _), cell in zip(table.rows, table.column(heading), strict=True):
            try:
                columns[heading].append(probability_in(cell))
            except ValueError:
                problems.append(f"line {line}, column {heading!r}: {cell!r} is not an observation. {CELL_ADVICE}")
                break
    raise_all(path, problems[:_MOST_PROBLEMS] or ([] if columns else ["has no column that names a concept. Add one."]))
    try:
        ontology.distinct(columns)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    cases = ((target, dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True))
    return table.column(names[0]) if names else None, cases
