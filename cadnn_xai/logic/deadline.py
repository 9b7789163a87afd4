"""The time limit that every search checks."""

import time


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
