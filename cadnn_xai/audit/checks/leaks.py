"""Do the test images repeat the training images? A score on those shows memory as much as skill."""

from collections.abc import Iterator

import numpy as np

from ...estimates import share
from ..findings import DOUBT, LOOK_FIRST, NOTE, Finding, Severity, counted, finding, with_interval
from ..held_out import HeldOut
from ..results import Leaks
from ..subject import Outcome, Subject

_SOME, _MANY = 0.01, 0.1
# Of the sure links between frames that a random split would cut. Fewer are look-alikes, in a split made by object.
_LEAST_CUT, _FEWEST_CUT = 0.25, 5
_REMEDY = "Split the images again, with all those of one object on one side, and train again."


def _cut_links(held: HeldOut) -> np.ndarray:
    """The sure links from a test frame to a training frame, if they are too many to be mistakes."""
    links, tested, total = held.copies.sure_frames, len(held.data), len(held.all_labels)
    cut, at_random = links[(links[:, 0] < tested) & (links[:, 1] >= tested)], tested / total * (1 - tested / total)
    return cut if len(cut) >= max(_FEWEST_CUT, _LEAST_CUT * at_random * len(links)) else cut[:0]


def _originals(kinds: np.ndarray, tested: int) -> np.ndarray:
    """For each test image, the row of a training image of its kind, or -1."""
    codes = np.unique(kinds, return_inverse=True)[1]
    in_training = np.full(len(codes), -1)
    in_training[codes[tested:]] = np.arange(tested, len(codes))
    return in_training[codes[:tested]]


def _sources(held: HeldOut) -> dict[str, np.ndarray]:
    """By what a test image has in training, surest first."""
    tested, sources = len(held.data), {"a copy": _originals(held.copies.picture, len(held.data))}
    if held.training is not None and held.data.group is not None and held.training.group is not None:
        sources["another image of its group"] = _originals(np.append(held.data.group, held.training.group), tested)
    if len(cut := _cut_links(held)):
        sources["what seems another frame of its object"] = frames = _originals(held.copies.subject, tested)
        frames[cut[:, 0]] = cut[:, 1]
    return sources


def check_leaks(subject: Subject) -> Outcome:
    held, sample = subject.held_out, subject.held_out.sample
    originals, causes = np.full(len(held.data), -1), []
    for cause, rows in _sources(held).items():
        if (further := (originals < 0) & (rows >= 0)).any():
            originals[further] = rows[further]
            causes.append(cause)
    leaked, clusters = (originals >= 0)[held.rows][sample.judged], sample.clusters[sample.judged]
    leaks: Leaks = {
        "pairs": [[row, int(originals[row])] for row in np.flatnonzero(originals >= 0).tolist()],
        "accuracy": share(sample.right[leaked], clusters[leaked]),
        "accuracy_without": share(sample.right[~leaked], clusters[~leaked]),
    }
    return Outcome({"leaks": leaks}, _judge(leaks, held, causes, float(leaked.mean())))


def _judge(leaks: Leaks, held: HeldOut, causes: list[str], scored_share: float) -> Iterator[Finding]:
    if not (rows := [row for row, _ in leaks["pairs"]]):
        return
    text = f"For {len(rows):,} of the {len(held.data):,} test images, the training images hold {', or '.join(causes)}. "
    if not (without := leaks["accuracy_without"]):
        text += "No others are left to score."
    else:
        against = f", against {leaks['accuracy']['value']:.1%} on them" if leaks["accuracy"] else ""
        text += f"Without them, the class is right for {with_interval(without)}{against}."
    level: Severity = LOOK_FIRST if scored_share >= _MANY else DOUBT if scored_share >= _SOME else NOTE
    yield finding("leak", level, text, _REMEDY, without, images=held.files(rows))


def check_repeats(subject: Subject) -> Outcome:
    """Among the scored images themselves, where no groups were given."""
    held = subject.held_out
    clusters = held.sample.clusters
    rows = held.rows[np.bincount(clusters)[clusters] > 1].tolist()
    if held.data.group is not None or not rows:
        return Outcome({})
    sets = counted(int((np.bincount(clusters) > 1).sum()), "set")
    text = (
        f"{len(rows):,} scored images fall into {sets} of copies or frames. Each set counts as one in every interval."
    )
    remedy = "Keep each set on one side of any split. If you know which images belong together, give `--group`."
    return Outcome({}, [finding("copies", NOTE, text, remedy, images=held.files(rows))])
