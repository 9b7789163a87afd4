"""The labelled rows that rules are learnt from, and whether enough of them bear a rule out."""

import math
from collections.abc import Sequence
from statistics import median

import numpy as np
import scipy

from ..data.folds import fold_numbers
from ..estimates import Estimate, share
from ..logic.propagation import as_bits, as_mask, union
from ..logic.rule_learning import Condition
from .columns import AttributeColumn

# A rule with fewer rows is thin. It stands only for a class that is itself small, and must then cover much of it.
AMPLE_SUPPORT = 10
_MORE_THAN_A_HANDFUL = 6
_MOST_BY_CHANCE = 0.5
_FOLDS = 5
_ROWS_FOR_ONE_FOLD = 5_000


def _log_ways(count: np.ndarray | int, chosen: np.ndarray | int) -> np.ndarray:
    gamma = scipy.special.gammaln
    return np.asarray(gamma(count + 1) - gamma(chosen + 1) - gamma(count - chosen + 1))


class LabelledRows:
    """Sets of rows are integers. A row is `labelled` if it has a class and some attribute.

    `meeting` has the rows that meet each condition. `offered` has those that rules are made of: of two values, the
    absence of one is said as the other. `groups` has a number for each row, if some rows go together.
    """

    def __init__(
        self,
        classes: AttributeColumn,
        columns: Sequence[AttributeColumn],
        groups: np.ndarray | None,
        aside: Sequence[AttributeColumn] = (),
    ) -> None:
        self.labelled = classes.known & union([column.known for column in columns])
        self.classes = {name: rows & self.labelled for name, rows in classes.rows.items()}
        self.exclusive, self._groups, self.unit = classes.exclusive, groups, "row" if groups is None else "group"
        self.offered: dict[Condition, int] = {(name, True): rows for c in columns for name, rows in c.rows.items()}
        self.meeting = {
            (name, holds): rows if holds else column.known & ~rows
            for column in (*columns, *aside)
            for name, rows in column.rows.items()
            for holds in (True, False)
        }
        for column in columns:
            if not column.exclusive or len(column.rows) > 2 or column.with_none():
                self.offered |= {(name, False): self.meeting[name, False] for name in column.rows}

    def _clusters(self, rows: int) -> np.ndarray:
        places = np.flatnonzero(as_mask(rows, rows.bit_length()))
        return places if self._groups is None else self._groups[places]

    def count(self, rows: int) -> int:
        """The rows of one group count as one."""
        return rows.bit_count() if self._groups is None else len(np.unique(self._clusters(rows)))

    def least_support(self, among: int) -> dict[str, int]:
        """For each class. It is under a handful only where the table, or its usual class, has little more."""
        sizes = {name: self.count(rows & among) for name, rows in self.classes.items()}
        usual = median([*filter(None, sizes.values())] or [0])
        floor = min(_MORE_THAN_A_HANDFUL, math.floor(0.75 * usual), self.count(among) // _MORE_THAN_A_HANDFUL)
        return {name: min(AMPLE_SUPPORT, max(math.ceil(size / 2), floor, 1)) for name, size in sizes.items()}

    def bear_out(self, name: str, rows: int, length: int, among: int, least: int) -> bool:
        """Whether a rule of this length, which these rows meet, has its `least` support and is no coincidence.

        So many rules are tried that some fit by chance. Fisher's exact test, times their number, says how many.
        """
        inside, rows = self.classes[name] & among, rows & among
        if (support := self.count(rows & inside)) < least:
            return False
        if rows == inside and length == 1:  # the smallest tables could show no more
            return True
        scale = support / (rows & inside).bit_count()
        total, members, met = (round(scale * part.bit_count()) for part in (among, inside, rows))
        hits = np.arange(support, min(members, met) + 1)
        chances = _log_ways(members, hits) + _log_ways(total - members, met - hits) - _log_ways(total, met)
        tried = _log_ways(len(self.offered), length)
        return bool(np.logaddexp.reduce(chances) + tried <= math.log(_MOST_BY_CHANCE))

    def folds(self) -> list[int]:
        """The rows to hold out in turn. In a large table, one fold is plenty."""
        size = self.labelled.bit_length()
        labelled, kinds = as_mask(self.labelled, size), np.zeros(size, int)
        for number, rows in enumerate(self.classes.values(), 1):
            kinds[as_mask(rows, size)] = number
        if (count := min(_FOLDS, self.count(self.labelled))) < 2:
            return []
        numbers, clusters = np.full(size, -1), np.unique(self._clusters(self.labelled), return_inverse=True)[1]
        numbers[labelled] = fold_numbers(kinds[labelled], clusters, count, 0)
        return [as_bits(numbers == fold) for fold in range(count if clusters.max() < _ROWS_FOR_ONE_FOLD else 1)]

    def precision(self, name: str, rows: int) -> Estimate | None:
        """The share of these labelled rows that are in the class."""
        size = rows.bit_length()
        return share(as_mask(rows & self.classes[name], size)[as_mask(rows, size)], self._clusters(rows))
