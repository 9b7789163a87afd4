"""Save a training run as it goes, so that one that is cut off goes on, and ends as if it had not been."""

import hashlib
import json
import time
import zipfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import keras
import numpy as np

from ..errors import warn
from ..io.files import drafted

History = list[dict[str, float]]
SECONDS_BETWEEN_SAVES = 60


@dataclass
class Position:
    """The finished epochs, and how far the next has come. `random` is the state of the generator of batches."""

    history: History = field(default_factory=list)
    step: int = 0
    loss: float = 0.0
    seconds: float = 0.0
    order: list[list[int]] = field(default_factory=list)
    random: Any = None


@dataclass
class Checkpoint:
    _path: Path
    _variables: Sequence[keras.Variable]
    _saved_at: float

    @classmethod
    def of(cls, folder: Path, task: object, model: keras.Model) -> Self:
        """A file named by the model's starting weights and by `task`, so that no other run reads or replaces it."""
        digest = hashlib.sha256(repr(task).encode())
        for variable in model.variables:
            digest.update(variable.numpy().tobytes())
        return cls(folder / f"{digest.hexdigest()[:24]}.npz", model.variables, time.monotonic())

    def of_stage(self, stage: int) -> Self:
        """Each stage of a procedure has optimizers of its own, and so a file of its own."""
        return replace(self, _path=self._path.with_stem(f"{self._path.stem}-{stage}"))

    def restore(self, optimizer_variables: Sequence[keras.Variable]) -> Position | None:
        variables = [*self._variables, *optimizer_variables]
        if not self._path.is_file():
            return None
        try:
            with self._path.open("rb") as file, np.load(file) as saved:
                values = [saved[f"arr_{index}"] for index in range(len(variables))]
                position = Position(**json.loads(saved["position"].item()))
        except (zipfile.BadZipFile, EOFError, KeyError, TypeError, ValueError):
            warn(f"{self._path} is damaged, so training starts afresh.")
            return None
        for variable, value in zip(variables, values, strict=True):
            variable.assign(value)
        return position

    def keep(self, optimizer_variables: Sequence[keras.Variable], position: Position, finished: bool = False) -> None:
        """Save if a minute has passed. The end is saved too, unless the whole run was shorter than that."""
        if time.monotonic() - self._saved_at < SECONDS_BETWEEN_SAVES and not (finished and self._path.is_file()):
            return
        values = [variable.numpy() for variable in (*self._variables, *optimizer_variables)]
        with drafted(self._path) as draft, draft.open("wb") as file:
            np.savez(file, *values, position=json.dumps(asdict(position)).encode())
        self._saved_at = time.monotonic()
