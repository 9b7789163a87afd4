"""Run trials on Ray, one to a core."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from ..cluster import NO_GPU, connected
from .grid import Trial

_RETRIES_AFTER_A_LOST_WORKER = 3


def on_ray(
    attempt: Callable[[Any, Trial], Mapping[str, object]], bench: Any, trials: Sequence[Trial], address: str
) -> Iterator[tuple[Trial, Mapping[str, object]]]:
    """Each trial's result as it ends. `address` is `local` for a Ray of our own on this machine."""
    with ExitStack() as cleanup:
        ray = cleanup.enter_context(connected(address))
        remote = ray.remote(num_cpus=1, max_retries=_RETRIES_AFTER_A_LOST_WORKER, runtime_env={"env_vars": NO_GPU})(
            attempt
        )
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
