"""What the blood-cell experiments share: the published files, and macro-F1 as scikit-learn computes it."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from common import WORK, flags
from sklearn.metrics import f1_score

import cadnn_xai as cx
from cadnn_xai.data.sources import Parts, Source

CLASS_COLUMN = "label"


def blood_flags(description: str | None, **defaults: Any) -> tuple[argparse.Namespace, Path, Path]:
    """The settings, and apart from them the two folders, which no result records.

    --data holds WBCAtt's tables and, unzipped, the images. --work receives the explainers and checkpoints.
    """
    settings = flags(description, data="data/blood-cells", work=str(WORK / "blood-cells"), **defaults)
    data, work = (Path(vars(settings).pop(name)) for name in ("data", "work"))
    return settings, data, work


def table(data: Path, split: str) -> Path:
    return data / f"pbc_attr_v1_{split}.csv"


def blood_parts(data: Path, work: Path, side: int, resize: str = "bilinear") -> Parts:
    """The official splits, with an ontology drafted from the training table."""
    train, validation, test = (table(data, split) for split in ("train", "val", "test"))
    if not (ontology := work / "blood.ttl").is_file():
        cx.draft_ontology(train, class_column=CLASS_COLUMN, output=ontology)
    options: dict[str, Any] = {"class_column": CLASS_COLUMN, "image_shape": (side, side), "resize": resize}
    return Source(str(train), ontology, validation=validation, test=test, **options).parts()


def macro_f1(concepts: Sequence[str], labels: np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
    """For each attribute, the mean F1 of its values, taking the most probable value as the prediction."""
    headings = np.array([name.partition(": ")[0] for name in concepts])

    def chosen(values: np.ndarray) -> np.ndarray:
        return values.argmax(axis=1) if values.shape[1] > 1 else values[:, 0] >= 0.5

    return {
        heading: float(
            f1_score(
                chosen(labels[:, headings == heading]), chosen(probabilities[:, headings == heading]), average="macro"
            )
        )
        for heading in dict.fromkeys(headings.tolist())
    }
