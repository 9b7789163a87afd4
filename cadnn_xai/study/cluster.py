"""Run trials on Ray. Data and results travel through its object store, so no disk need be shared."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ..errors import InputError
from .grid import Trial

_RETRIES_AFTER_A_LOST_WORKER = 3


def on_ray(
    attempt: Callable[[Any, Trial], dict[str, Any]], bench: Any, trials: Sequence[Trial], address: str
) -> Iterator[tuple[Trial, dict[str, Any]]]:
    """Each trial's result as it ends. `address` is `local` for a Ray of our own on this machine."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
    except ImportError:
        raise InputError("Ray is not installed. Install the extra, with: pip install '.[ray]'") from None
    own = not ray.is_initialized()
    if own:
        local = {"include_dashboard": False, "_node_ip_address": "127.0.0.1"} if address == "local" else {}
        try:
            ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR, **local)
        except (ConnectionError, ValueError) as error:
            raise InputError(f"No Ray cluster answers at {address!r} ({error}). Check the address.") from error
    running = {}
    try:
        remote = ray.remote(num_cpus=1, max_retries=_RETRIES_AFTER_A_LOST_WORKER)(attempt)
        shared = ray.put(bench)
        running = {remote.remote(shared, trial): trial for trial in trials}
        while running:
            (done,), _ = ray.wait(list(running))
            try:
                result = ray.get(done)
            except ray.exceptions.RayError as error:
                result = {"error": f"{type(error).__name__}: {error}"}
            yield running.pop(done), result
    finally:
        for task in running:
            ray.cancel(task, force=True)
        if own:
            ray.shutdown()
