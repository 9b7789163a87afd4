"""The limits of time and of work that searches check."""

import time
from collections.abc import Callable


class OutOfTime(Exception):
    """A search ended with no answer."""


class Untrusted(OutOfTime):
    """More time would not help: neither engine can be trusted with the question. The message names the axiom."""


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    def check(self) -> float:
        """The seconds that are left."""
        left = self._end - time.monotonic()
        if left <= 0:
            raise OutOfTime
        return left


def allowance(work: int, deadline: Deadline) -> Callable[[int], None]:
    """A function to tell of work done. Work is counted and not timed, so that every machine stops at the same place."""

    def spend(amount: int) -> None:
        nonlocal work
        if (work := work - amount) < 0:
            raise OutOfTime
        deadline.check()

    return spend
