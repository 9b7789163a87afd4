"""Find the size, pixel scale and way of reading files that a classifier was trained with, by trying them on labels.

A wrong one gives no error by itself, only a worse model. Each is tried on a few images, and the likelier ones on more.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ...data.dataset import ConceptDataset
from ...data.readers.rereading import read_again
from ...errors import InputError, listing
from ...io.progress import log, track
from ...io.storage import batches
from ..batching import batch_size_for
from ..pixel_scales import preprocessings_for
from .agreement import CLEAR, Agreement, Order, lead

_FEW, _MANY = 96, 600
_RUN, _FEWEST_OF_A_CLASS = 8, 12
_SIDES = (16, 24, 28, 32, 48, 64, 96, 128, 150, 160, 180, 192, 224, 256, 299)
_COARSE_SIDES = (32, 64, 128)
_READINGS = ("bilinear", "keras", "load_img", "antialiased", "crop")
_COMMON_SCALES, _FINALISTS = 5, 3
# To overrule a user or a model's own scaling, a rival must gain this much accuracy, and end this far above chance.
_REFUTING_GAIN, _WELL_ABOVE_CHANCE = 0.05, 0.2
_CLEAR_LOSS_SHARE, _CLEAR_LOSS_GAIN = 0.85, 0.01
# Reversed channels can look just like classes in another order, as when red and blue things trade places. So a
# convention counts for less if it needs an order in which the expected one keeps only this share of its accuracy.
_EXPECTED_SHARES, _DISCOUNTS = (0.5, 0.75), (0.8, 1.0)
_MATCHING_STATISTICS = 0.05
_TOLERATED_DISAGREEMENT = 0.02


class Convention(NamedTuple):
    preprocessing: str
    image_shape: tuple[int, ...]
    resize: str

    def flag(self, aspect: str) -> str:
        """How the command line states one of the three."""
        if aspect == "image_shape":
            return "--image-size {}x{}".format(*self.image_shape)
        return f"--{aspect} {getattr(self, aspect)}"


def _sampled_rows(labels: np.ndarray) -> np.ndarray:
    """As many of each class, in short runs, so that even the first rows show some classes several times."""
    rows = np.random.default_rng(0).permutation(len(labels))
    if (labelled := ~np.isnan(labels[rows]).all(axis=1)).any():
        rows = rows[labelled]
    rarity = (labels[rows] == 1) / np.maximum((labels == 1).sum(axis=0), 1)
    kinds = np.where(rarity.any(axis=1), rarity.argmax(axis=1), -1)
    ranks = np.empty(len(rows), int)
    for kind in (distinct := np.unique(kinds)):
        ranks[kinds == kind] = np.arange((kinds == kind).sum())
    order = np.lexsort([kinds, ranks // _RUN])
    return np.asarray(rows[order][ranks[order] < max(_FEWEST_OF_A_CLASS, _MANY // len(distinct))])


class _Result(NamedTuple):
    """`credit` and `loss` have a value for each image."""

    agreement: Agreement
    order: Order
    credit: np.ndarray
    loss: np.ndarray

    @property
    def accuracy(self) -> float:
        return float(self.credit.sum())

    def is_more_accurate(self, other: "_Result") -> bool:
        return lead(self.credit, other.credit) > CLEAR

    def fits_better(self, other: "_Result") -> bool:
        most = min(_CLEAR_LOSS_SHARE * other.loss.sum(), other.loss.sum() - _CLEAR_LOSS_GAIN)
        return self.loss.sum() < most and lead(other.loss, self.loss) > CLEAR

    def refutes(self, other: "_Result") -> bool:
        least = max(other.accuracy + _REFUTING_GAIN, self.agreement.chance + _WELL_ABOVE_CHANCE)
        return self.accuracy >= least and self.is_more_accurate(other) and not self.agreement.is_hesitant


class Trials:
    """`run` is `Unopened.scores`.

    `expected` has the order of the classes that the user stated, or else the usual ones.
    """

    def __init__(
        self, run: Callable[[np.ndarray, str], np.ndarray | None], data: ConceptDataset, expected: Sequence[Order]
    ) -> None:
        self._expected = expected
        self._run, self._data, self._rows = run, data, _sampled_rows(data.class_labels)
        self.labels = data.class_labels[self._rows]
        self.images, self.scores, self._result = cache(self._read), cache(self._score), cache(self._judge)
        self.takes = cache(lambda shape: run(np.zeros((1, *shape), np.uint8), "none") is not None)

    def _read(self, image_shape: tuple[int, ...], resize: str, count: int) -> np.ndarray:
        data, rows = self._data, self._rows[:count]
        if (image_shape, resize) == (data.images.shape[1:], data.resize):
            return np.asarray(data.images[rows])
        return np.asarray(read_again(data, image_shape, resize, rows).images)

    def _score(self, convention: Convention, count: int) -> np.ndarray | None:
        if not self.takes(convention.image_shape):
            return None
        images = self.images(convention.image_shape, convention.resize, count)
        parts = batches(images, batch_size_for(convention.image_shape))
        results = [self._run(part, convention.preprocessing) for part in parts]
        if len(given := [result for result in results if result is not None]) < len(results):
            raise InputError("The model takes one image, but fails on several. Export it for a batch of exactly one.")
        scores = np.concatenate(given)
        return scores if np.isfinite(scores).all() else None

    def _judge(self, convention: Convention, count: int) -> _Result | None:
        if (scores := self.scores(convention, min(count, len(self._rows)))) is None:
            return None
        agreement = Agreement(scores, self.labels[:count])
        order = agreement.best_order(expected := agreement.nearest(self._expected))
        credit = agreement.credit(order)
        discount = np.interp(agreement.credit(expected).sum() / (credit.sum() + 1e-12), _EXPECTED_SHARES, _DISCOUNTS)
        return _Result(agreement, order, discount * credit, agreement.loss(order) + (1 - discount) / len(credit))

    def _results(self, options: Sequence[Convention], count: int) -> dict[Convention, _Result]:
        tried = ((option, self._result(option, count)) for option in track(options, "Trying the model's inputs"))
        return {option: result for option, result in tried if result}

    def _best(self, options: Sequence[Convention], count: int) -> list[Convention]:
        results = self._results(list(dict.fromkeys(options)), count)
        return sorted(results, key=lambda option: results[option].loss.sum())

    def _challenged(self, current: Convention, aspect: str, values: Sequence[object], standing: str) -> Convention:
        """`current` or the best rival. Its `standing` is `stated`, `likely` or `guessed`."""
        held = self._result(current, _MANY)
        if held and standing != "guessed" and held.accuracy > 1 - _REFUTING_GAIN:
            return current
        ranked = self._best([current, *(current._replace(**{aspect: value}) for value in values)], _FEW)  # type: ignore[arg-type]
        ahead = ranked[: ranked.index(current)] if current in ranked else ranked
        rival = next(iter(self._best(ahead[:_FINALISTS], _MANY)), None)
        if rival is None or (result := self._result(rival, _MANY)) is None:
            return current
        if held is None:
            return current if standing == "stated" else rival
        if standing == "guessed":
            return rival if result.is_more_accurate(held) or result.fits_better(held) else current
        if not result.refutes(held):
            return current
        if standing == "stated":
            before, after = (tried.agreement.credit(result.order).sum() for tried in (held, result))
            raise InputError(
                f"The labels refute {current.flag(aspect)}: the model gets {before:.0%} of the classes right "
                f"with it, and {after:.0%} with {rival.flag(aspect)}. Give that, or leave the option out."
            )
        return rival

    def _with_likely_scale(self, current: Convention, shapes: Sequence[tuple[int, ...]] = ()) -> Convention:
        """A model may do badly at every size, or with every reading, until its scale is roughly right."""
        options = [current._replace(preprocessing=name) for name in preprocessings_for(current.image_shape[2])]
        options += [option._replace(image_shape=shape) for shape in shapes for option in options[:_COMMON_SCALES]]
        return current._replace(preprocessing=[*self._best([current, *options], _FEW), current][0].preprocessing)

    def size(self, current: Convention, stated: bool) -> Convention:
        """For a model that takes any."""
        channels = current.image_shape[2]
        probe = self._with_likely_scale(current, [(side, side, channels) for side in _COARSE_SIDES])
        sizes = [(side, side, channels) for side in _SIDES]
        chosen = self._challenged(probe, "image_shape", sizes, "stated" if stated else "guessed")
        return current._replace(image_shape=chosen.image_shape)

    def reading(self, current: Convention, stated: bool) -> Convention:
        def pixels(resize: str) -> np.ndarray:
            return self.images(current.image_shape, resize, min(_FEW, len(self._rows)))

        if not (others := [name for name in _READINGS if not np.array_equal(pixels(name), pixels(current.resize))]):
            return current
        chosen = self._challenged(self._with_likely_scale(current), "resize", others, "stated" if stated else "guessed")
        return current._replace(resize=chosen.resize)

    def order_in_rgb(self, current: Convention, misfit: Callable[[Convention], float]) -> Order | None:
        """For reversed channels, another order of the classes in which plain ones fit as well, if there is one."""
        plain = current._replace(preprocessing=current.preprocessing.removesuffix("bgr").rstrip("-") or "none")
        reversed_, rival = (self._result(option, _MANY) for option in (current, plain))
        if not (reversed_ and rival) or rival.agreement.corrected(reversed_.order) == reversed_.order:
            return None
        if lead(reversed_.credit, rival.agreement.credit(rival.order)) > CLEAR:
            return None
        return None if misfit(current) < min(_MATCHING_STATISTICS, misfit(plain) / 2) else rival.order

    def checked_scale(self, current: Convention, stated: bool) -> Convention:
        """For a scale that the user stated, or that the model's first layers suggest."""
        scales = preprocessings_for(current.image_shape[2])
        return self._challenged(current, "preprocessing", scales, "stated" if stated else "likely")

    def scale(self, current: Convention, misfit: Callable[[Convention], float]) -> Convention:
        """With nothing to go by. `misfit` says how far the model's own statistics are from those that it then sees."""
        options = [current._replace(preprocessing=name) for name in preprocessings_for(current.image_shape[2])]
        for count in (_FEW, _MANY):
            if not (results := self._results(options, count)):
                return current
            leader = max(results.values(), key=lambda result: result.accuracy)
            options = [option for option, result in results.items() if not leader.is_more_accurate(result)]
        if not leader.agreement.beats_chance(leader.order):
            raise InputError(
                "The class labels cannot tell which pixel scale the model needs: on no known one does it do clearly "
                "better than chance. Check that the labels are this model's classes, or state the scale with "
                f"--preprocessing: {listing(preprocessings_for(3))}."
            )
        # A network of ReLUs can rank the classes alike on several scales, so the rest goes by finer signs.
        misfits = {option: misfit(option) for option in options} if options[1:] else {}
        if misfits and (least := min(misfits.values())) < _MATCHING_STATISTICS:
            options = [option for option in options if misfits[option] <= 2 * least + 1e-3]
        extreme = [o for o in options if results[o].agreement.is_hesitant or results[o].agreement.is_saturated]
        options = [option for option in options if option not in extreme] or options
        options = [option for option in options if not any(results[o].fits_better(results[option]) for o in options)]
        return self._commonest(options, results)

    def _commonest(self, options: Sequence[Convention], results: dict[Convention, _Result]) -> Convention:
        """The first of scales that fit alike, provided that the choice hardly changes the predictions."""
        predicted = [results[option].agreement.odds[:, list(results[option].order)] > 0 for option in options]
        names = " or ".join(option.preprocessing for option in options)
        if any((other != predicted[0]).any(axis=1).mean() > _TOLERATED_DISAGREEMENT for other in predicted):
            raise InputError(
                f"The class labels cannot tell which pixel scale the model needs: {names} fit them alike, but give "
                "different predictions. State its own as --preprocessing, or give more images."
            )
        if options[1:]:
            log.info("The model gives the same classes with --preprocessing %s. Taking the commonest", names)
        return options[0]
