"""Run the folds, write what they come to, and then give the first fold the slow checks of a whole audit."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from ...audit.findings import DOUBT, not_run
from ...audit.fold_results import CrossValidated, CrossValidation, FoldResult
from ...data.dataset import ConceptDataset
from ...data.fingerprint import fingerprint
from ...drafting.of_data import has_learnt_rules
from ...errors import warn
from ...io.files import PathLike, staged, write_json, write_text
from ...io.progress import log
from ...io.written_tables import guarded, write_table
from ...logic.outcome_diagram import TooIntricate
from ...report.folds import FIRST_FOLD, write_folds_page
from ..folder import Study
from ..grid import METHODS, Trial
from ..side_by_side import side_by_side
from ..trials import Bench
from .dealing import Fold, fold_of, fold_rows
from .pooling import Pooled, beyond_pooling, gaps, with_findings
from .scoring import OF_THE_FIT, REGRESSION, RULES, Arrays, control_arrays, method_arrays

_UNSEARCHED = not_run(
    "The checks of the pictures have not run yet, so nothing rules out a shortcut.",
    "Let it finish, or run the same command again.",
    DOUBT,
)


@dataclass
class _Folds:
    """What the folds have given so far. `arrays` has, for each method or control, a list of folds for each seed."""

    study: Study
    count: int
    methods: list[str] = field(default_factory=lambda: list(METHODS))
    arrays: dict[str, dict[int, list[Arrays]]] = field(default_factory=lambda: defaultdict(lambda: defaultdict(list)))
    results: list[FoldResult] = field(default_factory=list)
    drafts: dict[str, str] = field(default_factory=dict)

    def _leave_out(self, method: str, cause: str) -> None:
        warn(f"{method} is left out. {cause}")
        self.methods.remove(method)

    def _of_method(self, fold: Fold, bench: Bench, method: str, keep_fit: bool) -> Arrays:
        name, trial = f"{fold.name}_{method}", Trial.of(method, None, fold.seed)
        if (arrays := self.study.finished_arrays(name)) is None:
            log.info("== %s, fold %d of %d, seed %d", method, fold.number, self.count, fold.seed)
            with threadpool_limits(1):
                fit = bench.fit(trial, self.study.checkpoints(name))
                arrays = self.study.keep_arrays(name, method_arrays(fit[0], fold))
            if keep_fit:
                bench.fits[trial] = fit
        return arrays

    def run(self, fold: Fold, bench: Bench, keep_fits: bool) -> None:
        if fold.draft and not fold.draft["rules"] and "cadnn-faithful" in self.methods:
            self._leave_out("cadnn-faithful", f"Fold {fold.number} bears out no rule that it could obey.")
        thresholds = {}
        for method in sorted(self.methods, key=lambda method: method.startswith("cadnn")):  # two share a classifier
            try:
                arrays = self._of_method(fold, bench, method, keep_fits)
            except TooIntricate as error:
                self._leave_out(method, str(error))
                continue
            self.arrays[method][fold.seed].append(arrays)
            chosen = zip(fold.test.classes, arrays[f"{OF_THE_FIT}thresholds"].tolist(), strict=True)
            thresholds[method] = {name: threshold for name, threshold in chosen if name in bench.sensitivity}
        for name, arrays in control_arrays(fold).items():
            self.arrays[name][fold.seed].append(arrays)
        result = FoldResult(
            seed=fold.seed, fold=fold.number, images=len(fold.test), thresholds=thresholds, rules=None, checklists=None
        )
        if fold.draft:
            result |= {"rules": fold.draft["rules"], "checklists": fold.draft["checklists"]}
            self.drafts[fold.name] = fold.draft["turtle"]
        self.results.append(result)


def write_predictions(path: Path, pooled: Mapping[str, Sequence[Pooled]], seeds: Sequence[int]) -> None:
    """A row for each image, method and seed."""
    data = next(iter(pooled.values()))[0].data

    def named(holds: np.ndarray) -> str:
        return guarded("|".join(name for name, value in zip(data.classes, holds, strict=True) if value == 1))

    def rows() -> Iterator[list[object]]:
        yield [
            "image",
            "seed",
            "fold",
            "method",
            "label",
            "predicted",
            "status",
            *(f"score of {c}" for c in data.classes),
        ]
        for method, runs in pooled.items():
            for seed, run in zip(seeds, runs, strict=True):
                numbers = run.fold_numbers
                predicted, statuses, chances = (run.arrays[key] for key in ("predicted", "status", "classes"))
                for row, labels in enumerate(data.class_labels):
                    place = [row if data.files is None else guarded(str(data.files[row])), seed, numbers[row], method]
                    answer = [named(labels), named(predicted[row]), statuses[row]]
                    yield [*place, *answer, *(f"{chance:.6g}" for chance in chances[row])]

    write_table(path, rows(), for_excel=True)


def _write_results(folder: Path, results: CrossValidated) -> None:
    with staged(folder, force=True) as draft:
        write_json(draft / "results.json", results)
        write_folds_page(draft, results)


def cross_validation(
    data: ConceptDataset,
    output: PathLike,
    bench_of: Callable[[ConceptDataset, ConceptDataset, ConceptDataset], Bench],
    count: int,
    seeds: Sequence[int],
    label_budget: int | None,
    title: str,
    force: bool,
) -> Iterator[CrossValidated]:
    """The results twice, each time once they are written: as soon as they are pooled, and after the slow checks."""
    rows = {seed: fold_rows(data, count, seed) for seed in seeds}
    if has_learnt_rules(data):
        warn(
            "The ontology's rules were learnt from data. If they saw these images' labels, the folds flatter them. "
            "Leave out --ontology (in Python, draft it with rules=False), and each fold drafts its own."
        )
    folds = (
        fold_of(data, places, seed, number, label_budget)
        for seed in seeds
        for number, places in enumerate(rows[seed], 1)
    )
    first = next(folds)
    first_bench = bench_of(first.train, first.validation, first.test)
    job = {"folds": count, "seed": seeds[0], "label_budget": label_budget, "labels": fingerprint([data])}
    done = _Folds(first_bench.study(output, job, force), count)
    done.run(first, first_bench, keep_fits=True)
    for fold in folds:
        done.run(fold, bench_of(fold.train, fold.validation, fold.test), keep_fits=False)

    log.info("Pooling the folds")
    methods, controls = (
        {name: [Pooled(data, rows[seed], done.arrays[name][seed]) for seed in seeds] for name in names}
        for names in (done.methods, (RULES, REGRESSION))
    )
    audits = {name: [run.audit() for run in runs] for name, runs in methods.items()}
    results: CrossValidated = {
        "title": title,
        "label_budget": label_budget,
        "seeds": list(seeds),
        "methods": {name: [with_findings(audit, [_UNSEARCHED]) for audit in runs] for name, runs in audits.items()},
        "cross_validation": CrossValidation(
            count=count,
            sensitivity=dict(first_bench.sensitivity),
            controls={name: [run.classes() for run in runs] for name, runs in controls.items()},
            differences=gaps(methods | controls),
            folds=done.results,
            is_audited=False,
        ),
    }
    folder = done.study.folder
    with staged(folder, force=True) as draft:
        write_predictions(draft / "predictions.csv", methods, seeds)
        for name, turtle in done.drafts.items():
            (draft / "rules").mkdir(exist_ok=True)
            write_text(draft / "rules" / f"{name}.ttl", turtle)
    _write_results(folder, results)
    yield results

    log.info("Auditing the first fold in full")
    whole = side_by_side(first_bench, folder / FIRST_FOLD, done.methods, seeds[:1], None, f"{title}, first fold", force)
    found = {name: beyond_pooling(audit) for name, (audit,) in whole["methods"].items()}
    results = results | {
        "methods": {name: [with_findings(audit, found[name]) for audit in runs] for name, runs in audits.items()},
        "cross_validation": results["cross_validation"] | {"is_audited": True},
    }
    _write_results(folder, results)
    yield results
