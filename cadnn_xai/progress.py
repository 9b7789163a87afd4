"""Progress on stderr. The command line turns it on; in Python it follows the `cadnn_xai` logger's level."""

import logging
import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

log = logging.getLogger("cadnn_xai")
_Item = TypeVar("_Item")


def track(items: Iterable[_Item], title: str, total: int | None = None) -> Iterable[_Item]:
    """Iterate, with a bar once the loop has proved slow. A log file gets fewer redraws than a terminal."""
    if not log.isEnabledFor(logging.INFO):
        return items
    interval = 0.2 if sys.stderr.isatty() else 15
    return tqdm(items, desc=title, total=total, leave=False, delay=max(1, interval), mininterval=interval)
