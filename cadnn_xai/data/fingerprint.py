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
        if data.marked is not None:
            digest.update(repr((data.concept_parts, data.masks)).encode())
            for row, image in enumerate(data.marked):
                for mark in image.drawing.marks if image else ():
                    digest.update(repr((row, mark.names, mark.kind, list(mark.coordinates))).encode())
                    digest.update(mark.picture().tobytes() if mark.picture else b"")
        for array in (data.class_labels, data.concept_labels, data.images):
            for batch in batches(array, 256):
                digest.update(batch.tobytes())
    return digest.hexdigest()
