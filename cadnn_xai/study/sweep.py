"""A grid of trials, run here or on Ray, that ends in one table and one figure."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypedDict, cast

from ..audit.results import Audit
from ..cadnn.architectures import ARCHITECTURES
from ..cluster import tasks_on_ray
from ..errors import require_choice, warn
from ..io.files import PathLike, staged, write_json
from ..io.progress import log
from ..io.written_tables import write_table
from ..report.figures import budget_figure
from ..report.summary import MEASURES, shown
from .folder import Study
from .grid import Trial, read_grid
from .trials import Bench

_MEASURES = [measure for measure in MEASURES if measure.brief]


class TrialResult(TypedDict):
    """A trial's settings, with either its audit or its error."""

    method: str
    architecture: str | None
    label_budget: int | None
    seed: int
    audit: Audit | None
    error: str | None


def _attempt(bench: Bench, trial: Trial, checkpoints: Path | None = None) -> Mapping[str, object]:
    try:
        return bench.run(trial, checkpoints)[1]
    except Exception as error:  # one trial's failure must not cost the others
        return _failure(error)


def _failure(error: Exception) -> Mapping[str, object]:
    return {"error": f"{type(error).__name__}: {error}"}


def _outcomes(
    bench: Bench, trials: Sequence[Trial], study: Study, ray: str | None
) -> Iterator[tuple[Trial, Mapping[str, object]]]:
    if ray and trials:
        for trial, outcome in tasks_on_ray(_attempt, bench, trials, ray):
            yield trial, _failure(outcome) if isinstance(outcome, Exception) else outcome
    else:
        for trial in trials:
            yield trial, _attempt(bench, trial, study.checkpoints(trial.name))


def _groups(trials: Sequence[TrialResult]) -> dict[tuple[Any, ...], list[TrialResult]]:
    groups: dict[tuple[Any, ...], list[TrialResult]] = {}
    for trial in trials:
        groups.setdefault((trial["method"], trial["architecture"], trial["label_budget"]), []).append(trial)
    return groups


def sweep_rows(trials: Sequence[TrialResult]) -> list[list[str]]:
    """A row for each method, architecture and budget, over its seeds."""
    rows = [["Method", "Architecture", "Labels", "Runs", "Failed", *(measure.title for measure in _MEASURES)]]
    for (method, architecture, budget), repeats in _groups(trials).items():
        audits = [trial["audit"] for trial in repeats if trial["audit"]]
        counts = [str(len(audits)), str(len(repeats) - len(audits))]
        rows.append([method, architecture or "", str(budget or "all"), *counts, *(shown(m, audits) for m in _MEASURES)])
    return rows


def sweep(
    config: PathLike | Mapping[str, Any], output: PathLike, *, ray: str | None = None, force: bool = False
) -> list[TrialResult]:
    """Run a grid of methods, architectures, label budgets and seeds. `docs/reference.md` lists the config's keys.

    Returns each trial's settings with its `audit`, or its `error`. `output` gets those as `results.json`, with
    `table.csv` and `figure.png`. Called again, it runs only the trials that have not succeeded.

    Args:
        ray: `local` for Ray on this machine, or the address of a cluster whose nodes have this package.

    >>> import cadnn_xai as cx
    >>> (trial,) = cx.sweep({"methods": ["cadnn"], "label_budgets": [200], "backbone": "mlp", "epochs": 1}, "out")
    >>> trial["label_budget"], trial["error"]
    (200, None)
    """
    grid = read_grid(config)
    for trial in grid.trials:
        require_choice("architecture", trial.architecture or "cadnn", ARCHITECTURES)
    bench = Bench(*grid.source.parts_with_test(), grid.training, grid.edits, grid.pairs)
    study = bench.study(output, {}, force)
    waiting = [trial for trial in grid.trials if "audit" not in (study.finished(trial.name) or {})]
    log.info("%d of %d trials to run", len(waiting), len(grid.trials))
    for done, (trial, result) in enumerate(_outcomes(bench, waiting, study, ray), 1):
        study.keep(trial.name, result)
        log.info("== %d of %d: %s", done, len(waiting), trial.name)
        if "error" in result:
            warn(f"The trial {trial.name} failed. {result['error']}")
    trials = [
        cast(TrialResult, asdict(trial) | {key: study.finished(trial.name).get(key) for key in ("audit", "error")})
        for trial in grid.trials
    ]
    with staged(study.folder, force=True) as draft:
        write_json(draft / "results.json", trials)
        write_table(draft / "table.csv", sweep_rows(trials), for_excel=True)
        audits = {
            key: [trial["audit"] for trial in repeats if trial["audit"]] for key, repeats in _groups(trials).items()
        }
        budget_figure(audits, _MEASURES).savefig(draft / "figure.png")
    return trials
