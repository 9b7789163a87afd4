"""Fit and audit the methods on one split, and write their explainers, exports and report."""

from collections.abc import Sequence

from ..audit.exhibits.content import choose_exhibits
from ..audit.results import Comparison
from ..errors import warn
from ..explainer.explainer import Explainer
from ..io.files import PathLike, staged
from ..io.progress import log
from ..logic.outcome_diagram import TooIntricate
from ..report.page import write_report
from .grid import Trial
from .trials import Bench, Run


def side_by_side(
    bench: Bench,
    output: PathLike,
    methods: Sequence[str],
    seeds: Sequence[int],
    label_budget: int | None,
    title: str,
    force: bool,
) -> Comparison:
    seed = seeds[0]
    study = bench.study(output, {"seed": seed, "label_budget": label_budget}, force)
    runs: dict[str, list[Run]] = {method: [] for method in methods}
    explainers = {}
    for this_seed in seeds:
        # Methods that share a classifier run in a row, so that an interruption seldom has it trained twice.
        trials = [Trial.of(method, label_budget, this_seed) for method in runs]
        for trial in sorted(trials, key=lambda trial: trial.architecture is not None):
            method = trial.method
            run, folder = study.finished(trial.name), study.folder / method
            if run is None or (this_seed == seed and not (folder / "saved_model").is_dir()):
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
        "training_images": len(bench.train),
        "label_budget": label_budget,
        "seeds": list(seeds),
        "methods": {method: [run["audit"] for run in repeats] for method, repeats in runs.items()},
    }
    log.info("Writing the report")
    with staged(study.folder, force=True) as draft:
        seconds = {method: sum(run["seconds"] for run in repeats) / len(repeats) for method, repeats in runs.items()}
        learnt = bench.training_images(Trial.of(methods[0], label_budget, seed))
        exhibits = choose_exhibits(
            results, explainers, bench.test, given=bench.given, train=learnt, **bench.edited.to_test
        )
        write_report(draft, results, exhibits, seconds)
    return results
