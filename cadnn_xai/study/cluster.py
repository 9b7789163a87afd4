"""Run trials on Ray. Data and results travel through its object store, so no disk need be shared."""

import logging
import os
import secrets
import site
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

from ..errors import InputError
from .grid import Trial

_RETRIES_AFTER_A_LOST_WORKER = 3


@contextmanager
def private_ray() -> Iterator[None]:
    """The environment in which to import and start a Ray that stays on loopback and reports nothing.

    Even with usage reporting off, Ray's head asks cloud metadata servers where it is, unless it finds a cluster
    configuration in the home folder. So its processes get a home of their own, with an empty one.
    """
    with tempfile.TemporaryDirectory() as home:
        (Path(home) / "ray_bootstrap_config.yaml").write_text("{}")
        token = Path(home) / ".ray" / "auth_token"  # Ray prints a warning if it is missing, or open to others
        token.parent.mkdir(mode=0o700)
        token.touch(mode=0o600)
        token.write_text(secrets.token_hex(32))
        settings = {
            "HOME": home,
            "PYTHONUSERBASE": site.getuserbase(),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        with mock.patch.dict(os.environ, settings):
            yield


def on_ray(
    attempt: Callable[[Any, Trial], Mapping[str, object]], bench: Any, trials: Sequence[Trial], address: str
) -> Iterator[tuple[Trial, Mapping[str, object]]]:
    """Each trial's result as it ends. `address` is `local` for a Ray of our own on this machine."""
    with ExitStack() as cleanup:
        if address == "local":
            cleanup.enter_context(private_ray())
        try:
            import ray
        except ImportError:
            raise InputError("Ray is not installed. Install the extra, with: pip install '.[ray]'") from None
        if not ray.is_initialized():
            local: dict[str, Any] = (
                {"include_dashboard": False, "_node_ip_address": "127.0.0.1"} if address == "local" else {}
            )
            try:
                ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR, **local)
            except (ConnectionError, ValueError) as error:
                raise InputError(f"No Ray cluster answers at {address!r} ({error}). Check the address.") from error
            cleanup.callback(ray.shutdown)
        remote = ray.remote(num_cpus=1, max_retries=_RETRIES_AFTER_A_LOST_WORKER)(attempt)
        shared = ray.put(bench)
        running = {remote.remote(shared, trial): trial for trial in trials}
        cleanup.callback(lambda: [ray.cancel(task, force=True) for task in running])
        while running:
            (done,), _ = ray.wait(list(running))
            try:
                result = ray.get(done)
            except ray.exceptions.RayError as error:
                result = {"error": f"{type(error).__name__}: {error}"}
            yield running.pop(done), result
