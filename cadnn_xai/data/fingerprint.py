"""Tell whether work that was cut off was done on the same data."""

import hashlib
from collections.abc import Iterable

from ..io.storage import batches
from .dataset import ConceptDataset


def fingerprint(parts: Iterable[ConceptDataset | None]) -> str:
    digest = hashlib.sha256()
    for data in filter(None, parts):
        digest.update(repr((data.classes, data.concepts, data.ontology.axiom_texts())).encode())
        for alias in sorted(data.ontology.aliases.items()):
            digest.update(repr(alias).encode())
        if data.group is not None:
            digest.update(repr(data.group.tolist()).encode())
        for array in (data.class_labels, data.concept_labels, data.images):
            for batch in batches(array, 256):
                digest.update(batch.tobytes())
    return digest.hexdigest()
