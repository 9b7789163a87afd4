"""A folder that remembers its job, so that a run that was cut off goes on, and another job is refused."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ..errors import InputError, listing
from .files import PathLike, check_destination, write_json


def stored_json(path: Path) -> Any:
    """What an earlier run wrote, or None if it is missing or damaged."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


class JobFolder:
    """The file `record` in `output` describes the job. A folder that holds other files and no record needs `force`."""

    def __init__(self, output: PathLike, record: str, force: bool) -> None:
        self.path = check_destination(output, force or (Path(output) / record).is_file())
        self._record, self._force = self.path / record, force

    def earlier(self) -> dict[str, Any] | None:
        """The job that the folder remembers. It is empty if the record is damaged, and None without one."""
        if not self._record.is_file():
            return None
        job = stored_json(self._record)
        return job if isinstance(job, dict) else {}

    def begin(
        self, job: Mapping[str, Any], earlier: Mapping[str, Any] | None, holding: str, discard: Callable[[], None]
    ) -> None:
        """Record `job`, if the `earlier` one is the same or None. With `force`, `discard` the earlier work instead.

        `holding` says what the folder holds, in the refusal.
        """
        job = json.loads(json.dumps(job, default=float))  # as it will be read back
        if self._force:
            discard()
        elif earlier is not None and (other := [key for key in {**earlier, **job} if earlier.get(key) != job.get(key)]):
            raise InputError(
                f"{self.path}: holds {holding} made with another {listing(other)}; see {self._record.name}. Run it as "
                "before, name another folder, or start afresh with --force (force=True in Python)."
            )
        write_json(self._record, job)
