"""Learn "at least two of these five signs". Sets of rows are integers, as in `rule_learning`.

Signs are chosen so that their count goes with the class as closely as it can. That uses every row, whereas the number
of rows that a checklist gets right turns on the few at its limit, and is easily fitted to their noise.
"""

import heapq
import math
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np

from .rule_learning import Condition, Conditions

# OWL lists each way to meet a checklist, and seven signs have at most 35.
MOST_SIGNS = 7
_SIGNS_TRIED = 40
_COST_OF_A_SIGN = 4.0  # in twice the log likelihood


class Checklist(NamedTuple):
    """At least `least` of the signs hold."""

    least: int
    signs: Conditions

    def opposite(self) -> "Checklist":
        return Checklist(len(self.signs) - self.least + 1, tuple((name, not holds) for name, holds in self.signs))

    def ways(self) -> list[Conditions]:
        return list(combinations(self.signs, self.least))

    def rows(self, meeting: Mapping[Condition, int]) -> int:
        """Those whose known cells are enough."""
        with_so_many = [-1] + [0] * self.least
        for sign in self.signs:
            for count in range(self.least, 0, -1):
                with_so_many[count] |= with_so_many[count - 1] & meeting[sign]
        return with_so_many[-1]


def _growing(with_class: np.ndarray, between: np.ndarray) -> Iterator[tuple[float, list[int]]]:
    """For each number of signs, the share of the class's variance that their count explains, and their positions."""

    def best_beside(others: list[int]) -> tuple[float, int]:
        spread = between[np.ix_(others, others)].sum() + 2 * between[others].sum(axis=0) + between.diagonal()
        fits = (with_class[others].sum() + with_class) ** 2 / np.maximum(spread, 1e-9)
        fits[others] = -1
        return float(fits.max()), int(fits.argmax())

    chosen: list[int] = []
    for _ in range(min(MOST_SIGNS, len(with_class))):
        chosen.append(best_beside(chosen)[1])
        for _ in range(2 * len(chosen)):  # an early sign was chosen blind to the later ones
            fit, sign = best_beside(chosen[1:])
            chosen = [*chosen[1:], sign]
        yield fit, sorted(chosen)


def _signs(offered: Mapping[Condition, int], inside: int, outside: int) -> Conditions:
    every, total = inside | outside, (inside | outside).bit_count()
    rate = inside.bit_count() / total

    def with_class(rows: int) -> float:
        return ((rows & inside).bit_count() - rate * rows.bit_count()) / total / math.sqrt(rate * (1 - rate))

    def strength(rows: int) -> float:
        return with_class(rows) / math.sqrt(rows.bit_count() * (total - rows.bit_count()))

    distinct: dict[int, Condition] = {}
    for condition, rows in offered.items():
        if 0 != (rows := rows & every) != every and with_class(rows) > 0:
            distinct.setdefault(rows, condition)
    if not (tried := heapq.nlargest(_SIGNS_TRIED, distinct, key=strength)):
        return ()
    both = np.array([[(one & other).bit_count() for other in tried] for one in tried]) / total
    lists = _growing(np.array(list(map(with_class, tried))), both - np.outer(both.diagonal(), both.diagonal()))
    _, best = min(lists, key=lambda found: total * math.log(max(1 - found[0], 1e-9)) + _COST_OF_A_SIGN * len(found[1]))
    return tuple(distinct[tried[position]] for position in best)


def learn_checklists(
    offered: Mapping[Condition, int], inside: int, outside: int, cost_of_an_exception: float
) -> list[Checklist]:
    """One list of signs, which may be a single one, with each count that could be asked for, best first."""
    signs = _signs(offered, inside, outside) if inside and outside else ()

    def worth(checklist: Checklist) -> float:
        rows = checklist.rows(offered)
        return (rows & inside).bit_count() - cost_of_an_exception * (rows & outside).bit_count()

    return sorted((Checklist(k + 1, signs) for k in range(len(signs))), key=worth, reverse=True)
