"""Is there a kind of image on which the model does much worse?"""

import numpy as np

from ...causes.sample import Sample
from ...estimates import mean
from ..findings import DOUBT, NOTE, Finding, counted, finding, with_interval
from ..results import SliceResult
from ..slices.conditions import conditions
from ..slices.search import Slice, find_slices
from ..subject import Outcome, Subject

FEWEST_TO_SLICE = 100
_REMEDY = "Look at these images. If their labels are right, train on more like them."


def _judge(piece: Slice, confirming: np.ndarray, where: str | None, is_foreseen: bool, files: list[str]) -> Finding:
    choosing, tested = (int((piece.members & half).sum()) for half in (~confirming, confirming))
    which = f"where {where}" if where else "that look alike to the network"
    text = (
        f"On {counted(tested, 'image')} {which}, the class is right for {with_interval(piece.accuracy)}, against "
        f"{piece.elsewhere['value']:.1%} elsewhere. That confirms what {choosing:,} others like them suggested."
        f"{' Its scores show that it is unsure of them.' * is_foreseen}"
    )
    return finding(
        "slice",
        NOTE if is_foreseen else DOUBT,
        text,
        _REMEDY,
        piece.accuracy,
        of_class=next(filter(None, (condition.of_class for condition in piece.conditions)), None),
        concept=next(filter(None, (condition.concept for condition in piece.conditions)), None),
        images=files,
    )


def _is_foreseen(piece: Slice, sample: Sample, confirming: np.ndarray) -> bool:
    """Any model errs near the borders between its classes, and its scores say so. A cluster there is no fault."""
    tested = piece.members & confirming
    surprise = mean((sample.confidence - sample.right)[tested], -1, 1, sample.clusters[tested])
    return not piece.conditions and not (surprise and surprise["low"] > 0)


def check_slices(subject: Subject) -> Outcome:
    held, seed = subject.held_out, subject.seed
    sample, rows = held.sample.subset(np.flatnonzero(held.sample.judged)), held.rows[held.sample.judged]
    wrong, confirming = ~sample.right, sample.data.held_rows(0.5, seed)
    by_foresight: dict[bool, list[Slice]] = {False: [], True: []}
    for piece in find_slices(conditions(sample.data), sample.features, wrong, confirming, sample.clusters, seed):
        by_foresight[_is_foreseen(piece, sample, confirming)].append(piece)
    results, findings = list[SliceResult](), []
    for is_foreseen, pieces in by_foresight.items():
        for piece in pieces[: 1 if is_foreseen else None]:
            where = " and ".join(condition.text for condition in piece.conditions) or None
            members = rows[sorted(np.flatnonzero(piece.members), key=lambda row: not wrong[row])].tolist()
            findings.append(_judge(piece, confirming, where, is_foreseen, held.files(members)))
            results.append({"where": where, "accuracy": piece.accuracy, "elsewhere": piece.elsewhere, "rows": members})
    return Outcome({"slices": results}, findings)
