"""A study's folder, which keeps finished runs and the checkpoints of the others."""

import shutil
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..io.files import PathLike, drafted, write_json
from ..io.resuming import JobFolder, stored_json


def study_folder(output: PathLike, force: bool) -> JobFolder:
    return JobFolder(output, "study.json", force)


class Study:
    """It goes on from the runs in `output` if `job` is the same. With `force`, it starts afresh."""

    def __init__(self, output: PathLike, job: Mapping[str, Any], force: bool) -> None:
        folder = study_folder(output, force)
        self.folder, self._runs = folder.path, folder.path / "runs"
        folder.begin(job, folder.earlier(), "a study that was", self._discard_runs)

    def _discard_runs(self) -> None:
        for stale in [*self._runs.glob("*.run.json"), *self._runs.glob("*.run.npz")]:
            stale.unlink()
        for stale in self._runs.glob("*.checkpoints"):
            shutil.rmtree(stale)

    def finished(self, name: str) -> Any:
        return stored_json(self._runs / f"{name}.run.json")

    def checkpoints(self, name: str) -> Path:
        return self._runs / f"{name}.checkpoints"

    def keep(self, name: str, result: Mapping[str, object]) -> Any:
        """Store a result, and return it as a later run would read it."""
        write_json(self._runs / f"{name}.run.json", result)
        if "error" not in result:
            shutil.rmtree(self.checkpoints(name), ignore_errors=True)
        return self.finished(name)

    def finished_arrays(self, name: str) -> dict[str, np.ndarray] | None:
        try:
            with np.load(self._runs / f"{name}.run.npz", allow_pickle=False) as stored:
                return dict(stored)
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            return None

    def keep_arrays(self, name: str, arrays: dict[str, Any]) -> dict[str, np.ndarray]:
        with drafted(self._runs / f"{name}.run.npz") as draft, draft.open("wb") as file:
            np.savez(file, **arrays)
        shutil.rmtree(self.checkpoints(name), ignore_errors=True)
        return arrays
