"""A decision diagram as a row of nodes for each concept, and the one pass that weighs it for a batch of images.

`xp` is NumPy, or the same functions for an export's graph.
"""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .diagram import FALSE, TRUE, TooLarge

_Branches = Callable[[int], Sequence[int]]


class DiagramRow(NamedTuple):
    """A row of nodes that test one concept. Each leads to a position in the next row: `low` if it is false."""

    column: int
    low: Any
    high: Any

    def as_arrays(self) -> "DiagramRow":
        """Lists can be saved, and arrays are quicker to use again and again."""
        return DiagramRow(self.column, np.array(self.low), np.array(self.high))


def _rows(roots: Sequence[int], tests: Sequence[tuple[int, _Branches]], most_nodes: float) -> list[DiagramRow]:
    """`tests` has each column, with the two nodes that a node leads to on it."""
    rows, row, size = [], list(roots), 0
    for number, (column, branches) in enumerate(tests, 1):
        pairs = list(map(branches, row))
        row = [FALSE, TRUE] if number == len(tests) else sorted({node for pair in pairs for node in pair})
        position = {node: index for index, node in enumerate(row)}
        rows.append(DiagramRow(column, *([position[pair[side]] for pair in pairs] for side in (0, 1))))
        if (size := size + len(pairs)) > most_nodes:
            raise TooLarge
    return rows


def in_rows(
    nodes: Sequence[tuple[int, int, int]], roots: Sequence[int], columns: Mapping[int, int], most_nodes: int
) -> list[DiagramRow]:
    """Every path tests each level in `columns`, from a first row of the `roots` to a last of false and true."""

    def branches_at(level: int) -> _Branches:
        return lambda node: nodes[node][1:] if nodes[node][0] == level else (node, node)

    return _rows(roots, [(columns[level], branches_at(level)) for level in sorted(columns)], most_nodes)


def narrowed(rows: Sequence[DiagramRow], root: int) -> list[DiagramRow]:
    """The part that one node of the first row reaches."""
    return _rows([root], [(row.column, list(zip(row.low, row.high, strict=True)).__getitem__) for row in rows], np.inf)


def upwards(
    rows: Sequence[DiagramRow], ends: tuple[float, float], worth: Callable[[int, Any, Any], Any], xp: Any = np
) -> Iterator[Any]:
    """(nodes, N) for each row, last first, after the `ends`, which are what false and true are worth.

    `worth` is given a row's column, and the values of what its nodes lead to if that is false and if it is true.
    """
    yield (values := np.array(ends)[:, None])
    for column, low, high in reversed(rows):
        yield (values := worth(column, xp.take(values, low, 0), xp.take(values, high, 0)))


def at_top(
    rows: Sequence[DiagramRow], ends: tuple[float, float], worth: Callable[[int, Any, Any], Any], xp: Any = np
) -> Any:
    """The values of the first row alone."""
    return deque(upwards(rows, ends, worth, xp), maxlen=1).pop()
