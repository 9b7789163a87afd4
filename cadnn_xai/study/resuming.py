"""A study's folder remembers what it was asked, so that an interrupted run goes on and another one is refused."""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..data.dataset import ConceptDataset
from ..data.fingerprint import fingerprint
from ..errors import InputError
from ..io.files import PathLike, check_destination, write_json

_RECORD = "study.json"


def check_resumable(output: PathLike, force: bool) -> Path:
    return check_destination(output, force or (Path(output) / _RECORD).is_file())


class Study:
    """`runs/` keeps finished runs, and the checkpoints of others. With `force`, the study starts afresh."""

    def __init__(
        self, output: PathLike, settings: dict[str, Any], data: Sequence[ConceptDataset | None], force: bool
    ) -> None:
        self.folder = check_resumable(output, force)
        record = json.loads(json.dumps({**settings, "data": fingerprint(data)}))
        path = self.folder / _RECORD
        if path.is_file() and not force and self._read(path) != record:
            raise InputError(
                f"{output}: holds a study of other data or settings, or from an earlier version. Name another folder, "
                "or use --force."
            )
        self._runs = self.folder / "runs"
        if force:
            for stale in self._runs.glob("*.run.json"):
                stale.unlink()
            for stale in self._runs.glob("*.checkpoints"):
                shutil.rmtree(stale)
        write_json(path, record)

    @staticmethod
    def _read(path: Path) -> Any:
        try:
            return json.loads(path.read_bytes())
        except (OSError, ValueError):
            return None

    def finished(self, name: str) -> Any:
        return self._read(self._runs / f"{name}.run.json")

    def checkpoints(self, name: str) -> Path:
        return self._runs / f"{name}.checkpoints"

    def keep(self, name: str, result: Mapping[str, object]) -> Any:
        """Store a result, and return it as a later run would read it."""
        write_json(self._runs / f"{name}.run.json", result)
        if "error" not in result:
            shutil.rmtree(self.checkpoints(name), ignore_errors=True)
        return self.finished(name)
