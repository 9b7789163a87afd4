"""The audit of one explainer: is each concept decodable, aligned and used, and do the justifications hold up?"""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from ..causes.sample import Sample
from ..data.copies.search import find_copies
from ..data.dataset import ConceptDataset
from ..data.edits.edit import Edits
from ..data.edits.pairs import Editing
from ..data.partly_labelled import has_labels, without_lopsided_labels
from ..errors import InputError, require_choice, require_seed
from ..explainer.explainer import Explainer
from ..explainer.provenance import Provenance, unfitted_rows
from ..io.files import PathLike
from ..io.progress import log
from ..logic.justify.inquiry import TIME_LIMIT
from .checklist import FOR_EXPLAINERS, TRAINING_IMAGES, run_checks
from .findings import FAILED, LEVELS, NOTE, Severity, any_as_bad
from .held_out import HeldOut
from .results import Audit
from .subject import Subject

_MOST_CONTROL_IMAGES = 5_000
FEWEST_IMAGES = 8


def _control_rows(data: ConceptDataset, rows: np.ndarray, seed: int) -> np.ndarray:
    labelled = rows[has_labels(data)[rows]]
    rows = labelled if len(labelled) else rows
    return np.asarray(rows[data.subset(rows).rows_at_most(_MOST_CONTROL_IMAGES, seed)])


def _halves(data: ConceptDataset, seed: int) -> tuple[np.ndarray, np.ndarray]:
    held = data.held_rows(0.5, seed)
    return _control_rows(data, np.flatnonzero(~held), seed), np.flatnonzero(held)


def control_images(train: ConceptDataset, seed: int) -> ConceptDataset:
    """The training images that controls are fitted on."""
    return train.subset(_control_rows(train, np.arange(len(train)), seed))


def with_shared_copies(test: ConceptDataset, train: ConceptDataset) -> list[ConceptDataset]:
    """Both, knowing their near copies from the one search that also finds leaks."""
    parts = [test, train]
    if all(part.group is not None or part.copy_group is not None for part in parts):
        return parts
    labels = np.vstack([test.class_labels, train.labels(test.classes)])
    groups = np.split(find_copies([test.images, train.images], labels).subject, [len(test)])
    return [part.replaced(copy_group=group) for part, group in zip(parts, groups, strict=True)]


def subject_of(
    explainer: Explainer,
    data: ConceptDataset,
    train: ConceptDataset | None,
    *,
    also_fitted: Sequence[Provenance] = (),
    control: Explainer | None = None,
    edit: Edits = None,
    pairs: PathLike | None = None,
    reading: str | None = None,
    time_limit: float = TIME_LIMIT,
    seed: int = 0,
) -> Subject:
    """As for `evaluate`. The images of `also_fitted` are left out too, so that several audits score the same ones."""
    require_seed(seed)
    if control is not None and "free" not in control.outputs(np.zeros((1, *control.image_shape), np.float32)):
        raise InputError("The control has no free neurons. Give a CADNN trained with a concept weight of 0.")
    explainer.justifier.rules(reading, time_limit=time_limit)  # which refuses a wrong one
    data = without_lopsided_labels(explainer.as_read(data), seed)
    provenances = [*(fitted.provenance for fitted in (explainer, control) if fitted), *also_fitted]
    rows = unfitted_rows(data, provenances, FEWEST_IMAGES)
    editing = Editing(data.select(classes=explainer.classes, concepts=explainer.concepts), edit, pairs)
    if learnt := editing.leave_out(explainer.provenance.was_fitted_on):
        log.info("Leaving out %s pairs, since they were used in fitting", f"{learnt:,}")
    if len(data) < FEWEST_IMAGES:
        raise InputError(f"An audit needs at least {FEWEST_IMAGES} images, but there are {len(data)}. Give more.")
    log.info("Auditing on %s images", f"{len(rows):,}")
    if train is not None:
        train = without_lopsided_labels(explainer.as_read(train), seed)
        for part in (data, train):
            explainer.pixels(part.images)  # which refuses another shape
        data, train = with_shared_copies(data, train)
    fresh = (data if len(rows) == len(data) else data.subset(rows)).knowing_copies()
    whole = Sample.of(explainer, fresh, reading, time_limit)
    if train is None:
        fit, test = map(whole.subset, _halves(fresh, seed))
    else:
        fit, test = Sample.of(explainer, control_images(train, seed), reading, time_limit), whole
    left_out = None if explainer.provenance.digests is None else len(data) - len(rows)
    given = HeldOut(data, rows, whole, train)
    return Subject(explainer, fit, test, left_out, seed, control, editing, reading, time_limit, given)


def audit_of(subject: Subject) -> Audit:
    waived = (*FOR_EXPLAINERS, TRAINING_IMAGES) if subject.is_plain else ()  # `novelty` tells of the last
    explainer, checked = subject.explainer, run_checks(subject, waived)
    reading = explainer.justifier.rules(subject.reading).reading
    return cast(
        Audit, {"fingerprint": explainer.fingerprint, "images": len(subject.scored.data), "reading": reading, **checked}
    )


def evaluate(
    explainer: Explainer,
    data: ConceptDataset,
    *,
    train: ConceptDataset | None = None,
    control: Explainer | None = None,
    edit: Edits = None,
    pairs: PathLike | None = None,
    reading: str | None = None,
    time_limit: float = TIME_LIMIT,
    fail_on: Severity | None = None,
    seed: int = 0,
) -> Audit:
    """Audit an explainer on images that it was not fitted on. `docs/json.md` defines every key of the result.

    `trust` is the answer, and `findings` the grounds for it. Images that it was fitted on are known by their pixels,
    left out, and counted in `left_out`.

    Args:
        train: the training images. Controls are fitted on them, and copies of them in `data` are reported. Without
            them, half of `data` fits the controls and half is scored.
        control: the same CADNN trained with concept weights of 0, to show what free neurons find by chance.
        edit: an edit of the pictures and what it does to concepts, as `"grey: Red=false"` or an `Edit`, or a list.
        pairs: a table of your own pairs of pictures, with the columns `before`, `after` and `change`.
        reading: by default the explainer's own. `threshold` also lists every justification, as the mapping paper does.
        time_limit: seconds of reasoning for each image.
        fail_on: raise `SystemExit(3)` if a finding has this level or a worse one.

    >>> import cadnn_xai as cx
    >>> train, test = cx.load_fashion_mnist()
    >>> explainer = cx.fit_cadnn(train, backbone="mlp", epochs=1)
    >>> audit = cx.evaluate(explainer, test.subset(slice(400)))
    >>> audit["images"], audit["class_accuracy"]["low"] > 0.9
    (200, True)
    """
    require_choice("level", fail_on or NOTE, LEVELS)
    options: dict[str, Any] = {"edit": edit, "pairs": pairs, "reading": reading, "time_limit": time_limit}
    audit = audit_of(subject_of(explainer, data, train, control=control, seed=seed, **options))
    if any_as_bad(audit["findings"], fail_on):
        raise SystemExit(FAILED)
    return audit
