"""Which class labels look wrong: those that the model firmly denies, and those that a copy of the image contradicts?"""

from collections.abc import Iterator

import numpy as np

from ...fitting.clustering import rows_by_value
from ..findings import DOUBT, KEEP_ONE_COPY, NOTE, Finding, Severity, counted, finding
from ..subject import Outcome, Subject
from ..suspect_labels import suspect_labels

_LIKELY = 0.5
_MANY_DENIED, _MANY_CLASHING = 0.05, 0.01
_CORRECT = "Look at each, and correct its label or remove it. The report's queue can record corrections."


def _judge_denied(count: int, total: int, files: list[str]) -> Iterator[Finding]:
    if count:
        text = (
            f"The model firmly denies the label of {counted(count, 'image')} of {total:,}. It may be the label that is "
            "wrong."
        )
        yield finding("label", DOUBT if count >= _MANY_DENIED * total else NOTE, text, _CORRECT, images=files)


def check_labels(subject: Subject) -> Outcome:
    held, schema = subject.held_out, subject.explainer.schema
    odds, labels = schema.class_log_odds(held.sample.outputs["classes"]), held.sample.class_labels
    suspects = suspect_labels(odds, labels, [range(len(schema.classes))] if schema.exclusive else [], labels.size)
    rows = list(dict.fromkeys(int(held.rows[suspect.row]) for suspect in suspects if suspect.chance >= _LIKELY))
    return Outcome({"suspect_labels": rows}, _judge_denied(len(rows), len(labels), held.files(rows)))


def check_clashes(subject: Subject) -> Outcome:
    held, picture = subject.held_out, subject.held_out.copies.picture
    labels, repeated = held.all_labels, np.flatnonzero(np.bincount(picture)[picture] > 1)
    sets = (repeated[rows] for rows in rows_by_value(np.unique(picture[repeated], return_inverse=True)[1], 0))
    clashes = [rows.tolist() for rows in sets if ((labels[rows] == 1).any(0) & (labels[rows] == 0).any(0)).any()]
    rows = [row for clash in clashes for row in clash]
    text = f"{len(rows):,} images are copies of {counted(len(clashes), 'picture')}, and their labels disagree."
    level: Severity = DOUBT if len(rows) >= _MANY_CLASHING * len(picture) else NOTE
    findings = [finding("label", level, text, KEEP_ONE_COPY, images=held.files(rows))] if rows else []
    return Outcome({"clashing_copies": clashes}, findings)
