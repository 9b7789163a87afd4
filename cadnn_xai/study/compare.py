"""The four methods on equal terms, on one split or by cross-validation."""

from collections.abc import Iterator
from functools import partial
from numbers import Integral
from typing import Any, Unpack

from ..audit.results import Comparison
from ..data.dataset import ConceptDataset
from ..data.edits.edit import Edits
from ..data.requirements import check_datasets
from ..errors import InputError, require_positive, require_seed
from ..explainer.thresholds import Sensitivities
from ..io.files import PathLike
from ..training.options import TrainingOptions, completed, takes_training_options
from .folds.dealing import as_one
from .folds.study import cross_validation
from .grid import METHODS
from .side_by_side import side_by_side
from .trials import Bench, as_trained_on


def comparisons(
    train: ConceptDataset,
    test: ConceptDataset | None,
    output: PathLike,
    *,
    validation: ConceptDataset | None,
    folds: int | None,
    seeds: int,
    seed: int,
    label_budget: int | None,
    sensitivity: Sensitivities,
    located: bool | None,
    edit: Edits,
    pairs: PathLike | None,
    title: str,
    force: bool,
    **given: Any,
) -> Iterator[Comparison]:
    """`compare`'s result. A cross-validation gives its pooled results first, before the slow checks."""
    require_positive(seeds=seeds, label_budget=label_budget)
    require_seed(seed)
    training, each_seed = completed(given), range(seed, seed + seeds)
    bench_of = partial(Bench, training=training, edit=edit, pairs=pairs, sensitivity=sensitivity or {}, located=located)
    if folds is None:
        if test is None:
            raise InputError("There are no test images. Give some, or cross-validate with folds=5.")
        yield side_by_side(bench_of(train, validation, test), output, METHODS, each_seed, label_budget, title, force)
        return
    if not isinstance(folds, Integral) or folds < 2:
        raise InputError(f"folds must be a whole number from 2 up, but it is {folds!r}.")
    for other in (validation, test):
        check_datasets(train, other)
    data = as_one(as_trained_on(training, [train, *filter(None, (validation, test))]))
    yield from cross_validation(data, output, bench_of, int(folds), each_seed, label_budget, title, force)


@takes_training_options
def compare(
    train: ConceptDataset,
    test: ConceptDataset | None,
    output: PathLike,
    *,
    validation: ConceptDataset | None = None,
    folds: int | None = None,
    seeds: int = 1,
    seed: int = 0,
    label_budget: int | None = None,
    sensitivity: Sensitivities = None,
    located: bool | None = None,
    edit: Edits = None,
    pairs: PathLike | None = None,
    title: str = "your data",
    force: bool = False,
    **training: Unpack[TrainingOptions],
) -> Comparison:
    """Fit and audit `post-hoc`, `cadnn`, `cadnn-faithful` and `graft` alike, and return what `results.json` holds.

    `output` gets that file, `report.html`, and the first seed's explainer for each method, with its `saved_model/`.
    Called again with the same data and settings, it goes on from where it was cut off.

    Args:
        validation: images for choices and calibration. By default a tenth of `train`.
        folds: cross-validate over all the images given, so `test` may be None. If the ontology was drafted with
            `rules=False`, each fold drafts its own rules. The explainers are then the first fold's, in `first-fold/`.
        sensitivity, located: as in `fit_mappings`.
        seeds, seed: how many seeds to repeat it with, and the first.
        label_budget: how many images keep their concept labels.
        edit, pairs: as in `evaluate`. Every method learns from edited training images, and is audited on edited test
            images. A pair goes where its pictures are in the data, and a fifth of the other pairs are for the audit.
        training: the options of `TrainingOptions`.
        title: what the report calls the data.
        force: write into a folder that holds other files, and start afresh.

    >>> import cadnn_xai as cx
    >>> train, test = cx.load_fashion_mnist()
    >>> results = cx.compare(train.subset(slice(500)), test.subset(slice(100)), "out", backbone="mlp", epochs=1)
    >>> list(results["methods"])
    ['post-hoc', 'cadnn', 'cadnn-faithful', 'graft']
    """
    *_, results = comparisons(
        train, test, output, validation=validation, folds=folds, seeds=seeds, seed=seed, label_budget=label_budget,
        sensitivity=sensitivity, located=located, edit=edit, pairs=pairs, title=title, force=force, **training,
    )  # fmt: skip
    return results
