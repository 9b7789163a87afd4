"""The cheapest sets that meet each of some others, by branch and bound over ever larger sizes.

A set is an integer with a bit for each item. Prices are positive, and cheaper items have lower bits.
"""

import math
from bisect import insort
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import and_, or_

# The items chosen, their price, the needs left, the items that may be added, and how many of them.
_Branch = tuple[int, int, Sequence[int], int, int]


def members(items: int) -> Iterator[int]:
    """The positions of the bits, from the lowest."""
    while items:
        yield (lowest := items & -items).bit_length() - 1
        items ^= lowest


def some_hitting_set(needs: Sequence[int], prices: Sequence[int]) -> int:
    """A minimal one, found greedily, by the least price for each need met. No need may be empty."""
    chosen, unmet = 0, sorted(needs, key=int.bit_count)
    while unmet:
        item = min(members(unmet[0]), key=lambda item: prices[item] // sum(need >> item & 1 for need in unmet))
        chosen |= 1 << item
        unmet = [need for need in unmet if not need >> item & 1]
    for item in reversed(list(members(chosen))):
        chosen ^= all(need & chosen != 1 << item for need in needs) << item
    return chosen


def has_another(needs: Sequence[int], given: Sequence[int], spend: Callable[[int], None]) -> bool:
    """Whether there is a minimal set beside the `given` ones, and so one that lacks an item of each."""
    waiting = [(0, given)]
    while waiting:
        dropped, whole = waiting.pop()
        spend(len(needs) + len(whole))
        if all(need & ~dropped for need in needs):
            if not whole:
                return True
            waiting += [(dropped | 1 << item, [s for s in whole if not s >> item & 1]) for item in members(whole[0])]
    return False


class HittingSets:
    """One search, for the `wanted` cheapest minimal sets that include none of `skip` and cost less than `limit`.

    `spend` is told of the work done, and may raise to stop it. What is then in `best` is minimal all the same.
    """

    def __init__(
        self,
        prices: Sequence[int],
        wanted: int,
        spend: Callable[[int], None],
        skip: Sequence[int] = (),
        limit: float = math.inf,
    ) -> None:
        self._prices, self._wanted, self._spend, self._skip, self._limit = prices, wanted, spend, set(skip), limit
        self._best: list[tuple[int, int]] = []
        self._untried: list[tuple[int, int]] = []  # for sets that were too large: the least price, and the least excess

    @property
    def best(self) -> list[int]:
        return [items for _, items in self._best]

    def _is_skipped(self, chosen: int) -> bool:
        return any(chosen & skipped == skipped for skipped in self._skip)

    def _keep(self, chosen: int, price: int) -> None:
        self._spend(len(self._skip) + 1)
        if price < self._limit and not self._is_skipped(chosen):
            insort(self._best, (price, chosen))
            del self._best[self._wanted :]
            self._limit = self._best[-1][0] if len(self._best) == self._wanted else self._limit

    def _by_one(self, chosen: int, price: int, options: int) -> None:
        for item in members(options):
            if price + self._prices[item] >= self._limit:
                return
            self._keep(chosen | 1 << item, price + self._prices[item])

    def _by_two(self, chosen: int, price: int, unmet: Sequence[int], allowed: int, cheapest: int) -> None:
        """The second item must meet all that the first leaves, which a few of the needs nearly always rule out."""
        prices, options = self._prices, unmet[0] & allowed
        self._spend(2 * options.bit_count())
        while options:
            options ^= (first := options & -options)
            if (total := price + prices[first.bit_length() - 1]) + cheapest >= self._limit:
                return
            second = allowed = allowed ^ first
            for need in unmet:
                if not need & first and not (second := second & need):
                    break
            else:
                self._by_one(chosen | first, total, 0 if self._is_skipped(chosen | first) else second)

    def _extend(self, chosen: int, price: int, unmet: Sequence[int], allowed: int, size: int) -> Iterator[_Branch]:
        """Yields the deeper branches in place of calling itself, since a set can be very long."""
        prices, used, apart, least = self._prices, 0, 0, price
        self._spend(len(unmet) + 10)
        for need in unmet:
            if not (need := need & allowed):
                return
            if not need & used:  # each of these takes an item of its own
                used, apart, least = used | need, apart + 1, least + prices[(need & -need).bit_length() - 1]
        cheapest = prices[(allowed & -allowed).bit_length() - 1]
        if (least := least + max(size - apart, 0) * cheapest) >= self._limit:
            return
        if apart > size:
            self._untried.append((least, apart - size))
        elif size <= 2:
            self._untried.append((least + cheapest, 1))
            if size == 1:
                self._by_one(chosen, price, reduce(and_, unmet, allowed))
            else:
                self._by_two(chosen, price, unmet, allowed, cheapest)
        else:
            for item in members(unmet[0] & allowed):
                if price + prices[item] + (size - 1) * cheapest >= self._limit:
                    return
                allowed ^= (bit := 1 << item)
                if not self._is_skipped(chosen | bit) and (left := [need for need in unmet if not need & bit]):
                    yield chosen | bit, price + prices[item], left, allowed, size - 1

    def meeting(self, needs: Sequence[int]) -> list[int]:
        """Cheapest first."""
        forced = reduce(or_, (need for need in needs if need.bit_count() == 1), 0)
        unmet = sorted({need for need in needs if not need & forced}, key=int.bit_count)
        price, options = sum(map(self._prices.__getitem__, members(forced))), reduce(or_, unmet, 0)
        if not unmet:
            self._keep(forced, price)
        size, excesses = 0, [1]
        while excesses and (size := size + min(excesses)) <= len(unmet):
            self._untried, branches = [], [self._extend(forced, price, unmet, options, size)]
            while branches:
                if deeper := next(branches[-1], None):
                    branches.append(self._extend(*deeper))
                else:
                    branches.pop()
            excesses = [excess for least, excess in self._untried if least < self._limit]
            # Any other set that is not minimal holds one that was too dear to keep, and so is too dear itself.
            self._skip.update(self.best)
        return self.best
