"""The four methods side by side, with their explainers, exports and report."""

from typing import Unpack

from ..audit.exhibits.review import choose_exhibits
from ..audit.results import Comparison
from ..data.dataset import ConceptDataset
from ..data.edits.edit import Edits
from ..errors import require_positive, require_seed, warn
from ..explainer.explainer import Explainer
from ..io.files import PathLike, staged
from ..io.progress import log
from ..logic.outcome_diagram import TooIntricate
from ..report.page import write_report
from ..training.options import TrainingOptions, takes_training_options
from .grid import METHODS, Trial
from .trials import Bench, Run


@takes_training_options
def compare(
    train: ConceptDataset,
    test: ConceptDataset,
    output: PathLike,
    *,
    validation: ConceptDataset | None = None,
    seeds: int = 1,
    seed: int = 0,
    label_budget: int | None = None,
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
    require_positive(seeds=seeds, label_budget=label_budget)
    require_seed(seed)
    bench = Bench(train, validation, test, training, edit, pairs)
    study = bench.study(output, {"seed": seed, "label_budget": label_budget}, force)
    runs: dict[str, list[Run]] = {method: [] for method in METHODS}
    explainers = {}
    for this_seed in range(seed, seed + seeds):
        # Methods that share a classifier run in a row, so that an interruption seldom has it trained twice.
        trials = [Trial.of(method, label_budget, this_seed) for method in runs]
        for trial in sorted(trials, key=lambda trial: trial.architecture is not None):
            method = trial.method
            run, folder = study.finished(trial.name), study.folder / method
            # A run that an earlier release audited lacks findings that the report shows.
            if (
                run is None
                or "slices" not in run["audit"]
                or (this_seed == seed and not (folder / "saved_model").is_dir())
            ):
                log.info("== %s, seed %d", method, this_seed)
                try:
                    explainer, run = bench.run(trial, study.checkpoints(trial.name))
                except TooIntricate as error:
                    warn(f"The graft is left out. {error}")
                    del runs[method]
                    continue
                if this_seed == seed:
                    with staged(folder, force=True) as draft:
                        explainer.save(draft)
                        explainer.export(draft / "saved_model")
                    explainers[method] = explainer
                run = study.keep(trial.name, run)
            else:
                log.info("== %s, seed %d: finished earlier", method, this_seed)
                if this_seed == seed:
                    explainers[method] = Explainer.load(folder)
            runs[method].append(run)
    results: Comparison = {
        "title": title,
        "training_images": len(train),
        "label_budget": label_budget,
        "seeds": list(range(seed, seed + seeds)),
        "methods": {method: [run["audit"] for run in repeats] for method, repeats in runs.items()},
    }
    log.info("Writing the report")
    with staged(study.folder, force=True) as draft:
        seconds = {method: sum(run["seconds"] for run in repeats) / len(repeats) for method, repeats in runs.items()}
        learnt = bench.training_images(Trial.of(METHODS[0], label_budget, seed))
        exhibits = choose_exhibits(
            results, explainers, bench.test, given=bench.given, train=learnt, **bench.edited.to_test
        )
        write_report(draft, results, exhibits, seconds)
    return results
