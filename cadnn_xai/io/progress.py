"""Progress on stderr. The command line turns it on; in Python it follows the `cadnn_xai` logger's level."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import TypeVar

log = logging.getLogger("cadnn_xai")
_Item = TypeVar("_Item")
_SECONDS_BETWEEN_LINES = 20


def _logged(items: Iterable[_Item], title: str, total: int | None) -> Iterator[_Item]:
    last = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - last > _SECONDS_BETWEEN_LINES:
            log.info("%s: %s", title, f"{done / total:.0%}" if total else f"{done:,} done")
            last = time.monotonic()
        yield item


def track(items: Iterable[_Item], title: str, total: int | None = None) -> Iterable[_Item]:
    """Iterate, and show progress once the loop has proved slow: a bar on a terminal, and plain lines in a log."""
    if not log.isEnabledFor(logging.INFO):
        return items
    total = len(items) if isinstance(items, Sized) else total
    if not sys.stderr.isatty():
        return _logged(items, title, total)
    from tqdm import tqdm  # slow to import

    return tqdm(items, desc=title, total=total, leave=False, delay=1)


def ticker(title: str, most: int) -> Callable[[], object]:
    """Progress for a loop that a library runs: call the result at each step."""
    steps = iter(track(range(most), title))
    return lambda: next(steps, None)
