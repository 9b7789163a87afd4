"""Run work on Ray. Data and results travel through its object store, so no disk need be shared."""

import logging
import os
import pickle
import secrets
import site
import tempfile
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any
from unittest import mock

from .errors import InputError
from .io.progress import log, track

_MOST_ATTEMPTS = 5
_RETRIES_AFTER_A_LOST_WORKER = 3
_READING_THREADS = 8
# A worker has one core. The rest is copied from this process, since it bears on TensorFlow's rounding.
_ONE_THREAD = dict.fromkeys(("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS", "OMP_NUM_THREADS"), "1")
# Ray leaves every GPU visible to a task that asked for none, and TensorFlow would take all their memory.
_NO_GPU = {"CUDA_VISIBLE_DEVICES": "-1"}
_HOMES = ("HOME", "USERPROFILE")  # Windows reads the second
_COPIED = ("TF_ENABLE_ONEDNN_OPTS", "TF_CPP_MIN_LOG_LEVEL", "KERAS_BACKEND", "ORT_DISABLE_TELEMETRY")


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
            **dict.fromkeys(_HOMES, home),
            "PYTHONUSERBASE": site.getuserbase(),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        with mock.patch.dict(os.environ, settings):
            yield


@contextmanager
def _connected(address: str, with_data: bool = False) -> Iterator[Any]:
    """The `ray` package, connected. `address` is `local` for a Ray of our own. One that is already running is kept."""
    with ExitStack() as cleanup:
        homes = {name: os.environ.get(name, str(Path.home())) for name in _HOMES}
        if address == "local":
            cleanup.enter_context(private_ray())
        try:
            import ray

            if with_data:
                import ray.data
        except ImportError:
            raise InputError(
                "Ray is not installed, or not whole. Install it with: pip install 'cadnn-xai[ray]'"
            ) from None
        if not ray.is_initialized():
            local: dict[str, Any] = (
                {"include_dashboard": False, "_node_ip_address": "127.0.0.1"} if address == "local" else {}
            )
            try:
                ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR, **local)
            except (ConnectionError, ValueError) as error:
                raise InputError(f"No Ray cluster answers at {address!r} ({error}). Check the address.") from error
            except Exception as error:  # a node that is slow to start raises this very class
                raise OSError(f"Ray did not start ({error}) If the machine is very busy, try again later.") from error
            cleanup.callback(ray.shutdown)
        if address == "local":
            os.environ.update(homes)  # Ray's processes have theirs by now, and the caller's code may run next
        yield ray


def tasks_on_ray(
    work: Callable[[Any, Any], Any], common: Any, tasks: Sequence[Any], address: str
) -> Iterator[tuple[Any, Any]]:
    """Each task with `work(common, task)`, or with Ray's error, as it ends. For a few long tasks, one to a core."""
    with ExitStack() as cleanup:
        ray = cleanup.enter_context(_connected(address))
        on_a_core = ray.remote(num_cpus=1, max_retries=_RETRIES_AFTER_A_LOST_WORKER, runtime_env={"env_vars": _NO_GPU})
        remote, stored = on_a_core(work), ray.put(common)
        running = {remote.remote(stored, task): task for task in tasks}
        cleanup.callback(lambda: [ray.cancel(reference, force=True) for reference in running])
        while running:
            (done,), _ = ray.wait(list(running))
            try:
                result = ray.get(done)
            except ray.exceptions.RayError as error:
                result = error
            yield running.pop(done), result


class _Feeder:
    """Hands out the shards, from the caller's machine. Ray Data would retry for ever one that kills its worker."""

    def __init__(self, spool: str, offsets: list[int], fetch: Callable[[Any], Any] | None, most: int) -> None:
        self._spool, self._offsets, self._fetch, self._most = spool, offsets, fetch, most
        self._attempts: Counter[int] = Counter()

    def shard(self, number: int) -> Any:
        self._attempts[number] += 1
        if self._attempts[number] > self._most:
            return OSError(
                f"{self._most} workers in turn were lost on the same images. They may be short of memory: start "
                "Ray with fewer CPUs for each node, or run without it."
            )
        with open(self._spool, "rb") as file:
            file.seek(self._offsets[number])
            shard = pickle.load(file)
        return self._fetch(shard) if self._fetch else shard


def _fetched(reference: Any) -> Any:
    # `ray.get` would lend this task's core to another, for which a further process would load the model.
    return reference.future().result()


@lru_cache(maxsize=1)
def _loaded(work: Any) -> Any:
    return pickle.loads(_fetched(work))


def _run_shards(numbers: Any, feeder: Any, work: Any) -> Iterator[Any]:
    """A task, not an actor: one that is lost goes to any other node, where an actor would wait for a free core."""
    import pyarrow as pa

    for number in numbers["item"].tolist():
        shard = _fetched(feeder.shard.remote(number))
        try:
            result = shard if isinstance(shard, Exception) else _loaded(work)(shard)
        except InputError as error:
            result = error
        yield pa.table({"result": pa.array([pickle.dumps(result)], pa.large_binary())})


def map_on_ray(
    work: Callable[[Any], Any],
    shards: Iterable[Any],
    address: str,
    title: str,
    fetch: Callable[[Any], Any] | None = None,
) -> Generator[Any, None, None]:
    """`work` of each shard, in order, by Ray Data. Each worker unpickles `work` once.

    The shards wait in a temporary file. `fetch` runs on this machine, and turns one into what `work` needs.
    """
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        offsets = []
        with (spool := Path(folder) / "shards").open("wb") as file:
            for shard in track(shards, "Making shards"):
                offsets.append(file.tell())
                pickle.dump(shard, file)
        if not offsets:
            return
        ray = cleanup.enter_context(_connected(address, with_data=True))
        cleanup.callback(logging.getLogger("ray.data").setLevel, logging.getLogger("ray.data").level)
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        log.info("%s on Ray: %d shards, %d cores", title, len(offsets), ray.cluster_resources().get("CPU", 0))
        here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
        feeding = ray.remote(num_cpus=0, max_concurrency=_READING_THREADS, label_selector=here)(_Feeder)
        feeder = feeding.remote(str(spool), offsets, fetch, _MOST_ATTEMPTS)
        cleanup.callback(ray.kill, feeder)
        numbers = ray.data.from_items(list(range(len(offsets))), override_num_blocks=len(offsets))
        numbers.context.execution_options.preserve_order = True
        numbers.context.enable_progress_bars = numbers.context.print_on_execution_start = False
        settings = _ONE_THREAD | _NO_GPU | {name: os.environ[name] for name in _COPIED if name in os.environ}
        arguments = (feeder, ray.put(ray.cloudpickle.dumps(work)))
        results = numbers.map_batches(_run_shards, fn_args=arguments, num_cpus=1, runtime_env={"env_vars": settings})
        try:
            for row in track(results.iter_rows(), title, len(offsets)):
                if isinstance(result := pickle.loads(row["result"]), Exception):
                    raise result
                yield result
        except ray.exceptions.RayError as error:
            cause = str(error).strip().splitlines()[-1]
            raise OSError(f"Ray failed ({cause}). Check that each node has this version of cadnn-xai.") from error
