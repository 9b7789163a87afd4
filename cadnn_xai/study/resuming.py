"""A study's folder remembers what it was asked, so that an interrupted run goes on and another one is refused."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..data.dataset import ConceptDataset
from ..errors import InputError
from ..io.files import PathLike, check_destination, write_json
from ..io.storage import batches

_RECORD = "study.json"


def check_resumable(output: PathLike, force: bool) -> Path:
    return check_destination(output, force or (Path(output) / _RECORD).is_file())


def _fingerprint(parts: tuple[ConceptDataset, ...]) -> str:
    digest = hashlib.sha256()
    for data in parts:
        digest.update(repr((data.classes, data.concepts, data.ontology.axiom_texts())).encode())
        for alias in sorted(data.ontology.aliases.items()):
            digest.update(repr(alias).encode())
        for array in (data.class_labels, data.concept_labels, data.images):
            for batch in batches(array, 256):
                digest.update(batch.tobytes())
    return digest.hexdigest()


class Study:
    """Finished runs are kept in `runs/`. With `force`, the study starts afresh."""

    def __init__(
        self, output: PathLike, settings: dict[str, Any], data: tuple[ConceptDataset, ...], force: bool
    ) -> None:
        self.folder = check_resumable(output, force)
        record = json.loads(json.dumps({**settings, "data": _fingerprint(data)}))
        path = self.folder / _RECORD
        if path.is_file() and not force and self._read(path) != record:
            raise InputError(f"{output}: holds a study of other data or settings. Name another folder, or use --force.")
        self._runs = self.folder / "runs"
        if force:
            for stale in self._runs.glob("*.run.json"):
                stale.unlink()
        write_json(path, record)

    @staticmethod
    def _read(path: Path) -> Any:
        try:
            return json.loads(path.read_bytes())
        except (OSError, ValueError):
            return None

    def finished(self, name: str) -> Any:
        return self._read(self._runs / f"{name}.run.json")

    def keep(self, name: str, result: Mapping[str, object]) -> Any:
        """Store a result, and return it as a later run would read it."""
        write_json(self._runs / f"{name}.run.json", result)
        return self.finished(name)
