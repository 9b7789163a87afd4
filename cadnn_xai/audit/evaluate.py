"""The audit of one explainer: is each concept decodable, aligned and used, and do the justifications hold up?"""

from typing import cast

import numpy as np

from ..causes.sample import Sample
from ..data.dataset import ConceptDataset
from ..data.edits.edit import Edits
from ..data.edits.pairs import Editing
from ..errors import InputError, require_seed
from ..explainer.explainer import Explainer
from ..explainer.provenance import unfitted
from ..io.files import PathLike
from ..io.progress import log
from ..logic.justify.inquiry import TIME_LIMIT
from .checklist import run_checks
from .results import Audit
from .subject import Subject

_MOST_CONTROL_IMAGES = 5_000
FEWEST_IMAGES = 8


def audit_parts(data: ConceptDataset, train: ConceptDataset | None, seed: int) -> tuple[ConceptDataset, ConceptDataset]:
    """The images that controls are fitted on, and those that are scored."""
    if len(data) < FEWEST_IMAGES:
        raise InputError(f"An audit needs at least {FEWEST_IMAGES} images, but there are {len(data)}. Give more.")
    fit, test = data.split(0.5, seed=seed) if train is None else (train, data)
    labelled = ~np.isnan(fit.concept_labels).all(axis=1)
    return (fit.subset(np.flatnonzero(labelled)) if labelled.any() else fit).at_most(_MOST_CONTROL_IMAGES, seed), test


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
    seed: int = 0,
) -> Audit:
    """Audit an explainer on images that it was not fitted on. `docs/audit.md` defines every key of the result.

    `trust` is the answer, and `findings` the grounds for it. Images that it was fitted on are known by their pixels,
    left out, and counted in `left_out`.

    Args:
        train: labelled images to fit the controls on. Without them, half of `data` does that and half is scored.
        control: the same CADNN trained with concept weights of 0, to show what free neurons find by chance.
        edit: an edit of the pictures and what it does to concepts, as `"grey: Red=false"` or an `Edit`, or a list.
        pairs: a table of your own pairs of pictures, with the columns `before`, `after` and `change`.
        reading: by default the explainer's own. `threshold` also lists every justification, as the mapping paper does.
        time_limit: seconds of reasoning for each image.

    >>> import cadnn_xai as cx
    >>> train, test = cx.load_fashion_mnist()
    >>> explainer = cx.fit_cadnn(train, backbone="mlp", epochs=1)
    >>> audit = cx.evaluate(explainer, test.subset(slice(400)))
    >>> audit["images"], audit["class_accuracy"]["low"] > 0.9
    (200, True)
    """
    require_seed(seed)
    if control is not None and "free" not in control.outputs(np.zeros((1, *control.image_shape), np.float32)):
        raise InputError("The control has no free neurons. Give a CADNN trained with a concept weight of 0.")
    rules = explainer.justifier.rules(reading, time_limit=time_limit)
    fresh = unfitted(
        explainer.as_read(data), [fitted.provenance for fitted in (explainer, control) if fitted], FEWEST_IMAGES
    )
    parts = audit_parts(fresh, None if train is None else explainer.as_read(train), seed)
    scored = parts[1].select(classes=explainer.classes, concepts=explainer.concepts)
    editing = Editing(scored, edit, pairs)
    if learnt := editing.leave_out(explainer.provenance.was_fitted_on):
        log.info("Leaving out %s pairs, since they were used in fitting", f"{learnt:,}")
    fit, test = (Sample.of(explainer, part, reading, time_limit) for part in parts)
    log.info("Auditing on %s images", f"{len(test.data):,}")
    left_out = None if explainer.provenance.digests is None else len(data) - len(fresh)
    checked = run_checks(Subject(explainer, fit, test, left_out, seed, control, editing, reading, time_limit))
    return cast(
        Audit, {"fingerprint": explainer.fingerprint, "images": len(test.data), "reading": rules.reading, **checked}
    )
